"""A build that spills to disk, and works in small blocks, stores what one in memory does."""

import tempfile
from contextlib import closing

import pyarrow as pa
import pytest

from deepcuts.tag_graph.v1 import sync_pb2
from deepcuts_cli.demo.fiction import ALL_TABLES, write_catalogue
from deepcuts_core.catalogue import merging, words
from deepcuts_core.catalogue.flattening import current_tables
from deepcuts_core.catalogue.packing import empty_parts, pack
from deepcuts_core.ingest import Batch, ReadOptions, read_files
from deepcuts_core.kernels import spilling
from deepcuts_core.replica.source import current_log, load_catalogue
from deepcuts_tag_graph.store.feed import Feed
from deepcuts_tag_graph.store.location import Location
from tests.harness.tables import batch, counts, import_directly

TABLE = pa.table({"number": range(1000), "text": pa.array(["a", None] * 500).dictionary_encode()})


def address(table):
    return table["number"].chunk(0).buffers()[1].address


def built(folder, tables):
    """The import's counts, its parts, and those of a compaction after some edits."""
    location = Location(folder)
    summary = import_directly(location, tables)
    with closing(location.open()) as store:
        imported = load_catalogue(Feed(store), current_log(Feed(store)), empty_parts())
    ids, edits = imported.track_ids, [sync_pb2.Edit() for _ in range(3)]
    edits[0].upsert_tracks.tracks.add(track_id="new", title="Glory Box").tags.add(tag="rock", weight=3)
    edits[1].delete_tracks.track_ids.append(ids[0])
    edits[2].add_listens.listens.add(user_id="someone", track_id=ids[1], plays=2)
    return counts(summary), imported.snapshot.parts, pack(current_tables(imported.apply(edits)))


def test_a_build_that_spills_gives_the_same_snapshot(tmp_path, monkeypatch):
    write_catalogue(tmp_path, 300, tables=ALL_TABLES)
    read = [one for one in read_files([tmp_path], ReadOptions()) if isinstance(one, Batch)]
    tables = [batch(one.table, pa.table(piece)) for one in read for piece in one.rows.to_batches(5000)]
    in_memory = built(tmp_path / "memory", tables)
    monkeypatch.setattr(spilling, "LEAST_SPILLED_BYTES", 1)
    monkeypatch.setattr(words, "_BLOCK_TRACKS", 7)
    monkeypatch.setattr(merging, "_PARTITION_ROWS", 4000)
    on_disk = built(tmp_path / "disk", tables)
    assert on_disk[0] == in_memory[0]
    for own, expected in zip(on_disk[1:], in_memory[1:], strict=True):
        assert len(own["words_tracks"]) > 300
        assert [name for name in expected if not own[name].equals(expected[name])] == []


def test_a_spilled_table_leaves_no_file_that_others_could_read(tmp_path, monkeypatch):
    monkeypatch.setattr(spilling, "LEAST_SPILLED_BYTES", 1)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    first, second = spilling.all_spilled([TABLE, TABLE[:10]])
    assert (first, second) == (TABLE, TABLE[:10])
    assert address(first) != address(TABLE)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("problem", ["small", "no folder", "no room"])
def test_a_table_stays_in_memory_if_it_is_small_or_cannot_be_written(problem, tmp_path, monkeypatch):
    if problem != "small":
        monkeypatch.setattr(spilling, "LEAST_SPILLED_BYTES", 1)
    if problem == "no folder":
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    if problem == "no room":
        monkeypatch.setattr(spilling, "_size", lambda _: 2**60)
    assert spilling.spilled(TABLE) is TABLE
