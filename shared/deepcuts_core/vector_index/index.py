"""The two kinds of index, as they are read from a snapshot's parts.

Up to `MOST_EXACT` vectors are kept whole and all scored. More are quantised twice: Faiss scans 2 bits for
each number to make a shortlist, which is scored again from 8 bits for each number.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from deepcuts_core.kernels.arrays import Ints, Mask, Singles, frozen, numbers, starts_of, whole

# The first has a row for each vector. The second has named arrays, which are small.
CODES, CODEBOOKS = "embedding_codes", "embedding_codebooks"
INDEX_PARTS = frozenset({CODES, CODEBOOKS})
MOST_EXACT = 50_000
# An `Effort` is measured for this many neighbours.
NEIGHBOURS = 30
# Callers ask for several times what they show, in case of caps. Only a count past this one takes more effort.
_USUAL_COUNT = 4 * NEIGHBOURS + 1
# Faiss's fast scan takes 4 bits for each group of numbers.
PQ_BITS, PQ_GROUP = 4, 2
# Scoring this many vectors costs about as much as a filtered scan for a shortlist.
_FEW = 10_000
# A search that leaves out more of the vectors than this may have lost the lists nearest to its query.
_NEGLIGIBLE_SHARE = 0.02


class Effort(NamedTuple):
    """How many inverted lists a search scans, and how many of their vectors it scores again."""

    probes: int
    shortlist: int


class VectorIndex(Protocol):
    """Vectors are named by row, and have a length of 1."""

    def vectors(self, rows: Ints) -> Singles: ...

    def cosines(self, rows: Ints, queries: Singles) -> Singles:
        """With a column for each query."""

    def search(self, query: Singles, count: int, mask: Mask, *, is_mix: bool) -> tuple[Ints, Singles]:
        """Rows in the mask and their cosines, in no order, among which are the `count` nearest.

        `is_mix` says that the query is made of several vectors, and so may lie far from any.
        """


def unit(vectors: NDArray[Any]) -> Singles:
    """Scaled to a length of 1. Doubles hold the square of any single, however large or small."""
    doubles = vectors.astype(np.float64)
    lengths = np.sqrt(np.einsum("...i,...i", doubles, doubles))[..., None]
    doubles /= np.where(lengths > 0, lengths, 1)
    return doubles.astype(np.float32)


def matrix_of(column: pa.ChunkedArray) -> NDArray[Any]:
    lists = whole(column)
    return numbers(lists.flatten()).reshape(len(lists), lists.type.list_size)


def codebooks_of(part: pa.Table) -> dict[str, Singles]:
    return {
        name.as_py(): numbers(values.values).reshape(shape.as_py())
        for name, shape, values in zip(part["name"], part["shape"], part["values"], strict=True)
    }


def load_index(parts: Mapping[str, pa.Table], rows: Ints) -> VectorIndex:
    """`rows` names the vectors, in the order in which the index was given them."""
    codes = parts[CODES]
    if "vector" in codes.column_names:
        return Exact.of(rows, matrix_of(codes["vector"]))
    books = codebooks_of(parts[CODEBOOKS])
    one, mix = (Effort(*map(int, effort)) for effort in books["efforts"])
    steps, lists, scales = (numbers(codes[name]) for name in ("step", "list", "scale"))
    columns = matrix_of(codes["residual"]), steps, lists, scales
    return Quantised(
        _places(rows), books["rotation"], books["centroids"], *columns, scanner(codes, books, rows), one, mix
    )


def _places(rows: Ints) -> Ints:
    places = np.full(rows.max(initial=-1) + 1, -1, np.int32)
    places[rows] = np.arange(len(rows))
    return frozen(places)


@dataclass(frozen=True)
class Exact:
    rows: Ints
    # By row.
    places: Ints
    matrix: Singles

    @classmethod
    def of(cls, rows: Ints, matrix: Singles) -> "Exact":
        return cls(rows, _places(rows), matrix)

    def vectors(self, rows: Ints) -> Singles:
        return self.matrix.take(self.places[rows], axis=0)

    def cosines(self, rows: Ints, queries: Singles) -> Singles:
        return self.vectors(rows) @ queries.T

    def search(self, query: Singles, count: int, mask: Mask, *, is_mix: bool) -> tuple[Ints, Singles]:
        kept = mask[self.rows]
        return self.rows[kept], (self.matrix @ query)[kept]


@dataclass(frozen=True)
class Quantised:
    """A rotated vector is `scale * (centroids[list] + step * residual)`."""

    places: Ints
    rotation: Singles
    centroids: Singles
    residuals: NDArray[np.int8]
    steps: Singles
    lists: NDArray[np.int16]
    scales: Singles
    scanner: Any
    effort_for_one: Effort
    effort_for_mix: Effort

    def vectors(self, rows: Ints) -> Singles:
        at = self.places[rows]
        rotated = self.centroids[self.lists[at]] + self.steps[at, None] * self.residuals[at]
        vectors: Singles = (self.scales[at, None] * rotated) @ self.rotation.T
        return vectors

    def cosines(self, rows: Ints, queries: Singles) -> Singles:
        at, rotated = self.places[rows], (queries @ self.rotation).T
        cosines: Singles = self.residuals.take(at, axis=0).astype(np.float32) @ rotated
        cosines *= self.steps[at, None]
        cosines += (self.centroids @ rotated)[self.lists[at]]
        cosines *= self.scales[at, None]
        return cosines

    def search(self, query: Singles, count: int, mask: Mask, *, is_mix: bool) -> tuple[Ints, Singles]:
        growth, allowed = math.sqrt(max(count / _USUAL_COUNT, 1)), np.count_nonzero(mask)
        # What a filter leaves may be far from the query, as all vectors may be from a mix.
        is_filtered, every = allowed < (1 - _NEGLIGIBLE_SHARE) * len(self.lists), self.scanner.nlist
        effort = self.effort_for_mix if is_mix or is_filtered else self.effort_for_one
        shortlist = max(math.ceil(growth * effort.shortlist) * (2 if is_filtered else 1), 2 * count)
        if allowed <= max(shortlist, _FEW):
            rows = np.flatnonzero(mask).astype(np.int32)
        else:
            probes = every if is_filtered else min(math.ceil(growth * effort.probes), every)
            rotated = query @ self.rotation
            rows = scan(self.scanner, rotated, Effort(probes, shortlist), mask)
            if len(rows) < 2 * count and probes < every:
                rows = scan(self.scanner, rotated, Effort(every, shortlist), mask)
        return rows, self.cosines(rows, query[None])[:, 0]


def scanner(codes: pa.Table, books: Mapping[str, Singles], rows: Ints) -> Any:
    """Faiss's index of the product codes. Assembling it here keeps Faiss's formats out of the store."""
    import faiss

    centroids, pq_codes, lists = books["centroids"], matrix_of(codes["pq_code"]), numbers(codes["list"])
    metric = faiss.METRIC_L2
    if books["is_diffuse"]:
        # Most lists would be probed, and one long list is scanned twice as fast. Between vectors that are
        # far apart, codes also give products with half the error of distances.
        centroids, lists, metric = centroids[:1], np.zeros_like(lists), faiss.METRIC_INNER_PRODUCT
    list_count, width = centroids.shape
    coarse = faiss.IndexFlatL2(width)
    coarse.add(centroids)
    plain = faiss.IndexIVFPQ(coarse, width, list_count, width // PQ_GROUP, PQ_BITS, metric)
    faiss.copy_array_to_vector(books["pq_centroids"].ravel(), plain.pq.centroids)
    plain.by_residual, plain.is_trained, plain.ntotal = bool(books["pq_by_residual"]), True, len(rows)
    if plain.by_residual:
        plain.precompute_table()
    starts = starts_of(np.bincount(lists, minlength=list_count))
    for number, own in enumerate(np.split(np.argsort(lists, kind="stable"), starts[1:-1])):
        ids, members = rows[own].astype(np.int64), pq_codes[own]
        plain.invlists.add_entries(number, len(own), faiss.swig_ptr(ids), faiss.swig_ptr(members))
    fast = faiss.IndexIVFPQFastScan(plain)
    # It borrows the coarse quantiser, and keeps a pointer to the plain lists for debugging only.
    fast.referenced_objects, fast.orig_invlists = [coarse], None
    return fast


def scan(scanner: Any, rotated: Singles, effort: Effort, mask: Mask) -> Ints:
    """A shortlist of rows in the mask, the likeliest first."""
    import faiss

    # The setting is the calling thread's. Requests run side by side already.
    faiss.omp_set_num_threads(1)
    bits = np.packbits(mask, bitorder="little")
    selector = faiss.IDSelectorBitmap(bits)
    parameters = faiss.SearchParametersIVF(nprobe=effort.probes, sel=selector)
    found = scanner.search(rotated[None], effort.shortlist, params=parameters)[1][0]
    rows: Ints = found[found >= 0].astype(np.int32)
    return rows
