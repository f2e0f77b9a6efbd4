"""When upkeep migrates, and what it says."""

import gzip
import os
from contextlib import closing
from pathlib import Path

from deepcuts_core.catalogue.snapshot import FORMAT
from deepcuts_tag_graph.store.lease import Lease
from deepcuts_tag_graph.store.location import Location
from deepcuts_tag_graph.store.sqlite_store import FILE_NAME
from deepcuts_tag_graph.upkeep import scheduler
from tests.harness.processes import store_options
from tests.harness.waiting import PATIENCE_SECONDS, eventually


def format_1(folder):
    stored = min((Path(__file__).parent / "formats").glob("*1.sqlite.gz"))
    folder.mkdir(exist_ok=True)
    (folder / FILE_NAME).write_bytes(gzip.decompress(stored.read_bytes()))
    return Location(folder)


def test_the_stored_format_is_reported_until_the_migration_is_logged(tmp_path, spawn):
    location = format_1(tmp_path / "data")
    with closing(location.open()) as store, Lease(store):
        server = spawn("tag-graph", *store_options(location)).ready()
        assert server.client.statistics().store.format == 1
    server.await_output('"event": "migrated"')
    eventually(lambda: server.client.statistics().store.format, FORMAT)


def test_the_migration_starts_as_soon_as_there_is_a_log(tmp_path, serve, monkeypatch):
    monkeypatch.setattr(scheduler, "_CHECK_SECONDS", 10 * PATIENCE_SECONDS)
    client = serve(format_1(tmp_path), recommender=False).client
    eventually(lambda: client.statistics().store.format, FORMAT)


def test_an_empty_store_has_the_newest_format(empty):
    assert empty.client.statistics().store.format == FORMAT


def test_a_compaction_runs_where_there_is_no_nice(sample_location, monkeypatch):
    monkeypatch.delattr(os, "nice")
    with closing(sample_location.open()) as store, Lease(store) as lease:
        (built,) = scheduler.compaction_job(lambda: None, sample_location, lease.id, lease.revision)
        assert built.manifest != built.expected
