"""Numbers rows, baskets or features in the order in which they come, so that their sums lie side by side."""

from typing import NamedTuple

import numpy as np

from deepcuts_core.kernels.accumulators import Totals, zeroed_totals
from deepcuts_core.kernels.arrays import Ints, frozen
from deepcuts_core.kernels.jit import kernel


class Numbering(NamedTuple):
    distinct: Ints
    # By item: its place in `distinct`.
    places: Ints


def numbered(items: Ints, limit: int) -> Numbering:
    """The items are below `limit`."""
    with zeroed_totals(limit, 2**31) as firsts:
        return Numbering(*map(frozen, _numbered(frozen(items), firsts)))


@kernel
def _numbered(items: Ints, firsts: Totals) -> tuple[Ints, Ints]:
    """No branch or address depends on a scattered read, so the CPU waits for many of those at once."""
    size = len(items)
    for at in range(size - 1, -1, -1):
        firsts[np.uint32(items[at])] = at
    places = np.empty(size, np.int32)
    for at in range(size):
        places[at] = firsts[np.uint32(items[at])]
    distinct, count = np.empty(size, np.int32), 0
    for at in range(size):
        first = np.uint32(places[at])
        firsts[np.uint32(items[at])] = 0
        distinct[np.uint32(count)], places[at] = items[at], count
        places[at] = places[first]
        count += first == at
    return distinct[:count], places
