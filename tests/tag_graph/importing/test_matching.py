"""Rows without ids find their tracks by artist and title, and leave the catalogue's details alone."""

from itertools import product

import pyarrow as pa
import pytest

from deepcuts import Track
from deepcuts.tag_graph.v1.import_pb2 import ImportBatch
from deepcuts_core.catalogue.ipc import to_bytes
from deepcuts_core.ingest import Batch, ReadOptions, read_files
from deepcuts_core.ingest.export import export_tables
from deepcuts_core.music.matching import Name, made_id
from deepcuts_tag_graph.importing.namesakes import namesakes
from tests.harness.tables import compact_directly, counts, exported, import_directly, write_files

CATALOGUE = {
    "tracks": [("t1", "Harbour", "Ava Lune", "", "Salt", 2005), ("t2", "Lantern", "Bo Reed", "", "", 0)],
    "tags": [("t1", "dream pop", 100.0)],
    "genres": [("t1", "pop", 0.0)],
}
SCROBBLES = """artist,track,album,played_at
AVA LUNE,Harbour,Hits,2024-03-25 21:05:00
Ava Lune,Harbour - 2011 Remaster,Hits,2024-03-25 21:09:00
Cy Marsh,Ferry,Survey,2024-03-26 08:00:00
"""
FERRY = made_id("Cy Marsh", "Ferry")


@pytest.fixture
def bring(empty, tmp_path):
    """Imports files, given by name and text, as the listener `me`, and returns the summary."""

    def run(files, *folders, **options):
        paths = [write_files(tmp_path, files) / name for name in files]
        batches = [
            ImportBatch(table=one.table, source=one.source, arrow=to_bytes(one.rows).to_pybytes())
            for one in read_files([*paths, *folders], ReadOptions(listener="me"))
            if isinstance(one, Batch)
        ]
        return import_directly(empty.location, batches, joined_sources=True, **options)

    return run


def stored(node, table, *columns):
    return sorted(tuple(row[at] for at in columns) for row in exported(node.client).get(table, ()))


def plays(node):
    return dict(stored(node, "listens", 1, 2))


def named(*names):
    """Rows of `tracks` as a reader gives them, from (artist, title, album)."""
    return [(made_id(*name), name[1], name[0], "", *name[2:]) for name in names]


def test_a_playlists_label_may_have_the_title_first(empty, bring):
    import_directly(empty.location, CATALOGUE)
    bring({"ferry.csv": "artist,title\nCy Marsh,Ferry\n"})
    before = stored(empty, "tracks", 0, 1, 2)
    bring({"morning.m3u": "#EXTINF:1,Harbour - Ava Lune\n1.mp3\n#EXTINF:1,Ferry - Cy Marsh\n2.mp3\n"})
    assert stored(empty, "playlists", 1) == [(FERRY,), ("t1",)]
    assert stored(empty, "tracks", 0, 1, 2) == before


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_plays_that_come_to_the_minute_and_to_the_second_count_once(empty, bring, order):
    def log(ids, *times):
        rows = (f"{ids},Ava Lune,Harbour,2024-03-25 21:{time}\n" for time in times)
        return "track_id,artist,title,played_at\n" + "".join(rows)

    logs = {
        "a": log("", "05", "09", "13", "17", "30"),
        "b": log("t1", "01:10", "05:21", "09:00", "13:42", "17:03", "17:50"),
    }
    for name in order:
        bring({f"{name}.csv": logs[name]})
    assert plays(empty) == {"t1": 7}
    assert not any(bring({f"{name}.csv": logs[name]}).applied for name in order)


def test_scrobbles_match_or_make_tracks_and_a_second_import_changes_nothing(empty, bring):
    import_directly(empty.location, CATALOGUE)
    summary = bring({"scrobbles.csv": SCROBBLES})
    assert (summary.matched_tracks, summary.made_tracks) == (2, 1)
    assert plays(empty) == {"t1": 2, FERRY: 1}
    assert stored(empty, "tracks", 0, 1, 2, 4) == [
        (FERRY, "Ferry", "Cy Marsh", "Survey"),
        ("t1", "Harbour", "Ava Lune", "Salt"),
        ("t2", "Lantern", "Bo Reed", ""),
    ]
    again = bring({"scrobbles.csv": SCROBBLES})
    assert (again.applied, again.matched_tracks, again.made_tracks) == (False, 3, 0)


