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
from deepcuts_recommender.rankers.embedding import by_embedding
from deepcuts_recommender.rankers.mixed import Mixed
from deepcuts_recommender.rankers.popularity import DEFAULT_DISCOVERY
from deepcuts_recommender.rankers.ranker import Intent, Ranker, WeightedSeeds
from deepcuts_recommender.rankers.stand_ins import with_stand_ins
from deepcuts_recommender.rankers.themes.votes import Voted
from deepcuts_recommender.rankers.traversal import Traversal

DEFAULT_FRACTION = 0.5
# How steeply a text's tracks fall as they resemble a dislike that is as strong as the likes.
_AVERSION = 5.0
# So few tags, such as those that an audio model hears, tell tracks apart less well than embeddings do.
_MOST_COARSE_TAGS = 100
_LEAST_EMBEDDED_SHARE = 0.9


class Algorithm(Enum):
    """The values are those of the protobuf enum."""

    TF = 1
    TF_IDF = 2
    TAG_COSINE = 3
    BLEND = 4
    EMBEDDING = 5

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
    """For the catalogue, whatever the seeds."""
    blend = view.loaded_blend
    if intent in blend.model.defaults and (view.blend or blend.knows_order):
        return Algorithm.BLEND
    catalogue = view.catalogue
    is_embedded = view.corpus.vector_space.count > _LEAST_EMBEDDED_SHARE * catalogue.track_count
    if is_embedded and np.count_nonzero(catalogue.graph.document_counts) <= _MOST_COARSE_TAGS:
        return Algorithm.EMBEDDING
    return Algorithm.TAG_COSINE


def default_algorithm(view: View, intent: Intent, seeds: Resolved, *, by_content: bool) -> Algorithm:
    """The best one that can read the liked seeds. `by_content` rules out the blend."""
    best = best_algorithm(view, intent)
    best = Algorithm.TAG_COSINE if by_content and best is Algorithm.BLEND else best
    if not view.corpus.vector_space.count:
        return best
    liked = [row for row, weight in seeds.tracks.items() if weight > 0]
    names_tags = any(weight > 0 for weight in seeds.tags.values())
    if best is Algorithm.EMBEDDING:
        can_read = not names_tags and view.corpus.vector_space.has(np.array(liked, np.int32)).any()
        return best if can_read or not (liked or names_tags) else Algorithm.TAG_COSINE
    is_bare = liked and not names_tags and len(_bare_seeds(view, best, seeds)) == len(liked)
    return Algorithm.EMBEDDING if is_bare else best


def _bare_seeds(view: View, algorithm: Algorithm, seeds: Resolved) -> dict[int, float]:
    """The liked tracks that have an embedding, and nothing else that the algorithm reads."""
    corpus, rows = (
        view.corpus,
        np.array([row for row, weight in seeds.tracks.items() if weight > 0], np.int32),
    )
    rows = rows[corpus.vector_space.has(rows)]
    if algorithm is Algorithm.BLEND:
        rows = rows[corpus.popularity.listeners[rows] == 0]
    return {row: seeds.tracks[row] for row in rows[~corpus.profiles.are_described(rows)].tolist()}


def make_ranker(
    view: View, algorithm: Algorithm, intent: Intent, settings: Settings, seeds: Resolved
) -> Ranker:
    """Playlists' votes for a text are a ranking of their own, which joins that of the other seeds.

    So, by default, are the neighbours of seeds that have only an embedding.
    """
    corpus, ranker = view.corpus, _of_tracks_and_tags(view, algorithm, intent, settings, seeds)
    reads_embeddings = algorithm is Algorithm.EMBEDDING or (
        algorithm is Algorithm.BLEND and "embedding" in view.loaded_blend.model.heads[intent].sources
    )
    may_add = corpus.vector_space.count and not (settings.algorithm or reads_embeddings)
    bare = _bare_seeds(view, algorithm, seeds) if may_add else {}
    if not (seeds.votes or bare):
        return ranker
    weights = [*seeds.tracks.values(), *seeds.tags.values()]
    liked, disliked = (sum(max(sign * weight, 0) for weight in weights) for sign in (1, -1))
    rankers = [(ranker, liked - sum(bare.values()))] if liked else []
    if bare:
        dislikes = {row: weight for row, weight in seeds.tracks.items() if weight < 0}
        nearest = by_embedding(corpus, WeightedSeeds(bare | dislikes), settings.discovery)
        rankers.append((nearest, sum(bare.values())))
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
    if algorithm is Algorithm.EMBEDDING and not view.corpus.vector_space.count:
        raise FailedPrecondition(
            "ALGORITHM_EMBEDDING needs embeddings, and no track has one. Import an embeddings table"
        )
    if not seeds.tracks and not seeds.tags:
        return view.corpus.chart(settings.discovery)
    if algorithm is Algorithm.EMBEDDING:
        return by_embedding(view.corpus, seeds, settings.discovery)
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
