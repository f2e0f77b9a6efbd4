"""Tracks whose embeddings are close to the seeds'."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import Ints, Longs, Singles
from deepcuts_core.vector_index.index import unit
from deepcuts_recommender.rankers.blend.source import (
    CONTENT,
    Context,
    Description,
    Query,
    Retrieval,
    Search,
    Source,
)
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.rankers.reasons import Kind, Reason
from deepcuts_recommender.rankers.vector_space import VectorSpace


@dataclass(frozen=True)
class EmbeddingSource(Source[None]):
    name, group = "embedding", CONTENT
    features = ("mean_closeness", "max_closeness")
    context_features = ("compared_share",)

    def suits(self, corpus: Corpus) -> bool:
        return corpus.vector_space.count > 0

    def load(self, tables: Tables, context: Context) -> None:
        pass

    def search(self, index: None, context: Context, query: Query) -> Search:
        return _Search(context.corpus.vector_space, query)

    def similarity(self, index: None, context: Context, rows: Ints, others: Ints) -> Singles:
        space = context.corpus.vector_space
        return space.closeness(rows, space.vectors(others))


class _Search(Search):
    def __init__(self, space: VectorSpace, query: Query) -> None:
        self._space, self._seeds, self._vectors = space, query.seeds, space.vectors(query.seeds)
        shares = query.shares * space.has(query.seeds)
        # Seeds with no vector have no say here.
        self._embedded_share = float(shares.sum())
        self._shares = shares / (self._embedded_share or 1)

    def retrieve(self, retrieval: Retrieval) -> list[Ints]:
        if not self._embedded_share:
            return []
        query, is_mix = unit(self._shares @ self._vectors), len(self._seeds) > 1
        rows, cosines = self._space.search(query, retrieval.count, retrieval.allowed, is_mix=is_mix)
        return [retrieval.best(rows, cosines)]

    def describe(self, rows: Ints) -> Description:
        closeness = self._space.closeness(rows, self._vectors)
        means = closeness @ self._shares

        def reasons(places: Longs) -> list[list[Reason]]:
            nearest = self._seeds[np.argmax(closeness[places], axis=1)].tolist()
            return [
                [Reason(Kind.EMBEDDING, mean, seed=seed)] if mean else []
                for mean, seed in zip(means[places].tolist(), nearest, strict=True)
            ]

        features: dict[str, NDArray[Any]] = {
            "mean_closeness": means,
            # NumPy is slow along short rows.
            "max_closeness": closeness.T.copy().max(axis=0),
            "compared_share": self._embedded_share * self._space.has(rows),
        }
        return Description(features, reasons)
