"""Runs every kernel once, so that no request has to wait for the compiler."""

from deepcuts_core.kernels.accumulators import WIDTH_SAMPLES
from deepcuts_core.kernels.hashing import draws
from deepcuts_core.replica.replica import WARMING_NAME
from deepcuts_recommender.pipeline.algorithms import Algorithm, Settings
from deepcuts_recommender.pipeline.filters import Filter, allowed_by
from deepcuts_recommender.pipeline.recommend import Request, recommend
from deepcuts_recommender.pipeline.seeds import Seed
from deepcuts_recommender.pipeline.view import View
from deepcuts_recommender.rankers.cosine.products import compile_scans
from deepcuts_recommender.rankers.traversal import Traversal


def warm_up_default(view: View) -> None:
    """The kernels of a plain request, before any training."""
    recommend(view, Request([Seed(WARMING_NAME)], Settings()))
    compile_scans(view.corpus.profiles, view.corpus.popularity.depth)


def warm_up(view: View) -> None:
    """The kernels of every other request."""
    # The embedding's ranker has no kernel of its own.
    for algorithm in (one for one in Algorithm if one is not Algorithm.EMBEDDING):
        for intent in view.loaded_blend.model.heads if algorithm is Algorithm.BLEND else [None]:
            recommend(view, Request([Seed(WARMING_NAME)], Settings(algorithm, intent=intent), explain=True))
    for most_visits in WIDTH_SAMPLES:
        Traversal(view.catalogue, [], idf=True, alpha=1.0, beta=1.0).top(
            1, allowed_by(view, Filter()), most_visits
        )
    view.catalogue.graph.rows(WARMING_NAME, 1)
    draws(view.corpus.tie_keys[:1], 0)
    vectors = view.corpus.profiles.seed_vectors([0], [WARMING_NAME])
    view.corpus.profiles.cosines(vectors, vectors)
    view.corpus.profiles.are_described(vectors.features[:0])
    view.corpus.profiles.cosines_with(vectors.features[:0], vectors.features[:0], vectors.values[:0])
