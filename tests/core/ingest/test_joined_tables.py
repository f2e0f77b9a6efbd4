"""Files that hold a track's details beside its listens or playlists, with or without ids."""

from datetime import UTC, datetime

import pytest

from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.columns import exportify
from deepcuts_core.ingest.formats import decoding
from deepcuts_core.music.matching import made_id

HARBOUR, LANTERN = made_id("Ava Lune", "Harbour"), made_id("Bo Reed", "Lantern")
EVENING = datetime(2024, 3, 25, 21, 5, tzinfo=UTC)


def records(outcome, table, *names):
    rows = [dict(zip(outcome.columns[table], row, strict=True)) for row in outcome.rows[table]]
    return [tuple(row[name] for name in names) for row in rows]


def test_a_track_comes_once_and_before_its_listens(read_file, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 64)
    rows = "".join(f"u{n},t{n % 3},T{n % 3},A,jazz\n" for n in range(30))
    outcome = read_file("all.csv", "user,track_id,title,artist,genre\n" + rows)
    assert outcome.rows["tracks"] == [(f"t{n}", f"T{n}", "A") for n in range(3)]
    assert outcome.rows["genres"] == [(f"t{n}", "jazz") for n in range(3)]
    assert len(outcome.rows["listens"]) == 30
    assert outcome.batches[0].table == "tracks"


def test_details_beside_a_listen_cost_no_row_and_blank_nothing(read_file):
    outcome = read_file(
        "listens.csv", "user,track_id,title,artist,year,language\nu,t1,A,,soon,-1\nu,t2,,B,,\n"
    )
    assert outcome.rows == {"tracks": [("t1", "A", None, None, None)], "listens": [("u", "t1"), ("u", "t2")]}
    assert any('line 2: year "soon"' in note for note in outcome.notes)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("uts,utc_time,artist,artist_mbid,album,track,track_mbid", "1711400700,x,Ava Lune,,Salt,Harbour,m-1"),
        ("Artist,Album,AlbumId,Track,Date#ava", "Ava Lune,Salt,,Harbour,1711400700000"),
        ("artist,song,date", "Ava Lune,Harbour,25 Mar 2024 21:05"),
        ("id,Artist,Track,Date,Time", "7,Ava Lune,Harbour,25 Mar 2024,21:05"),
        ("endTime,artistName,trackName,msPlayed", "2024-03-25 21:05,Ava Lune,Harbour,201000"),
        ("id,name,artist,mbid,listened_at", "7,Harbour,Ava Lune,m-1,1711400700"),
    ],
)
def test_a_personal_history_belongs_to_the_listener(read_file, header, row):
    outcome = read_file("mine.csv", f"{header}\n{row}\n", listener="me")
    assert records(outcome, "listens", "user_id", "track_id", "played_at") == [("me", HARBOUR, EVENING)]
    assert records(outcome, "tracks", "track_id", "title", "artist") == [(HARBOUR, "Harbour", "Ava Lune")]
    assert "year" not in outcome.columns["tracks"]
    with pytest.raises(InvalidArgument, match="--listener"):
        read_file("mine.csv", f"{header}\n{row}\n")


def test_a_library_has_plays_only_for_a_listener(read_file):
    library = "Name,Artist,Plays\nHarbour,Ava Lune,3\nLantern,Bo Reed,\n"
    outcome = read_file("library.csv", library)
    assert list(outcome.rows) == ["tracks"]
    assert any("--listener" in note for note in outcome.notes)
    assert read_file("library.csv", library, listener="me").rows["listens"] == [
        ("me", HARBOUR, 3),
        ("me", LANTERN, 0),
    ]
    assert list(read_file("tracks.csv", library, listener="me").rows) == ["tracks"]


def test_a_file_keeps_its_own_listeners(read_file):
    outcome = read_file("listens.csv", "user,track_id\nu1,t1\n", listener="me")
    assert outcome.rows["listens"] == [("u1", "t1")]
    assert any("--column user_id=" in note for note in outcome.notes)
    outcome = read_file("listens.csv", "user,track_id\nu1,t1\n", listener="me", columns={"user_id": ""})
    assert outcome.rows["listens"] == [("me", "t1")]


@pytest.mark.parametrize(("cell", "track_id"), [("Harbour", HARBOUR), ("TR001", "TR001")])
def test_a_track_column_holds_titles_unless_it_holds_ids(read_file, cell, track_id):
    outcome = read_file("all.csv", f"user,artist,track\nu,Ava Lune,{cell}\n")
    assert outcome.rows["listens"] == [("u", track_id)]


def test_a_number_on_an_album_is_no_id(read_file):
    outcome = read_file(
        "all.csv", "Title,Artist,Album,Track\nHarbour,Ava Lune,Salt,1\nLantern,Bo Reed,Field,1\n"
    )
    assert records(outcome, "tracks", "track_id") == [(HARBOUR,), (LANTERN,)]


def test_a_blank_id_is_made_and_a_row_with_no_title_is_rejected(read_file):
    outcome = read_file("tracks.csv", "id,title,artist\nt1,A,B\n,Harbour,Ava Lune\n,,Bo Reed\n")
    assert records(outcome, "tracks", "track_id") == [("t1",), (HARBOUR,)]
    assert outcome.rejected == [(4, "track_id is blank")]


