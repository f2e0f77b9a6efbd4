"""Chooses an algorithm, and makes its ranker."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from deepcuts.errors import FailedPrecondition
from deepcuts_recommender.pipeline.seeds import Resolved
from deepcuts_recommender.pipeline.view import View
from deepcuts_recommender.rankers.aversion import avoiding_dislikes
from deepcuts_recommender.rankers.blend.ranker import BlendRanker
from deepcuts_recommender.rankers.cosine.ranker import Cosine
from deepcuts_recommender.rankers.mixed import Mixed
from deepcuts_recommender.rankers.popularity import DEFAULT_DISCOVERY
from deepcuts_recommender.rankers.ranker import Intent, Ranker
from deepcuts_recommender.rankers.stand_ins import with_stand_ins
from deepcuts_recommender.rankers.themes.votes import Voted
from deepcuts_recommender.rankers.traversal import Traversal

DEFAULT_FRACTION = 0.5
# How steeply a text's tracks fall as they resemble a dislike that is as strong as the likes.
_AVERSION = 5.0


class Algorithm(Enum):
    """The values are those of the protobuf enum."""

    TF = 1
    TF_IDF = 2
    TAG_COSINE = 3
    BLEND = 4

    @property
    def is_traversal(self) -> bool:
        return self in (Algorithm.TF, Algorithm.TF_IDF)


@dataclass(frozen=True)
class Settings:
    algorithm: Algorithm | None = None
    alpha: float = DEFAULT_FRACTION
    beta: float = DEFAULT_FRACTION
    discovery: float = DEFAULT_DISCOVERY
    # None leaves it to the seeds.
    intent: Intent | None = None


def best_algorithm(view: View, intent: Intent = Intent.MIX) -> Algorithm:
    blend = view.loaded_blend
    is_best = intent in blend.model.defaults and (view.blend or blend.knows_order)
    return Algorithm.BLEND if is_best else Algorithm.TAG_COSINE


def make_ranker(
    view: View, algorithm: Algorithm, intent: Intent, settings: Settings, seeds: Resolved
) -> Ranker:
    """Playlists' votes for a text are a ranking of their own, which joins that of the other seeds."""
    corpus, ranker = view.corpus, _of_tracks_and_tags(view, algorithm, intent, settings, seeds)
    if not seeds.votes:
        return ranker
    weights = [*seeds.tracks.values(), *seeds.tags.values()]
    liked, disliked = (sum(max(sign * weight, 0) for weight in weights) for sign in (1, -1))
    rankers = [(ranker, liked)] if liked else []
    for votes, weight in seeds.votes:
        slope = _AVERSION * min(disliked / (liked + weight), 1)
        rankers.append(
            (avoiding_dislikes(corpus, Voted(corpus, votes, settings.discovery), seeds, slope), weight)
        )
    return Mixed(rankers, corpus.tie_keys) if len(rankers) > 1 else rankers[0][0]


def _of_tracks_and_tags(
    view: View, algorithm: Algorithm, intent: Intent, settings: Settings, seeds: Resolved
) -> Ranker:
    catalogue = view.catalogue
    if algorithm.is_traversal:
        tags = [tag for tag in map(catalogue.graph.number, seeds.tags) if tag is not None]
        idf = algorithm is Algorithm.TF_IDF
        return Traversal(
            catalogue, list(seeds.tracks), tags, idf=idf, alpha=settings.alpha, beta=settings.beta
        )
    if algorithm is Algorithm.BLEND and intent not in view.loaded_blend.model.heads:
        raise FailedPrecondition("ALGORITHM_BLEND needs a trained ranker. Run `deepcuts train`")
    if not seeds.tracks and not seeds.tags:
        return view.corpus.chart(settings.discovery)
    if algorithm is Algorithm.BLEND:
        return BlendRanker(view.loaded_blend, intent, seeds, settings.discovery)
    tracks = with_stand_ins(view.corpus, seeds.tracks)
    vectors = view.corpus.profiles.seed_vectors(list(tracks), list(seeds.tags))
    weights, rows = (
        np.array([*tracks.values(), *seeds.tags.values()]),
        [*tracks, *[None] * len(seeds.tags)],
    )
    tie_keys = catalogue.track_ids.tie_keys
    return Cosine(
        view.corpus.profiles, view.corpus.popularity, tie_keys, vectors, weights, rows, settings.discovery
    )
