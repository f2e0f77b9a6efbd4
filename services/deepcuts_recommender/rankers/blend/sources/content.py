"""Tracks with the seeds' tags, genres and artists, by the tag cosine."""

from dataclasses import dataclass

import numpy as np

from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import Ints, Singles
from deepcuts_recommender.rankers.blend.source import (
    CONTENT,
    Context,
    Description,
    Query,
    Retrieval,
    Search,
    Source,
    row_maxima,
)
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.rankers.cosine.ranker import Cosine


@dataclass(frozen=True)
class ContentSource(Source[None]):
    name, group = "content", CONTENT
    features = ("mean_cosine", "max_cosine", "same_artist", "log_cosine")
    context_features = ("seed_coherence",)

    # Up to this many candidates are found approximately, with bounded work. More take the exact search.
    most_approximate: int = 600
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
        self._settings, self._profiles, self._shares = settings, corpus.profiles, query.shares
        seeds = query.seeds.tolist()
        self._vectors = corpus.profiles.seed_vectors(seeds, ())
        self._cosine = Cosine(
            corpus.profiles, corpus.popularity, corpus.tie_keys, self._vectors, query.weights, seeds
        )
        self._seed_artists = self._lead_artists(query.seeds)

    def retrieve(self, retrieval: Retrieval) -> list[Ints]:
        count, allowed = retrieval.count, retrieval.allowed
        is_rough = not allowed.narrow and count <= self._settings.most_approximate
        return [(self._cosine.rough_top if is_rough else self._cosine.top)(count, allowed).rows]

    def describe(self, rows: Ints) -> Description:
        profiles, shares, artists = self._profiles, self._shares, self._lead_artists(rows)[:, None]
        cosines = profiles.cosines(profiles.vectors(rows), self._vectors)
        features = {
            "mean_cosine": cosines @ shares,
            "log_cosine": np.log1p(cosines @ shares / self._settings.least_telling_cosine),
            "max_cosine": row_maxima(cosines),
            "same_artist": ((artists == self._seed_artists) & (artists >= 0)) @ shares,
            "seed_coherence": shares @ profiles.cosines(self._vectors, self._vectors) @ shares,
        }
        return Description(features, lambda places: self._cosine.shared(rows[places]))

    def _lead_artists(self, rows: Ints) -> Ints:
        """A track's first trait is its lead artist, if it has one."""
        starts, traits, _ = self._profiles.traits.of_tracks(rows)
        return np.where(np.diff(starts) > 0, np.append(traits, -1)[starts[:-1]], -1)
