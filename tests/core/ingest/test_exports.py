"""Each export, in its makers' layout, as rows of the canonical tables."""

import io
import json
import plistlib
import time
import zipfile
from collections import defaultdict
from datetime import datetime
from types import SimpleNamespace

import pytest

from deepcuts import limits
from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest import Batch, Note, ReadOptions, Rejected, read_files
from deepcuts_core.ingest.formats import plists
from deepcuts_core.ingest.formats.song_paths import song_names
from deepcuts_core.ingest.formats.text_lines import read_m3u
from deepcuts_core.ingest.track_lists import read_track_lists


@pytest.fixture
def load(write):
    """Reads a file. `pick` gives some columns of a table, with each track's details beside its id."""

    def load(name, content, **options):
        tables, notes, rejected = defaultdict(list), [], []
        for result in read_files([write(name, content)], ReadOptions(**options)):
            if isinstance(result, Batch):
                tables[result.table] += result.rows.to_pylist()
            elif isinstance(result, Note):
                notes.append(result.message)
            elif isinstance(result, Rejected):
                rejected += zip(result.lines.tolist(), result.reasons.to_pylist(), strict=True)
        tracks = {track["track_id"]: track for track in tables["tracks"]}

        def pick(table, *columns):
            rows = (tracks.get(row["track_id"], {}) | row for row in tables[table])
            return [tuple(_plain(row.get(column)) for column in columns) for row in rows]

        return SimpleNamespace(pick=pick, tables=tables, notes=notes, rejected=rejected)

    return load


def _plain(value):
    return f"{value:%Y-%m-%d %H:%M:%S}" if isinstance(value, datetime) else value


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(
                name, content if isinstance(content, str | bytes) else json.dumps(content, indent=2)
            )
    return buffer.getvalue()


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def stream(ts, title, ms_played=200_000, **more):
    return {
        "ts": ts,
        "username": "account-name",
        "platform": "a-device",
        "ms_played": ms_played,
        "ip_addr": "192.0.2.7",
        "master_metadata_track_name": title,
        "master_metadata_album_artist_name": title and "Ava Lune",
        "master_metadata_album_album_name": title and "Salt",
        "spotify_track_uri": title and f"spotify:track:{title}",
        "episode_name": None,
        "skipped": None,
    } | more


def play(time, title, ms_played=200_000, artist="Ava Lune"):
    return {"endTime": time, "artistName": artist, "trackName": title, "msPlayed": ms_played}


EXTENDED = {
    "History/ReadMeFirst.pdf": b"%PDF-1.4",
    "History/Streaming_History_Audio_2024_0.json": [
        stream("2024-03-25T20:00:00Z", None, episode_name="Talk"),
        stream("2024-03-25T21:05:37Z", "Harbour"),
        stream("2024-03-25T21:05:41Z", "Tide", 4000),
        stream("2024-03-25T21:05:50Z", None),
    ],
    "History/Streaming_History_Video_2024.json": [stream("2024-03-25T22:00:00Z", "Clip")],
}
HARBOUR = {
    "trackName": "Harbour",
    "artistName": "Ava Lune",
    "albumName": "Salt",
    "trackUri": "spotify:track:1",
}
ACCOUNT = {
    "MyData/Userdata.json": {"username": "account-name", "email": "a@example.org"},
    "MyData/Payments.json": [],
    "MyData/SearchQueries.json": [{"platform": "a-device", "searchQuery": "ava"}],
    "MyData/StreamingHistory_music_0.json": [
        play("2024-03-25 21:05", "Harbour"),
        play("2024-03-26 08:00", "Tide", 900),
        play("2024-03-26 08:05", "Unknown Track", artist="Unknown Artist"),
    ],
    "MyData/StreamingHistory_podcast_0.json": [
        {"endTime": "2024-03-25 10:00", "podcastName": "Show", "episodeName": "Talk", "msPlayed": 900_000}
    ],
    "MyData/Playlist1.json": {
        "playlists": [
            {
                "name": "Morning",
                "items": [
                    {"track": None, "episode": {"episodeName": "Talk"}, "localTrack": None},
                    {
                        "track": None,
                        "localTrack": {"uri": "spotify:local:Bo+Reed:Field:Caf%C3%A9%3A+One:153"},
                    },
                    {"track": HARBOUR, "episode": None, "localTrack": None},
                ],
            },
            {"name": "Empty", "items": []},
        ]
    },
    "MyData/Playlist2.json": {"playlists": [{"name": "Morning", "items": [{"track": HARBOUR}]}]},
    "MyData/YourLibrary.json": {
        "tracks": [{"artist": "Ava Lune", "album": "Salt", "track": "Harbour", "uri": "spotify:track:1"}],
        "albums": [{"artist": "Cy Marsh", "album": "Survey", "uri": "spotify:album:1"}],
        "bannedTracks": [
            {"artist": "Cy Marsh", "album": "Survey", "track": "Ferry", "uri": "spotify:track:3"}
        ],
    },
}


