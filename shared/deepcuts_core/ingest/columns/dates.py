"""Tells a date from a time at midnight. Only a listen with a time of day is an event."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.ingest.columns.numbers import floats
from deepcuts_core.ingest.frames import Cells
from deepcuts_core.kernels.arrays import Mask, numbers

_DAY = 86_400
# Dataframes and spreadsheets write dates as midnights. So many in a row are no coincidence.
_LEAST_MIDNIGHTS = 100
# Below this, a number is 20240131 or a spreadsheet's day. Above it, it is Unix time.
LEAST_UNIX_TIME = 10**8


class Dates:
    """Follows one column of one file."""

    def __init__(self) -> None:
        self._midnights, self._has_times = 0, False

    def among(self, cells: Cells, times: pa.Array) -> Mask:
        """Which cells are dates with no time of day. `times` are their values."""
        is_date: Mask = numbers(times.cast(pa.int64()).fill_null(1)) % _DAY == 0
        midnights = int(is_date.sum())
        self._midnights += midnights
        self._has_times |= midnights < len(times) - times.null_count
        if midnights and (self._has_times or self._midnights < _LEAST_MIDNIGHTS):
            is_date[is_date] = _are_written_as_dates(cells, np.flatnonzero(is_date))
        return is_date


def _are_written_as_dates(cells: Cells, rows: np.typing.NDArray[np.int64]) -> Mask:
    own = pa.array([str(cells[row]) for row in rows]) if isinstance(cells, list) else cells.take(rows)
    texts = pc.utf8_trim_whitespace(own.cast(pa.string()))
    has_clock = pc.match_substring_regex(texts, r":|\dT\d")
    is_unix_time = pc.greater_equal(floats(texts), LEAST_UNIX_TIME).fill_null(False)
    return numbers(pc.invert(pc.or_(has_clock, is_unix_time)))
