from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from deepcuts_core.kernels.arrays import frozen
from deepcuts_core.replica.array_trees import with_arrays


class Pair(NamedTuple):
    first: Any
    second: Any


@dataclass(frozen=True)
class Box:
    inside: Any


def test_read_only_arrays_are_swapped_in_a_copy_that_keeps_identities():
    array = frozen(np.array([1, 2]))
    shared, untouched = Box(array), Box(np.array([3]))
    value = Box({"pair": Pair(shared, untouched), "again": shared, "bytes": array.data})
    after = with_arrays(value, lambda one: frozen(one * 10)).inside
    assert after["pair"].first.inside.tolist() == after["bytes"].tolist() == [10, 20]
    assert isinstance(after["bytes"], memoryview)
    assert after["again"] is after["pair"].first
    assert after["pair"].second is untouched
    assert value.inside["again"].inside is array
