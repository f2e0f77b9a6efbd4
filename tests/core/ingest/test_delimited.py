import bz2
import csv
import gzip
import io
import random

import pytest

from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.formats import decoding, delimited

TRACKS = "track_id,title,artist\n007,Déjà vu,Beyoncé\nt2,NA,null\n"
ROWS = [("007", "Déjà vu", "Beyoncé"), ("t2", "NA", "null")]


@pytest.mark.parametrize(
    "content",
    [
        TRACKS,
        TRACKS.rstrip(),
        *(TRACKS.replace(",", separator) for separator in (";", "\t", "|", " , ")),
        *(TRACKS.replace("\n", newline) for newline in ("\r\n", "\r", "\r\r\n", ",,\n", "\n\n,,\n")),
        *(
            TRACKS.encode(encoding)
            for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
        ),
        gzip.compress(TRACKS.encode(), mtime=0),
        bz2.compress(TRACKS.encode(), 5),
        "Our songs, by title\n\n" + TRACKS,
        "sep=;\n" + TRACKS.replace(",", ";"),
        TRACKS.replace("Beyoncé", ' "Beyoncé" '),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read_file, content):
    outcome = read_file("tracks.csv", content)
    assert (outcome.rows["tracks"], outcome.rejected) == (ROWS, [])


def test_the_summary_names_the_encoding(read_file):
    assert "read as cp1252" in read_file("tracks.csv", TRACKS.encode("cp1252")).notes


def test_a_file_that_starts_in_plain_ascii_is_read_as_utf_8(read_file):
    rows = "t1,Harbour,Ava Lune,Salt\nt2,Lantern,Bo Reed,Field\nt3,Ferry,Cy Marsh,Survey\n" * 60_000
    outcome = read_file("tracks.csv", f"track_id,title,artist,album\n{rows}t4,Jóga,Björk,Homogenic\n")
    assert outcome.rows["tracks"][-1][1] == "Jóga"


def test_another_encoding_is_refused_until_it_is_named(read_file):
    content = "track_id,title\nt1,東京、夜\n".encode("shift_jis")
    with pytest.raises(InvalidArgument, match="--encoding"):
        read_file("tracks.csv", content)
    assert read_file("tracks.csv", content, encoding="shift_jis").rows["tracks"] == [("t1", "東京、夜")]


def test_a_byte_outside_the_encoding_is_refused_with_its_line(read_file):
    with pytest.raises(InvalidArgument, match=r"tracks\.csv line 2 is not valid utf-8"):
        read_file("tracks.csv", TRACKS.encode("cp1252"), encoding="utf8")


def test_lines_are_those_of_the_file(read_file):
    outcome = read_file("tracks.csv", 'Export\n\nid,title\nt1,"two\nlines"\n\nt2,B\nt3,C,extra\n,D\nt4,E\n')
    assert outcome.rows["tracks"] == [("t1", "two\nlines"), ("t2", "B"), ("t4", "E")]
    assert outcome.lines["tracks"] == [4, 7, 10]
    assert [line for line, _ in outcome.rejected] == [8, 9]


def test_a_stray_quote_costs_only_its_own_row(read_file):
    outcome = read_file("tracks.csv", 'id,title,artist\nt1,"Open,A\nt2,B,C\nt3,"Heroes" (live),D\nt4,12",E\n')
    assert outcome.rows["tracks"] == [("t2", "B", "C"), ("t3", '"Heroes" (live)', "D"), ("t4", '12"', "E")]
    assert outcome.rejected == [(2, "a quote is not closed")]


def test_tab_separated_text_needs_no_quoting(read_file):
    outcome = read_file("tracks.tsv", 'id\ttitle\tartist\nt1\t"Open\tA\nt2\tB\t\\N\n')
    assert outcome.rows["tracks"] == [("t1", '"Open', "A"), ("t2", "B", "")]


def test_footers_and_repeated_headers_are_rejected_but_short_rows_are_filled(read_file):
    outcome = read_file("tracks.csv", TRACKS + "track_id,title,artist\nt3,Short\n(3 rows)\n")
    assert outcome.rows["tracks"] == [*ROWS, ("t3", "Short", "")]
    assert outcome.rejected == [(4, "the row repeats the header"), (6, "1 cell where 3 are expected")]


@pytest.mark.parametrize("total", ["Total,,", "Grand Total:,2,7", ",TOTAL,7"])
def test_a_closing_row_of_totals_is_rejected(read_file, total):
    outcome = read_file("tracks.csv", f"{TRACKS}{total}\n")
    assert (outcome.rows["tracks"], outcome.rejected) == (ROWS, [(4, "the row is a total")])


def test_a_last_track_may_be_called_total(read_file):
    assert not read_file("tracks.csv", f"{TRACKS}total,Total,Ava Lune\n").rejected


def test_rows_may_end_in_carriage_returns_while_cells_hold_line_feeds(read_file):
    outcome = read_file("tracks.csv", 'id,title,artist\rt1,"Two\nlines",A\rt2,B,C')
    assert outcome.rows["tracks"] == [("t1", "Two\nlines", "A"), ("t2", "B", "C")]


def test_a_header_alone_gives_one_empty_batch(read_file):
    outcome = read_file("listens.csv", "user_id,track_id,plays,saved,played_at\n")
    assert [(batch.table, batch.rows.shape) for batch in outcome.batches] == [("listens", (0, 5))]


@pytest.mark.parametrize("seed", range(20))
def test_rows_and_lines_survive_block_boundaries(read_file, monkeypatch, seed):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 50 + seed)
    monkeypatch.setattr(delimited, "_LONGEST_RECORD", 40)
    choose = random.Random(seed)
    rows = [(f"t{n}", "a" + "".join(choose.choices('é,"\n' + "x" * seed, k=4)) + "z") for n in range(40)]
    text, lines = io.StringIO(), []
    csv.writer(text).writerow(["track_id", "title"])
    for row in rows:
        text.write("\r\n" * choose.randrange(2))
        lines.append(text.getvalue().count("\n") + 1)
        csv.writer(text).writerow(row)
    outcome = read_file("tracks.csv", text.getvalue())
    assert (outcome.rows["tracks"], outcome.lines["tracks"]) == (rows, lines)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("title", ["†††", "µ-Ziq", "½", "€5", "É", "Don’t", "®"])
def test_one_symbol_is_enough_to_tell_the_encoding(read_file, title, encoding):
    content = f"id,title\nTR9F3A0C71B2,{title}\n".encode(encoding)
    assert read_file("tracks.csv", content).rows["tracks"] == [("TR9F3A0C71B2", title)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("sample_bytes", range(200, 206))
def test_the_sample_may_end_inside_a_character(read_file, monkeypatch, encoding, sample_bytes):
    monkeypatch.setattr(decoding, "_SAMPLE_BYTES", sample_bytes)
    title = "é" + "😀" * 100
    assert read_file("tracks.csv", f"id,title\nt,{title}\n".encode(encoding)).rows["tracks"] == [("t", title)]
