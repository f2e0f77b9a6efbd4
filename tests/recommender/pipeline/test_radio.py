"""Stations that a caller keeps going with nothing but its requests, through gRPC."""

from collections import Counter
from contextlib import closing
from itertools import pairwise

import pytest

from deepcuts import Seed
from tests.harness.node import Node, earned, recommended
from tests.harness.tables import import_directly

STYLES = {"metal": ["metal", "loud"], "punk": ["punk", "loud"], "pop": ["pop"]}
TRACKS = [f"{style}/{band}/{song}" for style in STYLES for band in range(8) for song in range(25)]
FIRST = "metal/0/24"


def artist(track_id):
    return track_id.rpartition("/")[0]


@pytest.fixture(scope="module")
def client(redis_server):
    """Eight bands in each style. Playlists lead from metal to pop, and have each band's first three songs."""
    lists = [
        [
            f"{style}/{(number + step) % 8}/{(number + step) % 3}"
            for step, style in enumerate([*STYLES, "pop"])
        ]
        for number in range(48)
    ]
    tables = {
        "tracks": [(key, f"Song {key}", artist(key)) for key in TRACKS],
        "tags": [(key, tag, 100) for key in TRACKS for tag in STYLES[key.partition("/")[0]]],
        "playlists": [(str(at), key, place) for at, own in enumerate(lists) for place, key in enumerate(own)],
    }
    import_directly(location := redis_server.location(), tables)
    with closing(Node(location)) as node:
        yield node.client


FORMS = {
    "seeds": lambda played: (played, []),
    "recent": lambda played: (played[:1], played[1:]),
    "recent with the seed": lambda played: (played[:1], played),
    "both": lambda played: (played, played),
    "first and latest": lambda played: ([played[0], *played[1:][-3:]], played),
    "artist": lambda played: ([Seed(artist={"name": artist(FIRST)})], played),
}


@pytest.mark.parametrize("algorithm", ["tag-cosine", "blend"])
@pytest.mark.parametrize("form", FORMS)
def test_a_station_varies_its_artists_stays_near_its_seed_and_returns_to_its_artist(client, form, algorithm):
    played = [FIRST]
    for _ in range(60):
        seeds, recent = FORMS[form](played)
        options = {"intent": "next", "algorithm": algorithm, "recent_track_ids": recent, "page_size": 1}
        played += earned(client.recommend(seeds, **options))
    artists = list(map(artist, played))
    assert len(set(played)) == 61
    assert all(one != other for one, other in pairwise(artists))
    assert max(max(Counter(artists[at : at + 11]).values()) for at in range(60)) == 3
    assert [at for at, one in enumerate(artists) if one == artist(FIRST)] == list(range(0, 61, 4))
    assert sum(key.startswith("metal") for key in played[-20:]) >= 15


def test_artists_take_turns_within_a_page_and_from_one_page_to_the_next(client):
    played, token = [FIRST], ""
    for _ in range(5):
        page = client.recommend(FIRST, intent="next", page_size=7, page_token=token, explain=True)
        played, token = played + recommended(page), page.next_page_token
        for entry in page.recommendations:
            assert sum(reason.contribution for reason in entry.reasons) == pytest.approx(entry.score)
    assert len(set(played)) == 36
    assert all(artist(one) != artist(other) for one, other in pairwise(played))


@pytest.mark.parametrize("seed", [Seed(artist={"name": "metal/0"}), Seed(query="metal/0")])
def test_an_artists_station_opens_with_one_of_the_tracks_that_they_stand_for(client, seed):
    page = client.recommend(seed, intent="next", page_size=1)
    assert recommended(page)[0] in [track.track_id for track in page.matched_tracks]


