"""Compiles the loops that touch many edges."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def _compiled(function: Function, inline: str) -> Function:
    try:
        return cast(Function, numba.njit(nogil=True, inline=inline, cache=True)(function))
    except RuntimeError:
        # Neither the install folder nor the home folder can hold the cache.
        return cast(Function, numba.njit(nogil=True, inline=inline)(function))


def kernel(function: Function) -> Function:
    """Numba with the GIL released. Pass read-only arrays throughout, or it compiles a second time."""
    return _compiled(function, "never")


def inlined(function: Function) -> Function:
    """A kernel that inner loops call. A real call would count a reference to every array passed."""
    return _compiled(function, "always")
