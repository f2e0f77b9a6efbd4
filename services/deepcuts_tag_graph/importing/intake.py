"""Checks the batches of an upload, and puts their values in stored form."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts.errors import InvalidArgument
from deepcuts.tag_graph.v1 import import_pb2
from deepcuts_core.catalogue import schema, vectors
from deepcuts_core.catalogue.ipc import from_bytes
from deepcuts_core.catalogue.track import stored_type
from deepcuts_core.catalogue.values import describe, optional, problems, stored_text
from deepcuts_core.kernels.arrays import LONG_TEXT, Mask, coded, encode, map_distinct, whole, with_columns
from deepcuts_core.kernels.spilling import all_spilled, are_large, release_pages

_MOST_BATCH_BYTES = 2**31


@dataclass
class Upload:
    """All that was sent for one table."""

    batches: list[pa.Table] = field(default_factory=list)
    # The source of each batch.
    names: list[str] = field(default_factory=list)
    _spilled_batches: int = 0

    def add(self, batch: pa.Table, source: str) -> None:
        self.batches.append(batch)
        self.names.append(source)
        if are_large(held := self.batches[self._spilled_batches :]):
            self.batches[self._spilled_batches :] = all_spilled(held)
            self._spilled_batches = len(self.batches)

    def rows(self) -> pa.Table:
        rows = pa.concat_tables(self.batches, promote_options="default")
        coded_columns = [field.name for field in rows.schema if pa.types.is_dictionary(field.type)]
        rows = with_columns(rows, **{name: coded(*encode(rows[name])) for name in coded_columns})
        release_pages()
        return rows

    def sources(self) -> Iterator[tuple[str, slice, slice]]:
        """Each source's name, its span of the rows, and its span of the batches."""
        row = batch = 0
        for name, run in groupby(self.names):
            batches = slice(batch, batch + len(list(run)))
            rows = slice(row, row + sum(map(len, self.batches[batches])))
            yield name, rows, batches
            row, batch = rows.stop, batches.stop

    def is_from(self, sources: Collection[str]) -> Mask:
        return np.repeat([name in sources for name in self.names], list(map(len, self.batches)))

    def clear(self) -> None:
        self.batches.clear()


def receive(messages: Iterable[import_pb2.ImportBatch]) -> dict[str, Upload]:
    uploads: dict[str, Upload] = defaultdict(Upload)
    pieces: list[bytes] = []
    for message in messages:
        pieces.append(message.arrow)
        if sum(map(len, pieces)) > _MOST_BATCH_BYTES:
            raise InvalidArgument("batch.arrow continues for more than 2 GiB. Send smaller batches")
        if not message.continued:
            uploads[message.table].add(_checked(message.table, pieces), message.source)
            pieces = []
    if pieces:
        raise InvalidArgument("the last batch is marked as continued")
    if not uploads:
        raise InvalidArgument("the import has no batches")
    return uploads


def _checked(name: str, pieces: list[bytes]) -> pa.Table:
    table = schema.IMPORTABLE.get(name)
    if table is None:
        raise InvalidArgument(f"batch.table must be one of {', '.join(schema.TABLES)}, not {name[:80]!r}")
    try:
        rows = from_bytes(pieces)
        rows.validate(full=True)
    except (pa.ArrowException, OSError) as error:
        raise InvalidArgument(f"batch.arrow of {name} is not a valid Arrow IPC stream: {error}") from None
    names = [column.name for column in table.columns]
    if not set(rows.column_names) <= set(names) or len(set(rows.column_names)) < rows.num_columns:
        raise InvalidArgument(f"{name} takes the columns {names}, and the batch has {rows.column_names}")
    columns = {}
    for column in table.columns:
        where = f"{name}.{column.name}"
        if column.name in rows.column_names:
            columns[column.name] = _values(where, table, column, whole(rows[column.name]))
        elif column.required:
            raise InvalidArgument(f"{where} is required")
        # A listen with no count is told from one whose count is 1.
        elif table not in (schema.TRACKS, schema.LISTENS) and column.default is not None:
            columns[column.name] = pa.repeat(pa.scalar(column.default, column.type), len(rows))
    return pa.table(columns)


def _values(where: str, table: schema.Table, column: schema.Column, values: pa.Array) -> pa.Array:
    if column.type == schema.VECTOR:
        return _vectors(where, column, values)
    distinct = getattr(values, "dictionary", values)
    if distinct.type not in (column.type, stored_type(column)):
        raise InvalidArgument(f"{where} must have the type {column.type}, not {values.type}")
    if column.required and (values.null_count or distinct.null_count):
        raise InvalidArgument(f"{where} has nulls")
    if _is_dictionary_encoded(column):
        values = coded(*encode(values))
        distinct = values.dictionary
    # A blank costs only its row, when rows are screened.
    if (found := problems(optional(column), distinct)) is not None:
        first = pc.index(found.is_valid(), True).as_py()
        shown = distinct.cast(pa.int64()) if column.type == schema.TIME else distinct
        raise InvalidArgument(describe(where, shown[first].as_py(), found[first].as_py()))
    if column.type == schema.TEXT:
        return _text(column, values)
    values = values.cast(column.type)
    return (
        values
        if table in (schema.TRACKS, schema.LISTENS) or column.default is None
        else values.fill_null(column.default)
    )


def _vectors(where: str, column: schema.Column, values: pa.Array) -> pa.Array:
    is_list = isinstance(values, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray)
    if not is_list or values.type.value_type != pa.float32():
        raise InvalidArgument(f"{where} must be a list of float32, not {values.type}")
    if values.null_count:
        raise InvalidArgument(f"{where} has nulls")
    lists = values.cast(schema.VECTOR)
    if (found := problems(column, lists)) is not None:
        raise InvalidArgument(f"a value of {where} {found.drop_null()[0].as_py()}")
    return vectors.packed(lists)


def _is_dictionary_encoded(column: schema.Column) -> bool:
    """Ids and labels repeat, and lyrics do not."""
    return bool(column.type == schema.TEXT and column.required and column.name != "text")


def _text(column: schema.Column, values: pa.Array) -> pa.Array:
    stored_form = partial(stored_text, optional(column)) if column.folded or column.code else None
    if _is_dictionary_encoded(column):
        return map_distinct(values, stored_form) if stored_form else values
    values = values.cast(LONG_TEXT)
    if stored_form:
        stored = map_distinct(values.fill_null(""), stored_form).cast(LONG_TEXT)
        return pc.if_else(pc.is_valid(values), stored, values)
    return values