def test_the_extended_history_gives_plays_and_skips_and_nothing_private(load):
    read = load("my_spotify_data.zip", zipped(EXTENDED), listener="me")
    assert read.pick("listens", "user_id", "track_id", "artist", "album", "played_at", "skipped") == [
        ("me", "spotify:track:Harbour", "Ava Lune", "Salt", "2024-03-25 21:05:37", False),
        ("me", "spotify:track:Tide", "Ava Lune", "Salt", "2024-03-25 21:05:41", True),
    ]
    passed_over = (
        "podcasts and audiobooks: 1",
        "rows that name no track: 1",
        "videos: 1",
        "History/ReadMeFirst.pdf",
    )
    assert [note for note in read.notes if "passed" in note] == [
        f"passed over {what}" for what in passed_over
    ]
    assert not [word for word in ("192.0.2.7", "a-device", "account-name") if word in repr(read)]


def test_the_account_data_gives_plays_playlists_saves_and_dislikes(load):
    read = load("my_spotify_data.zip", zipped(ACCOUNT), listener="me")
    assert read.pick("listens", "title", "plays", "played_at", "skipped", "saved", "disliked") == [
        ("Harbour", 0, None, None, True, None),
        ("Ferry", 0, None, None, None, True),
        ("Harbour", None, "2024-03-25 21:05:00", False, None, None),
        ("Tide", None, "2024-03-26 08:00:00", True, None, None),
    ]
    assert read.pick("playlists", "playlist_id", "playlist_title", "artist", "title") == [
        ("me/Morning", "Morning", "Bo Reed", "Café: One"),
        ("me/Morning", "Morning", "Ava Lune", "Harbour"),
        ("me/Morning #2", "Morning", "Ava Lune", "Harbour"),
    ]
    assert "passed over MyData/Payments.json, MyData/SearchQueries.json, MyData/Userdata.json" in read.notes


def test_a_play_in_both_of_spotifys_histories_counts_once(load):
    files = {"Account.json": ACCOUNT["MyData/StreamingHistory_music_0.json"]} | EXTENDED
    times = load("both.zip", zipped(files), listener="me").pick("listens", "played_at")
    assert times == [("2024-03-25 21:05:37",), ("2024-03-25 21:05:41",), ("2024-03-26 08:00:00",)]


def test_a_history_needs_a_listener_unless_only_its_tracks_are_wanted(load):
    with pytest.raises(InvalidArgument, match="--listener"):
        load("my_spotify_data.zip", zipped(EXTENDED))
    read = load("my_spotify_data.zip", zipped(EXTENDED), table="tracks")
    assert (read.pick("tracks", "title"), read.tables["listens"]) == ([("Harbour",), ("Tide",)], [])


def test_columns_that_the_user_names_are_followed(load):
    columns = {"user_id": "username", "track_id": "spotify_track_uri"}
    read = load("a.json", [stream("2024-03-25T21:05:37Z", "Harbour")], table="listens", columns=columns)
    assert read.pick("listens", "user_id") == [("account-name",)]


