"""What the blend does for each intent, trained or not."""

import random
from contextlib import closing

import numpy as np
import pytest

from deepcuts import Filter, Listen, Track
from deepcuts.recommender.v1.recommender_pb2 import ALGORITHM_BLEND, ALGORITHM_TAG_COSINE
from deepcuts_recommender.rankers.blend.likeness import typical
from deepcuts_recommender.rankers.corpus import Corpus
from tests.harness.in_process import catalogue_from
from tests.harness.node import Node, earned
from tests.harness.sample import SAMPLE
from tests.harness.tables import import_directly
from tests.harness.trained import train_quickly
from tests.reference.catalogue import BLANK_TRACK, Model

NO_CAP = Filter(max_per_artist=0)
RING = 60
NOON = 1_700_000_000


def ring():
    """Every playlist is a stretch of one ring of tracks, so a bag of tracks cannot tell which way it goes."""
    rng = random.Random(0)
    starts = [rng.randrange(RING) for _ in range(120)]
    playlists = [
        (f"p{at}", f"t{(start + step) % RING}", step) for at, start in enumerate(starts) for step in range(8)
    ]
    return {"tracks": [(f"t{number}", f"Track {number}") for number in range(RING)], "playlists": playlists}


@pytest.fixture(scope="module", params=["untrained", "trained"])
def ordered(request, redis_server):
    import_directly(location := redis_server.location(), ring())
    with closing(Node(location)) as node:
        if request.param == "trained":
            node.client.replica(min_revision=train_quickly(node.client).revision)
        yield node.client


def after(client, *seeds, **options):
    return client.recommend(seeds, intent="next", filter=NO_CAP, discovery=0, **options)


def test_the_next_track_is_the_one_that_follows_the_last_seed(ordered):
    assert [earned(after(ordered, f"t{at}", f"t{at + 1}"))[0] for at in range(0, 50, 10)] == [
        f"t{at + 2}" for at in range(0, 50, 10)
    ]
    assert earned(after(ordered, "t40", "t10"))[0] == "t11"
    assert earned(after(ordered, "t10", "t40"))[0] == "t41"


def test_its_reasons_name_the_track_that_it_follows_and_add_up(ordered):
    response = after(ordered, "t9", "t10", explain=True)
    first = response.recommendations[0]
    assert response.algorithm == ALGORITHM_BLEND
    assert "Often played after “Track 10”" in [reason.text for reason in first.reasons]
    assert sum(reason.contribution for reason in first.reasons) == pytest.approx(first.score)


def test_with_no_order_and_no_model_the_cosine_says_what_plays_next(serve, redis_server):
    import_directly(location := redis_server.location(), {name: SAMPLE[name] for name in ("tracks", "tags")})
    response = after(serve(location).client, "joga", "so-what")
    assert (response.algorithm, earned(response)[0]) == (ALGORITHM_TAG_COSINE, "blue")


def test_a_new_playlist_counts_at_once_and_a_removed_one_stops(client):
    client.upsert_playlists({str(number): ["naima", "yoru"] for number in range(3)})
    assert earned(after(client, "naima"))[0] == "yoru"
    client.upsert_playlists(dict.fromkeys(["0", "1", "2", "evening"], ()))
    assert "yoru" not in earned(after(client, "naima"))


def test_others_plays_count_at_once_until_they_are_erased(client):
    plays = [("naima", NOON), ("yoru", NOON + 200)]
    client.add_listens(
        Listen(user_id=user, track_id=track_id, played_at={"seconds": at})
        for user in "xyz"
        for track_id, at in plays
    )
    assert earned(after(client, "naima"))[0] == "yoru"
    for user in "xyz":
        client.erase_listener(user)
    assert earned(after(client, "naima"))[0] == "blue"


def shared_tags(fiction, seed, track_ids):
    own = fiction.tags[seed].keys()
    return sum(len(own & (tags := fiction.tags.get(one, {}).keys())) / len(own | tags) for one in track_ids)


def test_similar_tracks_resemble_the_seed_more_than_a_mix_does_and_are_less_famous(trained, fiction):
    def total(intent, measure):
        return sum(
            measure(
                seed, earned(trained.client.recommend(seed, algorithm="blend", intent=intent, page_size=10))
            )
            for seed in fiction.seeds
        )

    def likeness(seed, found):
        return shared_tags(fiction, seed, found)

    def fame(_, found):
        return sum(fiction.listeners[one] for one in found)

    assert total("similar", likeness) > 1.1 * total("mix", likeness)
    assert total("similar", fame) < total("mix", fame)


@pytest.mark.parametrize("intent", ["similar", "mix", "next"])
def test_each_quarter_turn_of_the_dial_gives_less_known_tracks(trained, fiction, intent):
    def fame(discovery):
        pages = (
            trained.client.recommend(
                seed, algorithm="blend", intent=intent, discovery=discovery, page_size=10
            )
            for seed in fiction.by_fame[:60:3]
        )
        return sum(fiction.listeners[one] for page in pages for one in earned(page))

    fames = [fame(quarter / 4) for quarter in range(5)]
    assert fames == sorted(set(fames), reverse=True)


def test_an_untagged_and_unplayed_seed_is_like_its_band_leaders_music(serve, trained_location, fiction):
    client, seed = serve(trained_location).client, fiction.tracks[fiction.seeds[0]]
    leader = seed["artist"].partition(" feat. ")[0]
    client.upsert_tracks([Track(track_id="bare", title="Bare", artist=f"{leader} & The Others")])
    found = earned(client.recommend("bare", algorithm="blend", page_size=10))
    assert len(found) == 10
    assert fiction.tracks[found[0]]["artist"].startswith(leader)


def test_an_artists_odd_songs_do_not_decide_what_is_like_them():
    model = Model()
    model.tracks = dict.fromkeys(["a", "b", "c", "d", "xmas", "other"], BLANK_TRACK)
    model.tags = {name: {"rockabilly": 1} for name in "abcd"} | {"xmas": {"christmas": 1}, "other": {"x": 1}}
    corpus = Corpus.of(catalogue_from(model), None)
    rows = np.array(corpus.catalogue.rows(["a", "b", "c", "d", "xmas"]), np.int32)
    assert typical(corpus, rows).tolist() == [True, True, True, True, False]
