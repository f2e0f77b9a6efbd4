"""The tracks' current embeddings: the snapshot's index, and beside it the vectors of edits, all scored."""

from dataclasses import dataclass, replace

import numpy as np

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.embeddings import Embeddings
from deepcuts_core.catalogue.packing import index_order
from deepcuts_core.catalogue.snapshot import damage
from deepcuts_core.kernels.arrays import Ints, Mask, Singles, frozen
from deepcuts_core.vector_index.index import (
    CODEBOOKS,
    CODES,
    Exact,
    VectorIndex,
    codebooks_of,
    load_index,
    unit,
)
from deepcuts_recommender.rankers.ranker import Allowed

# With fewer vectors, their mean says more of chance than of what they all share.
_LEAST_FOR_MEAN = 100
_HIGHEST_USUAL_COSINE = 0.99


@dataclass(frozen=True)
class VectorSpace:
    """Every vector has a length of 1. A track that has none gets zeros, and cosines of 0."""

    embeddings: Embeddings
    stored: VectorIndex
    edited: Exact
    # By row: which of the two has its vector, if either does.
    in_stored: Mask
    in_edited: Mask
    # That of two tracks drawn at random. Some models put all of their vectors in a narrow cone.
    usual_cosine: float

    @classmethod
    def of(cls, catalogue: Catalogue, before: "VectorSpace | None") -> "VectorSpace":
        """`before` is of the same snapshot, with fewer edits."""
        embeddings, parts, row_count = (
            catalogue.embeddings,
            catalogue.snapshot.parts,
            len(catalogue.track_ids),
        )
        assert embeddings is not None
        if before and before.embeddings is embeddings:
            if not (added := row_count - len(before.in_stored)):
                return before
            in_stored, in_edited = (np.pad(own, (0, added)) for own in (before.in_stored, before.in_edited))
            return replace(before, in_stored=in_stored, in_edited=in_edited)
        written = {row: vector for row, vector in embeddings.edited.items() if vector is not None}
        rows = np.fromiter(written, np.int32)
        edited = Exact.of(rows, unit(np.array([*written.values()]).reshape(len(rows), embeddings.length)))
        in_stored, in_edited = np.zeros((2, row_count), np.bool_)
        in_stored[embeddings.rows] = True
        in_stored[list(embeddings.edited)] = False
        in_edited[rows] = True
        if len(parts[CODES]) != len(embeddings.rows):
            raise damage(CODES)
        usual = 0.0
        if len(embeddings.rows) >= _LEAST_FOR_MEAN:
            usual = min(float(np.square(codebooks_of(parts[CODEBOOKS])["mean"]).sum()), _HIGHEST_USUAL_COSINE)
        stored = before.stored if before else load_index(parts, embeddings.rows[index_order(parts)])
        return cls(embeddings, stored, edited, frozen(in_stored), frozen(in_edited), usual)

    @property
    def count(self) -> int:
        return self.embeddings.count

    def has(self, rows: Ints) -> Mask:
        return self.in_stored[rows] | self.in_edited[rows]

    def vectors(self, rows: Ints) -> Singles:
        vectors = np.zeros((len(rows), self.embeddings.length), np.float32)
        for index, holds in self._indexes():
            if (own := holds[rows]).any():
                vectors[own] = index.vectors(rows[own])
        return vectors

    def cosines(self, rows: Ints, queries: Singles) -> Singles:
        """With a column for each query."""
        cosines = np.zeros((len(rows), len(queries)), np.float32)
        for index, holds in self._indexes():
            if (own := holds[rows]).any():
                cosines[own] = index.cosines(rows[own], queries)
        return cosines

    def closeness(self, rows: Ints, vectors: Singles) -> Singles:
        """Cosines on one scale for every model: 1 for the same vector, and 0 for the usual pair or worse."""
        closeness: Singles = (self.cosines(rows, vectors) - self.usual_cosine) / (1 - self.usual_cosine)
        return closeness.clip(0)

    def search(self, query: Singles, count: int, allowed: Allowed, *, is_mix: bool) -> tuple[Ints, Singles]:
        """Allowed rows and their cosines, in no order, among which are the `count` nearest."""
        if allowed.listed is not None:
            rows = allowed.listed[self.has(allowed.listed)]
            return rows, self.cosines(rows, query[None])[:, 0]
        found = [(np.empty(0, np.int32), np.empty(0, np.float32))]
        for index, holds in self._indexes():
            mask = holds & allowed.mask if len(allowed.mask) else holds.copy()
            mask[allowed.excluded] = False
            if mask.any():
                found.append(index.search(query, count, mask, is_mix=is_mix))
        rows, cosines = map(np.concatenate, zip(*found, strict=True))
        return rows, cosines

    def _indexes(self) -> list[tuple[VectorIndex, Mask]]:
        stored = (self.stored, self.in_stored)
        return [stored, (self.edited, self.in_edited)] if len(self.edited.rows) else [stored]
