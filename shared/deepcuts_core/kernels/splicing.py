"""Patched copies of arrays, for use inside kernels. Each NumPy call would queue for the GIL again."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from deepcuts_core.kernels.arrays import AnyArray, Longs, frozen
from deepcuts_core.kernels.jit import kernel

Arrays = TypeVar("Arrays", bound=tuple[NDArray[Any], ...])


def all_frozen(arrays: Arrays) -> Arrays:
    """A kernel's results can be written to, which would make the next kernel compile a second time."""
    for array in arrays:
        frozen(array)
    return arrays


@kernel
def spliced(old: AnyArray, leaving: Longs, slots: Longs, new: AnyArray) -> AnyArray:
    """Without the places in `leaving`, and with each new value before its slot in `old`. Both must rise."""
    result = np.empty(len(old) - len(leaving) + len(new), old.dtype)
    start = left = 0
    for arrived in range(len(new) + 1):
        slot = slots[arrived] if arrived < len(new) else len(old)
        while start < slot:
            skips = left < len(leaving) and leaving[left] < slot
            stop = leaving[left] if skips else slot
            for at in range(start, stop):
                # Unsigned indexes let this copy use vector instructions.
                result[np.uint64(at + arrived - left)] = old[np.uint64(at)]
            start, left = stop + skips, left + skips
        if arrived < len(new):
            result[slot + arrived - left] = new[arrived]
    return result  # type: ignore[return-value]


@kernel
def rising_order(values: Longs) -> Longs:
    """A stable argsort, by merging. Numba's own takes over a second to compile."""
    order, merged, width = np.empty(len(values), np.int64), np.empty(len(values), np.int64), 1
    for at in range(len(values)):
        order[at] = at
    while width < len(values):
        for start in range(0, len(values), 2 * width):
            middle, stop = min(start + width, len(values)), min(start + 2 * width, len(values))
            left, right = start, middle
            for at in range(start, stop):
                if right == stop or (left < middle and values[order[left]] <= values[order[right]]):
                    merged[at], left = order[left], left + 1
                else:
                    merged[at], right = order[right], right + 1
        order, merged, width = merged, order, 2 * width
    return order


@kernel
def grown(old: AnyArray, size: int) -> AnyArray:
    """A copy with zeros added up to this size."""
    result = np.empty(size, old.dtype)
    for at in range(len(old)):
        result[at] = old[at]
    result[len(old) :] = 0
    return result  # type: ignore[return-value]


@kernel
def appended(old: AnyArray, new: AnyArray) -> AnyArray:
    result = grown(old, len(old) + len(new))
    for at in range(len(new)):
        result[len(old) + at] = new[at]
    return result