def test_rows_match_tracks_that_a_later_file_of_the_same_import_brings(empty, bring):
    bring(
        {"scrobbles.csv": SCROBBLES, "tracks.csv": "track_id,title,artist,album\nt1,Harbour,Ava Lune,Salt\n"}
    )
    assert plays(empty) == {"t1": 2, FERRY: 1}
    assert ("t1", "Ava Lune", "Salt") in stored(empty, "tracks", 0, 2, 4)


@pytest.mark.parametrize("track_id", ["", "t1"])
def test_a_personal_file_overwrites_nothing_and_replaces_only_listens(empty, bring, track_id):
    import_directly(empty.location, CATALOGUE | {"listens": [("me", "t2", 9)]})
    before = exported(empty.client)
    library = (
        f"track_id,artist,title,album,year,genres,tags,plays\n{track_id},Ava Lune,harbour,,2019,Rock,mine,3\n"
    )
    bring({"library.csv": library}, replace=True)
    assert exported(empty.client) == before | {"listens": [("me", "t1", 3, False, None)]}


def test_a_list_of_tracks_fills_gaps_and_adds_the_versions_that_the_catalogue_lacks(empty):
    import_directly(empty.location, CATALOGUE)
    tracks = named(
        ("Ava Lune", "harbour", "Hits"), ("Bo Reed", "Lantern", "Field"), ("Bo Reed", "Lantern (Live)", "")
    )
    listed = {"tracks": tracks, "genres": [(track[0], "folk") for track in tracks]}
    assert counts(import_directly(empty.location, listed)) == {
        "tracks": {"added": 1, "changed": 1, "unchanged": 1},
        "genres": {"added": 2, "skipped": 1},
    }
    assert stored(empty, "tracks", 1, 4) == [
        ("Harbour", "Salt"),
        ("Lantern", "Field"),
        ("Lantern (Live)", ""),
    ]
    assert stored(empty, "genres", 0, 1) == [(tracks[2][0], "folk"), ("t1", "pop"), ("t2", "folk")]
    assert not import_directly(empty.location, listed).applied


def test_a_catalogue_without_ids_keeps_its_intros_apart_and_can_be_corrected(empty):
    tracks = named(
        ("Ava", "Intro", "Salt"), ("Ava", "Intro", "Field"), ("Ava", "Jóga", "A"), ("Ava", "Joga!", "A")
    )
    assert import_directly(empty.location, {"tracks": tracks}).made_tracks == 3
    import_directly(empty.location, {"tracks": named(("Ava", "Jóga", "B"))})
    assert stored(empty, "tracks", 1, 4) == [("Intro", "Field"), ("Intro", "Salt"), ("Jóga", "B")]


def test_of_equal_names_the_same_album_wins_and_then_a_tagged_track(empty):
    tracks = [(album, "Harbour", "Ava", "", album) for album in "abc"]
    import_directly(empty.location, {"tracks": tracks, "tags": [("b", "pop")]})
    for user, album in (("on c", "C"), ("on another", "Z")):
        (track,) = named(("Ava", "Harbour", album))
        import_directly(empty.location, {"tracks": [track], "listens": [(user, track[0], 1)]})
    assert stored(empty, "listens", 0, 1) == [("on another", "b"), ("on c", "c")]


def test_a_log_is_not_counted_again_when_a_closer_match_has_come(empty, bring):
    import_directly(empty.location, CATALOGUE)
    bring({"scrobbles.csv": SCROBBLES})
    import_directly(empty.location, {"tracks": [("t3", "Harbour - 2011 Remaster", "Ava Lune")]})
    assert not bring({"scrobbles.csv": SCROBBLES}).applied


