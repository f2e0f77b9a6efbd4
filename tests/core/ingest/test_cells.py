from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from deepcuts.errors import InvalidArgument
from deepcuts_core.catalogue.schema import TABLES
from deepcuts_core.outcomes.ids import new_recommendation_id

EVENING = datetime(2024, 3, 25, 21, 5, tzinfo=UTC)
MIDNIGHT = datetime(2024, 3, 25, tzinfo=UTC)
LEADING_HEADERS = {"tags": ["track_id", "tag"], "listens": ["user_id", "track_id"], "tracks": ["id", "title"]}


@pytest.fixture
def column(read_file):
    """Reads texts as one column of a table. A rejected cell gives its reason."""

    def column(name, *texts, separator="\t", **options):
        table = next(table for table in LEADING_HEADERS if name in [c.name for c in TABLES[table].columns])
        rows = [[*LEADING_HEADERS[table], name], *(["a", "b", text] for text in texts)]
        outcome = read_file(f"{table}.csv", "\n".join(map(separator.join, rows)), **options)
        at = outcome.columns[table].index(name)
        values = zip(outcome.lines[table], (row[at] for row in outcome.rows[table]), strict=True)
        return [value for _, value in sorted([*values, *outcome.rejected])]

    return column


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["12,5", "1.234", "1.234,5"], [12.5, 1234, 1234.5]),
        (["12.5", "1,234", "1,234,567.5"], [12.5, 1234, 1234567.5]),
        (["1 234,5", "1\xa0234\xa0567", "1'234"], [1234.5, 1234567, 1234]),
        (["1.234", "1e3", "+5", "80%", "１２"], [1.234, 1000, 5, 80, 12]),
        (["0,125", "", "NULL"], [0.125, 100, 100]),
    ],
)
def test_numbers_follow_the_convention_of_their_column(column, texts, numbers):
    assert column("weight", *texts) == numbers


@pytest.mark.parametrize(("text", "separator"), [("1,234", "\t"), ("1.234", ";")])
def test_a_number_that_reads_in_two_ways_is_refused(column, text, separator):
    with pytest.raises(InvalidArgument, match=f'line 3: weight "{text}" .*--decimal'):
        column("weight", "7", text, separator=separator)


def test_the_decimal_option_settles_a_number(column):
    assert column("weight", "1,234", decimal=",") == [1.234]
    assert column("weight", "1,234", decimal=".") == [1234]


def test_a_count_has_thousands_and_no_fraction(column):
    assert column("plays", "1,234", "5") == column("plays", "1.234", "5", separator=";") == [1234, 5]
    assert column("plays", "3.000", "12.000") == [3, 12]


def test_a_share_may_be_a_percentage(read_file):
    outcome = read_file(
        "audio_languages.csv", "track_id;language;probability\nt1;Swedish;85%\nt2;ENG;1,000\n"
    )
    assert outcome.rows["audio_languages"] == [("t1", "sv", 0.85), ("t2", "en", 1.0)]


@pytest.mark.parametrize(
    ("name", "good", "bad", "problem"),
    [
        ("weight", "1", "high", "is not a number"),
        ("weight", "1", "NaN", "is not a number"),
        ("weight", "1", "-5", "is negative"),
        ("weight", "1", "1e999", "is more than 1e+300"),
        ("plays", "1", "2.5", "is not a whole number"),
        ("plays", "1", "9" * 30, "is more than 2147483647"),
        ("saved", "no", "maybe", "is not yes or no"),
        ("played_at", "", "2024-02-30", "is not a date or a time"),
        ("played_at", "", "2024-02-01 25:00", "is not a date or a time"),
        ("year", "1999", "soon", "is not a year or a date with a four-digit year"),
        ("language", "en", "Elvish", "is not a known language: use a BCP 47 code such as pt-BR"),
    ],
)
def test_a_bad_cell_rejects_its_row_with_the_reason(column, name, good, bad, problem):
    assert column(name, good, bad)[1] == f'{name} "{bad}" {problem}'


def test_text_is_limited_in_characters_not_bytes(read_file):
    outcome = read_file("tracks.csv", f"id,title\n{'é' * 512},A\n{'x' * 513},B\n")
    assert outcome.rejected == [(3, f'track_id "{"x" * 60}" has 513 characters, and the limit is 512')]


def test_a_mostly_unreadable_file_is_refused(column):
    with pytest.raises(InvalidArgument, match=r'tags\.csv line 3: weight "x" is not a number\. 2 of 3 rows'):
        column("weight", "1", "x", "y")


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-25T21:05:00Z", "2024-03-25 21:05:00.123456789", "2024-03-25 23:05:00+02",
        "2024/3/25 21:05 UTC",
        "25.03.2024 21:05", "3/25/24 9:05 PM", "25 Mar 2024, 21:05", "March 25th, 2024 at 9:05 p.m.",
        "Mon, 25 Mar 2024 15:35:00 -0530", "1711400700", "1711400700000", "1711400700.5", "45376.878472222",
    ],
)  # fmt: skip
def test_a_time_has_many_spellings(column, text):
    assert column("played_at", text, "") == [EVENING, None]


