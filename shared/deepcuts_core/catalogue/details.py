"""Reads one track's rows of a detail table, such as its genres, without a call to Arrow."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pyarrow as pa

from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.names import Texts
from deepcuts_core.kernels.arrays import LONG_TEXT, Ints, numbers, runs_of, whole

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
        return list(zip(*[read(range(start, stop)) for read in self._columns], strict=True))

    def of_each(self, rows: Ints) -> list[tuple[Any, ...]]:
        tracks = np.asarray(self._tracks)
        rows = rows.astype(tracks.dtype, copy=False)
        starts, stops = tracks.searchsorted(rows).tolist(), tracks.searchsorted(rows, "right").tolist()
        spans = list(map(range, starts, stops))
        places = [place for span in spans for place in span]
        return runs_of(zip(*[read(places) for read in self._columns], strict=True), map(len, spans))


def _reader(column: pa.Array) -> Callable[[Sequence[int]], Iterable[Any]]:
    if pa.types.is_dictionary(column.type):
        codes, values = numbers(column.indices).data, Texts(column.dictionary.cast(LONG_TEXT))
        value = lru_cache(_COMMON_VALUES)(values.__getitem__)
        return lambda places: map(value, map(codes.__getitem__, places))
    if pa.types.is_floating(column.type):
        floats = numbers(column).data
        return partial(map, floats.__getitem__)
    texts = Texts(column.cast(LONG_TEXT))
    return partial(map, texts.__getitem__)
