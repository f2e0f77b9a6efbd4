"""Numba kernels and array helpers that know nothing of music."""