def test_exports_beside_a_catalogue_are_read_only_for_a_listener(load):
    files = zipped({"tracks.csv": "id,title\nt1,A\n", "plays.log": "started", "old/mix.m3u": "B - C.mp3\n"})
    assert load("data.zip", files).pick("tracks", "title") == [("A",)]
    assert load("data.zip", files, listener="me").pick("playlists", "title") == [("C",)]


def test_an_export_is_found_in_an_archive_inside_a_folder(load):
    files = zipped({"notes.txt": "to do", "my_spotify_data.zip": zipped(EXTENDED)})
    assert len(load("Downloads.zip", files, listener="me").tables["listens"]) == 2


SCROBBLES = [("Ava Lune", "Harbour", "2024-01-31 12:00:00"), ("1975", "Ferry", "2024-01-30 08:05:00")]


@pytest.mark.parametrize(
    "content",
    [
        "Bo Reed,Field,Playing,\nAva Lune,Salt,Harbour,31 Jan 2024 12:00\n1975,,Ferry,30 Jan 2024 08:05",
        '\ufeffAva Lune;Salt;Harbour;"31 Jan 2024, 12:00"\r\n1975;;Ferry;"30 Jan 2024, 08:05"\r\n',
        "uts,artist,album,track\n1706702400,Ava Lune,Salt,Harbour\n1706601900,1975,,Ferry\n",
    ],
)
def test_lastfm_csv_is_found_among_other_files_with_or_without_a_header(load, content):
    read = load("a.zip", zipped({"ava.csv": content, "bills.csv": "a,b\n1,2\n"}), listener="me")
    assert (read.pick("listens", "artist", "title", "played_at"), read.rejected) == (SCROBBLES, [])


def test_a_scrobble_from_1970_is_a_play_with_no_time(load):
    read = load("ava.csv", "A,B,C,31 Jan 2024 12:00\nA,B,D,01 Jan 1970 00:00\n", listener="me")
    assert read.pick("listens", "title", "played_at") == [("C", "2024-01-31 12:00:00"), ("D", None)]


NOW = {"artist": {"#text": "Bo Reed"}, "name": "Playing", "@attr": {"nowplaying": "true"}}
FIRST = {
    "artist": {"#text": "Ava Lune"},
    "album": {"#text": "Salt"},
    "name": "Harbour",
    "date": {"uts": "1706702400"},
}
SECOND = {"artist": {"name": "1975"}, "name": "Ferry", "loved": "0", "date": {"uts": "1706601900"}}


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"recenttracks": {"track": [NOW, FIRST, SECOND], "@attr": {"page": "1"}}}, indent=1),
        json.dumps([{"@attr": {}, "track": [NOW, FIRST]}, {"@attr": {}, "track": SECOND}]),
        lines({"recenttracks": {"track": [NOW, FIRST]}}, {"recenttracks": {"track": [SECOND]}}),
        json.dumps([[NOW, FIRST], [SECOND]]),
        json.dumps([NOW, FIRST, SECOND]),
    ],
    ids=["one page", "array of pages", "lines of pages", "arrays of tracks", "tracks"],
)
def test_lastfm_pages_give_their_scrobbles_without_what_is_playing(load, content):
    read = load("ava.json", content, listener="me")
    assert read.pick("listens", "artist", "title", "played_at") == SCROBBLES
    assert 'passed over "now playing" rows: 1' in read.notes


def test_lastfm_loves_are_saves_and_no_plays(load):
    read = load("a.json", json.dumps({"lovedtracks": {"track": [FIRST]}}), listener="me")
    assert read.pick("listens", "title", "saved", "plays", "played_at") == [("Harbour", True, 0, None)]


def listen(seconds, title, artist="Ava Lune", **metadata):
    track = {"artist_name": artist, "track_name": title, "mbid_mapping": None} | metadata
    return {"listened_at": seconds, "recording_msid": title, "track_metadata": track}