def test_a_made_track_takes_its_real_id_with_all_its_rows(empty):
    tracks = named(*(("Cy Marsh", f"Ferry {number}", "Survey") for number in range(12)))
    ids = [track[0] for track in tracks]
    personal = {
        "tracks": tracks,
        "genres": [(one, "misc") for one in ids],
        "listens": [("me", one, 2) for one in ids],
        "playlists": [("p", one) for one in ids],
    }
    import_directly(empty.location, personal, add_plays=True)
    real = [f"t{number:02}" for number in range(12)]
    catalogue = {
        "tracks": [(one, f"FERRY {number}", "Cy Marsh") for number, one in enumerate(real)],
        "genres": [(one, "folk") for one in real],
    }
    assert import_directly(empty.location, catalogue).identified_tracks == 12
    assert stored(empty, "tracks", 0, 4) == [(one, "Survey") for one in real]
    assert stored(empty, "genres", 0, 1) == [(one, "folk") for one in real]
    assert stored(empty, "playlists", 1) == [(one,) for one in real]
    assert plays(empty) == dict.fromkeys(real, 2)
    assert not import_directly(empty.location, personal, add_plays=True).applied


def test_events_follow_a_real_id_and_an_export_restores_made_tracks(empty, bring, tmp_path):
    bring({"scrobbles.csv": SCROBBLES})
    import_directly(empty.location, CATALOGUE)
    assert not bring({"scrobbles.csv": SCROBBLES}).applied
    assert plays(empty) == {"t1": 1, made_id("Ava Lune", "Harbour - 2011 Remaster"): 1, FERRY: 1}
    before = exported(empty.client)
    export_tables(empty.client.tag_graph, tmp_path / "backup")
    bring({}, tmp_path / "backup", replace_all=True)
    assert exported(empty.client) == before


def test_a_made_track_stays_taken_down(empty, bring):
    bring({"scrobbles.csv": SCROBBLES})
    empty.client.delete_tracks([FERRY, made_id("Ava Lune", "Harbour - 2011 Remaster")])
    summary = bring({"scrobbles.csv": SCROBBLES + "Cy Marsh,Ferry!,Survey,2024-03-27 08:00:00\n"})
    assert (summary.applied, counts(summary)["listens"]["rejected"]) == (False, 3)


@pytest.mark.parametrize("since", ["nothing", "a compaction", "a restore"])
def test_a_track_that_was_taken_down_does_not_come_back_by_name(empty, bring, redis_server, tmp_path, since):
    import_directly(empty.location, CATALOGUE)
    empty.client.upsert_tracks([Track(track_id="t3", title="Ferry", artist="Cy Marsh")])
    empty.client.delete_tracks(["t1", "t3"])
    if since == "a compaction":
        compact_directly(empty.location)
        empty.client.delete_tracks(["t1"])
    if since == "a restore":
        export_tables(empty.client.tag_graph, tmp_path / "backup")
        empty.location = redis_server.location()
        assert set(counts(bring({}, tmp_path / "backup"))) == {"tracks", "deleted_tracks"}
    summary = bring({"scrobbles.csv": SCROBBLES})
    assert (summary.applied, summary.made_tracks, counts(summary)["listens"]) == (False, 0, {"rejected": 3})


def test_the_quick_search_finds_what_comparing_every_track_would():
    artists = ["Ava", "ÁVA feat. Bo", "Ava & Bo", "", "夜", "Bo"]
    titles = [
        *("Harbour", "HARBOUR (Live)", "(Live) Harbour", "Har-bour", "Ha\u0301rbour", "Hárbour", "Ｈarbour"),
        *(
            "A & B",
            "A and B",
            "A&B",
            "Don't",
            "Dont",
            "Straße",
            "Strasse",
            "?",
            "夜",
            "Pt. 1",
            "Part 1",
            "Live",
        ),
        *(
            "Extraordinarily",
            "Extra Ordinarily - Remastered",
            " Harbour",
            "Har\nbour",
            "I. Allegro",
            "Allegro",
        ),
    ]
    names = {str(at): Name(*name) for at, name in enumerate(product(artists, titles))}
    tracks = pa.Table.from_pylist(
        [
            {"track_id": at, "artist": name.artist, "title": name.title, "album": ""}
            for at, name in names.items()
        ]
    )
    for name in names.values():
        expected = {at for at, other in names.items() if other.song == name.song}
        assert set(namesakes([name], tracks)[name.song]) == expected, name
