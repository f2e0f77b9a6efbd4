"""The calls that change the catalogue."""

import math
from concurrent.futures import ThreadPoolExecutor

import pytest

from deepcuts import Listen, Tag, Track
from deepcuts.tag_graph.v1 import edit_pb2
from tests.harness.node import ids, refusal, visits
from tests.harness.sample import SAMPLE
from tests.harness.tables import compact_directly, counts, exported, import_directly


def listens_of(client, user):
    return [row[1:] for row in exported(client)["listens"] if row[0] == user]


def tags_of(track):
    return [(tag.tag, tag.weight) for tag in track.tags]


def test_an_upsert_is_normalised_and_shows_in_the_next_read(empty):
    tags = [Tag(tag="Cool  JAZZ", weight=3), Tag(tag=" ", weight=9), Tag(tag="ｃｏｏｌ jazz", weight=7)]
    tags += [Tag(tag="unweighted"), Tag(tag="zero", weight=0)]
    assert empty.client.upsert_tracks([Track(track_id=" 007", language="Portuguese", tags=tags)]) == 1
    track = empty.client.get_track(" 007")
    assert (track.language, tags_of(track)) == ("pt", [("unweighted", 100), ("cool jazz", 7), ("zero", 0)])


def test_the_last_of_two_tracks_with_one_id_wins(client):
    client.upsert_tracks(
        [Track(track_id="new", title="First", year=1999), Track(track_id="new", title="Last")]
    )
    assert client.get_track("new") == Track(track_id="new", title="Last")


def test_an_upsert_replaces_metadata_and_tags_and_keeps_what_it_does_not_bring(client):
    before = exported(client)
    client.upsert_tracks([Track(track_id="joga", title="Joga")])
    track, after = client.get_track("joga"), exported(client)
    assert (track.title, track.artist, track.year, tags_of(track)) == ("Joga", "", 0, [])
    assert {name for name in before if before[name] != after[name]} == {"tracks", "tags"}


def test_an_update_mask_writes_only_its_fields(client):
    expected = client.get_track("joga")
    expected.year, expected.lyrics = 1998, ""
    client.upsert_tracks([Track(track_id="joga", title="Ignored", year=1998)], fields=["year", "lyrics"])
    assert client.get_track("joga") == expected


def test_a_star_mask_writes_every_field_and_listens_stay(client):
    client.upsert_tracks([Track(track_id="joga", title="Bare")], fields="*")
    assert client.get_track("joga") == Track(track_id="joga", title="Bare")
    assert listens_of(client, "bob") == [("joga", 5, False, None), ("so-what", 2, False, None)]


def test_idf_and_recommendations_follow_edits(client):
    client.upsert_tracks([Track(track_id="new", tags=[Tag(tag="modal")])])
    revision = client.delete_tracks(["tutu", "yoru"])
    assert client.get_tag("modal").idf == math.log(6 / 3)
    assert refusal(client.get_tag, "j-pop").startswith("NOT_FOUND")
    assert visits(client, "so-what", min_revision=revision) == {"blue": 2, "naima": 1, "new": 1}


def test_a_deleted_track_leaves_every_table_and_comes_back_bare(client):
    client.delete_tracks("joga")
    tables = exported(client)
    assert sorted(tables) == ["listens", "playlists", "tags", "tracks"]
    assert [row for rows in tables.values() for row in rows if "joga" in row] == []
    client.upsert_tracks([Track(track_id="joga")])
    assert client.get_track("joga") == Track(track_id="joga")
    assert listens_of(client, "bob") == [("so-what", 2, False, None)]


@pytest.mark.parametrize("options", [{}, {"replace": True}, {"replace_all": True}], ids=str)
def test_deleted_tracks_and_erased_listeners_stay_out_of_an_older_dump(node, client, options):
    client.delete_tracks(["tutu", "not yet released"])
    client.erase_listener("bob")
    compact_directly(node.location)
    dump = SAMPLE | {"tracks": [*SAMPLE["tracks"], ("not yet released", "Leak")]}
    for _ in range(2):
        summary = import_directly(node.location, dump, **options)
        rejected = {name: table["rejected"] for name, table in counts(summary).items() if "rejected" in table}
        assert rejected == {"tracks": 2, "tags": 2, "listens": 2}
    statistics = client.statistics(min_revision=summary.revision)
    assert (statistics.tracks, statistics.listeners) == (6, 1)