def test_tags_may_name_their_track(read_file):
    outcome = read_file(
        "tags.csv", "artist,track,tag,count\nAva Lune,Harbour,folk,9\nAva Lune,Harbour,calm,2\n"
    )
    assert outcome.rows == {
        "tracks": [(HARBOUR, "Harbour", "Ava Lune")],
        "tags": [(HARBOUR, "folk", 9), (HARBOUR, "calm", 2)],
    }


@pytest.mark.parametrize("name", ["tracks.csv", "export.csv"])
@pytest.mark.parametrize("extra", ["user_id", "timestamp", "added_at", "position", "streams"])
def test_a_catalogue_is_not_taken_for_listens_or_a_playlist(read_file, name, extra):
    outcome = read_file(name, f"id,title,artist,{extra}\nt1,A,B,1711400700\n")
    assert outcome.rows == {"tracks": [("t1", "A", "B")]}


@pytest.mark.parametrize("rank", ["rank", "Position"])
def test_a_chart_gives_only_tracks(read_file, rank):
    outcome = read_file(
        "top.csv", f"date,{rank},song,artist,streams\n2021-11-06,1,Harbour,Ava Lune,9\n", listener="me"
    )
    assert outcome.rows == {"tracks": [(HARBOUR, "Harbour", "Ava Lune")]}


def test_a_file_of_songs_may_name_their_playlists(read_file):
    text = "track_id,track_name,track_artist,playlist_name,playlist_id\n"
    text += "t1,A,B,Calm,p1\nt1,A,B,Loud,p2\nt2,C,D,,\n"
    assert read_file("songs.csv", text).rows == {
        "tracks": [("t1", "A", "B"), ("t2", "C", "D")],
        "playlists": [("p1", "t1", "Calm"), ("p2", "t1", "Loud")],
    }


@pytest.mark.parametrize(("second", "tables"), [("Calm", ["playlists"]), ("Other", ["tracks", "playlists"])])
def test_a_title_that_never_changes_is_the_playlists(read_file, second, tables):
    assert list(read_file("all.csv", f"pid,title,track_id\n1,Calm,t1\n1,{second},t2\n").rows) == tables


def test_two_listeners_playlists_of_one_name_stay_apart(read_file):
    text = "user_id,artistname,trackname,playlistname\n"
    text += "ann,Ava Lune,Harbour,Starred\nbob,Bo Reed,Lantern,Starred\n"
    (first, *rest), (second, *_) = read_file("all.csv", text).rows["playlists"]
    assert rest == [HARBOUR, "Starred"]
    assert first != second
    assert "ann" not in first


@pytest.mark.parametrize(
    "headers", list(zip(*exportify.HEADERS.values(), strict=True)), ids=lambda headers: None
)
def test_exportify_gives_a_playlist_in_every_language(read_file, headers):
    cells = [
        "s:1", "Harbour", "a:1, a:2", r"Lune\, Ava, Bo Reed", "Salt", "a:1", r"Lune\, Ava", "2005-03", "9000",
        "ann", "2024-03-25T21:05:00Z", "dream pop,folk",
    ]  # fmt: skip
    text = "\n".join(",".join(f'"{cell}"' for cell in row) for row in (headers, cells))
    assert read_file("Road_Trip.csv", text, listener="me").rows == {
        "tracks": [
            ("s:1", "Harbour", "Lune, Ava; Bo Reed", "a:1", "Salt", 2005, "2005-03", "Lune, Ava", 9000)
        ],
        "genres": [("s:1", "dream pop"), ("s:1", "folk")],
        "playlists": [("me/Road_Trip", "s:1", "Road Trip")],
    }


@pytest.mark.parametrize(
    ("cells", "is_skip"),
    [
        ("4000,,,", True), ("4000,false,,", True), ("30000,,,", False), (",true,,", True), (",,,", False),
        ("45000,true,,", True), ("200000,true,,", False), ("200000,true,600000,", True),
        ("20000,,21000,", False), ("20000,,,trackdone", False),
    ],
)  # fmt: skip
def test_a_skip_is_a_listen_that_was_cut_short(read_file, cells, is_skip):
    text = f"spotify_track_uri,track_name,ms_played,skipped,duration_ms,reason_end\nt1,A,{cells}\n"
    assert read_file("history.csv", text, listener="me").rows["listens"] == [("me", "t1", is_skip)]


def test_chosen_columns_are_kept_as_attributes(read_file):
    columns = {
        "id": ["t1", "t2"],
        "title": ["A", "B"],
        "Explicit": [True, None],
        "moods": [["calm", "sad"], []],
    }
    assert any("--attribute" in note for note in read_file("all.parquet", columns).notes)
    outcome = read_file("all.parquet", columns, attributes=["explicit", "moods"])
    assert outcome.rows["attributes"] == [
        ("t1", "explicit", "true"),
        ("t1", "moods", "calm"),
        ("t1", "moods", "sad"),
    ]


def test_a_missing_artist_column_is_pointed_out(read_file):
    assert any("no artist column" in note for note in read_file("all.csv", "id,title,wer\nt1,A,B\n").notes)
    outcome = read_file("all.csv", "id,title\nt1,A\n", columns={"artist": ""})
    assert not any("artist" in note for note in outcome.notes)
