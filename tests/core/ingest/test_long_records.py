"""A line or record has a limit, and a file has none."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile

import pytest

from deepcuts import limits
from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.formats import decoding

LIMIT = 2**20
TRACKS = [{"id": str(number), "title": "é" * 1000} for number in range(3000)]


@pytest.fixture
def low_limit(monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", LIMIT)
    monkeypatch.setattr(decoding, "BLOCK_BYTES", LIMIT)


def test_a_line_may_have_16_mib_and_no_more(read_file):
    start = b"track_id,title,notes\nt,A,"
    assert read_file("tracks.csv", start + b"a" * (2**24 - 4)).rows["tracks"] == [("t", "A")]
    with pytest.raises(InvalidArgument, match="line 2: the line is longer than the limit of 16 MiB"):
        read_file("tracks.csv", start + b"a" * (2**24 - 3))


@pytest.mark.parametrize(
    ("name", "start", "filling", "where"),
    [
        ("tracks.csv", "", "a", "1: the line"),
        ("tracks.csv", "", ",", "1: the line"),
        ("tracks.csv", 'id,title\rt,A\ru,"', "a", "3: the line"),
        (
            "tracks.csv",
            'id,title\nt,A\nu,"',
            "la la la la la la la la\n",
            "3: a quote is not closed, and its cell",
        ),
        ("tracks.jsonl", '{"id": "t"}\n{"id": "', "a", "2: the line"),
        ("tracks.json", '[{"id": "t"},\n{"id": "', "a", "2: the record"),
        ("tracks.json", '{"tracks": [{"id": "t", "tags": [', '"a",\n', "1: the record"),
        ("tracks.json", '[{"id": "t"}', " ", "1: the record"),
        ("unique_tracks.txt", "TR1<SEP>SO1<SEP>A<SEP>B\nTR2<SEP>", "a", "2: the line"),
        ("mxm_dataset_train.txt", "%love\nTR1,7,1:1\nTR2,8", ",1:1", "3: the line"),
    ],
)
def test_an_endless_record_is_refused_in_every_format(low_limit, read_file, name, start, filling, where):
    with pytest.raises(InvalidArgument, match=f"{name} line {where} is longer than the limit of 1 MiB"):
        read_file(name, start + filling * (3 * LIMIT // len(filling)))


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("tracks.csv", content)
    return buffer.getvalue()


def tarred(content):
    member = tarfile.TarInfo("tracks.csv")
    member.size = len(content)
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


@pytest.mark.parametrize("packed", [gzip.compress, bz2.compress, lzma.compress, zipped, tarred])
def test_an_endless_line_is_refused_however_it_is_packed(low_limit, read_file, packed):
    with pytest.raises(InvalidArgument, match="line 1: the line is longer than the limit"):
        read_file("tracks.csv", packed(b"a" * 2 * LIMIT))


@pytest.mark.parametrize("document", [TRACKS, {"tracks": TRACKS}])
@pytest.mark.parametrize("indent", [None, 0])
def test_a_json_array_may_be_longer_than_the_limit_even_on_one_line(low_limit, read_file, document, indent):
    outcome = read_file("tracks.json", json.dumps(document, indent=indent, ensure_ascii=False))
    assert outcome.rows["tracks"] == [tuple(track.values()) for track in TRACKS]
    assert outcome.lines["tracks"][-1] - outcome.lines["tracks"][0] == (0 if indent is None else 4 * 2999)


def test_a_fault_deep_in_a_long_array_is_named_with_its_line(low_limit, read_file):
    lines = [json.dumps(track, ensure_ascii=False) for track in TRACKS]
    lines[1500] = '{"id":\n oops}'
    with pytest.raises(InvalidArgument, match="line 1502: not valid JSON"):
        read_file("tracks.json", "[" + ",\n".join(lines) + "]")


def test_a_stray_quote_far_from_the_end_costs_only_its_row(read_file):
    outcome = read_file("tracks.csv", 'id,title\nt,"A\n' + f"u,{'B' * 1000}\n" * 2000)
    assert (outcome.rejected, len(outcome.rows["tracks"])) == ([(2, "a quote is not closed")], 2000)


def test_a_bag_of_words_is_rejected_before_it_is_spelled_out(read_file):
    outcome = read_file("mxm_dataset_train.txt", "%love\nTR1,7,1:1\nTR2,8" + ",1:99999" * 100)
    assert outcome.rejected == [(3, "the words come to more than the limit of 100,000 characters")]
