"""Each track's confident prediction, from the `predicted_languages` table."""

from bisect import bisect_left
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from deepcuts_core.kernels.arrays import Ints, encode, numbers
from deepcuts_core.music.codes import UNDETERMINED

CONFIDENT = 0.8


@dataclass(frozen=True)
class Predictions:
    names: list[str]
    # In order of row.
    rows: Ints
    languages: Ints
    confidences: NDArray[np.float64]

    @classmethod
    def load(cls, part: pa.Table) -> "Predictions":
        """A row for "und" says that the model abstained, whatever the track's other rows say."""
        rows, confidences = numbers(part["track"]), numbers(part["confidence"])
        codes, values = encode(part["language"])
        names = values.to_pylist()
        abstained = rows[np.array([name == UNDETERMINED for name in names], np.bool_)[codes]]
        confident = np.flatnonzero((confidences >= CONFIDENT) & ~np.isin(rows, abstained))
        confident = confident[np.lexsort((-confidences[confident], rows[confident]))]
        confident = confident[np.diff(rows[confident], prepend=-1) > 0]
        return cls(names, rows[confident], codes[confident], confidences[confident])

    def without(self, rows: Collection[int]) -> "Predictions":
        if not any(map(self.of, rows)):
            return self
        kept = ~np.isin(self.rows, list(rows))
        return Predictions(self.names, self.rows[kept], self.languages[kept], self.confidences[kept])

    def of(self, row: int) -> tuple[str, float] | None:
        at = bisect_left(self.rows.data, row)
        found = at < len(self.rows) and self.rows[at] == row
        return (self.names[self.languages[at]], float(self.confidences[at])) if found else None

    def rows_in(self, language: str) -> Ints:
        """`pt` matches `pt-BR`."""
        matching = [f"{name}-".lower().startswith(f"{language}-".lower()) for name in self.names]
        return self.rows[np.array(matching, np.bool_)[self.languages]]