def test_the_cap_counts_the_last_ten_tracks_and_no_earlier_ones(client):
    def by_the_band(recent):
        page = client.recommend(recent[-1], intent="next", recent_track_ids=recent, page_size=100)
        return list(map(artist, recommended(page))).count("metal/1")

    band, others = [f"metal/1/{song}" for song in range(3)], [f"punk/{at % 8}/{at}" for at in range(10)]
    assert [by_the_band(band + others[:count]) for count in (7, 8, 10)] == [0, 1, 3]


def test_a_lone_seed_after_unrelated_recent_tracks_is_the_one_playing(client):
    recent = [f"pop/{at % 8}/{at}" for at in range(12)]
    (first,) = recommended(client.recommend(FIRST, intent="next", recent_track_ids=recent, page_size=1))
    assert first.startswith("metal")
    assert artist(first) != artist(FIRST)


def test_with_the_cap_lifted_an_artist_may_play_on(client):
    page = client.recommend(FIRST, intent="next", algorithm="tag-cosine", filter={"max_per_artist": 0})
    assert set(map(artist, recommended(page)[:20])) == {artist(FIRST)}


@pytest.mark.parametrize("algorithm", ["tag-cosine", "blend"])
@pytest.mark.parametrize("skips", [1, 20])
def test_skips_steer_away_and_leave_the_station_playing(client, algorithm, skips):
    def page(band, weight):
        skipped = [Seed(track_id=f"{band}/{song}", weight=weight) for song in range(25 - skips, 25)]
        seeds = ["punk/0/0", *skipped, "punk/2/0"]
        return list(map(artist, earned(client.recommend(seeds, intent="next", algorithm=algorithm))))

    skipped_band = next(one for one in page("pop/0", 0) if one not in ("punk/0", "punk/2"))
    before, after = page("pop/0", 0), page(skipped_band, -1)
    assert len(after) == 30
    assert all(one.startswith("punk") for one in after[:10])
    assert [*after, skipped_band].index(skipped_band) > before.index(skipped_band) + 3


@pytest.mark.parametrize("algorithm", ["tag-cosine", "blend"])
@pytest.mark.parametrize("as_recent_too", [False, True])
@pytest.mark.parametrize("band", [artist(FIRST), "metal/1"])
def test_an_artist_who_is_always_skipped_comes_twice(client, band, as_recent_too, algorithm):
    seeds = [Seed(track_id=FIRST)]
    for _ in range(70):
        recent = [seed.track_id for seed in seeds if as_recent_too]
        options = {"intent": "next", "algorithm": algorithm, "recent_track_ids": recent, "page_size": 1}
        (track_id,) = earned(client.recommend(seeds, **options))
        seeds.append(Seed(track_id=track_id, weight=-1 if artist(track_id) == band else 1))
    assert sum(seed.weight < 0 for seed in seeds) == 2


@pytest.mark.parametrize(("weights", "stays"), [([-1], True), ([1, -1, -1], True), ([1, -1, -1, -1], False)])
def test_plays_count_against_an_artists_skips(client, weights, stays):
    own = [Seed(track_id=f"metal/0/{song}", weight=weight) for song, weight in enumerate(weights)]
    others = [f"metal/{1 + at % 7}/{at}" for at in range(10)]
    page = client.recommend([FIRST, *own, *others], intent="next", page_size=5)
    assert ("metal/0" in map(artist, recommended(page))) == stays


def test_a_dropped_artist_plays_when_nobody_else_can(client):
    skips = [Seed(track_id=f"metal/1/{song}", weight=-1) for song in range(2)]
    only = {"artists": [{"name": "metal/1"}, {"name": "pop/0"}]}
    page = client.recommend([FIRST, *skips, "metal/2/0"], intent="next", filter=only, page_size=2)
    assert list(map(artist, recommended(page))) == ["pop/0", "metal/1"]


def test_skips_alone_give_filler(client):
    page = client.recommend([Seed(track_id=FIRST, weight=-1)], intent="next", page_size=5)
    assert (len(page.recommendations), earned(page)) == (5, [])
