"""Files on their way to tag-graph, and the rows that come back rejected."""

import csv
import hashlib

import pytest

from deepcuts.errors import InvalidArgument
from deepcuts.tag_graph.v1.import_pb2 import ImportOptions
from deepcuts_core.ingest.upload import import_files
from tests.harness.tables import counts, exported, write_files


def test_rejects_name_their_file_and_true_line_whoever_refused_them(client, tmp_path):
    client.delete_tracks("tutu")
    files = {
        "tracks.csv": 'My songs\ntrack_id,title\nnew,"Two\nlines"\n\ntutu,Back again\n',
        "tags-1.csv": "track_id,tag,weight\nnew,a,1\nnew,b,high\n=nope(),c,1\nnew,d,1\n",
        "tags-2.csv": "track_id,tag\n\nnew,e\nmissing,f\n",
    }
    report = import_files(client.tag_graph, [write_files(tmp_path / "dump", files)])
    assert counts(report.summary) == {
        "tracks": {"added": 1, "rejected": 1},
        "tags": {"added": 3, "rejected": 3},
    }

    report.rejects.save(tmp_path / "rejects.csv")
    rows = csv.DictReader((tmp_path / "rejects.csv").read_text().splitlines())
    assert sorted(
        (row["file"].split("/")[-1], row["line"], row["track_id"], row["reason"]) for row in rows
    ) == [
        ("tags-1.csv", "3", "", 'weight "high" is not a number'),
        ("tags-1.csv", "4", "'=nope()", "the track is not in the catalogue"),
        ("tags-2.csv", "4", "missing", "the track is not in the catalogue"),
        ("tracks.csv", "6", "tutu", "the track was deleted, and stays out until it is upserted"),
    ]


def test_a_mostly_unreadable_file_fails_the_import_with_its_own_message(sample, tmp_path):
    files = {"lyrics.csv": "track_id,text\nblue,la\n", "tags.csv": "track_id,tag,weight\na,b,high\nc,d,low\n"}
    with pytest.raises(InvalidArgument, match=r'tags.csv line 2: weight "high"'):
        import_files(sample.client.tag_graph, [write_files(tmp_path, files)])
    assert sample.client.statistics().revision == 1


def test_plays_are_known_by_their_rows_and_not_by_their_file(client, tmp_path):
    files = {
        "listens-1.csv": "user_id,track_id,plays\ncy,blue,2\n",
        "listens-2.tsv": "Track ID\tUser\tPlaycount\nblue\tcy\t2\n",
        "listens-3.csv": "user_id,track_id,plays\ncy,blue,5\n",
    }
    paths = sorted(write_files(tmp_path, files).iterdir())
    summary = import_files(client.tag_graph, paths, ImportOptions(add_plays=True)).summary
    assert [source.split("/")[-1] for source in summary.repeated_sources] == ["listens-2.tsv"]
    assert exported(client)["listens"][-1] == ("cy", "blue", 7, False, None)


def test_a_table_larger_than_one_message_or_chunk_arrives_whole(empty, tmp_path):
    titles = {f"t{n}": hashlib.shake_128(bytes(n)).hexdigest(2000) for n in range(1500)}
    text = "track_id,title\n" + "".join(f"{key},{title}\n" for key, title in titles.items())
    import_files(empty.client.tag_graph, [write_files(tmp_path, {"tracks.csv": text})])
    assert {row[0]: row[1] for row in exported(empty.client)["tracks"]} == titles
