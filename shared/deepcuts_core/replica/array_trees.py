"""Swaps the arrays within an immutable value for equal ones that live elsewhere."""

import copy
from collections.abc import Callable
from operator import is_
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Value = TypeVar("Value")
Swap: TypeAlias = Callable[[NDArray[Any]], NDArray[Any]]


def with_arrays(value: Value, swap: Swap) -> Value:
    """Looks into frozen dataclasses, tuples and dicts, and gives each read-only array to `swap`.

    The value itself is not changed. Whatever holds no swapped array is reused, and what was one object
    stays one, since views compare their pieces by identity.
    """
    return cast(Value, _visited(value, swap, {}))


def _visited(piece: Any, swap: Swap, done: dict[int, Any]) -> Any:
    if id(piece) not in done:
        # This ends a cycle.
        done[id(piece)] = piece
        done[id(piece)] = _rebuilt(piece, swap, done)
    return done[id(piece)]


def _rebuilt(piece: Any, swap: Swap, done: dict[int, Any]) -> Any:
    if isinstance(piece, np.ndarray):
        return piece if piece.flags.writeable else swap(piece)
    if isinstance(piece, memoryview):
        array = np.asarray(piece)
        swapped = _rebuilt(array, swap, done)
        return piece if swapped is array else swapped.data
    if isinstance(piece, tuple):
        items = [_visited(item, swap, done) for item in piece]
        return piece if all(map(is_, items, piece)) else tuple.__new__(type(piece), items)
    fields = list((piece if isinstance(piece, dict) else _fields(piece)).items())
    changed = {name: new for name, old in fields if (new := _visited(old, swap, done)) is not old}
    if not changed:
        return piece
    twin = copy.copy(piece)
    (twin if isinstance(twin, dict) else vars(twin)).update(changed)
    return twin


def _fields(piece: object) -> dict[str, Any]:
    settings = getattr(type(piece), "__dataclass_params__", None)
    return getattr(piece, "__dict__", {}) if settings and settings.frozen else {}
