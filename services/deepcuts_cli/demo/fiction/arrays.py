"""Operations on whole columns, so that nothing loops over tracks."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]


def owners(sizes: Ints) -> Ints:
    """The group of each item: sizes 2, 1 give 0, 0, 1."""
    return np.repeat(np.arange(len(sizes)), sizes)


def places(sizes: Ints) -> Ints:
    """The place of each item in its group: sizes 2, 1 give 0, 1, 0."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def spans(groups: Ints) -> tuple[Ints, Ints]:
    """Where each item's group starts and stops, given sorted groups."""
    sizes = np.bincount(groups)
    stops = np.cumsum(sizes)
    return (stops - sizes)[groups], stops[groups]


def repeats(keys: Ints) -> Ints:
    """The positions of all but the first of each key."""
    order = np.argsort(keys, kind="stable")
    return order[np.flatnonzero(np.diff(keys[order]) == 0) + 1]


def share_out(total: int, weights: Floats, least: int, rng: np.random.Generator) -> Ints:
    """Random sizes that add up to `total`."""
    return least + rng.multinomial(total - least * len(weights), weights / weights.sum())


def pick(words: Sequence[str], count: int, rng: np.random.Generator) -> pa.Array:
    return pa.array(words).take(rng.integers(len(words), size=count))


def join(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def serials(prefix: str, count: int) -> pa.Array:
    """Ids of equal length that sort as their numbers do."""
    numbers = pa.array(np.arange(count)).cast(pa.string())
    return join(prefix, pc.utf8_lpad(numbers, len(str(count)), "0"))