def test_a_date_is_midnight_in_utc(column):
    assert column("played_at", "2024-03-25", "20240325", "25-Mar-24", "3/25/2024 12:00 AM") == [MIDNIGHT] * 4


def test_day_and_month_follow_the_column_or_the_option(column):
    february = datetime(2024, 2, 1, tzinfo=UTC)
    assert column("played_at", "01/02/2024", "25/03/2024")[0] == february
    assert column("played_at", "02/01/2024", date_order="mdy") == [february]
    with pytest.raises(InvalidArgument, match=r'line 2: played_at "01/02/2024" .*--date-order'):
        column("played_at", "01/02/2024 10:00")


def test_a_year_may_be_a_date(column):
    texts = ["1999", "1999.0", "1999-03-01T00:00:00Z", "01/02/1999", "March 1999", "1999-00-00", "19990301"]
    assert column("year", *texts, "") == [1999] * 7 + [0]


@pytest.mark.parametrize(
    "text", ["20240325210500", "202403252105", "20240325210500123", "20240325T210500Z", "20240325 210500"]
)
def test_a_time_may_have_no_separators(column, text):
    assert column("played_at", text) == [EVENING]


@pytest.mark.parametrize("good", ["25.03.2024 21:05", "1711400700", "45376.878472222"])
@pytest.mark.parametrize("bad", ["64", "2024", "201000", "20241399210500"])
def test_a_number_that_is_no_time_is_rejected_among_times(column, good, bad):
    assert column("played_at", good, bad) == [EVENING, f'played_at "{bad}" is not a date or a time']


def test_a_column_of_small_numbers_is_unix_time_and_says_so(read_file):
    outcome = read_file("listens.csv", "user,track,ts\nu,t,64\nu,t,0\n")
    assert [row[2].timestamp() for row in outcome.rows["listens"]] == [64, 0]
    assert any("seconds since 1970" in note for note in outcome.notes)


def test_a_listens_weight_may_have_a_fraction_so_its_mark_is_not_guessed(read_file):
    with pytest.raises(InvalidArgument, match=r'plays "1\.500" .*--decimal'):
        read_file("listens.csv", "user,track,weight\nu,t,1.500\n")
    assert read_file("listens.csv", 'user,track,weight\nu,t,"1,500"\n').rows["listens"] == [("u", "t", 1500)]
    outcome = read_file("listens.csv", "user,track,plays\nu,t,1.500\n")
    assert any('"1.500" was read as a number of thousands' in note for note in outcome.notes)


@pytest.mark.parametrize(
    ("texts", "dates"),
    [
        (["1999", "1999-03", "1999-03-01 10:00:00", "1999-00-00"], ["1999", "1999-03", "1999-03-01", "1999"]),
        (
            ["March 1999", "1 Mar 1959", "19990301", "01.03.1999"],
            ["1999-03", "1959-03-01", *["1999-03-01"] * 2],
        ),
        (["01/03/1999", "25/03/1999", "38412"], ["1999-03-01", "1999-03-25", "2005-03-01"]),
        (["01/03/1999", "1999.0", "0000", ""], ["1999", "1999", "", ""]),
    ],
)
def test_a_release_date_keeps_what_is_certain(column, texts, dates):
    assert column("release_date", *texts) == dates


def test_a_year_outranks_a_release_date_of_another_year(read_file):
    outcome = read_file("tracks.csv", "id,title,year,release_date\nt1,A,1975,2011-03-01\nt2,B,1975,1975-03\n")
    assert [row[2:] for row in outcome.rows["tracks"]] == [(1975, None), (1975, "1975-03")]


@pytest.mark.parametrize(
    ("header", "text"),
    [
        ("Duration (ms)", "215000"), ("duration_ms", "215.000"), ("duration_ms", "3:35"),
        ("duration", "215"), ("length", "215.0"), ("Duration (s)", "215,0"), ("duration_min", "3.583333"),
        ("duration", "0:03:35"), ("duration", "3m 35s"), ("duration", "PT3M35S"), ("Time", "3:35"),
        ("duration", "215000"), ("duration", "215000 ms"),
    ],
)  # fmt: skip
def test_a_duration_has_many_spellings(read_file, header, text):
    assert read_file("tracks.tsv", f"id\ttitle\t{header}\nt\tA\t{text}\n").rows["tracks"] == [
        ("t", "A", 215000)
    ]


