"""Replicas map what they unpack from a folder, which is private, bounded and never trusted."""

import os
import shutil
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pyarrow as pa
import pytest
from structlog.testing import capture_logs

from deepcuts.errors import FailedPrecondition, InvalidArgument
from deepcuts_core.replica import cache as caching
from deepcuts_core.replica import mapped_snapshot, replica
from deepcuts_core.replica.cache import Cache, Key, open_cache
from deepcuts_tag_graph.store.feed import Feed
from tests.harness.node import scores, visits
from tests.harness.processes import store_options
from tests.harness.sample import AFTER_SO_WHAT, SAMPLE
from tests.harness.stored import behind
from tests.harness.tables import compact_directly, import_directly
from tests.harness.waiting import eventually

ERASED = "erased@example.org"
WITH_ERASED = SAMPLE | {"listens": [(ERASED, "blue"), ("stays@example.org", "blue")]}
KEY, TABLE = Key("a" * 32, "b" * 32, "c" * 32), pa.table({"number": range(1000)})


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def fetched(monkeypatch):
    """The names of the parts that are read from the store."""
    names, chunks = [], Feed.chunks

    def noted(self, part):
        names.append(part.blob.partition(":")[2])
        return chunks(self, part)

    monkeypatch.setattr(Feed, "chunks", noted)
    return names


def files(folder):
    return {path.name: path.stat().st_ino for path in folder.iterdir()}


def holds(folder, text):
    def has_it(path):
        try:
            return text.encode() in path.read_bytes()
        except FileNotFoundError:
            return False

    return any(map(has_it, folder.iterdir()))


def age(folder):
    for path in folder.iterdir():
        os.utime(path, (0, time.time() - caching.UNUSED_SECONDS - 1))


def await_snapshot(node, revision):
    def revisions():
        return {service.replica.copy.unedited.revision for service in node.services}

    eventually(revisions, {revision})


def test_services_read_each_part_once_and_a_restart_reads_none(sample_location, serve, folder, fetched):
    serve(sample_location, cache=folder, evaluation=True).close()
    assert fetched.count("tracks") == fetched.count("listens") == 1
    before = files(folder)
    fetched.clear()
    node = serve(sample_location, cache=folder, evaluation=True)
    assert visits(node.client, "so-what") == AFTER_SO_WHAT
    assert (fetched, files(folder)) == ([], before)


def test_a_swap_reads_only_what_changed_and_drops_the_old_files(sample_location, serve, folder, fetched):
    node = serve(sample_location, cache=folder)
    before = files(folder)
    revision = node.client.erase_listener("ann")
    node.close()
    compact_directly(sample_location)
    fetched.clear()
    await_snapshot(serve(sample_location, cache=folder), revision)
    assert "listeners" in fetched
    assert not {"tracks", "track_tags", "words"} & set(fetched)
    assert before.keys() - files(folder).keys()
    assert len(files(folder)) <= len(before) + 1


@pytest.mark.parametrize(
    "damaged",
    [
        lambda data, _: b"",
        lambda data, _: data[: len(data) // 2],
        lambda data, _: bytes(len(data)),
        lambda data, _: data[:-20] + bytes([data[-20] ^ 1]) + data[-19:],
        lambda _, other: other,
    ],
    ids=["empty", "cut short", "zeros", "one bit", "another file"],
)
def test_a_damaged_file_is_rebuilt(folder, damaged):
    other = KEY._replace(contents="d" * 32)
    Cache(folder).table(KEY, lambda: TABLE)
    Cache(folder).table(other, lambda: TABLE.slice(1))
    path = folder / KEY.file_name
    intact = path.read_bytes()
    path.unlink()
    path.write_bytes(damaged(intact, (folder / other.file_name).read_bytes()))
    assert Cache(folder).table(KEY, lambda: TABLE) == TABLE
    assert path.read_bytes() == intact


def test_parts_with_the_same_checksums_get_their_own_files(redis_server, serve, folder):
    location = redis_server.location()
    node = serve(location, cache=folder)
    # These two words have the same length and CRC-32.
    for text in ("plumless", "buckeroo"):
        summary = import_directly(location, {"tracks": [("a", "A")], "tags": [("a", text, 100)]})
        node.client.statistics(min_revision=summary.revision)
        assert [tag.tag for tag in node.client.get_track("a").tags] == [text]


def test_writers_that_race_leave_one_private_file(folder):
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda _: Cache(folder).table(KEY, lambda: TABLE) == TABLE, range(8)))
    (path,) = folder.iterdir()
    assert [stat.S_IMODE(one.stat().st_mode) for one in (folder, path)] == [0o700, 0o400]


def test_an_erased_listener_leaves_the_folder_and_the_mappings(redis_server, serve, folder):
    import_directly(location := redis_server.location(), WITH_ERASED)
    node = serve(location, cache=folder, evaluation=True, language=True)
    assert holds(folder, ERASED)
    revision = node.client.erase_listener(ERASED)
    compact_directly(location)
    await_snapshot(node, revision)
    assert (holds(folder, ERASED), holds(folder, "stays@example.org")) == (False, True)
    if psutil.LINUX:
        # A deleted file keeps its blocks on the disk for as long as it is mapped.
        def deleted():
            paths = [Path(one.path) for one in psutil.Process().memory_maps()]
            return [path.name for path in paths if path.parent == folder and not path.exists()]

        eventually(deleted, [])


