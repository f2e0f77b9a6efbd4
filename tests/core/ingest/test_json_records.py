import json

import pytest

from deepcuts.errors import InvalidArgument

TRACKS = [{"track_id": 7, "title": "2024-01-01"}, {"track_id": "007", "title": 1979, "year": "1995"}]
ROWS = [("7", "2024-01-01", 0), ("007", "1979", 1995)]


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (TRACKS, [1, 2]),
        (json.dumps(TRACKS), [1, 1]),
        (json.dumps(TRACKS, indent=1), [2, 6]),
        (json.dumps({"tracks": TRACKS}, indent=1), [3, 7]),
        ("\n\n".join(json.dumps(track, indent=1) for track in TRACKS), [1, 6]),
    ],
)
def test_records_may_be_lines_or_an_array_and_may_mix_types(read_file, content, lines):
    outcome = read_file("tracks.json", content)
    assert (outcome.rows["tracks"], outcome.lines["tracks"]) == (ROWS, lines)


def test_a_bad_line_is_rejected_and_the_rest_are_read(read_file):
    good = '{"id": "t", "title": "A"}\n' * 4
    bad = '\n[1]\n{"id": "t", "title": {"en": "A"}}\n{"id": "t", "title": "\\ud83d"}\n{"id": \n'
    assert read_file("tracks.jsonl", good + bad).rejected == [
        (6, "not a JSON object"),
        (7, "title is not plain text"),
        (8, "title is not plain text"),
        (9, "not valid JSON: Expecting value"),
    ]


def test_a_json_number_never_has_a_thousands_separator(read_file):
    tags = [{"track_id": "t", "tag": "a", "weight": weight} for weight in (1.234, 5, "7,5")]
    assert [row[2] for row in read_file("tags.jsonl", tags).rows["tags"]] == [1.234, 5, 7.5]


def test_an_array_that_is_cut_short_is_refused(read_file):
    with pytest.raises(InvalidArgument, match="ends before its array does"):
        read_file("tracks.json", json.dumps(TRACKS)[:-1])
