"""The members of zip and tar archives."""

import bz2
import copy
import io
import lzma
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any

from deepcuts_core.ingest.formats.reader import File
from deepcuts_core.ingest.sources import Source, has_type, is_hidden, place_of, printable

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz")
# Larger tar members are copied to disk.
_IN_MEMORY_BYTES = 2**20


def archive_members(file: File, wanted: Callable[[Source], bool]) -> Iterator[Source] | None:
    """None if the file is no archive. Members that are not `wanted` may be listed without their content."""
    if has_type(file.signature, "zip"):
        return _zip_members(file)
    if has_type(file.signature, "tar"):
        return _tar_members(file, wanted)
    return None


def _tar_members(file: File, wanted: Callable[[Source], bool]) -> Iterator[Source]:
    """Members in stored order, since a compressed archive can only be read forwards."""
    with file.source.open() as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
        while member := archive.next():
            # tarfile would otherwise remember a million members.
            archive.members.clear()  # type: ignore[attr-defined]
            if not member.isfile() or is_hidden(member.name):
                continue
            name = f"{file.source.name}/{printable(member.name)}"
            unread = Source(name, place_of(member.name), io.BytesIO)
            content = archive.extractfile(member)
            if content is None or not wanted(unread):
                yield unread
            elif member.size > _IN_MEMORY_BYTES:
                yield file.context.inputs.copied(name, member.name, content)
            else:
                yield Source(name, unread.place, partial(io.BytesIO, content.read()))


def _zip_members(file: File) -> Iterator[Source]:
    inputs = file.context.inputs
    archive = inputs.enter_context(zipfile.ZipFile(inputs.enter_context(inputs.open(file.path))))
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        if not member.is_dir() and not is_hidden(member.filename):
            name = f"{file.source.name}/{member.filename}"
            yield Source(name, place_of(member.filename), partial(_open_zip_member, archive, member))


def _open_zip_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.compress_type in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        return io.BufferedReader(_StreamedMember(archive, member))
    return archive.open(member)


class _StreamedMember(io.RawIOBase):
    """Expands only as much as is read. For bzip2 and LZMA, zipfile may expand gigabytes in one read."""

    def __init__(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
        stored = copy.copy(member)
        stored.compress_type, stored.file_size = zipfile.ZIP_STORED, member.compress_size
        # The checksum is that of the expanded bytes, so it is checked here.
        del stored.CRC
        self._packed = archive.open(stored)
        self._member, self._left, self._crc = member, member.file_size, 0
        self._expanded: io.BufferedIOBase
        if member.compress_type == zipfile.ZIP_BZIP2:
            self._expanded = bz2.BZ2File(self._packed)
        else:
            # The header is 5.8.8 in the zip specification.
            packed_bits, dictionary = struct.unpack("<4xBI", self._packed.read(9))
            bits = {"lc": packed_bits % 9, "lp": packed_bits // 9 % 5, "pb": packed_bits // 45}
            filters = [{"id": lzma.FILTER_LZMA1, "dict_size": dictionary, **bits}]
            self._expanded = lzma.LZMAFile(self._packed, format=lzma.FORMAT_RAW, filters=filters)  # noqa: SIM115

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._expanded.read(min(len(buffer), self._left))
        self._left -= len(data)
        self._crc = zlib.crc32(data, self._crc)
        if not (data and self._left) and self._crc != self._member.CRC:
            raise zipfile.BadZipFile("its checksum is wrong")
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        # It is missing if opening failed.
        if hasattr(self, "_packed"):
            self._packed.close()
        super().close()
