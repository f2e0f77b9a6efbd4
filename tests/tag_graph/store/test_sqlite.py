"""The SQLite store as a file: who can read it, backing it up, and readers from outside."""

import os
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from itertools import count

import pytest

from deepcuts_core.catalogue.snapshot import FORMAT
from deepcuts_tag_graph.store import sqlite_store
from deepcuts_tag_graph.store.contract import Write
from deepcuts_tag_graph.store.location import Location
from deepcuts_tag_graph.store.sqlite_store import FILE_NAME
from deepcuts_tag_graph.upkeep.collection import collect
from tests.harness.sample import SAMPLE
from tests.harness.stored import behind, manifest
from tests.harness.tables import import_directly

PRIVATE = {"data": 0o700} | {FILE_NAME + suffix: 0o600 for suffix in ("", "-wal", "-shm")}


@pytest.fixture
def location(tmp_path):
    usual = os.umask(0o022)
    yield Location(tmp_path / "data")
    os.umask(usual)


def append(store, name, edit=b""):
    return store.append(Write(name, edit, name, "digest"), "")


def modes(folder):
    return {path.name: stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())}


def test_a_new_store_is_for_its_owner_alone(location, store):
    append(store, "a")
    assert modes(location.folder) == PRIVATE


def test_a_store_that_others_could_read_is_made_private_when_opened(location, store):
    append(store, "a")
    for path in (location.folder, *location.folder.iterdir()):
        path.chmod(0o755 if path.is_dir() else 0o644)
    location.open().close()
    assert modes(location.folder) == PRIVATE


def test_a_folder_that_holds_other_things_keeps_its_mode(location):
    location.folder.mkdir()
    (location.folder / "notes").touch()
    with closing(location.open()):
        assert modes(location.folder) == PRIVATE | {"data": 0o755, "notes": 0o644}


def test_commits_and_checkpoints_ask_macos_to_flush_the_drive(store):
    asked = [store._db.execute(f"PRAGMA {name}").fetchone() for name in ("fullfsync", "checkpoint_fullfsync")]
    assert asked == [(1,), (1,)]


def test_the_manuals_backup_ends_under_edits_and_gives_a_private_store(location, store, tmp_path):
    import_directly(location, SAMPLE)
    append(store, "large", os.urandom(20_000_000))
    (restored := tmp_path / "restored").mkdir()
    script = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute('VACUUM INTO ?', sys.argv[2:])"
    command = [sys.executable, "-c", script, location.folder / FILE_NAME, restored / FILE_NAME]
    with subprocess.Popen(command, umask=0o077) as backup:
        for number in count():
            append(store, str(number))
            if backup.poll() is not None:
                break
    assert (backup.returncode, modes(restored)[FILE_NAME]) == (0, 0o600)
    with closing(Location(restored).open()) as copy:
        state, entries = copy.read(0, 1_000_000)
        assert (state.format, manifest(copy)) == (FORMAT, manifest(store))
        assert entries == store.read(0, state.revision)[1]
        assert append(copy, "next") == state.revision + 1 > 2


def test_an_outside_reader_stalls_nothing_and_trimmed_bytes_go_once_it_has(location, monkeypatch):
    # Waiting for the reader would now hang the test.
    monkeypatch.setattr(sqlite_store, "_BUSY_SECONDS", 600)
    with closing(location.open()) as store:
        append(store, "a", b"private words")
        with closing(sqlite3.connect(location.folder / FILE_NAME, isolation_level=None)) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM log").fetchall()
            store.trim(1)
            collect(store, grace_seconds=0)
            assert append(store, "b", b"public words") == 2
        collect(store, grace_seconds=0)
        left = behind(location).raw_bytes()
    assert (b"private words" in left, b"public words" in left) == (False, True)


def test_an_expired_request_leaves_with_the_log_though_no_edit_follows(location, store):
    store.append(Write("a", b"", "a", "telling digest", remembered_seconds=-1), "")
    store.trim(1)
    assert b"telling digest" not in behind(location).raw_bytes()
