"""Takedowns, erasures and counted files hold through late listens, imports, exports and restores."""

import time

import pytest

from deepcuts import Listen, Track
from deepcuts.tag_graph.v1.import_pb2 import ImportOptions
from deepcuts_core.ingest.export import export_tables
from deepcuts_core.ingest.upload import import_files
from tests.harness.sample import SAMPLE
from tests.harness.tables import compact_directly, counts, exported, import_directly, write_files

MONDAY = {"listens": [("ann", "naima", 10)]}


def plays_of(client, user_id):
    return {row[1]: row[2] for row in exported(client).get("listens", ()) if row[0] == user_id}


def restore(client, folder, **options):
    return import_files(client.tag_graph, [folder], ImportOptions(**options)).summary


@pytest.mark.parametrize("options", [{}, {"add_plays": True}], ids=str)
def test_a_late_listen_does_not_let_an_erased_listeners_old_rows_back(node, client, options):
    client.erase_listener("bob")
    client.add_listens([Listen(user_id="bob", track_id="blue")])
    for _ in range(2):
        assert counts(import_directly(node.location, SAMPLE, **options)).get("listens")
        assert plays_of(client, "bob") == {"blue": 1}
        compact_directly(node.location)


def test_imports_bring_only_an_erased_listeners_single_plays_with_a_later_time(client, tmp_path):
    client.erase_listener("bob")
    later = int(time.time()) + 60
    files = {
        "listens-1.csv": f"user_id,track_id,played_at\nbob,blue,{later}\nbob,tutu,2020-01-01\nbob,yoru,\n",
        "listens-2.csv": f"user_id,track_id,plays,played_at\nbob,joga,50,{later}\n",
    }
    assert counts(restore(client, write_files(tmp_path, files))) == {"listens": {"added": 1, "rejected": 3}}
    assert plays_of(client, "bob") == {"blue": 1}


@pytest.fixture
def backup(node, client, tmp_path):
    import_directly(node.location, MONDAY, add_plays=True)
    client.delete_tracks("tutu")
    client.erase_listener("bob")
    client.add_listens([Listen(user_id="bob", track_id="blue", plays=2)])
    export_tables(client.tag_graph, tmp_path / "backup")
    return tmp_path / "backup"


@pytest.mark.parametrize("into", ["the same store", "an empty store", "an older store"])
def test_a_restore_and_the_usual_imports_bring_nothing_back(node, backup, empty, into):
    before, target = exported(node.client), node if into == "the same store" else empty
    if into == "an older store":
        import_directly(target.location, SAMPLE)
    restore(target.client, backup, replace_all=into != "an older store")
    assert exported(target.client) == before
    import_directly(target.location, SAMPLE)
    import_directly(target.location, MONDAY, add_plays=True)
    assert exported(target.client) == before
    assert plays_of(target.client, "bob") == {"blue": 2}
    assert not restore(target.client, backup).applied


def test_an_older_export_undoes_neither_a_later_erasure_nor_a_later_upsert(node, client, backup):
    client.erase_listener("bob")
    client.upsert_tracks([Track(track_id="tutu", title="Back")])
    compact_directly(node.location)
    restore(client, backup)
    assert plays_of(client, "bob") == {}
    assert client.get_track("tutu").title == "Back"


def test_an_export_is_private_and_does_not_name_a_listener_who_stayed_away(client, tmp_path):
    client.erase_listener("bob")
    export_tables(client.tag_graph, folder := tmp_path / "backup")
    assert {path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir())} == {0}
    assert "bob" not in str(exported(client))
    assert (folder / "erased_listeners.parquet").exists()