def test_a_track_that_is_upserted_again_is_let_back_into_imports(node, client):
    before = exported(client)
    client.delete_tracks("tutu")
    compact_directly(node.location)
    client.upsert_tracks([Track(track_id="tutu")])
    import_directly(node.location, SAMPLE)
    assert exported(client) == before


def test_an_erased_listener_is_hidden_at_once(client):
    client.add_listens([Listen(user_id="ann", track_id="tutu")])
    client.erase_listener("ann")
    assert (client.statistics().listeners, client.statistics().listens) == (1, 2)
    assert listens_of(client, "ann") == []


def test_plays_add_up_skips_do_not_and_unknown_tracks_are_named(client):
    response = client.add_listens(
        [
            Listen(user_id="ann", track_id="blue"),
            Listen(user_id="ann", track_id="blue", plays=5),
            Listen(user_id="ann", track_id="nope"),
            Listen(user_id="ann", track_id="nope"),
            Listen(user_id="ann", track_id="tutu", plays=9, skipped=True),
            Listen(user_id="ann", track_id="yoru", skipped=True, saved=True),
        ]
    )
    assert (response.revision, response.unknown_track_ids) == (2, ["nope"])
    expected = [("blue", 7, False, None), ("so-what", 3, True, None), ("tutu", 0, False, None)]
    assert listens_of(client, "ann") == [*expected, ("yoru", 0, True, None)]


def test_the_latest_time_and_an_earlier_save_are_kept(node, client):
    client.add_listens([Listen(user_id="cy", track_id="blue", saved=True, played_at={"seconds": 2000})])
    compact_directly(node.location)
    client.add_listens([Listen(user_id="cy", track_id="blue", played_at={"seconds": 1000, "nanos": 5})])
    assert listens_of(client, "cy") == [("blue", 2, True, 2000)]


def test_a_play_count_stops_at_its_limit(client):
    client.add_listens([Listen(user_id="cy", track_id="blue", plays=2**31 - 1)] * 2)
    assert listens_of(client, "cy") == [("blue", 2**31 - 1, False, None)]


def test_playlists_keep_order_and_repeats_and_an_empty_one_is_removed(client):
    response = client.upsert_playlists({"loop": ["tutu", "nope", "blue", "tutu"], "evening": []})
    assert response.unknown_track_ids == ["nope"]
    assert exported(client)["playlists"] == [("loop", "blue", 1), ("loop", "tutu", 0), ("loop", "tutu", 2)]


def test_a_request_id_makes_racing_retries_count_once(client):
    def play(request_id):
        return client.add_listens([Listen(user_id="cy", track_id="blue")], request_id=request_id).revision

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(play, ["once"] * 8)) == [2] * 8
    assert listens_of(client, "cy") == [("blue", 1, False, None)]


def test_a_late_retry_does_not_undo_a_later_edit(client):
    first = client.upsert_tracks([Track(track_id="new", title="Old")], request_id="first")
    client.upsert_tracks([Track(track_id="new", title="New")])
    assert client.upsert_tracks([Track(track_id="new", title="Old")], request_id="first") == first
    assert client.get_track("new").title == "New"


def test_another_request_cannot_take_a_used_id(client):
    client.delete_tracks("tutu", request_id="used")
    for call, subject in ((client.delete_tracks, "blue"), (client.erase_listener, "tutu")):
        assert refusal(call, subject, request_id="used").startswith("INVALID_ARGUMENT: request_id")
    assert client.statistics().revision == 2


def test_without_a_request_id_a_retry_is_a_new_edit(node):
    request = edit_pb2.AddListensRequest(listens=[Listen(user_id="cy", track_id="blue")])
    assert [node.tag_graph.AddListens(request).revision for _ in range(2)] == [2, 3]
    assert listens_of(node.client, "cy") == [("blue", 2, False, None)]


def test_the_largest_batches_are_accepted(empty):
    client, track_ids = empty.client, [f"t{number}" for number in range(10_000)]
    client.upsert_tracks(Track(track_id=key, title="x" * 500, tags=[Tag(tag="pop")]) for key in track_ids)
    client.add_listens(Listen(user_id="ann", track_id=key) for key in track_ids)
    client.upsert_playlists({"all": track_ids})
    revision = client.delete_tracks(track_ids[2:])
    assert (client.statistics().listens, sorted(ids(client.tag_tracks("pop")))) == (2, ["t0", "t1"])
    assert visits(client, track_ids, min_revision=revision) == {}


