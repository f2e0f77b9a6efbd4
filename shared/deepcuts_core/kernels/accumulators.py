"""Adds up points per track over runs of rows, and finds the highest totals."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from deepcuts_core.kernels.arrays import Ints, Mask, TieKeys, frozen
from deepcuts_core.kernels.jit import inlined, kernel
from deepcuts_core.kernels.top_k import TopKHeap, beats, replace_worst

Totals: TypeAlias = NDArray[np.unsignedinteger[Any]]

BLOCK = 256
# Below one touched row in this many, revisiting those rows beats scanning all totals.
SPARSE_RATIO = 40
# Each width that `zeroed_totals` can lend has its own compiled kernels. These reach all of them.
WIDTH_SAMPLES = (1, 2**8, 2**16)

# As `allowed`, an empty mask lets every row through.
EVERY_ROW = frozen(np.empty(0, np.bool_))

# The memory returned last is lent first, while it is still in the CPU's cache.
_spare: list[NDArray[np.uint8]] = []


@contextmanager
def zeroed_totals(rows: int, highest: int) -> Iterator[Totals]:
    """Lends counters as narrow as `highest` allows. They must be zeroed again by the end of the block."""
    width = np.min_scalar_type(highest)
    size = (rows // BLOCK + 1) * BLOCK * width.itemsize
    try:
        memory = _spare.pop()
    except IndexError:
        memory = np.empty(0, np.uint8)
    if len(memory) < size:
        memory = np.zeros(size + size // 8, np.uint8)
    yield memory[:size].view(width)
    _spare.append(memory)


@inlined
def allows(allowed: Mask, row: int) -> bool:
    return len(allowed) == 0 or bool(allowed[row])


@kernel
def collect_rows(totals: Totals, rows: Ints, allowed: Mask, tie_keys: TieKeys, heap: TopKHeap) -> None:
    """Offers the allowed ones of these rows to the heap, and zeroes the totals of them all."""
    scores, ties, _ = heap
    for row in rows:
        total = float(totals[np.uint32(row)])
        totals[np.uint32(row)] = 0
        if (
            total > 0
            and total >= scores[0]
            and allows(allowed, row)
            and beats(total, tie_keys[row], scores[0], ties[0])
        ):
            replace_worst(heap, len(scores), total, tie_keys[row], row)


@kernel
def collect_all(totals: Totals, allowed: Mask, tie_keys: TieKeys, heap: TopKHeap) -> None:
    """Offers every allowed row with a total to the heap, and zeroes the totals."""
    scores, ties, _ = heap
    least = 1
    for start in range(0, len(totals), BLOCK):
        block = totals[start : start + BLOCK]
        # This compiles to a few vector instructions, and most blocks end here.
        highest = block[0]
        for at in range(BLOCK):
            highest = max(highest, block[at])
        if highest < least:
            continue
        for at in range(BLOCK):
            row, total = start + at, block[at]
            if (
                total >= least
                and allows(allowed, row)
                and beats(float(total), tie_keys[row], scores[0], ties[0])
            ):
                replace_worst(heap, len(scores), float(total), tie_keys[row], row)
                least = int(max(scores[0], 1.0))
    totals[:] = 0
