"""How each intent's lists are scored."""

import math

import numpy as np
import pytest

from deepcuts_core.catalogue.runs import Runs
from deepcuts_core.catalogue.snapshot import GRAPH_PARTS
from deepcuts_core.metrics import replays
from deepcuts_core.metrics.likeness import likeness
from deepcuts_core.replica.source import RemoteSource, current_log, load_catalogue
from deepcuts_recommender.training.job import blend_wins
from tests.harness.tables import import_directly

DAY = 24 * 60 * 60


def test_likeness_is_the_mean_cosine_of_tags_alone(empty):
    tracks = [(name, "", "One Artist") for name in "abcd"]
    tags = [("a", "jazz", 100), ("a", "live", 50), ("b", "jazz", 7), ("c", "rock", 1)]
    revision = import_directly(empty.location, {"tracks": tracks, "tags": tags}).revision
    empty.client.replica(min_revision=revision)
    source = RemoteSource(empty.client.tag_graph)
    catalogue = load_catalogue(source, current_log(source), GRAPH_PARTS)
    a, b, c, d = catalogue.rows("abcd")
    # Jazz has an IDF of log 2 and a TF of 1, and live has log 4 and a half.
    found = likeness(catalogue, [a, a, d, a, a], [[b], [b, c, d], [a], [], [c] * 10 + [b]])
    assert found == pytest.approx([0.5**0.5, 0.5**0.5 / 3, math.nan, 0, 0], nan_ok=True)


def test_each_intent_is_won_by_its_own_measure():
    def pair(blend, cosine):
        rankers = {"Blend": blend, "Tag cosine": cosine}
        return {
            name: {metric: np.array([one]) for metric, one in own.items()} for name, own in rankers.items()
        }

    mix = {"mix": pair({"NDCG": 0.2}, {"NDCG": 0.1})}
    tagged = {"similar": pair({"NDCG": 0.2, "Likeness": 0.2}, {"NDCG": 0.1, "Likeness": 0.5})}
    untagged = {"similar": pair({"NDCG": 0.2, "Likeness": math.nan}, {"NDCG": 0.1, "Likeness": math.nan})}
    ordered = {"next": pair({"MRR": 0.1, "Hits": 0.9}, {"MRR": 0.2, "Hits": 0.2})}
    assert (blend_wins("similar", mix | tagged), blend_wins("similar", mix | untagged)) == (False, True)
    assert (blend_wins("next", mix | ordered), blend_wins("next", mix)) == (False, True)


def test_a_replay_is_a_heard_track_that_comes_again_within_two_weeks():
    plays = [
        (0, 7, 1),
        (0, 7, 2),
        (0, 7, 3),
        (0, 8, 59),
        (0, 8, 61),
        (0, 9, 62),
        (0, 7, 75),
        (1, 7, 5),
        (1, 8, 61),
    ]
    listeners, rows, days = np.array(plays, np.int32).T
    (case,) = replays.replay_cases(Runs.of_plays(listeners, rows, days * np.int64(DAY)), 60 * DAY, 10)
    assert (case.basket, case.rows.tolist(), case.relevant.tolist()) == (0, [7, 7, 7, 8], [8])
    scores = replays.score_replays([case], {})
    assert (scores[replays.COUNTS][0], scores[replays.HALVED][0]) == (pytest.approx(1 / math.log2(3)), 1)
