"""Swaps the arrays within an immutable value for equal ones that live elsewhere."""

import copy
from collections.abc import Callable
from operator import is_
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Value = TypeVar("Value")


def with_arrays(value: Value, swap: Callable[[NDArray[Any]], NDArray[Any]]) -> Value:
    """Looks into frozen dataclasses, tuples and dicts, and gives each read-only array to `swap`.

    The value itself is not changed. Whatever holds no swapped array is reused, and what was one object
    stays one, since views compare their pieces by identity.
    """
    done: dict[int, Any] = {}

    def visit(piece: Any) -> Any:
        if id(piece) not in done:
            # This ends a cycle.
            done[id(piece)] = piece
            done[id(piece)] = rebuilt(piece)
        return done[id(piece)]

    def rebuilt(piece: Any) -> Any:
        if isinstance(piece, np.ndarray | memoryview):
            array = np.asarray(piece)
            swapped = array if array.flags.writeable else swap(array)
            return piece if swapped is array else swapped if piece is array else swapped.data
        if isinstance(piece, tuple):
            items = list(map(visit, piece))
            return piece if all(map(is_, items, piece)) else tuple.__new__(type(piece), items)
        fields = piece if isinstance(piece, dict) else _fields(piece)
        changed = {name: new for name, old in list(fields.items()) if (new := visit(old)) is not old}
        if not changed:
            return piece
        twin = copy.copy(piece)
        (twin if isinstance(twin, dict) else vars(twin)).update(changed)
        return twin

    try:
        return cast(Value, visit(value))
    finally:
        # The two functions form a cycle, which would keep the old arrays until the next collection.
        done.clear()


def _fields(piece: object) -> dict[str, Any]:
    settings = getattr(type(piece), "__dataclass_params__", None)
    return getattr(piece, "__dict__", {}) if settings and settings.frozen else {}
