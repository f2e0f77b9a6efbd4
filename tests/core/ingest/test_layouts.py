import pytest

from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.formats import decoding


@pytest.mark.parametrize(
    ("name", "header", "table", "columns"),
    [
        ("export.csv", "ID,Song,Artist_Name", "tracks", ["track_id", "title", "artist"]),
        ("export.csv", "Track ID,Release Year", "tracks", ["track_id", "year"]),
        ("export.csv", "id,user,song,playCount", "listens", ["user_id", "track_id", "plays"]),
        ("export.csv", "user_id,track_id,name", "listens", ["user_id", "track_id"]),
        ("export.csv", "track_id,tag,count", "tags", ["track_id", "tag", "weight"]),
        ("export.csv", "track_id,name,value", "attributes", ["track_id", "name", "value"]),
        ("export.csv", "pid,tid,pos", "playlists", ["playlist_id", "track_id", "position"]),
        ("export.csv", "track_id,lyrics", "lyrics", ["track_id", "text"]),
        ("TAGS.CSV", "track_id,name", "tags", ["track_id", "tag"]),
        ("genres from May.csv", "track_id,name", "genres", ["track_id", "genre"]),
    ],
)
def test_the_table_is_evident_from_the_name_or_the_header(read_file, name, header, table, columns):
    assert read_file(name, header).columns == {table: columns}


@pytest.mark.parametrize(
    ("name", "header", "options", "message"),
    [
        ("export.csv", "a,b", {}, 'fits no table: its header is "a", "b".*--table'),
        ("export.csv", "user,playlist,track", {}, "could hold listens or playlists.*--table"),
        ("tracks.csv", "song,wer", {}, "no track_id column, and no artist.*--column artist="),
        ("tracks.csv", "id,naam,artist", {}, "no title column.*--column title="),
        ("tracks.csv", "id,Title,title", {}, "2 columns for title"),
        ("tracks.csv", "id,title", {"columns": {"album": "LP"}}, 'no file has a column "LP"'),
        ("tracks.csv", "id,title", {"columns": {"colour": "id"}}, '--column "colour" is not one of'),
        ("tracks.csv", "id,title", {"table": "albums"}, '--table "albums" is not one of'),
        ("tracks.csv", "id,title", {"encoding": "hex"}, '--encoding "hex" is not known'),
    ],
)
def test_a_doubtful_header_is_refused_with_the_flag_to_use(read_file, name, header, options, message):
    with pytest.raises(InvalidArgument, match=message):
        read_file(name, header, **options)


def test_options_settle_the_table_and_its_columns(read_file):
    columns = {"track_id": "Nr", "tag": "title"}
    outcome = read_file("tracks.csv", "nr;title;x\n1;jazz;y\n", table="tags", columns=columns)
    assert outcome.rows == {"tags": [("1", "jazz")]}
    assert 'ignored columns: "x"' in outcome.notes


def test_an_empty_column_option_allows_an_update_without_titles(read_file):
    outcome = read_file("tracks.csv", "id,year,notes\nt1,1999,x\n", columns={"title": ""})
    assert outcome.rows == {"tracks": [("t1", 1999)]}


@pytest.mark.parametrize(
    "cell",
    [
        "jazz|hip hop", "jazz; hip hop;", "jazz, hip hop", '["jazz", "hip hop"]', "['jazz', 'hip hop']",
        "['jazz' 'hip hop']", '{jazz,"hip hop"}', ["jazz", "hip hop"],
        [{"name": "jazz"}, {"name": "hip hop"}],
    ],
)  # fmt: skip
def test_a_wide_file_gives_tracks_and_their_tags(read_file, cell):
    outcome = read_file("all.parquet", {"id": ["t1", "t2"], "title": ["A", "B"], "tags": [None, cell]})
    assert outcome.rows == {"tracks": [("t1", "A"), ("t2", "B")], "tags": [("t2", "jazz"), ("t2", "hip hop")]}
    assert outcome.lines["tags"] == [2, 2]


@pytest.mark.parametrize(
    "cell",
    [
        [["jazz", "80"], ["bop", "0"]],
        {"jazz": 80, "bop": 0},
        [{"tag": "jazz", "count": 80}, {"tag": "bop", "count": 0}],
        "jazz:80|bop:0",
        "[('jazz', 80), ('bop', 0)]",
    ],
)
def test_listed_tags_may_carry_weights(read_file, cell):
    outcome = read_file("all.jsonl", [{"track_id": "t1", "tags": cell}])
    assert outcome.rows == {"tags": [("t1", "jazz", 80), ("t1", "bop", 0)]}


def test_a_list_is_split_at_one_separator_only(read_file):
    outcome = read_file("all.tsv", "id\ttitle\tgenre\nt1\tA\tFolk, World|Pop\nt2\tB\tFolk, World\n")
    assert outcome.rows["genres"] == [("t1", "Folk, World"), ("t1", "Pop"), ("t2", "Folk, World")]


@pytest.mark.parametrize(
    "names",
    [
        ["Rock", "Folk, World, & Country", "Pop"],
        ["Folk, World & Country", "Pop"],
        ["Rock", "Drum & Bass"],
        ["Stage, Screen, and Radio"],
    ],
)
def test_a_genre_may_hold_commas_among_commas(read_file, names):
    outcome = read_file("all.tsv", f"id\ttitle\tgenre\nt1\tA\t{', '.join(names)}\n")
    assert [genre for _, genre in outcome.rows["genres"]] == names


def test_genres_that_are_bare_numbers_are_pointed_out(read_file):
    assert any("bare numbers" in note for note in read_file("all.csv", "id,title,genres\nt1,A,4|7\n").notes)
    assert not any("numbers" in note for note in read_file("all.csv", "id,title,genres\nt1,A,80s\n").notes)


def test_brackets_around_a_name_do_not_make_a_list(read_file):
    assert read_file("all.csv", "id,tags\nt1,[live]|rock|[demo]\n").rows["tags"] == [
        ("t1", "[live]"),
        ("t1", "rock"),
        ("t1", "[demo]"),
    ]


def test_a_table_of_tags_is_never_split(read_file):
    assert read_file("tags.csv", 'track_id,tag\nt1,"a, b|c"\n').rows["tags"] == [("t1", "a, b|c")]


def test_a_wide_file_is_read_whole_across_frames(read_file, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 32)
    outcome = read_file("all.csv", "id,title,tags,genres\n" + "t,A,x|y,z\n" * 10)
    assert len(outcome.batches) > 3
    assert {table: len(rows) for table, rows in outcome.rows.items()} == {
        "tracks": 10,
        "tags": 20,
        "genres": 10,
    }


def test_a_wide_file_may_leave_tags_and_lyrics_blank(read_file):
    outcome = read_file("all.csv", "id,title,tag,weight,lyrics\nt1,A,,,\nt2,B,,,\nt3,C,jazz,5,la la\n")
    assert (outcome.rows["tags"], outcome.rows["lyrics"]) == ([("t3", "jazz", 5)], [("t3", "la la")])
    assert outcome.rejected == []
