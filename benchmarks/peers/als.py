"""The `implicit` library's ALS for a new listener: exact, and with the approximate index that it offers."""

import math
from typing import Any

import faiss
import numpy as np
from scipy import sparse

from deepcuts_core.kernels.arrays import Ints
from deepcuts_core.metrics.ranking import CUTOFF


class ImplicitAls:
    """It takes and gives the model's own items.

    implicit's `FaissModel` builds the same kind of index, but cannot fold in a new listener.
    """

    def __init__(self, model: Any) -> None:
        self._model, factors = model, model.item_factors
        self._cells = round(math.sqrt(len(factors)))
        self._index = faiss.index_factory(
            factors.shape[1], f"IVF{self._cells},Flat", faiss.METRIC_INNER_PRODUCT
        )
        self._index.train(factors)
        self._index.add(factors)

    def _listens(self, items: Ints) -> sparse.csr_matrix:
        entries = np.ones(len(items), np.float32), items, np.array([0, len(items)], np.int32)
        return sparse.csr_matrix(entries, (1, len(self._model.item_factors)))

    def exact(self, items: Ints) -> Ints:
        found: Ints = self._model.recommend(0, self._listens(items), N=CUTOFF, recalculate_user=True)[0]
        return found

    def indexed(self, items: Ints, probed_share: float) -> Ints:
        effort = faiss.SearchParametersIVF(nprobe=math.ceil(probed_share * self._cells))
        listener = self._model.recalculate_user(0, self._listens(items)).reshape(1, -1)
        found = self._index.search(listener, CUTOFF + len(items), params=effort)[1][0]
        new: Ints = found[(found >= 0) & ~np.isin(found, items)][:CUTOFF]
        return new
