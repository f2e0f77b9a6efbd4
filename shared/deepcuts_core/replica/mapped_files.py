"""Arrow tables as files that are mapped into memory. A file ends with a checksum of its name and contents."""

import mmap
import os
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, cast

import pyarrow as pa

from deepcuts.errors import FailedPrecondition
from deepcuts_core.catalogue.snapshot import laid_out
from deepcuts_core.replica.allocators import release_freed_memory

_CHECKSUM_BYTES = 4


def write_table(file: BinaryIO, name: str, table: pa.Table) -> None:
    """The file need not be synced: one that a crash cuts short fails its checksum."""
    _write_stream(file, table)
    with pa.memory_map(file.name) as written:
        file.write(_checksum(name, written.read_buffer()))
    file.flush()


def map_table(path: Path) -> pa.Table | None:
    """None if the file is missing, damaged or another user's. The table outlives the file's name."""
    try:
        with pa.memory_map(str(path)) as file:
            if os.fstat(file.fileno()).st_uid != os.geteuid() or file.size() <= _CHECKSUM_BYTES:
                return None
            contents, checksum = file.read_buffer(file.size() - _CHECKSUM_BYTES), file.read()
    except OSError:
        return None
    return pa.ipc.open_stream(contents).read_all() if checksum == _checksum(path.name, contents) else None


class Spill:
    """One job's parts, which take memory only where they are read. Their files have no names."""

    def __init__(self) -> None:
        self._mapped: list[mmap.mmap] = []

    def part(self, name: str, unpack: Callable[[], pa.Table]) -> pa.Table:
        table = laid_out(name, unpack())
        try:
            with tempfile.TemporaryFile() as file:
                _write_stream(cast(BinaryIO, file), table)
                self._mapped.append(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        except OSError as error:
            raise FailedPrecondition(
                f"cannot write to the temporary folder: {error.strerror}. Set TMPDIR to another"
            ) from None
        return pa.ipc.open_stream(pa.py_buffer(self._mapped[-1])).read_all()

    def release(self) -> None:
        """Gives back the heap's freed memory, and the pages read so far. One that is read again returns."""
        release_freed_memory()
        for one in self._mapped:
            one.madvise(mmap.MADV_DONTNEED)


def _write_stream(file: BinaryIO, table: pa.Table) -> None:
    with pa.ipc.new_stream(file, table.schema) as writer:
        # One batch, so that a reader gets each column in one piece.
        writer.write_table(table.combine_chunks())
    file.flush()


def _checksum(name: str, contents: pa.Buffer) -> bytes:
    return zlib.crc32(contents, zlib.crc32(name.encode())).to_bytes(_CHECKSUM_BYTES)
