"""A whole source in one file: tracks whose ids start with the same letter as a seed's."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from deepcuts_recommender.rankers.blend.source import Description, Fitted, Search, Source
from deepcuts_recommender.rankers.reasons import Kind, Reason


@dataclass(frozen=True)
class InitialSource(Source):
    name = group = "initial"
    features = ("shared",)

    letters: int = 1

    def fit(self, data):
        return Fitted({"initial": pa.table({"baskets": [data.baskets.shape[0]]})})

    def load(self, tables, context):
        assert tables["initial"]["baskets"][0].as_py() > 0
        return self.follow([], context)

    def follow(self, index, context):
        names = context.corpus.catalogue.track_ids
        return np.array([*index, *(names[row][: self.letters] for row in range(len(index), len(names)))])

    def search(self, index, context, query):
        return InitialSearch(index, np.isin(index, index[query.seeds]))


@dataclass(frozen=True)
class InitialSearch(Search):
    initials: np.ndarray
    shared: np.ndarray

    def retrieve(self, retrieval):
        return [retrieval.best(np.arange(len(self.shared)), self.shared * 1.0)]

    def describe(self, rows):
        def reasons(places):
            text = "Starts with “{label}” too"
            return [
                [Reason(Kind.OTHER, 1.0 * self.shared[row], self.initials[row], text=text)]
                for row in rows[places]
            ]

        return Description({"shared": self.shared[rows]}, reasons)
