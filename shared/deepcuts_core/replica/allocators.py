"""Gives freed memory back to the system."""

import ctypes

import pyarrow as pa

from deepcuts_core.kernels.spilling import release_pages

# Only glibc has it. Arrow's `release_unused` on the system's pool does not give that memory back.
_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)


def release_freed_memory() -> None:
    """Unless asked, glibc keeps freed pages that lie below a block in use, in every thread's heap."""
    release_pages()
    pa.default_memory_pool().release_unused()
    if _malloc_trim:
        _malloc_trim(ctypes.c_size_t(0))
