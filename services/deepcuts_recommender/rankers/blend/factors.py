"""Tracks' ALS factors, and the scores that they give for a listener who has only the seeds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from deepcuts_core.kernels.arrays import Floats, Ints, Singles

# How much more a listen counts than its absence.
CONFIDENCE = 20.0
# Only this many of the most popular tracks are scanned. The others are scored when another source finds them.
HEAD = 16_384


@dataclass(frozen=True)
class Factors:
    """The most popular track first. They are whitened, so folding in a listener takes only a small system."""

    values: NDArray[np.int8]
    scales: Singles
    head: Singles

    @classmethod
    def of(cls, values: NDArray[np.int8], scales: Singles) -> "Factors":
        return cls(values, scales, values[:HEAD] * scales[:HEAD, None])

    @classmethod
    def from_als(cls, factors: Singles, regularisation: float) -> "Factors":
        gram = (factors.T @ factors).astype(np.float64) + regularisation * np.eye(factors.shape[1])
        whitened = factors @ np.linalg.inv(np.linalg.cholesky(gram)).T.astype(np.float32)
        scales = np.maximum(np.abs(whitened).max(axis=1) / 127, np.finfo(np.float32).tiny)
        return cls.of(np.rint(whitened / scales[:, None]).astype(np.int8), scales)

    def at(self, places: Ints) -> Singles:
        """Zeros for a track that has no factors."""
        known = (places >= 0) & (places < len(self.scales))
        safe = np.where(known, places, 0)
        vectors: Singles = self.values.take(safe, axis=0).astype(np.float32)
        vectors *= (self.scales[safe] * known)[:, None]
        return vectors


def fold_in(seeds: Singles, weights: Floats) -> Singles:
    """The least-squares factors of a listener who has these tracks, by the Woodbury identity."""
    extra = (CONFIDENCE - 1) * weights
    shares = np.linalg.solve(extra[:, None] * (seeds @ seeds.T) + np.eye(len(seeds)), extra + weights)
    listener: Singles = shares.astype(np.float32) @ seeds
    return listener


def directions(vectors: Singles) -> Singles:
    unit: Singles = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
    return unit
