"""How many listeners and playlists have each track. Deleted rows keep their counts."""

import numpy as np

from deepcuts_core.catalogue.baskets import holder_counts
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.kernels.arrays import Ints, frozen
from deepcuts_core.kernels.jit import kernel
from deepcuts_core.kernels.splicing import grown


def count_listeners(catalogue: Catalogue, before: tuple[Catalogue, Ints] | None) -> Ints:
    """Given the counts of an earlier catalogue on the same snapshot, it only counts what differs."""
    row_count = len(catalogue.track_ids)
    counts = before[1] if before else np.zeros(row_count, np.int32)
    removed: list[int] = []
    added: list[int] = []
    for kind, baskets in catalogue.baskets.items():
        earlier = before[0].baskets[kind] if before else baskets.unedited()
        if not before:
            counts += holder_counts(earlier.as_sets().rows, row_count)
        for name, rows in baskets.edited.items() if baskets is not earlier else ():
            if rows is not earlier.edited.get(name):
                # A row counts once, however often a playlist repeats it.
                old, new = set(earlier.rows(name).tolist()), set(rows.tolist())
                removed += old - new
                added += new - old
    return frozen(
        _recounted(frozen(counts), row_count, np.array(removed, np.int32), np.array(added, np.int32))
    )


@kernel
def _recounted(counts: Ints, row_count: int, removed: Ints, added: Ints) -> Ints:
    counts = grown(counts, row_count)
    for rows, change in ((removed, -1), (added, 1)):
        for row in rows:
            counts[row] += change
    return counts
