"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from deepcuts_core.ingest.columns.headers import is_only_for_vectors
from deepcuts_core.ingest.columns.vectors import is_vector_type
from deepcuts_core.ingest.formats.reader import Context, File, Reader
from deepcuts_core.ingest.frames import Cells, Frame, consecutive_lines
from deepcuts_core.ingest.results import Result

_FRAME_ROWS = 500_000
_FRAME_BYTES = 32 * 2**20
# Nested values become Python objects, which take far more room.
_NESTED_FRAME_ROWS = 50_000


def _read(file: File) -> Iterator[Result]:
    return file.context.read_tables(file.source, _frames(file.path, file.context))


# `filetype` does not know Parquet.
READER = Reader((".parquet", ".pq"), lambda file: file.signature.startswith(b"PAR1"), _read, is_text=False)


def _frames(path: Path, context: Context) -> Iterator[Frame]:
    with path.open("rb") as stream, pq.ParquetFile(stream, pre_buffer=False, buffer_size=2**20) as file:
        headers = tuple(file.schema_arrow.names)
        wanted = list(dict.fromkeys(filter(context.is_known, headers)))
        if not wanted or not file.metadata.num_rows:
            yield Frame(headers, dict.fromkeys(range(len(headers)), pa.nulls(0)), consecutive_lines(1, 0))
            return
        first = 1
        for batch in file.iter_batches(_frame_rows(file, wanted), columns=wanted, use_threads=False):
            batch.validate(full=True)
            named = zip(batch.schema.names, batch.columns, strict=True)
            columns = {
                headers.index(name): _cells(column, is_only_for_vectors(name, context.options))
                for name, column in named
            }
            context.inputs.count(path.stat().st_size * len(batch) // file.metadata.num_rows)
            yield Frame(headers, columns, consecutive_lines(first, len(batch)))
            first += len(batch)


def _frame_rows(file: pq.ParquetFile, wanted: list[str]) -> int:
    metadata = file.metadata
    size = sum(metadata.row_group(index).total_byte_size for index in range(metadata.num_row_groups))
    nested = any(pa.types.is_nested(field.type) for field in file.schema_arrow if field.name in wanted)
    most = _NESTED_FRAME_ROWS if nested else _FRAME_ROWS
    return int(min(most, 1 + _FRAME_BYTES * metadata.num_rows // max(size, 1)))


def _cells(column: pa.Array, may_be_vectors: bool) -> Cells:
    if may_be_vectors and is_vector_type((stored := getattr(column, "storage", column)).type):
        return stored
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_nested(column.type) or isinstance(column.type, pa.BaseExtensionType):
        return list(column.to_pylist())
    if pa.types.is_floating(column.type):
        # Dataframes write a missing number as NaN.
        return pc.if_else(pc.is_nan(column), None, column)
    return column
