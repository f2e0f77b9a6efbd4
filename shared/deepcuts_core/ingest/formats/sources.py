"""The bytes behind a path: plain or compressed files, and the members of folders and archives."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa

from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.results import Progress

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_COMPRESSED = (".gz", ".gzip", ".bz2", ".xz")
_DATA = {".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".json", ".jsonl", ".ndjson", ".parquet", ".pq"}
_CONTAINERS = {".db", ".sqlite", ".sqlite3", ".zip", ".tar", ".tgz"}
_SMALL_BYTES = 2**20
# zipfile raises RuntimeError for passwords and for unknown methods.
_DAMAGE = (
    OSError, EOFError, RuntimeError, UnicodeError, OverflowError,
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
        with self.open_raw() as raw:
            decompress = _decompressor(raw)
            yield decompress(raw) if decompress else raw

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    @property
    def may_hold_data(self) -> bool:
        return self.place.suffix in _DATA or self.place.suffix in _CONTAINERS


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
            return self._source(printable(path), path.name, self._copy(pipe))

    def folder(self, folder: Path) -> Iterator[Source]:
        # The folder's own name counts, because `tags/part-0.parquet` is named by it.
        top = folder.resolve().name
        for path in _walk(folder):
            yield self._source(printable(path), f"{top}/{path.relative_to(folder).as_posix()}", path)

    def zip_members(self, source: Source) -> Iterator[Source]:
        archive = self.enter_context(zipfile.ZipFile(self.enter_context(self._open(self.on_disk(source)))))
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if not member.is_dir() and not _is_hidden(member.filename):
                name = f"{source.name}/{member.filename}"
                yield Source(name, _place(member.filename), partial(archive.open, member))

    def tar_members(self, source: Source) -> Iterator[Source]:
        """Members in stored order, since a compressed archive can only be read forwards."""
        with source.open() as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
            while member := archive.next():
                # tarfile would otherwise remember a million members.
                archive.members.clear()  # type: ignore[attr-defined]
                if member.isfile() and not _is_hidden(member.name):
                    yield self._tar_member(archive, member, f"{source.name}/{printable(member.name)}")

    def on_disk(self, source: Source) -> Path:
        """A plain file with the source's content, for formats that need to seek."""
        with source.open_raw() as raw:
            if source.path and not _decompressor(raw):
                return source.path
        with source.open() as stream:
            return self._copy(stream)

    def _tar_member(self, archive: tarfile.TarFile, member: tarfile.TarInfo, name: str) -> Source:
        unread = Source(name, _place(member.name), io.BytesIO)
        stream = archive.extractfile(member)
        if stream is None or not unread.may_hold_data:
            return unread
        if member.size > _SMALL_BYTES:
            return self._source(name, member.name, self._copy(stream))
        return Source(name, unread.place, partial(io.BytesIO, stream.read()))

    def _source(self, name: str, place: str, path: Path) -> Source:
        return Source(name, _place(place), partial(self._open, path), path)

    def _open(self, path: Path) -> IO[bytes]:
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


def _decompressor(raw: IO[bytes]) -> Callable[[IO[bytes]], Any] | None:
    magic = raw.read(8)
    raw.seek(0)
    return next((opener for start, opener in _DECOMPRESSORS.items() if magic.startswith(start)), None)


def _place(name: str) -> PurePosixPath:
    place = PurePosixPath(name.replace("\\", "/").lower())
    return place.with_suffix("") if place.suffix in _COMPRESSED else place


def _is_hidden(name: str) -> bool:
    """Dot files, Office's lock files, and the shadow copies that macOS adds to archives."""
    return any(
        part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in PurePosixPath(name).parts
    )


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if _is_hidden(path.name):
            continue
        # A broken link is listed, so that a table behind it is missed aloud.
        if path.is_file() or not path.exists():
            yield path
        elif path.is_dir() and not (path.is_symlink() and _leads_back(path)):
            yield from _walk(path)


def _leads_back(link: Path) -> bool:
    return any(parent.resolve().is_relative_to(link.resolve()) for parent in link.parents)
