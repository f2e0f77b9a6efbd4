"""The folder in which replicas keep what they unpack, so that one user's processes share its pages.

Processes take no locks on it. A file appears under its name only when it is whole and never changes after
that. Any process may delete any file, since those that have mapped it keep its contents.
"""

import os
import re
import stat
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast
from weakref import WeakValueDictionary

import pyarrow as pa
import structlog
from platformdirs import user_cache_path

from deepcuts.errors import FailedPrecondition, InvalidArgument
from deepcuts_core.kernels.spilling import check_room
from deepcuts_core.replica.mapped_files import map_table, write_table

log = structlog.get_logger()

# A server marks its files as in use this often, and deletes any that nobody has marked for much longer.
TIDY_SECONDS = 60.0
UNUSED_SECONDS = 600.0
# Files with other names are not the cache's, and are left alone.
_FILE_NAME = re.compile(r"([0-9a-f]{32})-([0-9a-f]{32})-[0-9a-f]{32}\.arrow(\.\w+\.partial)?")


class Key(NamedTuple):
    """Three digests, of 32 hexadecimal digits each."""

    catalogue: str
    # The stored data that the file was made from. The file goes when that does.
    origin: str
    contents: str

    @property
    def file_name(self) -> str:
        return f"{'-'.join(self)}.arrow"


class Cache:
    """The services of a process share one, and through it each mapping."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self._tables: WeakValueDictionary[Key, pa.Table] = WeakValueDictionary()
        self._making: WeakValueDictionary[Key, threading.Lock] = WeakValueDictionary()
        # One lock guards those two, and the other the folder.
        self._lock, self._writing = threading.Lock(), threading.Lock()
        self._is_closed = False
        self._quiet_until = 0.0

    def check(self) -> None:
        """Makes the folder. Raises OSError if it cannot, and refuses a folder that is not private."""
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        status = self.folder.stat()
        if status.st_uid != os.geteuid():
            problem = "belongs to another user. Name one of your own with --cache"
        elif status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
            problem = "can be written by other users. Run `chmod 700` on it, or name another with --cache"
        else:
            return
        raise FailedPrecondition(f"the cache folder {self.folder} {problem}")

    def close(self) -> None:
        """Nothing is written after this, so the folder can be removed."""
        with self._writing:
            self._is_closed = True

    def table(self, key: Key, make: Callable[[], pa.Table]) -> pa.Table:
        """Calls `make` unless the key's file is intact. It counts as in use while the table is held."""
        with self._lock:
            making = self._making.setdefault(key, threading.Lock())
        with making:
            table = self._tables.get(key)
            if table is None:
                table = map_table(self.folder / key.file_name)
            if table is None:
                table = self._stored(key, make())
            with self._lock:
                self._tables[key] = table
        return table

    def _stored(self, key: Key, table: pa.Table) -> pa.Table:
        """A table that cannot be written stays in memory, since a replica that cannot load goes stale."""
        with self._writing:
            if self._is_closed:
                return table
            try:
                mapped = self._write(self.folder / key.file_name, table)
            except (OSError, FailedPrecondition) as error:
                self._warn(getattr(error, "strerror", None) or str(error))
                return table
        return table if mapped is None else mapped

    def _write(self, path: Path, table: pa.Table) -> pa.Table | None:
        self.check()
        check_room(self.folder, [table])
        descriptor, name = tempfile.mkstemp(".partial", f"{path.name}.", self.folder)
        partial = Path(name)
        try:
            with open(name, "wb", opener=lambda *_: descriptor) as file:
                write_table(cast(BinaryIO, file), path.name, table)
            # If another process was quicker, its file is the one to share.
            if (theirs := map_table(path)) is not None:
                return theirs
            partial.chmod(stat.S_IRUSR)
            partial.replace(path)
        except FileNotFoundError:
            return None  # Another process has seen a newer snapshot, and deleted this one's files.
        finally:
            partial.unlink(missing_ok=True)
        return map_table(path)

    def _warn(self, problem: str) -> None:
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + TIDY_SECONDS
            log.warning(
                "cannot write to the cache, so this process holds the snapshot in its own memory. "
                "Name another folder with --cache",
                folder=str(self.folder),
                problem=problem,
            )

    def keep_only(self, catalogue: str, origins: Collection[str]) -> None:
        """Deletes the catalogue's other files, even half-written ones, and marks these as in use."""
        for path, own_catalogue, origin in self._files():
            if own_catalogue == catalogue and origin not in origins:
                _delete(path)
            elif own_catalogue == catalogue and path.suffix == ".arrow":
                _mark(path)

    def tidy(self) -> None:
        """Deletes the files that no running server uses, whichever catalogue they are from."""
        with self._lock:
            in_use = list(self._tables)
        for key in in_use:
            _mark(self.folder / key.file_name)
        for path, _, _ in self._files():
            with suppress(FileNotFoundError):
                # A time far ahead comes from a clock that was set back.
                if abs(time.time() - path.lstat().st_mtime) > UNUSED_SECONDS:
                    _delete(path)

    def _files(self) -> Iterator[tuple[Path, str, str]]:
        with suppress(OSError):
            for path in self.folder.iterdir():
                if match := _FILE_NAME.fullmatch(path.name):
                    yield path, match[1], match[2]


def open_cache(folder: Path | None) -> Cache:
    """A folder that was asked for must be usable. Without the default one, a server still runs."""
    cache = Cache(folder or _default_folder())
    try:
        cache.check()
    except OSError as error:
        if folder:
            raise InvalidArgument(f"cannot use {folder} as the cache folder: {error.strerror}") from None
    return cache


def _default_folder() -> Path:
    try:
        return user_cache_path("deepcuts") / "snapshots"
    except RuntimeError:  # The user has no home folder.
        return Path(tempfile.gettempdir(), f"deepcuts-{os.geteuid()}")


def _mark(path: Path) -> None:
    with suppress(OSError):
        os.utime(path)


def _delete(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        log.error(
            "cannot delete an old file from the cache. It may hold erased listeners",
            file=str(path),
            problem=error.strerror,
        )
