"""Someone who has only an export of their listening gets a mix of their own."""

import json
from collections import Counter
from pathlib import Path

import pytest

from tests.harness.commands import run_here
from tests.harness.tables import exported

CASES = Path(__file__).parents[2] / "cases"
# Day after day, five artists' eight songs each. The lower a song's number, the more days it is played on.
PLAYS = [
    (f"Artist {artist}", f"Song {song}", day, f"{10 + artist}:{5 * song:02}")
    for day in range(1, 9)
    for artist in range(5)
    for song in range(day)
]
LASTFM = "".join(f"{artist},Album,{title},{day:02} Mar 2024 {time}\n" for artist, title, day, time in PLAYS)
SPOTIFY = json.dumps(
    [
        {"endTime": f"2024-03-{day:02} {time}", "artistName": artist, "trackName": title, "msPlayed": played}
        for played, plays in ((200_000, PLAYS), (2_000, [("Skipped", "Song 0", 8, "20:00")]))
        for artist, title, day, time in plays
    ]
)


@pytest.fixture
def run(empty, capfd, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DEEPCUTS_ADDRESS", empty.address)
    return lambda *arguments: run_here(capfd, *arguments)


@pytest.mark.parametrize(
    ("name", "text", "tracks"),
    [("me.csv", LASTFM, 40), ("StreamingHistory_music_0.json", SPOTIFY, 41)],
    ids=["Last.fm", "Spotify"],
)
def test_an_export_alone_gives_a_mix_of_each_artists_favourites(run, name, text, tracks):
    Path(name).write_text(text)
    summary = run("import", name, "--listener", "me").out
    assert f"0 matched the catalogue by artist and title, {tracks} made new" in " ".join(summary.split())
    mix = json.loads(run("recommend", "--listener", "me", "--heard", "allow", "--json").out)[
        "recommendations"
    ]
    assert Counter(entry["track"]["title"] for entry in mix) == {"Song 0": 5, "Song 1": 5, "Song 2": 5}
    assert not any(entry.get("filler") for entry in mix)
    unasked = run("recommend", "--listener", "me", "--json")
    assert (json.loads(unasked.out)["recommendations"], "--heard allow" in unasked.err) == (mix, True)
    assert "No track" in run("recommend", "--listener", "me", "--heard", "exclude").out


def test_scrobbles_match_a_list_of_tracks_that_had_no_ids_either(run, empty):
    listed = run("import", CASES / "tracks-without-ids/top.csv", "--attribute", "Index", "--json")
    heard = run("import", CASES / "scrobbles-without-ids/scrobbles.csv", "--listener", "me", "--json")
    summaries = [json.loads(done.out) for done in (listed, heard)]
    assert [(one["matched_tracks"], one["made_tracks"]) for one in summaries] == [(0, 2), (2, 0)]
    stored = exported(empty.client)
    assert {row[1:6] for row in stored["tracks"]} == {
        ("Harbour", "Ava Lune", "", "Salt", 2005),
        ("Lantern", "Bo Reed", "", "Field", 2008),
    }
    assert sorted(row[2] for row in stored["listens"]) == [1, 2]
    assert {row[1:] for row in stored["attributes"]} == {("index", "1"), ("index", "2")}
