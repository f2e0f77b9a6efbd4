"""Reads one track's rows of a detail table, such as its genres, without a call to Arrow."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import pyarrow as pa

from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.names import Texts
from deepcuts_core.kernels.arrays import LONG_TEXT, numbers, whole

_COMMON_VALUES = 2**12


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
        return list(zip(*[read(start, stop) for read in self._columns], strict=True))


def _reader(column: pa.Array) -> Callable[[int, int], Iterable[Any]]:
    if pa.types.is_dictionary(column.type):
        codes, values = numbers(column.indices).data, Texts(column.dictionary.cast(LONG_TEXT))
        value = lru_cache(_COMMON_VALUES)(values.__getitem__)
        return lambda start, stop: map(value, codes[start:stop])
    if pa.types.is_floating(column.type):
        floats = numbers(column).data
        return lambda start, stop: floats[start:stop]
    texts = Texts(column.cast(LONG_TEXT))
    return lambda start, stop: map(texts.__getitem__, range(start, stop))
