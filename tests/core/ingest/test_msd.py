import json
import shutil
import sqlite3
from contextlib import closing
from itertools import permutations

import pytest

from deepcuts.errors import InvalidArgument

TRACK_LIST = (
    'TR1<SEP>SO1<SEP>Ann<SEP>One\x0b\r\x85, "live\n'
    "TR2<SEP>SO1<SEP>Ann<SEP>\n"
    "TR3<SEP>SO1<SEP>Bo<SEP>Other\n"
    "TR4<SEP>SO2<SEP>Cy<SEP>Two\n"
)
MISMATCHES = "ERROR: <SO1 TR3> Ann - One != Bo - Other\nERROR: <SO2 TR4> x != y\n"
TRIPLETS = "u1\tSO1\t5\nu1\tSO2\t1\nu2\tSO9\t2\n"


@pytest.fixture
def database(tmp_path):
    def database(name, script):
        with closing(sqlite3.connect(tmp_path / name)) as connection:
            connection.executescript(script)
        return tmp_path / name

    return database


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
def test_lastfm_files_give_tracks_and_weighted_tags(read, write, tmp_path, packing):
    track = {"track_id": "TR1", "title": "One", "artist": "Ann", "similars": [["TR2", 0.5]]}
    write("lastfm/A/TR1.json", json.dumps(track | {"tags": [["a, b", "100"], ["c", "0"]]}))
    write("lastfm/A/TR2.json", json.dumps(track | {"track_id": "TR2", "tags": []}))
    write("lastfm/A/TR3.json", '{"track_id": ')
    path = write("lastfm/LICENSE.txt", "Research only").parent
    outcome = read(tmp_path / shutil.make_archive(path, packing, tmp_path, "lastfm") if packing else path)
    assert outcome.rows == {
        "tracks": [("TR1", "One", "Ann"), ("TR2", "One", "Ann")],
        "tags": [("TR1", "a, b", 100), ("TR1", "c", 0)],
    }
    [(number, reason)] = outcome.rejected
    assert number == 3
    assert reason.endswith("A/TR3.json: not valid JSON: Expecting value")


def test_the_track_list_is_split_at_line_feeds_only(read_file):
    outcome = read_file("unique_tracks.txt", TRACK_LIST + "broken\n")
    assert outcome.rows["tracks"][:2] == [("TR1", 'One\x0b\r\x85, "live', "Ann"), ("TR2", "", "Ann")]
    assert outcome.rejected == [(5, "the line is not track<SEP>song<SEP>artist<SEP>title")]


def test_triplets_credit_each_matching_track_in_any_order_of_paths(read, write, tmp_path):
    files = {
        "train_triplets.txt": TRIPLETS,
        "unique_tracks.txt": TRACK_LIST,
        "sid_mismatches.txt": MISMATCHES,
    }
    for paths in [*permutations(write(name, content) for name, content in files.items()), [tmp_path]]:
        outcome = read(*paths)
        assert outcome.rows["listens"] == [("u1", "TR1", 5), ("u1", "TR2", 5)]
        assert outcome.lines["listens"] == [1, 1]
        assert outcome.rejected == [
            (2, 'song "SO2" has only mismatched tracks'),
            (3, 'song "SO9" has no known track'),
        ]


def test_triplets_are_refused_beside_the_tracks_of_other_songs(read, write):
    triplets = write("train_triplets.txt", TRIPLETS)
    with pytest.raises(InvalidArgument, match="none of its songs has a track"):
        read(triplets, write("unique_tracks.txt", "TR7<SEP>SO7<SEP>A<SEP>B\n"))


def test_the_metadata_database_gives_tracks_and_their_songs(read, write, database):
    metadata = database(
        "track?metadata #1.db",
        """CREATE TABLE songs (track_id, title, song_id, release, artist_id, artist_name, duration, year);
        INSERT INTO songs VALUES ('TR1', 'One', 'SO1', 'LP', 'AR1', 'Ann', 1.5, 1999),
                                 ('TR2', 1979, 'SO2', NULL, 'AR1', 'Ann', 2.5, 0);""",
    )
    outcome = read(
        write("train_triplets.txt", TRIPLETS),
        metadata,
        write("unique_tracks.txt", "TR1<SEP>SO1<SEP>A<SEP>B\n"),
    )
    assert outcome.rows["tracks"][:2] == [
        ("TR1", "One", "Ann", "AR1", "LP", 1999),
        ("TR2", "1979", "Ann", "AR1", "", 0),
    ]
    assert outcome.rows["listens"] == [("u1", "TR1", 5), ("u1", "TR2", 1)]


def test_the_tag_database_is_joined_by_row_id(read, database):
    outcome = read(
        database(
            "lastfm_tags.db",
            """CREATE TABLE tids (tid); CREATE TABLE tags (tag); CREATE TABLE tid_tag (tid, tag, val FLOAT);
            INSERT INTO tids VALUES ('TR1'), ('TR2');
            INSERT INTO tags VALUES ('jazz'), ('bop');
            INSERT INTO tid_tag VALUES (2, 1, 100), (9, 1, 5), (1, 2, 0);""",
        )
    )
    assert outcome.rows == {"tags": [("TR2", "jazz", 100), ("TR1", "bop", 0)]}
    assert outcome.rejected == [(2, "track_id is blank")]


def test_a_bag_of_words_repeats_each_word_by_its_count(read, read_file, database):
    outcome = read_file("mxm_dataset_train.txt", "# About\n%love,où\nTR1,77,1:2,2:1\nTR2,78,3:1\n")
    assert (outcome.rows, outcome.lines) == ({"lyrics": [("TR1", "love love où")]}, {"lyrics": [3]})
    assert outcome.rejected == [(4, '"3:1" is not a listed word\'s number and a count')]
    script = """CREATE TABLE lyrics (track_id, mxm_tid, word, count, is_test);
        INSERT INTO lyrics VALUES ('TR1', 77, 'love', 2, 0), ('TR1', 77, 'où', 1, 0);"""
    assert read(database("mxm_dataset.db", script)).rows == outcome.rows
