"""Runs every kernel once, so that no request has to wait for the compiler."""

from deepcuts.chance import draws
from deepcuts.sync.replica import WARMING_NAME
from deepcuts.tally import WIDTH_SAMPLES
from deepcuts_recommender.algorithms import Algorithm, Settings
from deepcuts_recommender.filters import Filter, allowed_by
from deepcuts_recommender.products import compile_scans
from deepcuts_recommender.recommending import Request, recommend
from deepcuts_recommender.seeds import Seed
from deepcuts_recommender.traversal import Traversal
from deepcuts_recommender.view import View


def warm_up(view: View) -> None:
    for algorithm in Algorithm:
        if view.blend or algorithm is not Algorithm.BLEND:
            recommend(view, Request([Seed(WARMING_NAME)], Settings(algorithm), explain=True))
    for most_visits in WIDTH_SAMPLES:
        Traversal(view.catalogue, [], idf=True, alpha=1.0, beta=1.0).top(
            1, allowed_by(view, Filter()), most_visits
        )
    compile_scans(view.profiles, view.popularity.depth, view.catalogue.track_ids.precedence)
    view.catalogue.graph.rows(WARMING_NAME, 1)
    draws(view.catalogue.track_ids.precedence[:1], 0)
    vectors = view.profiles.seed_vectors([0], [WARMING_NAME])
    view.profiles.cosines(vectors, vectors)
