"""The `implicit` library's ALS for a new listener, with the approximate index that it offers."""

import math

import faiss
import numpy as np

from deepcuts_core.kernels.arrays import Ints
from deepcuts_core.metrics.ranking import CUTOFF
from deepcuts_recommender.rankers.blend.sources.als import TrainedAls


class IndexedAls:
    """implicit's own `FaissModel` builds the same kind of index, but cannot fold in a new listener."""

    def __init__(self, als: TrainedAls) -> None:
        self._als, factors = als, als.model.item_factors
        self._cells = round(math.sqrt(len(factors)))
        self._index = faiss.index_factory(
            factors.shape[1], f"IVF{self._cells},Flat", faiss.METRIC_INNER_PRODUCT
        )
        self._index.train(factors)
        self._index.add(factors)

    def recommend(self, seeds: Ints, probed_share: float) -> list[int]:
        model, data = self._als
        listens = self._als.listens(seeds)
        known = listens.indices
        effort = faiss.SearchParametersIVF(nprobe=math.ceil(probed_share * self._cells))
        listener = model.recalculate_user(0, listens).reshape(1, -1)
        found = self._index.search(listener, CUTOFF + len(known), params=effort)[1][0]
        rows: list[int] = data.catalogue_rows[found[(found >= 0) & ~np.isin(found, known)][:CUTOFF]].tolist()
        return rows
