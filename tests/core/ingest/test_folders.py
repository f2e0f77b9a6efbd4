import gzip
import shutil

import pytest

from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest import Progress, ReadOptions, read_files

TRACKS = "track_id,title\nt1,A\n"


@pytest.fixture
def folder(write):
    for name in ("data/old/tracks.csv", "data/tracks_backup.csv", "data/._tracks.csv"):
        write(name, "track_id,title\nt1,Stale\n")
    write("data/README.txt", "東京、夜".encode("shift_jis"))
    write("data/tags/part-1.parquet", {"track_id": ["t1"], "tag": ["bop"]})
    write("data/tags/part-0.parquet", {"track_id": ["t1"], "tag": ["jazz"]})
    return write("data/Tracks.CSV.gz", gzip.compress(TRACKS.encode())).parent


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
def test_a_folder_or_its_archive_gives_the_files_named_after_tables(read, folder, packing):
    path = folder
    if packing:
        path = folder.parent / shutil.make_archive(folder.parent / "packed", packing, folder)
    outcome = read(path)
    assert outcome.rows == {"tags": [("t1", "jazz"), ("t1", "bop")], "tracks": [("t1", "A")]}
    assert outcome.notes[-1].replace("./", "") == "passed over old/tracks.csv, README.txt, tracks_backup.csv"


def test_an_archive_of_older_tables_in_a_folder_is_passed_over(read, folder):
    shutil.make_archive(folder / "backup", "zip", folder / "old")
    assert read(folder).rows["tracks"] == [("t1", "A")]


def test_the_table_option_picks_from_a_folder(read, folder):
    assert list(read(folder, table="tracks").rows) == ["tracks"]


def test_a_file_name_is_only_text(read, write):
    write("it's [a]/b.parquet", {"id": ["t2"], "title": ["B"]})
    assert read(write("it's [a]/*.parquet", {"id": ["t1"], "title": ["A"]})).rows["tracks"] == [("t1", "A")]


def test_progress_rises_to_the_total(folder):
    steps = [result for result in read_files([folder], ReadOptions()) if isinstance(result, Progress)]
    assert [step.done for step in steps] == sorted(step.done for step in steps)
    assert steps[0].done > 0
    assert steps[-1].done == steps[-1].total


def test_a_missing_path_or_a_folder_without_tables_is_refused(read, write, tmp_path):
    with pytest.raises(InvalidArgument, match="absent cannot be read: No such file"):
        read(tmp_path / "absent")
    with pytest.raises(InvalidArgument, match=r"holds nothing to import, only cover\.png"):
        read(write("cover.png", b"\x89PNG").parent)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("tracks.csv", b""),
        ("tracks.csv", bytes(range(256))),
        ("tracks.csv.gz", gzip.compress(TRACKS.encode(), mtime=0)[:-9]),
        ("tracks.parquet", b"PAR1 cut short"),
        ("tracks.jsonl", b"not JSON\n"),
        ("tracks.zip", b"PK\x03\x04 cut short"),
        ("tracks.db", b"SQLite format 3\0" + b"x" * 200),
        ("tracks.xlsx", b"PK\x03\x04"),
    ],
)
def test_an_unreadable_file_is_refused_by_name(read_file, name, content):
    with pytest.raises(InvalidArgument, match=name):
        read_file(name, content)


def test_listens_never_count_twice_by_accident(read, write):
    listens = write("listens.csv", "user_id,track_id\nu1,t1\n")
    assert read(listens.parent, listens).rows["listens"] == [("u1", "t1")]
    write("listens.csv.gz", gzip.compress(listens.read_bytes()))
    with pytest.raises(InvalidArgument, match="look like copies"):
        read(listens.parent)


def test_a_broken_link_to_a_table_is_refused(read, folder):
    (folder / "listens.csv").symlink_to("absent")
    with pytest.raises(InvalidArgument, match=r"listens\.csv cannot be read"):
        read(folder)


def test_an_unrelated_text_file_need_not_have_the_named_encoding(read, write):
    write("README.txt", "Our songs")
    assert read(write("tracks.csv", TRACKS.encode("utf-16")).parent, encoding="utf-16").rows["tracks"] == [
        ("t1", "A")
    ]