def second_track(**fields):
    return "UpsertTracks", {"tracks": [{"track_id": "fine"}, {"track_id": "bad"} | fields]}


def listen(**fields):
    return "AddListens", {"listens": [{"user_id": "ann", "track_id": "blue"} | fields]}


BAD_EDITS = [
    ("tracks", "UpsertTracks", {}),
    ("tracks", "UpsertTracks", {"tracks": [{"track_id": "a"}] * 10_001}),
    ("update_mask", "UpsertTracks", {"tracks": [{"track_id": "a"}], "update_mask": {"paths": ["colour"]}}),
    ("tracks[1].track_id", *second_track(track_id="")),
    ("tracks[1].track_id", *second_track(track_id="x" * 513)),
    ("tracks[1].title", *second_track(title="x" * 4097)),
    ("tracks[1].artist_id", *second_track(artist_id="x" * 513)),
    ("tracks[1].lyrics", *second_track(lyrics="x" * 100_001)),
    ("tracks[1].year", *second_track(year=-1)),
    ("tracks[1].year", *second_track(year=10_000)),
    ("tracks[1].language", *second_track(language="not a language")),
    ("tracks[1].tags", *second_track(tags=[{"tag": "a"}] * 10_001)),
    ("tracks[1].tags[0].weight", *second_track(tags=[{"tag": "a", "weight": -1}])),
    ("tracks[1].tags[0].weight", *second_track(tags=[{"tag": "a", "weight": math.nan}])),
    ("tracks[1].tags[0].weight", *second_track(tags=[{"tag": "a", "weight": math.inf}])),
    ("tracks[1].genres[0].distance", *second_track(genres=[{"genre": "a", "distance": -1}])),
    ("tracks[1].attributes[0].value", *second_track(attributes=[{"name": "territory"}])),
    ("track_ids", "SetAttributes", {"unpin": ["a"]}),
    ("track_ids", "SetAttributes", {"track_ids": list(map(str, range(10_000))), "unpin": ["a"] * 26}),
    ("attributes,", "SetAttributes", {"track_ids": ["blue"]}),
    ("attributes[0].value", "SetAttributes", {"track_ids": ["blue"], "attributes": [{"name": "a"}]}),
    ("add[0].value", "SetAttributes", {"track_ids": ["blue"], "add": [{"name": "a"}]}),
    ("remove[0].name", "SetAttributes", {"track_ids": ["blue"], "remove": [{}]}),
    ("remove[0].value", "SetAttributes", {"track_ids": ["blue"], "remove": [{"name": "a", "value": " "}]}),
    ("unpin[0]", "SetAttributes", {"track_ids": ["blue"], "unpin": [" "]}),
    ("track_ids", "DeleteTracks", {}),
    ("track_ids[1]", "DeleteTracks", {"track_ids": ["blue", ""]}),
    ("request_id", "DeleteTracks", {"track_ids": ["blue"], "request_id": "x" * 513}),
    ("listens", "AddListens", {}),
    ("listens[0].user_id", *listen(user_id="")),
    ("listens[0].track_id", *listen(track_id="")),
    ("listens[0].plays", *listen(plays=-1)),
    ("listens[0].played_at", *listen(played_at={"seconds": 2**40})),
    ("playlists", "UpsertPlaylists", {}),
    ("playlists[0].playlist_id", "UpsertPlaylists", {"playlists": [{"track_ids": ["blue"]}]}),
    (
        "playlists[0].track_ids[0]",
        "UpsertPlaylists",
        {"playlists": [{"playlist_id": "p", "track_ids": [""]}]},
    ),
    ("user_id", "EraseListener", {}),
]


@pytest.mark.parametrize(("field", "method", "fields"), BAD_EDITS, ids=[case[0] for case in BAD_EDITS])
def test_one_bad_field_is_named_and_fails_the_whole_batch(sample, field, method, fields):
    request = getattr(edit_pb2, f"{method}Request")(**fields)
    assert refusal(getattr(sample.tag_graph, method), request).startswith(f"INVALID_ARGUMENT: {field} ")
    assert sample.client.statistics().revision == 1
