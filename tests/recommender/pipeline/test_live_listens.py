"""Listens and playlists count as soon as a replica has them, with no training or compaction."""

import random

import numpy as np
import pytest

from deepcuts import Listen, Track
from deepcuts.tag_graph.v1.sync_pb2 import Edit
from deepcuts_recommender.rankers.corpus import Corpus
from tests.harness.node import recommended
from tests.recommender.rankers.test_sampling import served, voters


def after(sources, *edits):
    corpus = sources.context.corpus
    later = Corpus.of(corpus.catalogue.apply([Edit(**edit) for edit in edits]), corpus)
    return sources.following(sources.context._replace(corpus=later))


def listens(user_id, track_ids):
    return {"add_listens": {"listens": [Listen(user_id=user_id, track_id=one, plays=1) for one in track_ids]}}


@pytest.mark.parametrize(("track_count", "most_held"), [(30, 8), (500, 450)])
def test_edited_baskets_vote_as_they_will_after_a_compaction(track_count, most_held):
    rng, tracks = random.Random(1), list(map(str, range(track_count)))

    def some():
        return rng.choices(tracks, k=rng.randrange(1, most_held))

    listeners = {f"user-{number}": some() for number in range(10)}
    playlists = {"all": tracks, **{f"list-{number}": some() for number in range(5)}}
    sources = served(listeners, playlists)
    for _ in range(30):
        edits = []
        for kind in rng.choices(["listen", "erase", "playlist"], [4, 1, 2], k=3):
            user, playlist, new = f"user-{rng.randrange(15)}", f"list-{rng.randrange(8)}", some()
            if kind == "listen":
                listeners[user] = listeners.get(user, []) + new
                edits.append(listens(user, new))
            elif kind == "erase":
                listeners.pop(user, None)
                edits.append({"erase_listener": {"user_id": user}})
            else:
                playlists[playlist] = rng.choice([[], playlists.get(playlist, [])]) + new
                upserted = {"playlist_id": playlist, "track_ids": playlists[playlist]}
                edits.append({"upsert_playlists": {"playlists": [upserted]}})
        sources = after(sources, *edits)
    compacted = served(listeners, playlists)
    for seed in tracks[:10]:
        assert voters(sources, seed) == voters(compacted, seed)


def test_a_hits_new_listeners_vote_in_proportion_to_its_stored_ones():
    sources = served({f"old-{number}": ["hit", "old"] for number in range(3000)}, {"list": ["new"]})
    sources = after(sources, *(listens(f"new-{number}", ["hit", "new"]) for number in range(1000)))
    assert voters(sources) == pytest.approx({"hit": 600, "old": 450, "new": 150}, abs=35)


def test_a_request_reads_a_bounded_number_of_new_listeners():
    sources = served({"first": ["hit"]})
    sources = after(sources, *(listens(f"new-{number}", ["hit"]) for number in range(2000)))
    ((source, index),) = sources.indexes
    assert len(index.holders_of(np.zeros(1, np.int32), source.baskets_per_track).rows) == 1 + 1500


@pytest.mark.parametrize("track_id", ["samba", "added-since-training"])
def test_new_co_listens_move_a_track_up_until_their_listeners_are_erased(
    serve, trained_location, fiction, track_id
):
    client, seeds = serve(trained_location).client, fiction.seeds[:2]
    fans = [f"fan {number}" for number in range(200)]

    def page(revision):
        return recommended(client.recommend(seeds, algorithm="blend", page_size=10, min_revision=revision))

    before = page(client.upsert_tracks([Track(track_id="added-since-training", artist="Newcomer")]))
    played = [Listen(user_id=fan, track_id=one, plays=1) for fan in fans for one in (*seeds, track_id)]
    assert track_id in set(page(client.add_listens(played).revision)) - set(before)
    assert track_id not in page(max(map(client.erase_listener, fans)))
