"""Where the blend's bounds are reached, neither ids nor tags decide who is counted."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from deepcuts.tag_graph.v1.edit_pb2 import EraseListenerRequest
from deepcuts.tag_graph.v1.sync_pb2 import Edit
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.kernels.arrays import frozen, texts
from deepcuts_core.metrics.holdout import basket_matrix
from deepcuts_recommender.pipeline.seeds import Listener, Seed, resolve
from deepcuts_recommender.pipeline.view import prepare
from deepcuts_recommender.rankers.blend.factors import Factors
from deepcuts_recommender.rankers.blend.model import MODEL_NAME
from deepcuts_recommender.rankers.blend.neighbours import Neighbours
from deepcuts_recommender.rankers.blend.ranking import BlendRanker
from deepcuts_recommender.training.fitting import view_from
from deepcuts_recommender.training.untrained import untrained
from tests.harness.in_process import catalogue_from
from tests.reference.catalogue import BLANK_TRACK, Model


def served(listeners, playlists=None, tagged=()):
    model = Model()
    model.playlists = playlists or {}
    model.listens = {(user, track): (1, False, None) for user, own in listeners.items() for track in own}
    model.tracks = {track: BLANK_TRACK for own in (listeners | model.playlists).values() for track in own}
    model.tags = {track: {"pop": 1} for track in tagged}
    ranker = replace(
        untrained(Factors.of(np.ones((1, 2), np.int8), np.ones(1, np.float32))), track_ids=texts(["hit"])
    )
    parts = {f"{MODEL_NAME}.{name}": part for name, part in ranker.parts().items()}
    return prepare(Catalogue.load(catalogue_from(model).snapshot.parts | parts), None)


def in_training(*baskets, **options):
    view = served(*baskets, **options)
    return view_from(view, basket_matrix(view.catalogue), view.blend.model, view.blend.places)


def voters(view, seed="hit"):
    """For each track, the seed's neighbours that vote for it."""
    seeds, rows = (
        frozen(np.array(view.catalogue.rows([seed]), np.int32)),
        np.arange(len(view.catalogue.track_ids), dtype=np.int32),
    )
    found = Neighbours(view.blend.listening, view.popularity.listeners, seeds, np.ones(1), seeds[:0])
    return {
        view.catalogue.track_ids[row]: int(count) for row, (count,) in enumerate(found.votes(rows).together)
    }


@pytest.mark.parametrize("view_of", [served, in_training])
@pytest.mark.parametrize("each", [400, 2000])
def test_listeners_and_playlists_of_a_hit_vote_in_proportion_whatever_their_ids(view_of, each):
    listeners = {f"{land}-{number}": ["hit", land] for land in ("de", "us") for number in range(each)}
    votes = voters(view_of(listeners, {f"list-{number}": ["hit", "listed"] for number in range(each)}))
    assert votes.pop("hit") == 600
    assert votes == pytest.approx({"de": 200, "us": 200, "listed": 200}, abs=40)


@pytest.mark.parametrize("view_of", [served, in_training])
def test_heavy_listeners_each_vote_for_their_own_sample_of_300_tracks(view_of):
    tracks = ["hit", *map(str, range(899))]
    votes = voters(view_of({f"user-{number}": tracks for number in range(60)}, tagged=tracks[:450]))
    assert sum(votes.values()) == 60 * 300
    assert 4 <= min(votes.values()) <= max(votes.values()) <= 38
    assert sum(votes[track] for track in tracks[:450]) == pytest.approx(60 * 150, rel=0.03)


def test_the_samples_stay_the_same_when_tags_reorder_the_rows():
    tracks = ["hit", *map(str, range(500))]
    listeners = {f"user-{number}": tracks for number in range(3)}
    assert voters(served(listeners, tagged=tracks[:200])) == voters(served(listeners, tagged=tracks[300:]))


def test_an_erased_listener_stops_voting_at_once():
    view = served({name: ["hit", name] for name in "abcdefgh"})
    view = prepare(view.catalogue.apply([Edit(erase_listener=EraseListenerRequest(user_id="c"))]), view)
    assert voters(view) == dict.fromkeys("abdefgh", 1) | {"c": 0, "hit": 7}


def test_no_track_is_passed_over_as_a_seed_for_every_listener():
    tracks = ["hit", *map(str, range(255))]
    view, used = served({f"user-{number}": tracks for number in range(60)}), Counter()
    for number in range(60):
        seeds = resolve(view, [Seed(Listener(f"user-{number}"))], lambda _: ())
        used.update(BlendRanker(view, view.blend, seeds, 0.5)._evidence.seeds.tolist())
    assert (len(used), used.total()) == (256, 60 * 64)
