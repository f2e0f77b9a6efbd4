"""Arrow tables as bytes."""

from collections.abc import Iterable, Iterator

import pyarrow as pa


def to_bytes(table: pa.Table, compression: str | None = None) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(
        sink, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)
    ) as writer:
        # One batch, so that a reader gets each column in one piece.
        writer.write_table(table.combine_chunks())
    return sink.getvalue()


def from_bytes(pieces: Iterable[bytes]) -> pa.Table:
    # Unlike `join`, this lets each piece go before the next comes.
    data = bytearray()
    for piece in pieces:
        data += piece
    # Arrow's default allocator holds on to a replaced snapshot's memory. The system's gives it back.
    return pa.ipc.open_stream(pa.py_buffer(data), memory_pool=pa.system_memory_pool()).read_all()


def cut(data: pa.Buffer | bytearray, size: int) -> Iterator[bytes]:
    for start in range(0, len(data), size):
        yield bytes(data[start : start + size])
