import re

import pytest

from deepcuts import Song
from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.song_lists import read_songs


@pytest.fixture
def songs(write):
    return lambda name, content, **columns: read_songs(write(name, content), columns)


def test_songs_without_ids_are_named_after_their_lines(songs):
    assert songs("mine.csv", "Song;Artist\nJóga;Björk\n\nJóga;Björk\n") == [
        ("line 2", Song(title="Jóga", artist="Björk")),
        ("line 4", Song(title="Jóga", artist="Björk")),
    ]


def test_ids_stay_text_and_a_repeated_one_keeps_both_rows(songs):
    assert songs("mine.csv", "id,title\n007,A\n007,B\n") == [
        ("007", Song(title="A")),
        ("007", Song(title="B")),
    ]


def test_genres_and_lyrics_stay_with_their_song(songs):
    text = 'title,album,genres,lyrics\nA,First,samba|mpb,"um\ndois"\nB,,,\n,,folk,three\n'
    assert [song for _, song in songs("mine.csv", text)] == [
        Song(title="A", album="First", genres=["samba", "mpb"], lyrics="um\ndois"),
        Song(title="B"),
        Song(genres=["folk"], lyrics="three"),
    ]


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ('[{"title": "A", "genres": ["x"]}, {"title": "B", "genres": ["y"]}]', ["line 1", "line 1 #2"]),
        ('[{"id": "a", "title": "A", "genre": "x"}, {"id": "b", "title": "B", "genre": "y"}]', ["a", "b"]),
    ],
)
def test_songs_on_one_line_of_json_stay_apart(songs, content, names):
    expected = [Song(title="A", genres=["x"]), Song(title="B", genres=["y"])]
    assert songs("mine.json", content) == list(zip(names, expected, strict=True))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("titles.txt", "title\nA\nB\n"),
        ("tags.jsonl", [{"title": "A"}, {"title": "B"}]),
        ("mine.parquet", {"track_name": ["A", "B"]}),
    ],
)
def test_titles_alone_are_enough_in_any_format(songs, name, content):
    assert [song.title for _, song in songs(name, content)] == ["A", "B"]


def test_columns_that_play_no_part_may_hold_anything(songs):
    text = "title,year,language,tags\nA,the sixties,no idea,a:1|b:-2\n"
    assert songs("mine.csv", text) == [("line 2", Song(title="A"))]


def test_a_column_can_be_named(songs):
    assert songs("mine.csv", "Lied,Wer\nA,B\n", title="Lied", artist="Wer") == [
        ("line 2", Song(title="A", artist="B"))
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Hello\nGoodbye\n", 'no title column: its header is "Hello". The first row must name the columns'),
        ("title,artist\nA,B\nC,D,E\nF,G\n", "mine.csv line 3: 3 cells where 2 are expected"),
        ("title,artist\n", "mine.csv lists no songs"),
    ],
)
def test_a_file_that_cannot_be_read_whole_is_refused(songs, content, message):
    with pytest.raises(InvalidArgument, match=re.escape(message)):
        songs("mine.csv", content)
