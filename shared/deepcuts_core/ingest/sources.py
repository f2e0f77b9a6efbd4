"""The bytes behind a path: plain or compressed files, and the files of a folder."""

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import struct
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

import filetype
import pyarrow as pa

from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.results import Progress

# Enough to tell any type of file. A tar archive's signature ends here.
SIGNATURE_BYTES = 262
_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {"gz": gzip.open, "bz2": bz2.open, "xz": lzma.open}
_COMPRESSED = (".gz", ".gzip", ".bz2", ".xz")
# Portable players log their plays in a dot file.
_HIDDEN = re.compile(r"\.(?!\.$|scrobbler.*\.log$)|~\$|__MACOSX")
# zipfile raises RuntimeError for passwords and for unknown methods.
_DAMAGE = (
    OSError, EOFError, RuntimeError, UnicodeError, OverflowError, struct.error,
    zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, pa.ArrowException,
)  # fmt: skip


@dataclass(frozen=True)
class Source:
    # What messages call it.
    name: str
    # Where it lies in its folder or archive, in lower case and without a suffix for compression.
    place: PurePosixPath
    open_raw: Callable[[], IO[bytes]]
    path: Path | None = None

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self._open_buffered() as raw:
            decompress = _decompressor(raw)
            yield decompress(raw) if decompress else raw

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    @property
    def is_compressed(self) -> bool:
        with self._open_buffered() as raw:
            return _decompressor(raw) is not None

    def _open_buffered(self) -> io.BufferedReader:
        return io.BufferedReader(cast(io.RawIOBase, self.open_raw()))


def has_type(signature: bytes, extension: str) -> bool:
    """Whether a file that starts so is of the type that `filetype` knows by this extension."""
    return bool(_matcher(extension).match(signature))


@cache
def _matcher(extension: str) -> Any:
    return filetype.get_type(ext=extension)


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Turns the libraries' many errors for a damaged or forbidden file into one that names it."""
    try:
        yield
    except _DAMAGE as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise InvalidArgument(f"{name} cannot be read: {cause}") from error


def printable(path: Path | str) -> str:
    return os.fsencode(path).decode(errors="replace")


class Inputs(ExitStack):
    """Opens the files of one import, counts the bytes read, and owns temporary copies."""

    def __init__(self, paths: Sequence[Path]) -> None:
        super().__init__()
        self._done = 0
        self.total = 0
        for path in paths:
            with blaming(printable(path)):
                files = filter(Path.exists, _walk(path)) if path.is_dir() else [path]
                self.total += sum(file.stat().st_size for file in files)

    @property
    def progress(self) -> Progress:
        return Progress(min(self._done, self.total), self.total)

    def file(self, path: Path) -> Source:
        if path.is_file():
            return self._source(printable(path), path.name, path)
        # A pipe can be read only once.
        with path.open("rb") as pipe:
            return self.copied(printable(path), path.name, pipe)

    def folder(self, folder: Path) -> Iterator[Source]:
        # The folder's own name counts, because `tags/part-0.parquet` is named by it.
        top = folder.resolve().name
        for path in _walk(folder):
            yield self._source(printable(path), f"{top}/{path.relative_to(folder).as_posix()}", path)

    def copied(self, name: str, place: str, stream: IO[bytes]) -> Source:
        return self._source(name, place, self._copy(stream))

    def on_disk(self, source: Source) -> Path:
        if source.path and not source.is_compressed:
            return source.path
        with source.open() as stream:
            return self._copy(stream)

    def _source(self, name: str, place: str, path: Path) -> Source:
        return Source(name, place_of(place), partial(self.open, path), path)

    def open(self, path: Path) -> IO[bytes]:
        return io.BufferedReader(_CountedFile(path, self.count))

    def count(self, size: int) -> None:
        self._done += size

    def _copy(self, stream: IO[bytes]) -> Path:
        path = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="deepcuts-"))) / "copy"
        with path.open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        return path


class _CountedFile(io.FileIO):
    def __init__(self, path: Path, count: Callable[[int], None]) -> None:
        super().__init__(path)
        self._count = count

    def readinto(self, buffer: Any) -> int:
        size = super().readinto(buffer) or 0
        self._count(size)
        return size


def _decompressor(raw: io.BufferedReader) -> Callable[[IO[bytes]], Any] | None:
    signature = raw.peek(SIGNATURE_BYTES)
    return next((opener for kind, opener in _DECOMPRESSORS.items() if has_type(signature, kind)), None)


def place_of(name: str) -> PurePosixPath:
    place = PurePosixPath(name.replace("\\", "/").lower())
    return place.with_suffix("") if place.suffix in _COMPRESSED else place


def is_hidden(name: str) -> bool:
    """Dot files, Office's lock files, and the shadow copies that macOS adds to archives."""
    return any(map(_HIDDEN.match, PurePosixPath(name).parts))


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if is_hidden(path.name):
            continue
        # A broken link is listed, so that a table behind it is reported as missing.
        if path.is_file() or not path.exists():
            yield path
        elif path.is_dir() and not (path.is_symlink() and _leads_back(path)):
            yield from _walk(path)


def _leads_back(link: Path) -> bool:
    return any(parent.resolve().is_relative_to(link.resolve()) for parent in link.parents)