def test_a_long_track_among_seconds_has_thousands(read_file):
    outcome = read_file("tracks.tsv", "id\ttitle\tlength\nt\tA\t201\nu\tB\t1,412\n")
    assert [row[2] for row in outcome.rows["tracks"]] == [201_000, 1_412_000]


def test_an_unreadable_duration_costs_no_track(read_file):
    outcome = read_file("tracks.csv", "id,title,duration\nt,A,long\n")
    assert outcome.rows["tracks"] == [("t", "A", None)]
    assert any('line 2: duration_ms "long"' in note for note in outcome.notes)


@pytest.mark.parametrize(
    ("names", "ids", "artist", "lead"),
    [
        ("['Ava Lune', \"Bo O'Reed\"]", "['a1', 'a2']", "Ava Lune; Bo O'Reed", "a1"),
        ('["Ava Lune"]', "", "Ava Lune", ""),
        (["Ava Lune", "Bo Reed"], ["a1", "a2"], "Ava Lune; Bo Reed", "a1"),
        ([{"name": "Ava Lune"}, {"name": "Bo Reed"}], None, "Ava Lune; Bo Reed", ""),
        ("[]", "[]", "", ""),
        ("Ava Lune, Bo Reed", "a1, a2", "Ava Lune; Bo Reed", "a1"),
        ("Lune, Ava,Bo Reed", "a1,a2", "Lune, Ava; Bo Reed", "a1"),
        ("Lune, Ava", "a1", "Lune, Ava", "a1"),
        ("Lune, Ava", "Lune, Ava", "Lune, Ava", "Lune, Ava"),
        ("[unknown]", "", "[unknown]", ""),
    ],
)
def test_a_list_or_a_column_of_ids_sets_artists_apart(read_file, names, ids, artist, lead):
    outcome = read_file("tracks.jsonl", [{"id": "t", "title": "A", "artists": names, "artist_ids": ids}])
    assert outcome.rows["tracks"] == [("t", "A", artist, lead)]


def test_nan_in_parquet_is_blank(read_file):
    nan = [float("nan")]
    outcome = read_file("tracks.parquet", {"id": ["t"], "title": ["A"], "artist": nan, "year": nan})
    assert outcome.rows["tracks"] == [("t", "A", "", 0)]


def test_yes_and_no_have_many_spellings(column):
    assert column("saved", "TRUE", "Yes", "t", "1", "N", "0", "") == [True] * 4 + [False] * 2 + [None]


def test_na_is_namibia_but_no_language(read_file, column):
    assert read_file("regions.csv", "id,country,popularity\nt1,NA,1\n").rows["regions"] == [("t1", "NA", 1)]
    assert column("language", "NA") == [""]


def test_parquet_types_become_the_canonical_ones(read_file):
    listens = {
        "user_id": [7.0, 1e15],
        "track_id": pa.array([b"007", b"t2"]).dictionary_encode(),
        "plays": [Decimal("3.000"), None],
        "saved": [1, 0],
        "played_at": pa.array([EVENING.replace(microsecond=9), None], pa.timestamp("ns", "Asia/Tokyo")),
    }
    assert read_file("listens.parquet", listens).rows["listens"] == [
        ("7", "007", 3, True, EVENING),
        ("1000000000000000", "t2", None, False, None),
    ]
    tracks = {"id": [2**62 + 1], "title": [None], "artists": [["A", "B"]], "year": [date(1999, 3, 1)]}
    assert read_file("tracks.parquet", tracks).rows["tracks"] == [(str(2**62 + 1), "", "A; B", 1999)]


@pytest.mark.parametrize("table", TABLES.values(), ids=list(TABLES))
def test_an_exported_table_reads_back_unchanged(read_file, table):
    special = {
        "release_date": "1234-05",
        "language": "pt-BR",
        "country": "NA",
        "played_at": datetime(1970, 1, 1, 10, tzinfo=UTC),
        "recommendation_id": new_recommendation_id("a", 1),
        "vector": [0.125, -3.0],
    }
    samples = {pa.string(): " [a|b,\x01\r\n ", pa.float64(): 0.125, pa.bool_(): True}
    own = [column for column in table.columns if column.name != "date_only"]
    full = [special.get(column.name, samples.get(column.type, 1234)) for column in own]
    bare = [value if c.required else c.default for c, value in zip(own, full, strict=True)]
    columns = {c.name: pa.array(pair, c.type) for c, *pair in zip(own, full, bare, strict=True)}
    assert read_file(f"{table.name}.parquet", columns).rows == {table.name: [tuple(full), tuple(bare)]}
    empty = read_file(f"{table.name}.parquet", {name: values[:0] for name, values in columns.items()})
    assert (empty.rows, empty.columns) == ({table.name: []}, {table.name: list(columns)})
