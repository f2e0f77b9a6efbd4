"""Moves large tables out of a job's memory, into nameless temporary files that are mapped."""

import errno
import mmap
import shutil
import tempfile
import threading
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from weakref import WeakSet

import pyarrow as pa

# Less than this is not worth the writing.
LEAST_SPILLED_BYTES = 2**26
# The store may be on the same disk, so this much is left free, or a tenth of a small disk.
_RESERVE_BYTES = 2**30

_mappings: WeakSet[mmap.mmap] = WeakSet()
_lock = threading.Lock()


def spilled(table: pa.Table) -> pa.Table:
    return all_spilled([table])[0]


def all_spilled(tables: Sequence[pa.Table]) -> list[pa.Table]:
    """Equal tables, whose file goes when they do. Small ones stay in memory, as do all on a full disk."""
    if not are_large(tables):
        return list(tables)
    release_pages()
    try:
        check_room(Path(tempfile.gettempdir()), tables)
        with tempfile.TemporaryFile() as file:
            bounds = [0]
            for table in tables:
                with pa.ipc.new_stream(file, table.schema) as writer:
                    # One batch, so that each column is read back in one piece, with one dictionary.
                    writer.write_table(table.combine_chunks())
                bounds.append(file.tell())
            file.flush()
            mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError:
        return list(tables)
    release_pages()
    with _lock:
        _mappings.add(mapping)
    contents = pa.py_buffer(mapping)
    return [pa.ipc.open_stream(contents[start:stop]).read_all() for start, stop in pairwise(bounds)]


def are_large(tables: Sequence[pa.Table]) -> bool:
    return _size(tables) >= LEAST_SPILLED_BYTES


def check_room(folder: Path, tables: Sequence[pa.Table]) -> None:
    disk = shutil.disk_usage(folder)
    if disk.free - _size(tables) < min(_RESERVE_BYTES, disk.total // 10):
        raise OSError(errno.ENOSPC, "its disk is nearly full")


def _size(tables: Sequence[pa.Table]) -> int:
    return sum(table.get_total_buffer_size() for table in tables)


def release_pages() -> None:
    """The pages that were read stop counting as this process's memory, until they are read again."""
    if hasattr(mmap, "MADV_DONTNEED"):  # Windows lacks it.
        with _lock:
            for mapping in _mappings:
                mapping.madvise(mmap.MADV_DONTNEED)
