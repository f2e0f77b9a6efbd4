"""How well known the candidates and the seeds are. It retrieves nothing."""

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


@dataclass(frozen=True)
class _Search(Search):
    popularity: Popularity
    query: Query

    def describe(self, rows: Ints) -> Description:
        listeners, shares = self.popularity.listeners, self.query.shares
        of_seeds = np.log1p(listeners[self.query.seeds] * (not self.query.unplayed))
        return Description(
            {
                "tags": np.log1p(self.popularity.tag_counts[rows]),
                "listeners": np.log1p(listeners[rows]),
                "mean_seed_listeners": of_seeds @ shares,
                "least_seed_listeners": of_seeds.min(),
                # The logarithm of their effective number.
                "seed_count": -np.log(shares @ shares),
            }
        )
