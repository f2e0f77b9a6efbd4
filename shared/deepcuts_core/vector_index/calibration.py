"""Measures how hard a search of these very vectors must work. That varies a hundredfold with their shape."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
import pyarrow as pa

from deepcuts_core.kernels.arrays import Longs, Singles, numbers
from deepcuts_core.vector_index.index import NEIGHBOURS, Effort, scan, scanner, unit

_QUERIES, _MIXED = 200, 5
# The share of true neighbours that the probes must reach, and the share of those that must be shortlisted.
_RECALL = 0.99
_LONGEST_SHORTLIST = 20_000


def measure_efforts(
    codes: pa.Table,
    books: Mapping[str, Singles],
    sample: Callable[[int], Singles],
    batches: Iterable[Singles],
) -> list[Effort]:
    """For a query that is one of the vectors, and for a mix of several. `batches` has all of the vectors."""
    mixes = unit(np.sum([sample(_QUERIES) for _ in range(_MIXED)], axis=0))
    queries = np.concatenate([sample(_QUERIES), mixes])
    nearest, rotated = _exact_neighbours(queries, batches), queries @ books["rotation"]
    centroids, lists = books["centroids"], numbers(codes["list"])
    fast, everything = (
        scanner(codes, books, np.arange(len(codes), dtype=np.int32)),
        np.ones(len(codes), np.bool_),
    )

    def effort(own: Singles, true: Longs) -> Effort:
        distances = np.square(centroids).sum(axis=1) - 2 * own @ centroids.T
        list_ranks = np.take_along_axis(distances.argsort(axis=1).argsort(axis=1), lists[true], axis=1)
        probes = min(int(np.quantile(list_ranks, _RECALL)) + 1, fast.nlist)
        shortlists = (scan(fast, query, Effort(probes, _LONGEST_SHORTLIST), everything) for query in own)
        ranks = [np.flatnonzero(np.isin(*pair)) for pair in zip(shortlists, true, strict=True)]
        # A neighbour that even the longest shortlist lacks is not worth a longer one, as among duplicates.
        return Effort(probes, int(np.quantile(np.concatenate([[NEIGHBOURS], *ranks]), _RECALL)) + 1)

    one, mix = map(effort, np.split(rotated, 2), np.split(nearest, 2))
    # A mix may as well be of vectors that are much alike.
    return [one, Effort(*map(max, one, mix))]


def _exact_neighbours(queries: Singles, batches: Iterable[Singles]) -> Longs:
    import faiss

    # One more, since a query finds itself.
    heap, start = faiss.ResultHeap(len(queries), NEIGHBOURS + 1, keep_max=True), 0
    for batch in batches:
        cosines, places = faiss.knn(queries, batch, min(heap.k, len(batch)), faiss.METRIC_INNER_PRODUCT)
        heap.add_result(cosines, places + start)
        start += len(batch)
    heap.finalize()
    nearest: Longs = heap.I
    return nearest