def test_a_listenbrainz_export_gives_plays_loves_and_hates(load):
    mapping = {"recording_mbid": "m1", "artists": [{"artist_credit_name": name} for name in ("Bo", "Cy")]}
    files = {
        "user.json": {"user_id": 1, "username": "ava"},
        "feedback.jsonl": lines(
            *(
                {"recording_msid": msid, "recording_mbid": mbid, "score": score, "created": 1}
                for msid, mbid, score in [("Harbour", None, 1), (None, "m1", -1), (None, "m2", 1)]
            )
        ),
        "listens/2024/1.jsonl": lines(listen(1706702400.0, "Harbour", additional_info={"duration": 201})),
        "listens/2024/2.jsonl": lines(listen(1706774400, "Duet", "Bo & Cy", mbid_mapping=mapping)),
    }
    read = load("listenbrainz.zip", zipped(files), listener="me")
    assert read.pick("listens", "artist", "title", "played_at", "saved", "disliked") == [
        ("Ava Lune", "Harbour", "2024-01-31 12:00:00", None, None),
        ("Bo; Cy", "Duet", "2024-02-01 08:00:00", None, None),
        ("Ava Lune", "Harbour", None, True, None),
        ("Bo; Cy", "Duet", None, None, True),
    ]
    assert read.tables["tracks"][0]["duration_ms"] == 201_000


def test_older_listenbrainz_listens_name_their_owners_and_are_never_merged(load):
    content = json.dumps([listen(1706702400, "Harbour") | {"user_name": name} for name in ("ava", "bo")])
    assert load("a.json", content).pick("listens", "user_id") == [("ava",), ("bo",)]
    with pytest.raises(InvalidArgument, match="several people's listens"):
        load("a.json", content, listener="me")


def test_each_exportify_file_is_a_playlist_whatever_its_name(load):
    header = '"Track URI","Track Name","Artist Name(s)","Added By","Added At"\n'
    row = '"spotify:track:1","Harbour","Ava Lune","","2024-01-31T12:00:00Z"\n'
    files = {
        "playlists.csv": header + row,
        "songs.csv": header + row,
        "Vol._2_Rain.csv": header + row,
        "none.csv": header,
    }
    read = load("spotify_playlists.zip", zipped(files))
    assert read.pick("playlists", "playlist_id", "playlist_title", "title") == [
        ("playlists", "playlists", "Harbour"),
        ("songs", "songs", "Harbour"),
        ("Vol._2_Rain", "Vol. 2 Rain", "Harbour"),
    ]


def test_a_playlist_with_its_tracks_details_serves_as_a_list_of_ids(write):
    path = write("seeds.csv", "playlist_id,track_id,title,artist\np,t2,B,Bo\np,t1,A,Ava\n")
    assert read_track_lists(path) == {"p": ["t2", "t1"]}


@pytest.mark.parametrize("indent", [None, 4])
def test_a_slice_may_be_longer_than_any_record(load, monkeypatch, indent):
    monkeypatch.setattr(limits, "RECORD_BYTES", 1000)
    track = {"pos": 0, "track_uri": "t:1", "track_name": "Harbour", "artist_name": "Ava", "artist_uri": "a:1"}
    playlists = [{"name": f"Mix {pid}", "pid": pid, "tracks": [track]} for pid in range(100)]
    content = json.dumps({"info": {"slice": "0-99"}, "playlists": playlists, "version": "v1"}, indent=indent)
    assert load("mpd.slice.0-99.json", content).pick(
        "playlists", "playlist_id", "playlist_title", "artist_id"
    ) == [(str(pid), f"Mix {pid}", "a:1") for pid in range(100)]
    with pytest.raises(InvalidArgument, match=r"cut\.json line \d+: not valid JSON"):
        load("cut.json", content[:-60])


def items(*ids):
    return {"Playlist Items": [{"Track ID": number} for number in ids]}


