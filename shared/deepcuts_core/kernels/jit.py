"""Compiles the loops that touch many edges."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., object])


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba unpickles a cache's argument types before it checks whether the cache is outdated.

    That fails after an upgrade has moved or renamed one of them. Such a cache counts as empty here.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._locked(fcntl.LOCK_SH):
            try:
                return super().load_overload(sig, target_context)
            except (ImportError, AttributeError):
                self.flush()
                return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with self._locked(fcntl.LOCK_EX):
            super().save_overload(sig, data)

    def is_empty(self) -> bool:
        with suppress(ImportError, AttributeError):
            return not self._cache_file._load_index()
        return True

    @contextmanager
    def _locked(self, mode: int) -> Iterator[None]:
        """Two processes that save one kernel for different types would both take the next file name."""
        Path(self.cache_path).mkdir(parents=True, exist_ok=True)
        folder = os.open(self.cache_path, os.O_RDONLY)
        try:
            fcntl.flock(folder, mode)
            yield
        finally:
            os.close(folder)


_caches: list[tuple[str, _Cache]] = []


def has_empty_cache(package: str) -> bool:
    """Whether the package's imported kernels can be cached, and none of them is."""
    own = [cache for module, cache in _caches if module.partition(".")[0] == package]
    return bool(own) and all(cache.is_empty() for cache in own)


def _compiled(function: Function, inline: str) -> Function:
    # The wrapper that C would call takes a tenth of the time to compile.
    dispatcher: Any = numba.njit(nogil=True, inline=inline, no_cfunc_wrapper=True)(function)
    # This raises if neither the install folder nor the home folder can hold the cache.
    with suppress(RuntimeError):
        dispatcher._cache = _Cache(function)
        _caches.append((function.__module__, dispatcher._cache))
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Numba with the GIL released. Pass read-only arrays throughout, or it compiles a second time."""
    return _compiled(function, "never")


def inlined(function: Function) -> Function:
    """A kernel that inner loops call. A real call would count a reference to every array passed."""
    return _compiled(function, "always")
