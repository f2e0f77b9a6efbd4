"""The calls that read the catalogue."""

import math

import pytest

from deepcuts import ArtistKey, Tag, Track
from deepcuts.tag_graph.v1 import browse_pb2
from tests.harness.node import ids, refusal
from tests.harness.tables import import_directly

MILES = {"name": "miles davis"}


def ask(node, method, **fields):
    return getattr(node.tag_graph, method)(getattr(browse_pb2, f"{method}Request")(**fields))


def test_a_track_comes_with_everything_stored_about_it(sample):
    assert sample.client.get_track("joga") == Track(
        track_id="joga",
        title="Jóga",
        artist="Björk",
        album="Homogenic",
        year=1997,
        language="en",
        tags=[{"tag": "electronic", "weight": 100}, {"tag": "ballad", "weight": 50}],
        genres=[{"genre": "art pop", "distance": 0.5}],
        attributes=[{"name": "territory", "value": "IS"}, {"name": "territory", "value": "SE"}],
        lyrics="emotional landscapes",
    )


def test_listings_carry_metadata_only(sample):
    assert list(sample.client.artist_tracks("BJORK")) == [
        Track(track_id="joga", title="Jóga", artist="Björk", album="Homogenic", year=1997, language="en")
    ]


def test_idf_counts_untagged_tracks_and_a_tag_is_found_in_any_form(sample):
    tag = sample.client.get_tag("  ＪＡＺＺ ")
    assert (tag.tag, tag.document_count, tag.idf) == ("jazz", 4, math.log(7 / 4))


def test_tags_are_listed_by_prefix_with_the_most_used_first(sample):
    assert [(tag.tag, tag.document_count) for tag in sample.client.tags("J")] == [("jazz", 4), ("j-pop", 1)]
    assert [tag.document_count for tag in sample.client.tags()] == [4, 3, 3, 2, 1]
    assert list(sample.client.tags("z")) == []


def test_a_prefix_that_ends_in_a_space_asks_for_the_whole_word(client):
    client.upsert_tracks([Track(track_id="new", tags=[Tag(tag="jazz  funk"), Tag(tag="jazzy")])])
    assert [tag.tag for tag in client.tags("jazz ")] == ["jazz funk"]


def test_a_tags_tracks_come_by_falling_tf(sample):
    assert ids(sample.client.tag_tracks("Jazz")) == ["so-what", "blue", "naima", "tutu"]


def test_an_artists_tracks_come_by_year_album_and_title(sample):
    assert ids(sample.client.artist_tracks("MILES  davis")) == ["blue", "so-what", "tutu"]
    assert ids(sample.client.artist_tracks("miles davis", album="kind of BLUE")) == ["blue", "so-what"]
    assert ids(sample.client.artist_tracks("miles davis", album="Giant Steps")) == []


def test_albums_come_oldest_first_with_their_earliest_year(client):
    client.upsert_tracks(
        Track(track_id=str(year), artist="Miles Davis", album=album, year=year)
        for album, year in (("Undated", 0), ("Tutu", 1985), ("", 1950))
    )
    albums = [(album.title, album.year, album.track_count) for album in client.artist_albums("miles davis")]
    assert albums == [("Kind of Blue", 1959, 2), ("Tutu", 1985, 2), ("Undated", 0, 1)]


def test_an_artist_id_tells_namesakes_apart(client):
    client.upsert_tracks([Track(track_id="other", artist="Miles Davis", artist_id="namesake")])
    assert ids(client.artist_tracks(ArtistKey(name="Björk", artist_id="namesake"))) == ["other"]
    assert ids(client.artist_tracks("Miles Davis")) == ["blue", "so-what", "tutu", "other"]


def test_statistics_count_the_catalogue_and_describe_the_store(sample):
    found = sample.client.statistics()
    assert (found.revision, found.tracks, found.tagged_tracks, found.tags, found.edges) == (1, 7, 6, 5, 13)
    assert (found.listeners, found.listens, found.playlists) == (2, 4, 1)
    assert (found.store.kind, found.store.format, found.store.pending_edits) == ("redis", 2, 0)
    assert found.store.snapshot_bytes > 0


def test_statistics_follow_a_deletion(client):
    assert client.statistics().listens == 4
    client.delete_tracks(client.sample_tracks(100))
    found = client.statistics()
    assert (found.tracks, found.edges, found.listeners, found.listens, found.playlists) == (0, 0, 0, 0, 0)


def test_a_sample_of_one_is_the_start_of_the_whole_sample(sample):
    for seed in range(300):
        whole = sample.client.sample_tracks(7, random_seed=seed)
        assert sample.client.sample_tracks(1, random_seed=seed) == whole[:1]


def test_an_empty_catalogue_has_nothing_to_list(empty):
    assert (empty.client.statistics().tracks, empty.client.statistics().revision) == (0, 0)
    assert [*empty.client.search("jazz"), *empty.client.tags(), *empty.client.sample_tracks(1)] == []


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("NAIMA", {"naima"}),
        ("bjork", {"joga"}),
        ("JÓGA", {"joga"}),
        ("tútu", {"tutu"}),
        ("giant", {"naima"}),
        ("modal", {"so-what", "blue"}),
        ("landscapes", {"joga"}),
        ("夜に駆ける", {"yoru"}),
        ("駆け", {"yoru"}),
        ("夜", {"yoru"}),
        ("ｙｏａｓｏｂｉ", {"yoru"}),
        ("jpop", {"yoru"}),
        ("naima tutu", {"naima", "tutu"}),
        ('-naima AND "tutu" (*', {"naima", "tutu"}),
        ("na*a", set()),
        ("polka", set()),
    ],
)
def test_search_takes_plain_words_in_any_case_accents_or_script(sample, query, expected):
    assert set(ids(sample.client.search(query))) == expected


