"""Search as people type, with a filter, and for every word."""

from contextlib import closing

import pytest

from deepcuts import HEARD_ONLY, AlbumKey, ArtistKey, Attribute, Filter, Track
from deepcuts.tag_graph.v1.browse_pb2 import SearchTracksRequest
from deepcuts_tag_graph.search import searching
from tests.harness.node import Node, ids, refusal
from tests.harness.tables import import_directly

RADIOHEAD = [f"radiohead-{number}" for number in range(10)]
TABLES = {
    "tracks": [
        ("one", "One", "Metallica", "", "Justice", 1988, "en"),
        ("one-one", "One, One, One", "The One Band", "", "One"),
        ("metal-guru", "Metal Guru", "T. Rex"),
        ("poker", "Poker Face", "Lady Gaga", "", "The Fame", 2008, "en"),
        ("garden", "Garden Lady", "The Ladies"),
        ("creep", "Creep", "Radiohead", "", "Pablo Honey", 1993),
        ("creep-cover", "Creep (Radiohead Cover)", "Radiohead Creep Choir"),
        ("creek", "Cripple Creek", "The Band"),
        *((key, f"Demo {key[-1]}", "Radiohead") for key in RADIOHEAD),
        ("mistagged", "Yellow", "Coldplay"),
        ("glory", "Glory", "Lonnie Donegan"),
        ("roads", "Roads", "Portishead"),
        ("rap", "Name Dropper", "Jay Z feat. Lady Gaga"),
        ("boxer", "The Boxer", "Simon & Garfunkel"),
        ("blood", "Группа крови", "Кино"),
        ("take", "Ta meg med", "Kari", "", "", 0, "nb"),
        ("moon", "Ta meg hjem", "Ola"),
        ("bang", "Heart of Hearts", "!!!"),
    ],
    "tags": [
        ("mistagged", "britpop", 100),
        ("mistagged", "radiohed", 50),
        ("roads", "trip-hop", 100),
        ("one-one", "one", 100),
    ],
    "genres": [("one", "thrash")],
    "attributes": [("creep", "blocked", "SE")],
    "lyrics": [("rap", "I play Portishead all night,\nall the glory's in a box.\nDon't stop 夜に駆ける")],
    "predicted_languages": [("moon", "no", 0.95, "1")],
}


@pytest.fixture(scope="module")
def shop(redis_server):
    location = redis_server.location()
    import_directly(location, TABLES)
    with closing(Node(location, recommender=False)) as node:
        yield node


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("metall", "one"),
        ("lady ga", "poker"),
        ("lady g", "poker"),
        ("radiohead cree", "creep-cover"),
        ("poker fa", "poker"),
        ("груп", "blood"),
        ("metalica", "one"),
        ("metalllica", "one"),
        ("netallica", "one"),
        ("emtallica", "one"),
        ("poekr face", "poker"),
        ("lady gaag poker", "poker"),
        ("грппа", "blood"),
        ("ladygaga", "poker"),
    ],
)
def test_the_last_word_may_be_unfinished_and_any_word_may_have_a_typo(shop, query, first):
    assert ids(shop.client.search(query))[0] == first


@pytest.mark.parametrize("query", ["metalli ", "mtalica", "oen", "\u0301"])
def test_a_finished_word_two_typos_or_a_short_words_typo_find_nothing(shop, query):
    assert not shop.client.search(query)


def test_only_the_last_word_is_completed(shop):
    assert ids(shop.client.search("metalli yellow")) == ["mistagged"]


def test_in_a_large_catalogue_one_letter_only_completes_a_name(shop, monkeypatch):
    assert "mistagged" in ids(shop.client.search("y"))
    monkeypatch.setattr(searching, "MOST_TRACKS_FOR_ONE_LETTER", 5)
    assert not shop.client.search("y")
    assert ids(shop.client.search("lady g"))[0] == "poker"


def test_a_typo_is_corrected_although_a_tag_has_it_too(shop):
    assert shop.client.search("radiohed")[0].artist == "Radiohead"


