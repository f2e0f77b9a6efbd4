"""Each track's vector: those of the snapshot, and those that edits have written since."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.catalogue.vectors import as_matrix
from deepcuts_core.kernels.arrays import Ints, Singles, frozen, numbers


@dataclass(frozen=True)
class Embeddings:
    # That of every current vector, or 0 if there is none. It differs from the stored vectors' length only
    # once edits have removed them all.
    length: int
    # How many tracks have a vector.
    count: int
    # The rows that have a vector in the snapshot, in order.
    rows: Ints
    # None if the service loaded only `EMBEDDED_TRACK_PARTS`.
    _vectors: Singles | None
    # By row, what overrides the snapshot: a new vector, or None if the vector or its track was deleted.
    edited: Mapping[int, Singles | None] = field(default_factory=dict)

    @classmethod
    def load(cls, parts: Tables) -> "Embeddings":
        embedded = parts["embedded_tracks"]
        length = embedded["length"][0].as_py() if len(embedded) else 0
        vectors = as_matrix(parts["embeddings"]["vector"]) if "embeddings" in parts else None
        return cls(length, len(embedded), numbers(embedded["track"]), vectors)

    @property
    def vectors(self) -> Singles:
        """The snapshot's vector for each of `rows`."""
        assert self._vectors is not None, "the part `embeddings` is not loaded"
        return self._vectors

    def position(self, row: int) -> int | None:
        """Where the row stands in `rows`, whatever edits have done to it since."""
        at = bisect_left(self.rows.data, row)
        return at if at < len(self.rows) and self.rows[at] == row else None

    def has(self, row: int) -> bool:
        return self.edited[row] is not None if row in self.edited else self.position(row) is not None

    def vector(self, row: int) -> Singles | None:
        if row in self.edited:
            return self.edited[row]
        at = self.position(row)
        return None if at is None else self.vectors[at]

    def written(self, writes: Sequence[tuple[int, Sequence[float]]]) -> "Embeddings":
        """After these writes to rows, in order. An empty vector removes the row's.

        A vector of another length is left out. Tag-graph refuses those that it can foresee, but an edit can
        race with another or with an import, and every replica must then decide alike.
        """
        if not writes:
            return self
        edited = dict(self.edited)
        after, length, count = replace(self, edited=edited), self.length, self.count
        for row, vector in writes:
            had = after.has(row)
            if len(vector) and (len(vector) == length or not count):
                edited[row] = frozen(np.array(vector, np.float32))
                length, count = len(vector), count + (not had)
            elif had and not len(vector):
                edited[row], count = None, count - 1
        return replace(after, length=length if count else 0, count=count)
