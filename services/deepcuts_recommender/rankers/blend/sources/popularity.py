"""How well known the candidates and the seeds are. It retrieves nothing."""

import math
from dataclasses import dataclass

import numpy as np

from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import Ints
from deepcuts_recommender.rankers.blend.source import Context, Description, Query, Search, Source
from deepcuts_recommender.rankers.popularity import Popularity


@dataclass(frozen=True)
class PopularitySource(Source[None]):
    name = group = "popularity"
    context_features = ("tags", "listeners", "mean_seed_listeners", "least_seed_listeners", "seed_count")

    def load(self, tables: Tables, context: Context) -> None:
        pass

    def search(self, index: None, context: Context, query: Query) -> Search:
        return _Search(context.corpus.popularity, query)


class _Search(Search):
    def __init__(self, popularity: Popularity, query: Query) -> None:
        self._popularity, shares = popularity, query.shares
        of_seeds = np.zeros(len(shares)) if query.unplayed else np.log1p(popularity.listeners[query.seeds])
        self._of_seeds = {
            "mean_seed_listeners": of_seeds @ shares,
            "least_seed_listeners": min(of_seeds.tolist()),
            # The logarithm of their effective number.
            "seed_count": -math.log(shares @ shares),
        }

    def describe(self, rows: Ints) -> Description:
        tags, listeners = self._popularity.tag_counts.take(rows), self._popularity.listeners.take(rows)
        return Description({"tags": np.log1p(tags), "listeners": np.log1p(listeners), **self._of_seeds})
