"""Each track's confident prediction, from the `predicted_languages` table and the edits to it."""

import re
import zlib
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from deepcuts_core.kernels.arrays import Ints, encode, numbers
from deepcuts_core.music.codes import UNDETERMINED

CONFIDENT = 0.8
UNTRAINED_VERSION = "text-only"


def is_model_version(text: str) -> bool:
    return bool(re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", text))


def name_checksum(title: str, artist: str) -> int:
    """Ties a prediction to the song that it was made for."""
    return zlib.crc32(f"{title}\n{artist}".encode())


class Predicted(NamedTuple):
    """One track's rows of the table."""

    model: str
    # Languages, with their confidences.
    ranked: tuple[tuple[str, float], ...]

    @property
    def confident(self) -> tuple[str, float] | None:
        if any(language == UNDETERMINED for language, _ in self.ranked):
            return None
        best = max(self.ranked, key=lambda pair: pair[1])
        return best if best[1] >= CONFIDENT else None

    def gives_way_to(self, model: str) -> bool:
        """Imported predictions are their owner's, and a slow replica must not undo a later model's."""
        if self.model in (model, UNTRAINED_VERSION):
            return True
        return is_model_version(self.model) and is_model_version(model) and self.model < model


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

    def replaced(self, changes: Mapping[int, Predicted | None]) -> "Predictions":
        """None takes a row's prediction away."""
        added = {row: best for row, one in sorted(changes.items()) if (best := one and one.confident)}
        if not added and not any(map(self.of, changes)):
            return self
        names = list(dict.fromkeys([*self.names, *(language for language, _ in added.values())]))
        kept = ~np.isin(self.rows, list(changes))
        at = np.searchsorted(self.rows[kept], list(added))
        return Predictions(
            names,
            np.insert(self.rows[kept], at, list(added)),
            np.insert(self.languages[kept], at, [names.index(language) for language, _ in added.values()]),
            np.insert(self.confidences[kept], at, [confidence for _, confidence in added.values()]),
        )

    def of(self, row: int) -> tuple[str, float] | None:
        at = bisect_left(self.rows.data, row)
        found = at < len(self.rows) and self.rows[at] == row
        return (self.names[self.languages[at]], float(self.confidences[at])) if found else None

    def among(self, rows: Sequence[int]) -> list[tuple[int, tuple[str, float]]]:
        """The places of the rows that have a prediction, each with what `of` gives for it."""
        if not len(self.rows):
            return []
        wanted = np.array(rows, self.rows.dtype)
        found = self.rows[:-1].searchsorted(wanted)
        (places,) = (self.rows[found] == wanted).nonzero()
        names = map(self.names.__getitem__, self.languages[found[places]].tolist())
        predicted = zip(names, self.confidences[found[places]].tolist(), strict=True)
        return list(zip(places.tolist(), predicted, strict=True))

    def rows_in(self, language: str) -> Ints:
        """`pt` matches `pt-BR`."""
        matching = [f"{name}-".lower().startswith(f"{language}-".lower()) for name in self.names]
        return self.rows[np.array(matching, np.bool_)[self.languages]]
