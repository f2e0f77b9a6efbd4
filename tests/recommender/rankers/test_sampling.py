"""Where the blend's bounds are reached, neither ids nor tags decide who is counted."""

from collections import Counter

import numpy as np
import pytest

from deepcuts.tag_graph.v1.edit_pb2 import EraseListenerRequest
from deepcuts.tag_graph.v1.sync_pb2 import Edit
from deepcuts_core.kernels.arrays import frozen
from deepcuts_core.metrics.listening import Listening
from deepcuts_recommender.pipeline.seeds import Listener, Seed, resolve
from deepcuts_recommender.pipeline.view import prepare
from deepcuts_recommender.rankers.blend.features import LoadedSources
from deepcuts_recommender.rankers.blend.queries import likes_and_dislikes
from deepcuts_recommender.rankers.blend.source import Context, Query
from deepcuts_recommender.rankers.blend.sources.neighbours import NeighbourSource
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.rankers.ranker import Intent
from deepcuts_recommender.training.fitting import FittedSources
from tests.harness.in_process import catalogue_from
from tests.reference.catalogue import BLANK_TRACK, Model


def served(listeners, playlists=None, tagged=()):
    model = Model()
    model.playlists = playlists or {}
    model.tracks = {track: BLANK_TRACK for own in (listeners | model.playlists).values() for track in own}
    model.add_listens((user, track, 1) for user, own in listeners.items() for track in own)
    model.tags = {track: {"pop": 1} for track in tagged}
    corpus = Corpus.of(catalogue_from(model), None)
    return LoadedSources.load([NeighbourSource()], {}, Context(corpus, np.arange(len(corpus.tie_keys))))


def in_training(*baskets, **options):
    corpus = served(*baskets, **options).context.corpus
    listening = Listening.of(corpus.catalogue)
    return FittedSources.fit([NeighbourSource()], listening.baskets).loaded(corpus, listening)


def voters(sources, seed="hit"):
    """For each track, the seed's neighbours that vote for it."""
    ((source, index),), catalogue = sources.indexes, sources.context.corpus.catalogue
    query = Query(frozen(np.array(catalogue.rows([seed]), np.int32)), np.ones(1))
    rows = np.arange(len(catalogue.track_ids), dtype=np.int32)
    _, together = source.search(index, sources.context, query).votes(rows)
    return {catalogue.track_ids[row]: int(count) for row, (count,) in enumerate(together)}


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
    sources = served({name: ["hit", name] for name in "abcdefgh"})
    corpus, erasure = sources.context.corpus, Edit(erase_listener=EraseListenerRequest(user_id="c"))
    after = sources.following(
        sources.context._replace(corpus=Corpus.of(corpus.catalogue.apply([erasure]), corpus))
    )
    assert voters(after) == dict.fromkeys("abdefgh", 1) | {"c": 0, "hit": 7}


def test_no_track_is_passed_over_as_a_seed_for_every_listener():
    tracks = ["hit", *map(str, range(255))]
    sources, used = served({f"user-{number}": tracks for number in range(60)}), Counter()
    view = prepare(sources.context.corpus.catalogue, None)
    for number in range(60):
        seeds = resolve(view, [Seed(Listener(f"user-{number}"))], {})
        used.update(likes_and_dislikes(view.corpus, Intent.MIX, seeds)[0].seeds.tolist())
    assert (len(used), used.total()) == (256, 60 * 64)
