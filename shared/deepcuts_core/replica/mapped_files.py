"""Arrow tables as files that are mapped into memory. A file ends with a checksum of its name and contents."""

import mmap
import os
import zlib
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

_CHECKSUM_BYTES = 4


def write_table(file: BinaryIO, name: str, table: pa.Table) -> None:
    """The file need not be synced: one that a crash cuts short fails its checksum."""
    with pa.ipc.new_stream(file, table.schema) as writer:
        # One batch, so that a reader gets each column in one piece.
        writer.write_table(table.combine_chunks())
    file.flush()
    file.write(_checksum(name, file.fileno(), file.tell()))
    file.flush()


def map_table(path: Path) -> pa.Table | None:
    """None if the file is missing, damaged or another user's. The table outlives the file's name."""
    try:
        with pa.memory_map(str(path)) as file:
            if os.fstat(file.fileno()).st_uid != os.geteuid() or file.size() <= _CHECKSUM_BYTES:
                return None
            contents, checksum = file.read_buffer(file.size() - _CHECKSUM_BYTES), file.read()
            is_intact = checksum == _checksum(path.name, file.fileno(), len(contents))
    except OSError:
        return None
    return pa.ipc.open_stream(contents).read_all() if is_intact else None


def _checksum(name: str, descriptor: int, size: int) -> bytes:
    """Through a mapping of its own, so that pages which no call reads do not stay in this process."""
    with mmap.mmap(descriptor, size, access=mmap.ACCESS_READ) as contents:
        return zlib.crc32(contents, zlib.crc32(name.encode())).to_bytes(_CHECKSUM_BYTES)
