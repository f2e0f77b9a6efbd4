"""Tracks with the seeds' tags, genres and artists, by the tag cosine."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import Ints, Singles
from deepcuts_recommender.rankers.blend.seed_profiles import SeedProfiles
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
from deepcuts_recommender.rankers.cosine import products
from deepcuts_recommender.rankers.cosine.ranker import Cosine
from deepcuts_recommender.rankers.ranker import shortlist
from deepcuts_recommender.rankers.shortlist import falling_order

# The approximate search follows so many of the seeds' strongest features, each to so many tracks.
# It goes on to the wider one only if the first finds too few.
_REACHES = ((32, 300), (64, 1000))
# For more candidates than this, it reaches further with their number, and the exact search is the wider one.
_MANY = 600
_FEATURES_FOR_MANY, _TRACKS_PER_CANDIDATE = 64, 4


@dataclass(frozen=True)
class ContentSource(Source[None]):
    name, group = "content", CONTENT
    features = ("mean_cosine", "max_cosine", "same_artist", "log_cosine")
    context_features = ("seed_coherence",)

    # Up to this many candidates are found approximately, with bounded work. More take the exact search.
    most_approximate: int = 10_000
    # `log_cosine` hardly tells apart cosines below this one.
    least_telling_cosine: float = 0.05

    def load(self, tables: Tables, context: Context) -> None:
        pass

    def search(self, index: None, context: Context, query: Query) -> Search:
        return _Search(self, context.corpus, query)

    def similarity(self, index: None, context: Context, rows: Ints, others: Ints) -> Singles:
        profiles = context.corpus.profiles
        return profiles.cosines(profiles.vectors(rows), profiles.vectors(others))


class _Search(Search):
    def __init__(self, settings: ContentSource, corpus: Corpus, query: Query) -> None:
        self._settings, self._corpus, self._query = settings, corpus, query
        self._shares = query.shares.astype(np.float32)
        self._vectors = corpus.profiles.seed_vectors(query.seeds.tolist(), ())
        self._seeds = SeedProfiles.of(corpus.profiles, self._vectors)
        self._mean = self._seeds.values @ self._shares

    @cached_property
    def _cosine(self) -> Cosine:
        corpus, (seeds, weights, *_) = self._corpus, self._query
        return Cosine(
            corpus.profiles, corpus.popularity, corpus.tie_keys, self._vectors, weights, seeds.tolist()
        )

    def retrieve(self, retrieval: Retrieval) -> list[Ints]:
        profiles, count, allowed = self._corpus.profiles, retrieval.count, retrieval.allowed
        if allowed.narrow or count > self._settings.most_approximate:
            return [self._cosine.top(count, allowed).rows]
        is_many = count > _MANY
        reaches = ((_FEATURES_FOR_MANY, _TRACKS_PER_CANDIDATE * count),) if is_many else _REACHES
        by_strength = falling_order(self._mean, np.arange(len(self._mean)))
        for feature_count, track_count in reaches:
            strongest = by_strength[:feature_count]
            features = self._seeds.features[strongest]
            query = products.Query(features, self._mean[strongest] * profiles.idf[features])
            rows, scores = products.dot_products(profiles, query, track_count)
            scores *= profiles.rough_inverse_norms.take(rows)
            if len(best := shortlist(rows, scores, count, allowed, self._corpus.tie_keys)) == count:
                return [rows.take(best)]
        return [self._cosine.top(count, allowed).rows if is_many else rows.take(best)]

    def describe(self, rows: Ints) -> Description:
        profiles, shares, count = self._corpus.profiles, self._shares, len(rows)
        # A track's first trait is its lead artist, if it has one. One look-up serves the seeds too.
        cosines, artists = self._seeds.cosines(profiles, np.concatenate([rows, self._query.seeds]))
        cosines = cosines[:, :count].copy()
        mean = shares @ cosines
        features = {
            "mean_cosine": mean,
            "log_cosine": np.log1p(mean / self._settings.least_telling_cosine),
            "max_cosine": cosines.max(axis=0),
            "same_artist": shares @ (artists[count:, None] == artists[:count]) * (artists[:count] >= 0),
            "seed_coherence": float(self._mean @ self._mean),
        }
        return Description(features, lambda places: self._cosine.shared(rows[places]))
