"""The listening that rivals learn from, arranged so that no track costs more than a fixed amount of work."""

from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from deepcuts_core.catalogue.runs import Runs
from deepcuts_core.kernels.arrays import Floats, Ints, Singles, starts_of
from deepcuts_core.metrics.baskets import listener_counts
from deepcuts_core.metrics.listening import Listening

# Where a track's baskets have more entries than this in all, a random sample of them stands in.
_ENTRIES_PER_TRACK = 100_000
_PLAYS_PER_TRACK = 5000


class Evidence:
    def __init__(self, baskets: sparse.csr_array, runs: Runs) -> None:
        # Every product would otherwise expand the ones again.
        entries = np.ascontiguousarray(baskets.data), baskets.indices, baskets.indptr
        self.baskets, self.runs = sparse.csr_array(entries, shape=baskets.shape), runs
        self.track_count: int = baskets.shape[1]
        self.sizes = np.diff(baskets.indptr).astype(np.float32)
        self.listeners: Singles = listener_counts(baskets).astype(np.float32)

    @classmethod
    def by_run(cls, listening: Listening) -> "Evidence":
        """Each run is a basket of its own, which says more about what plays next than a whole listener."""
        baskets, runs = listening.baskets, listening.runs
        unordered = np.ones(baskets.shape[0], np.bool_)
        unordered[runs.baskets] = False
        entries = np.ones(len(runs.rows), np.float32), runs.rows.copy(), runs.starts.astype(np.int32)
        own = sparse.csr_array(entries, shape=(len(runs.baskets), baskets.shape[1]))
        own.sum_duplicates()
        return cls(sparse.csr_array(sparse.vstack([own.sign(), baskets[unordered]], format="csr")), runs)

    @cached_property
    def by_popularity(self) -> Ints:
        """The tracks that are in any basket."""
        order = np.argsort(-self.listeners, kind="stable")
        return order[: np.count_nonzero(self.listeners)].astype(np.int32)

    @cached_property
    def holders(self) -> sparse.csr_array:
        """For each track, its baskets. In a sample, each counts for those that it stands for."""
        holders = sparse.csr_array(self.baskets.T)
        return _sampled(holders, (holders @ self.sizes) / _ENTRIES_PER_TRACK)

    @cached_property
    def places(self) -> sparse.csr_array:
        """For each track, where it is in `runs.rows`, sampled likewise."""
        rows = self.runs.rows
        entries = np.ones(len(rows), np.float32), rows, np.arange(len(rows) + 1, dtype=np.int32)
        places = sparse.csr_array(sparse.csc_array(entries, shape=(self.track_count, len(rows))))
        return _sampled(places, np.diff(places.indptr) / _PLAYS_PER_TRACK)


def _sampled(matrix: sparse.csr_array, loads: Floats) -> sparse.csr_array:
    """Keeps one in `load` entries of each row whose load is over 1. The matrix is changed in place."""
    rng = np.random.default_rng(0)
    for row in np.flatnonzero(loads > 1).tolist():
        values = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]]
        kept = rng.choice(len(values), int(np.ceil(len(values) / loads[row])), replace=False)
        values[:] = 0
        values[kept] = len(values) / len(kept)
    matrix.eliminate_zeros()
    return matrix


def strongest(matrix: sparse.csr_array, count: int) -> sparse.csr_array:
    """Only the highest entries of each row."""
    places = np.concatenate(
        [
            start + np.argpartition(matrix.data[start:stop], -count)[-count:]
            if stop - start > count
            else np.arange(start, stop)
            for start, stop in pairwise(matrix.indptr.tolist())
        ]
    )
    starts = starts_of(np.minimum(np.diff(matrix.indptr), count)).astype(np.int32)
    return sparse.csr_array((matrix.data[places], matrix.indices[places], starts), shape=matrix.shape)
