"""People's exports go through the command and a real server."""

import json
import shutil
from pathlib import Path

import pytest

from deepcuts_core.music.matching import made_id
from tests.harness.commands import run_here
from tests.harness.tables import exported

CASES = Path(__file__).parents[2] / "cases"
EVENING = 1711400700


@pytest.fixture
def node(serve, redis_server):
    return serve(redis_server.location(), recommender=False, evaluation=True)


@pytest.fixture
def run(node, capfd, monkeypatch, tmp_path):
    shutil.copytree(CASES, tmp_path / "cases")
    monkeypatch.chdir(tmp_path / "cases")
    monkeypatch.setenv("DEEPCUTS_ADDRESS", node.address)
    return lambda line, **options: run_here(capfd, *line.split(), **options)


def leading(rows, count):
    return [row[:count] for row in rows]


def test_the_extended_history_stores_a_track_and_its_timed_play(run, client):
    run("import extended-history/Streaming_History_Audio_2024.json --listener me")
    stored = exported(client)
    assert leading(stored["tracks"], 3) == [("t:1", "Harbour", "Ava Lune")]
    assert stored["play_events"] == [("me", "t:1", EVENING, 1)]


def test_a_history_without_ids_needs_a_listener_and_makes_its_track(run, client):
    line = "import scrobbles-without-ids/StreamingHistory0.json"
    assert "--listener" in run(line, exit_code=1).err
    run(f"{line} --listener me")
    stored, track_id = exported(client), made_id("Ava Lune", "Harbour")
    assert leading(stored["tracks"], 3) == [(track_id, "Harbour", "Ava Lune")]
    assert stored["listens"] == [("me", track_id, 1, False, EVENING)]


def test_a_slice_stores_its_tracks_and_a_titled_playlist(run, client):
    run("import nested-json/slice.json")
    stored = exported(client)
    assert leading(stored["tracks"], 3) == [("t:1", "Harbour", "Ava Lune"), ("t:2", "Lantern", "Bo Reed")]
    assert stored["playlists"] == [("0", "t:1", 0, "Morning"), ("0", "t:2", 1, "Morning")]


def test_a_playlist_finds_the_track_of_a_library_imported_before(run, client):
    run("import xml-or-m3u-import/Library.xml")
    run("import xml-or-m3u-import/morning.m3u")
    stored = exported(client)
    [(track_id, *names)] = leading(stored["tracks"], 3)
    assert (names, leading(stored["playlists"], 2)) == (["Harbour", "Ava Lune"], [("morning", track_id)])


def test_paths_of_artist_album_and_title_are_scored_and_imported(run, client):
    run("import m3u-folder-paths")
    [score] = json.loads(run("score m3u-folder-paths/folders.m3u --json").out)["scores"]
    assert (score["track_count"], score["unknown_track_ids"]) == (3, [])
    run("import m3u-folder-paths/folders.m3u")
    assert leading(exported(client)["playlists"], 2) == [("folders", name) for name in ("t1", "t2", "t3")]


def test_triplets_may_name_the_catalogues_own_tracks(run, client):
    songs, triplets = "triplets-with-song-table/song_data.csv", "triplets-with-song-table/triplets.txt"
    assert "Bring their tracks too" in run(f"import {triplets}", exit_code=1).err
    run(f"import {songs} {triplets}")
    stored = exported(client)
    assert len(stored["tracks"]) == 2
    assert [row[1:3] for row in stored["listens"]] == [("SOAAAAA12A0000AAA1", 3), ("SOBBBBB12A0000BBB2", 1)]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_liked_songs_take_no_plays_away_and_add_none(run, client, order):
    liked = {"artist": "Ava Lune", "album": "Salt", "track": "Harbour", "uri": "t:1"}
    Path("YourLibrary.json").write_text(json.dumps({"tracks": [liked], "bannedTracks": []}))
    files = ("extended-history/Streaming_History_Audio_2024.json", "YourLibrary.json")
    for index in order:
        run(f"import {files[index]} --listener me")
    assert exported(client)["listens"] == [("me", "t:1", 1, True, EVENING)]