LIBRARY = plistlib.dumps(
    {
        "Tracks": {
            "1": {
                "Name": "Harbour",
                "Artist": "Ava & Bo",
                "Genre": "Folk, World",
                "Year": 1999,
                "Play Count": 7,
                "Play Date UTC": datetime(2024, 1, 31, 12),
                "Release Date": datetime(2011, 5, 2),
                "Loved": True,
            },
            "2": {"Name": "Ferry", "Artist": "Cy", "Skip Count": 2, "Disliked": True, "Total Time": 201000},
            "3": {"Name": "Talk", "Artist": "Show", "Podcast": True, "Play Count": 1},
            "4": {"Name": "Un#played", "Album Artist": "Cy"},
        },
        "Playlists": [
            {"Name": "Mediathek", "Master": True, **items(1, 2, 3, 4)},
            {"Name": "Musik", "Distinguished Kind": 4, **items(1, 2, 4)},
            {"Name": "Moods", "Folder": True, **items(1, 2)},
            {"Name": "Morning", "Smart Info": b"\0\1", **items(2, 3, 1, 99)},
        ],
    },
    sort_keys=False,
).replace(b"#", b"\x03")


def test_an_itunes_library_gives_tracks_counts_and_the_users_own_playlists(load):
    read = load("Library.xml", LIBRARY, listener="me")
    assert read.pick("tracks", "artist", "title", "year", "duration_ms") == [
        ("Ava & Bo", "Harbour", 1999, 0),
        ("Cy", "Ferry", 0, 201000),
        ("Cy", "Unplayed", 0, 0),
    ]
    assert read.pick("genres", "title", "genre") == [("Harbour", "Folk, World")]
    assert read.pick("listens", "title", "plays", "played_at", "skips", "saved", "disliked") == [
        ("Harbour", 7, "2024-01-31 12:00:00", None, True, None),
        ("Ferry", 0, None, 2, None, True),
    ]
    assert read.pick("playlists", "playlist_title", "title") == [("Morning", "Ferry"), ("Morning", "Harbour")]


def test_an_itunes_library_with_no_listener_says_what_was_left_out(load):
    read = load("Library.xml", LIBRARY)
    assert [len(read.tables[table]) for table in ("tracks", "playlists", "listens")] == [3, 2, 0]
    assert any("--listener" in note for note in read.notes)


PLIST = "<plist><dict><key>Tracks</key><dict>{}</dict></dict></plist>"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            '<!DOCTYPE plist [<!ENTITY a "ha"><!ENTITY b "&a;&a;">]>' + PLIST.format("&b;"),
            "declares entities",
        ),
        (PLIST.format("<array>" * 100_000), "nested deeper than the limit of 32"),
        (PLIST.format(f"<string>{'a' * 2**21}</string>"), "longer than the limit of 1 MiB"),
        (LIBRARY[:-200], r"line \d+: not valid XML"),
        ('<?xml version="1.0"?>\n<playlist><title>a,b</title></playlist>', "is XML, but not an iTunes"),
        ("<songs>\n<song id='1'/>\n</songs>", "is XML, but not an iTunes"),
        ('{"id": "p", "name": "Morning", "tracks": {"items": []}}', "is nested JSON"),
        ('{"data": {"user": {"likes": [{"title": "A"}]}}, "ok": true}', "is nested JSON"),
        ('[{"id": "t", "track": {"name": "A"}, "artist": {"name": "B", "id": 1}}]', "is nested JSON"),
        ('{"playlists": [{"pid": 1, "tracks": ' + "[" * 100_000, "not valid JSON"),
    ],
    ids=lambda value: value[:30],
)
def test_other_and_dangerous_documents_are_refused_as_what_they_are(load, monkeypatch, content, message):
    monkeypatch.setattr(plists, "_RECORD_BYTES", 2**20)
    with pytest.raises(InvalidArgument, match=message):
        load("music.txt", content)