def test_a_real_word_is_corrected_only_if_it_does_not_go_with_the_others(shop):
    assert ids(shop.client.search("creek")) == ["creek"]
    assert ids(shop.client.search("pablo creek"))[0] == "creep"


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("one", "one"),
        ("CREEP", "creep"),
        ("radiohead creep", "creep"),
        ("Creep – Radiohead", "creep"),
        ("simon and garfunkel", "boxer"),
        ("!!!", "bang"),
    ],
)
def test_an_exact_title_or_artist_or_both_come_first_and_scores_never_rise(shop, query, first):
    found = shop.tag_graph.SearchTracks(SearchTracksRequest(query=query))
    assert (ids(found.tracks)[0], found.scores) == (first, sorted(found.scores, reverse=True))


def test_live_edits_are_found_by_prefix_typo_and_exact_name_and_obey_the_filter(client):
    elsewhere = Filter(exclude_attributes=[Attribute(name="blocked", value="SE")])
    assert ids(client.search("naima", filter=elsewhere)) == ["naima"]
    client.upsert_tracks(
        [
            Track(track_id="new", title="Equinox"),
            Track(track_id="echo", title="Equinox Equinox", album="Equinox"),
            Track(track_id="naima", title="Naima", attributes=[{"name": "blocked", "value": "SE"}]),
        ]
    )
    assert [ids(client.search(query)) for query in ("equi", "equinxo", "equinox")] == [
        ["echo", "new"],
        ["echo", "new"],
        ["new", "echo"],
    ]
    assert not client.search("naima", filter=elsewhere)


@pytest.mark.parametrize(
    ("query", "rule", "expected"),
    [
        ("creep", {"exclude_attributes": [Attribute(name="blocked", value="se")]}, {"creep-cover"}),
        ("radiohed", {"min_year": 1990}, {"creep"}),
        ("radioh", {"albums": [AlbumKey(title="pablo honey")]}, {"creep"}),
        ("one", {"tags": ["thrash"]}, {"one"}),
        ("lady", {"exclude_artists": [ArtistKey(name="lady gaga")]}, {"garden"}),
        ("ladygaga", {"exclude_track_ids": ["poker"]}, set()),
        ("ta meg", {"languages": ["no"]}, {"take", "moon"}),
        ("ta meg", {"languages": ["nb"]}, {"take", "moon"}),
        ("ta meg", {"exclude_languages": ["Norwegian"]}, set()),
        ("demo", {"max_per_artist": 1, "heard": HEARD_ONLY, "exclude_seed_artists": True}, set(RADIOHEAD)),
    ],
)
def test_the_recommenders_filter_holds_in_search_but_its_caps_do_not(shop, query, rule, expected):
    assert set(ids(shop.client.search(query, filter=Filter(**rule)))) == expected


def test_a_wrong_filter_or_another_filters_page_token_is_refused(shop):
    assert refusal(shop.client.search, "one", filter=Filter(languages=["klingonese"])).startswith(
        "INVALID_ARGUMENT: filter.languages[0]"
    )
    token = shop.tag_graph.SearchTracks(SearchTracksRequest(query="demo", page_size=1)).next_page_token
    for other in ({"filter": Filter(min_year=1990)}, {"every_word": True}):
        request = SearchTracksRequest(query="demo", page_token=token, **other)
        assert refusal(shop.tag_graph.SearchTracks, request).startswith("INVALID_ARGUMENT: page_token")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("portishead glory box", []),
        ("metall", []),
        ("metalica", []),
        ("ladygaga", []),
        ("Portishead - Roads", ["roads"]),
        ("roads trip hop", ["roads"]),
        ("Jay-Z", ["rap"]),
        ("jay-x", []),
        ("!!! hearts", ["bang"]),
        ("!!! roads", []),
        ("portishead", ["roads", "rap"]),
        ("play portishead all night", ["rap"]),
        ("jay z all night", ["rap"]),
        ("night play", []),
        ("dropper portishead", []),
        ("dont stop", ["rap"]),
        ("駆け", ["rap"]),
    ],
)
def test_every_word_never_guesses_and_lyrics_count_only_when_quoted(shop, query, expected):
    found = shop.tag_graph.SearchTracks(SearchTracksRequest(query=query, every_word=True))
    assert (ids(found.tracks), found.every_word) == (expected, True)