def test_search_puts_the_track_with_more_of_the_words_first(sample):
    assert ids(sample.client.search("miles davis tutu"))[0] == "tutu"
    assert ids(sample.client.search("blue")) == ["blue", "so-what"]


def test_search_is_current_after_edits(client):
    client.upsert_tracks([Track(track_id="naima", title="Équinox"), Track(track_id="new", title="東京の夜")])
    client.delete_tracks("yoru")
    assert [ids(client.search(query)) for query in ("naima", "equinox", "夜")] == [[], ["naima"], ["new"]]


@pytest.mark.parametrize(
    ("method", "items", "fields", "total"),
    [
        ("SearchTracks", "tracks", {"query": "jazz"}, 4),
        ("ListTags", "tags", {}, 5),
        ("ListTagTracks", "tracks", {"tag": "jazz"}, 4),
        ("ListArtistAlbums", "albums", {"artist": MILES}, 2),
        ("ListArtistTracks", "tracks", {"artist": MILES}, 3),
    ],
)
@pytest.mark.parametrize("size", [1, 2])
def test_pages_add_up_to_the_whole_listing_and_the_last_has_no_token(
    sample, method, items, fields, total, size
):
    pages = [ask(sample, method, page_size=size, **fields)]
    while token := pages[-1].next_page_token:
        pages.append(ask(sample, method, page_size=size, page_token=token, **fields))
    whole = list(getattr(ask(sample, method, **fields), items))
    assert [item for page in pages for item in getattr(page, items)] == whole
    assert (len(whole), len(pages)) == (total, math.ceil(total / size))


def test_a_page_token_only_continues_its_own_listing(sample):
    token = ask(sample, "ListTagTracks", tag="jazz", page_size=1).next_page_token
    for method, fields in (("ListTagTracks", {"tag": "ballad"}), ("SearchTracks", {"query": "jazz"})):
        assert refusal(ask, sample, method, page_token=token, **fields).startswith(
            "INVALID_ARGUMENT: page_token"
        )


def test_pages_default_to_30_and_are_cut_to_1000_and_search_ends_at_10000(serve, redis_server):
    location, track_ids = redis_server.location(), [str(number) for number in range(10_001)]
    tables = {"tracks": [(key, "") for key in track_ids], "tags": [(key, "pop") for key in track_ids]}
    import_directly(location, tables)
    node = serve(location)
    sizes = [len(ask(node, "ListTagTracks", tag="pop", page_size=size).tracks) for size in (0, 5000)]
    assert sizes == [30, 1000]
    assert sorted(ids(node.client.tag_tracks("pop"))) == sorted(track_ids)

    page = ask(node, "SearchTracks", query="pop", page_size=999)
    found = set(ids(page.tracks))
    while page.next_page_token:
        page = ask(node, "SearchTracks", query="pop", page_size=999, page_token=page.next_page_token)
        found.update(ids(page.tracks))
    assert len(found) == 10_000


@pytest.mark.parametrize(
    ("method", "fields", "expected"),
    [
        ("GetTrack", {"track_id": "7"}, "NOT_FOUND: no track has the id '7'"),
        ("GetTag", {"tag": "polka"}, "NOT_FOUND: no track has the tag 'polka'"),
        ("GetTag", {"tag": "🎷" * 4096}, "NOT_FOUND: no track has the tag '🎷"),
        ("ListTagTracks", {"tag": "polka"}, "NOT_FOUND"),
        ("ListArtistAlbums", {"artist": {"name": "miles"}}, "NOT_FOUND"),
        ("ListArtistTracks", {"artist": {"artist_id": "MILES"}}, "NOT_FOUND"),
        ("GetTrack", {}, "INVALID_ARGUMENT: track_id is required"),
        ("GetTrack", {"track_id": "x" * 513}, "INVALID_ARGUMENT: track_id has 513"),
        ("GetTag", {"tag": " "}, "INVALID_ARGUMENT: tag is required"),
        ("SearchTracks", {}, "INVALID_ARGUMENT: query is required"),
        ("SearchTracks", {"query": "x" * 1001}, "INVALID_ARGUMENT: query has 1,001"),
        ("ListTags", {"page_size": -1}, "INVALID_ARGUMENT: page_size"),
        ("ListTags", {"page_token": "nönsense"}, "INVALID_ARGUMENT: page_token"),
        ("ListTagTracks", {}, "INVALID_ARGUMENT: tag is required"),
        ("ListArtistAlbums", {}, "INVALID_ARGUMENT: artist.name"),
        ("ListArtistTracks", {}, "INVALID_ARGUMENT: artist.name"),
        ("GetStatistics", {"min_revision": -1}, "INVALID_ARGUMENT: min_revision"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_a_read_that_fails_says_why(sample, method, fields, expected):
    assert refusal(ask, sample, method, **fields).startswith(expected)