@pytest.fixture
def _in_tokyo():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.usefixtures("_in_tokyo")
@pytest.mark.parametrize(("zone", "hour"), [("UTC", "12"), ("UNKNOWN", "03")])
def test_a_players_log_gives_plays_and_skips_in_its_time_zone(load, zone, hour):
    log = (
        f"#AUDIOSCROBBLER/1.1\n#TZ/{zone}\n#CLIENT/Rockbox\n#ARTIST #ALBUM #TITLE\n"
        'Ava Lune\tSalt\t"Harbour\t1\t201\tL\t1706702400\t\n'
        "#1 Dads\t\tFerry\t\t180\tS\t1706702700\n"
        "Bo\t\tTimeless\t\t180\tL\t0\t\n"
        "Bo\t\tOdd\t\t180\tX\t1706702900\t\n"
    )
    read = load("player.zip", zipped({".scrobbler.log": log, "._.scrobbler.log": "\0"}), listener="me")
    assert read.pick("listens", "artist", "title", "duration_ms", "played_at", "skipped") == [
        ("Ava Lune", '"Harbour', 201_000, f"2024-01-31 {hour}:00:00", False),
        ("#1 Dads", "Ferry", 180_000, f"2024-01-31 {hour}:05:00", True),
        ("Bo", "Timeless", 180_000, None, False),
    ]
    assert read.rejected == [(8, 'rating "X" is neither L nor S')]


@pytest.mark.parametrize(
    ("location", "label", "names"),
    [
        ("x.mp3", "Ava Lune - Harbour - Live", ("Ava Lune", "Harbour - Live", "")),
        ("Ava Lune/Salt/01.mp3", "Harbour - Live - Ava Lune", ("Ava Lune", "Harbour - Live", "Salt")),
        ("Music/Compilations/Hits/04 Lantern.m4a", "Lantern - Bo Reed", ("Bo Reed", "Lantern", "Hits")),
        ("Ava Lune/Salt/01.mp3", "Harbour", ("Ava Lune", "Harbour", "Salt")),
        (r"D:\Music\Ava Lune\Salt\CD 2\2-01 Harbour.m4a", "", ("Ava Lune", "Harbour", "Salt")),
        ("../Ava Lune/Salt/12 Harbour - Live.flac", "", ("Ava Lune", "Harbour - Live", "Salt")),
        ("file:///home/bo/Ava%20Lune%20-%20Salt/03.%20Harbour.ogg", "", ("Ava Lune", "Harbour", "Salt")),
        ("Ava Lune/Salt/Ava Lune - Salt - 03 - Harbour.mp3", "", ("Ava Lune", "Harbour", "Salt")),
        ("/Music/Various Artists/Hits/03 - Bo Reed - Lantern.mp3", "", ("Bo Reed", "Lantern", "")),
        ("/Music/Ava Lune/99 Harbours.mp3", "", ("Ava Lune", "99 Harbours", "")),
        ("/Music/Rap/Mixed/21 Pence - Lantern.mp3", "", ("21 Pence", "Lantern", "")),
        ("Ava Lune/Salt/1979.mp3", "", ("Ava Lune", "1979", "Salt")),
        ("/Users/bo/Downloads/Harbour.mp3", "", ("", "Harbour", "")),
        ("https://example.org/a/b/Harbour.mp3", "", ("", "Harbour", "")),
    ],
)
def test_an_entry_is_named_by_its_label_its_file_or_its_folders(location, label, names):
    assert song_names(location, label) == names


def test_an_m3u_file_is_a_playlist_in_its_own_order(load):
    entry = "#EXTINF:1,Bo - B\nb.mp3\n"
    content = f"#EXTM3U\n#PLAYLIST:Early\n{entry}Ava/Salt/01 A.mp3\nt%3A1\n{entry}"
    read = load("Morning.M3U8", content)
    assert read.pick("playlists", "title") == [("B",), ("A",), (None,), ("B",)]
    assert read.pick("playlists", "playlist_id", "playlist_title", "track_id")[2] == (
        "Morning",
        "Early",
        "t:1",
    )


def test_a_bare_track_id_is_not_tidied_like_a_file_name(write):
    assert read_m3u(write("a.m3u", "01_so_what\n")) == [("01_so_what", "01_so_what")]


def test_nan_in_parquet_is_a_blank(load):
    nan = float("nan")
    columns = {"user_id": ["u"], "track_id": ["t"], "plays": [nan], "played_at": [nan], "saved": [nan]}
    read = load("listens.parquet", columns)
    assert (read.pick("listens", "plays", "played_at", "saved"), read.rejected) == ([(None, None, None)], [])
