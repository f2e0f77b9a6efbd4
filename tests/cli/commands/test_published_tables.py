"""Tables in the shapes that people publish, imported by the command into a real server."""

import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from deepcuts_core.music.matching import made_id
from tests.harness.commands import run_here

CASES = Path(__file__).parents[2] / "cases"


@pytest.fixture
def deepcuts(empty, capfd, monkeypatch, tmp_path):
    monkeypatch.setenv("DEEPCUTS_ADDRESS", empty.address)
    monkeypatch.chdir(tmp_path)
    return lambda *arguments, **options: run_here(capfd, *arguments, **options)


@pytest.fixture
def plays(deepcuts, tmp_path):
    """Each listener's plays of each track, as an export gives them."""

    def plays():
        deepcuts("export", tmp_path / "out")
        rows = pq.read_table(tmp_path / "out" / "listens.parquet").to_pylist()
        return {(row["user_id"], row["track_id"]): row["plays"] for row in rows}

    return plays


def genres(track):
    return [genre.genre for genre in track.genres]


def test_artists_in_a_python_list_are_artists(deepcuts, empty):
    deepcuts("import", CASES / "artists-python-list/data.csv")
    assert [empty.client.get_track(id).artist for id in ("a0", "a1")] == ["Ava Lune", "Ava Lune; Bo Reed"]
    found = deepcuts("recommend", "--artist", "Ava Lune")
    assert "Harbour" in found.out or "Lantern" in found.out


def test_a_genre_with_commas_is_one_genre(deepcuts, empty):
    deepcuts("import", CASES / "comma-genre/tracks.csv")
    assert genres(empty.client.get_track("t1")) == ["folk, world, & country"]


def test_german_headers_are_read(deepcuts, empty):
    deepcuts("import", CASES / "german-headers/fahrt.csv")
    track = empty.client.get_track("t1")
    assert (track.artist, track.year, track.release_date) == ("Ava Lune", 2005, "2005-03-01")


def test_one_table_gives_tracks_and_listens(deepcuts, empty, plays):
    deepcuts("import", CASES / "joined-listens/song_data.csv")
    assert empty.client.statistics().tracks == 3
    assert plays() == {("u1", "S1"): 3, ("u2", "S1"): 1, ("u2", "S2"): 4, ("u3", "S3"): 2}


def test_a_genres_name_is_preferred_to_its_number(deepcuts, empty):
    deepcuts("import", CASES / "numeric-genre-ids/songs.csv")
    assert genres(empty.client.get_track("t1")) == ["rock"]


def test_a_listen_in_two_overlapping_files_counts_once(deepcuts, plays):
    deepcuts("import", CASES / "overlapping-history")
    assert plays() == {("u1", "t1"): 1, ("u1", "t2"): 1, ("u1", "t3"): 1}


def test_small_numbers_among_dates_are_rejected(deepcuts, plays):
    done = deepcuts("import", CASES / "small-numbers-as-times")
    assert 'played_at "64" is not a date or a time' in " ".join(done.lines)
    assert plays() == {("u1", "t1"): 1, ("u2", "t1"): 1, ("u3", "t1"): 1}


def test_tracks_without_ids_get_stable_ones(deepcuts, empty):
    deepcuts("import", CASES / "tracks-without-ids/top.csv")
    assert "Nothing new to import." in deepcuts("import", CASES / "tracks-without-ids/top.csv").lines
    assert empty.client.statistics().tracks == 2
    track = empty.client.get_track(made_id("Ava Lune", "Harbour"))
    assert (track.title, track.year, genres(track)) == ("Harbour", 2005, ["dream pop"])


def test_artists_set_apart_by_ids_are_capped_and_excluded(deepcuts):
    deepcuts("import", CASES / "comma-credits/liked.csv")

    def artists(*flags):
        done = deepcuts("recommend", "s", "-n", "10", "--json", *flags)
        return [item["track"]["artist"] for item in json.loads(done.out)["recommendations"]]

    assert len(mix := artists()) == 10
    assert 1 <= sum("Ava Lune" in artist for artist in mix) <= 3
    assert (rest := artists("--without-artist", "Ava Lune"))
    assert not any("Ava Lune" in artist for artist in rest)


def test_scrobbles_without_ids_need_a_listener(deepcuts, empty, plays):
    scrobbles = CASES / "scrobbles-without-ids/scrobbles.csv"
    assert "--listener" in deepcuts("import", scrobbles, exit_code=1).err
    deepcuts("import", scrobbles, "--listener", "me")
    assert empty.client.statistics().tracks == 2
    assert plays() == {("me", made_id("Ava Lune", "Harbour")): 2, ("me", made_id("Bo Reed", "Lantern")): 1}


def test_a_column_can_be_kept_as_an_attribute(deepcuts, empty, tmp_path):
    (tmp_path / "songs.csv").write_text("title,artist,explicit\nHarbour,Ava Lune,TRUE\n")
    deepcuts("import", "songs.csv", "--attribute", "explicit")
    (attribute,) = empty.client.get_track(made_id("Ava Lune", "Harbour")).attributes
    assert (attribute.name, attribute.value) == ("explicit", "true")
