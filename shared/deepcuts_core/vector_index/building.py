"""Builds the index's parts. The same vectors in the same order give the same parts."""

import hashlib
import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from deepcuts_core.kernels.arrays import Longs, Singles
from deepcuts_core.vector_index import index
from deepcuts_core.vector_index.calibration import measure_efforts
from deepcuts_core.vector_index.index import CODEBOOKS, CODES, PQ_BITS, PQ_GROUP, unit

# Raise it when the parts are built differently, so that stored ones are not reused.
_VERSION = b"2"
_BATCH = 4096
_SAMPLE_PER_LIST, _ITERATIONS, _PQ_SAMPLE = 64, 8, 8192
# Shorter vectors are spread over this many numbers, or their product codes would tell too few apart.
_LEAST_WIDTH = 64
# Product codes of residuals cost more for each list scanned. They pay off if the lists are this tight.
_TIGHT_SHARE = 0.5
# Vectors are diffuse if their usual cosine with the nearest centroid is below this one.
_NEAR_COSINE = 0.5


class _Ordered(NamedTuple):
    vectors: Singles
    order: Longs

    def stored(self) -> Iterator[Singles]:
        for start in range(0, len(self.order), _BATCH):
            yield self.vectors.take(self.order[start : start + _BATCH], axis=0)

    def units(self) -> Iterator[Singles]:
        return map(unit, self.stored())

    def sample(self, count: int, rng: np.random.Generator) -> Singles:
        return unit(self.vectors[rng.choice(self.order, min(count, len(self.order)), replace=False)])


def build_index(vectors: Singles, order: Longs, earlier: Mapping[str, pa.Table]) -> dict[str, pa.Table]:
    """For the vectors in this order. If the `earlier` parts are for just those, it returns the very same."""
    ordered, digest = _Ordered(vectors, order), hashlib.sha256(_VERSION + repr(vectors.shape).encode())
    for batch in ordered.stored():
        digest.update(batch.data)
    about = {b"vectors_sha256": digest.hexdigest().encode()}
    if earlier and earlier[CODEBOOKS].schema.metadata == about:
        return dict(earlier)
    books: dict[str, Singles] = {}
    if not len(order):
        codes = pa.table({"vector": _column(np.empty((0, 1), np.float32))})
    else:
        is_exact = len(order) <= index.MOST_EXACT
        codes, books = _exact(ordered) if is_exact else _quantised(ordered)
        books["mean"] = np.sum([batch.sum(axis=0) / len(order) for batch in ordered.units()], axis=0)
    columns = {
        "name": pa.array(list(books), pa.string()),
        "shape": pa.array([array.shape for array in books.values()], pa.list_(pa.int32())),
        "values": pa.array([array.ravel() for array in books.values()], pa.list_(pa.float32())),
    }
    return {CODES: codes, CODEBOOKS: pa.table(columns, metadata=about)}


def _column(values: NDArray[Any]) -> pa.Array:
    if values.ndim == 1:
        return pa.array(values)
    return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])


def _exact(ordered: _Ordered) -> tuple[pa.Table, dict[str, Singles]]:
    return pa.table({"vector": _column(np.concatenate(list(ordered.units())))}), {}


def _quantised(ordered: _Ordered) -> tuple[pa.Table, dict[str, Singles]]:
    import faiss

    rng, (count, length) = np.random.default_rng(0), ordered.vectors.shape
    # A random rotation gives every number the same spread, so that none deserves more bits than another.
    width = max(PQ_GROUP * math.ceil(length / PQ_GROUP), _LEAST_WIDTH)
    rotation = np.linalg.qr(rng.standard_normal((width, length)))[0].T.astype(np.float32, order="C")
    list_count = math.isqrt(count)
    sample = ordered.sample(_SAMPLE_PER_LIST * list_count, rng) @ rotation
    means = faiss.Kmeans(width, list_count, niter=_ITERATIONS, min_points_per_centroid=1)
    means.train(sample)
    centroids, sample = means.centroids, sample[:_PQ_SAMPLE]
    residuals = sample - centroids[means.assign(sample)[1]]
    by_residual = residuals.var(axis=0).sum() < _TIGHT_SHARE * sample.var(axis=0).sum()
    is_diffuse = not by_residual and np.square(residuals).sum(axis=1).mean() > 1 - _NEAR_COSINE**2
    pq = faiss.ProductQuantizer(width, width // PQ_GROUP, PQ_BITS)
    pq.cp.min_points_per_centroid = 1
    pq.train(residuals if by_residual else sample)

    columns: dict[str, NDArray[Any]] = {
        "list": np.empty(count, np.int16),
        "residual": np.empty((count, width), np.int8),
        "step": np.empty(count, np.float32),
        "scale": np.empty(count, np.float32),
        "pq_code": np.empty((count, pq.code_size), np.uint8),
    }
    for number, batch in enumerate(ordered.units()):
        rotated = batch @ rotation
        lists = means.assign(rotated)[1]
        residuals = rotated - centroids[lists]
        steps = np.maximum(np.abs(residuals).max(axis=1) / 127, np.finfo(np.float32).tiny)
        rounded = np.rint(residuals / steps[:, None])
        # With its length restored, a decoded vector errs the less the nearer it is to the query.
        scales = 1 / np.linalg.norm(centroids[lists] + steps[:, None] * rounded, axis=1)
        pq_codes = pq.compute_codes(residuals if by_residual else rotated)
        for column, values in zip(columns.values(), (lists, rounded, steps, scales, pq_codes), strict=True):
            column[number * _BATCH : (number + 1) * _BATCH] = values

    codes = pa.table({name: _column(values) for name, values in columns.items()})
    books = {
        "rotation": rotation,
        "centroids": centroids,
        "pq_centroids": faiss.vector_to_array(pq.centroids),
        "pq_by_residual": np.array(by_residual, np.float32),
        "is_diffuse": np.array(is_diffuse, np.float32),
    }
    efforts = measure_efforts(codes, books, lambda size: ordered.sample(size, rng), ordered.units())
    return codes, books | {"efforts": np.array(efforts, np.float32)}
