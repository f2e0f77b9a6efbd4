"""Compiles the loops that touch many edges."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., object])


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba unpickles a cache's argument types before it checks whether the cache is outdated.

    That fails after an upgrade has moved or renamed one of them. Such a cache counts as empty here.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except (ImportError, AttributeError):
            self.flush()
            return None


def _compiled(function: Function, inline: str) -> Function:
    # The wrapper that C would call takes a tenth of the time to compile.
    dispatcher: Any = numba.njit(nogil=True, inline=inline, no_cfunc_wrapper=True)(function)
    # This raises if neither the install folder nor the home folder can hold the cache.
    with suppress(RuntimeError):
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Numba with the GIL released. Pass read-only arrays throughout, or it compiles a second time."""
    return _compiled(function, "never")


def inlined(function: Function) -> Function:
    """A kernel that inner loops call. A real call would count a reference to every array passed."""
    return _compiled(function, "always")