def test_a_follower_that_was_down_drops_an_erased_listener_when_it_starts(redis_server, serve, folder):
    import_directly(location := redis_server.location(), WITH_ERASED)
    node = serve(location, recommender=False)
    serve(follow=node.address, cache=folder).close()
    for path in list(folder.iterdir()):
        shutil.copy(path, f"{path}.killed.partial")
    revision = node.client.erase_listener(ERASED)
    compact_directly(location)
    await_snapshot(node, revision)
    assert holds(folder, ERASED)
    serve(follow=node.address, cache=folder)
    assert (holds(folder, ERASED), holds(folder, "stays@example.org")) == (False, True)


def test_a_catalogue_that_is_replaced_leaves_at_once(redis_server, serve, folder):
    import_directly(location := redis_server.location(), WITH_ERASED)
    node = serve(location, cache=folder)
    behind(location).replace_contents({})
    import_directly(location, SAMPLE, replace_all=True)
    eventually(lambda: holds(folder, ERASED), False)
    assert visits(node.client, "so-what") == AFTER_SO_WHAT


def test_catalogues_share_a_folder_until_one_is_no_longer_served(
    redis_server, sample_location, serve, folder, monkeypatch
):
    monkeypatch.setattr(replica, "TIDY_SECONDS", 0.02)
    serve(sample_location, cache=folder)
    (folder / "notes.txt").write_text("Not the cache's.")
    first = files(folder)
    import_directly(location := redis_server.location(), WITH_ERASED)
    other = serve(location, cache=folder)
    assert holds(folder, ERASED)
    assert first.items() < files(folder).items()
    other.close()
    # The other server's last round may still mark its files.
    abandoned = [folder / name for name in files(folder).keys() - first.keys()]

    def remaining():
        for path in abandoned:
            with suppress(FileNotFoundError):
                os.utime(path, (0, 0))
        return {path.name for path in folder.iterdir()}

    eventually(remaining, set(first))


def test_old_files_stay_if_they_are_in_use_or_not_the_caches(folder):
    cache = Cache(folder)
    held = cache.table(KEY, lambda: TABLE)
    cache.table(KEY._replace(origin="d" * 32), lambda: TABLE)
    (folder / "notes.arrow").touch()
    age(folder)
    cache.tidy()
    assert (set(files(folder)), held) == ({KEY.file_name, "notes.arrow"}, TABLE)


def test_a_server_outlives_the_removal_of_its_folder(sample_location, serve, folder):
    node = serve(sample_location, cache=folder)
    shutil.rmtree(folder)
    assert visits(node.client, "so-what") == AFTER_SO_WHAT
    revision = import_directly(sample_location, WITH_ERASED).revision
    eventually(lambda: node.client.replica(min_revision=revision).revision, revision)
    assert holds(folder, ERASED)


def test_mapped_arrays_give_the_same_lists(trained, trained_location, serve, folder, monkeypatch):
    def lists(client):
        seeds = client.sample_tracks(3, random_seed=1)
        return [scores(client.recommend(seeds, intent=intent)) for intent in ("similar", "mix", "next")]

    monkeypatch.setattr(mapped_snapshot, "LEAST_SHARED_BYTES", 1)
    node = serve(trained_location, cache=folder)
    assert len(files(folder)) > len(files(trained.cache.folder))
    assert lists(node.client) == lists(trained.client)


def test_a_full_disk_gives_one_warning_and_the_table(folder, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10**12, free=10**9))
    cache = Cache(folder)
    with capture_logs() as logs:
        assert [cache.table(key, lambda: TABLE) for key in (KEY, KEY._replace(origin="d" * 32))] == [
            TABLE
        ] * 2
    assert ([entry["problem"] for entry in logs], files(folder)) == (["its disk is nearly full"], {})


def test_a_server_runs_without_its_default_folder_and_says_so(sample_location, spawn, tmp_path):
    (home := tmp_path / "file").touch()
    server = spawn(*store_options(sample_location), DEEPCUTS_CACHE="", XDG_CACHE_HOME=str(home)).ready()
    assert visits(server.client, "so-what") == AFTER_SO_WHAT
    assert "cannot write to the cache" in server.output
    with pytest.raises(InvalidArgument, match="as the cache folder: Not a directory"):
        open_cache(home / "cache")


def test_a_folder_that_is_not_private_is_refused(folder, monkeypatch):
    open_cache(folder)
    for mode in (0o770, 0o1707):
        folder.chmod(mode)
        with pytest.raises(FailedPrecondition, match="can be written by other users"):
            open_cache(folder)
    folder.chmod(0o700)
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    with pytest.raises(FailedPrecondition, match="belongs to another user"):
        open_cache(folder)
