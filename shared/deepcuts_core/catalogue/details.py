"""Reads one track's rows of a detail table, such as its genres, without a call to Arrow."""

from bisect import bisect_left
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.names import Texts
from deepcuts_core.kernels.arrays import LONG_TEXT, numbers, whole


class Details:
    def __init__(self, table: schema.Table, part: pa.Table) -> None:
        self._tracks = numbers(part["track"]).data
        self._columns = [_reader(whole(part[column.name])) for column in table.columns[1:]]

    def of(self, row: int) -> list[tuple[Any, ...]]:
        tracks = self._tracks
        start = stop = bisect_left(tracks, row)
        while stop < len(tracks) and tracks[stop] == row:
            stop += 1
        if start == stop:
            return []
        return list(zip(*[map(read, range(start, stop)) for read in self._columns], strict=True))


def _reader(column: pa.Array) -> Callable[[int], Any]:
    if pa.types.is_dictionary(column.type):
        codes, value = numbers(column.indices).data, _reader(column.dictionary)
        return lambda at: value(codes[at])
    if pa.types.is_floating(column.type):
        return numbers(column).data.__getitem__
    return Texts(column.cast(LONG_TEXT)).__getitem__
