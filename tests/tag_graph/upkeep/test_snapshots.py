"""Building, checking and collecting snapshots, on both stores."""

import pytest

from deepcuts import Listen
from deepcuts.errors import Aborted, DataLoss
from deepcuts_core.catalogue.ipc import from_bytes
from deepcuts_core.catalogue.snapshot import GRAPH_PARTS
from deepcuts_core.replica.source import current_log, load_catalogue
from deepcuts_tag_graph.store.feed import Feed
from deepcuts_tag_graph.store.lease import Lease
from deepcuts_tag_graph.upkeep import building
from deepcuts_tag_graph.upkeep.collection import collect
from tests.harness.node import ids
from tests.harness.sample import SAMPLE
from tests.harness.stored import active_blobs, behind, flip_a_bit, lose_chunks, manifest
from tests.harness.tables import compact_directly, counts, exported, import_directly
from tests.harness.waiting import eventually

NEW_TRACK = {"tracks": [("new", "New")]}


def load(store, log=None):
    return load_catalogue(Feed(store), log or current_log(Feed(store)), GRAPH_PARTS)


def collect_everything(store):
    """A running server may be collecting too, and then it is first in line."""

    def leftovers():
        collect(store, grace_seconds=0)
        return set(store.blobs()) - active_blobs(store), list(manifest(store).retired)

    eventually(leftovers, (set(), []))


def test_a_part_is_cut_into_chunks_and_put_together_again(location, store, monkeypatch):
    monkeypatch.setattr(building, "CHUNK_BYTES", 500)
    import_directly(location, SAMPLE)
    assert len(manifest(store).parts["tracks"].checksums) > 2
    catalogue = load(store)
    assert catalogue.track(catalogue.row("joga")).tags == (("electronic", 100), ("ballad", 50))


def test_a_replaced_snapshot_stays_readable_until_its_grace_is_over(location, store):
    import_directly(location, SAMPLE)
    old_log, old_blobs = current_log(Feed(store)), active_blobs(store)
    import_directly(location, NEW_TRACK)
    assert collect(store, grace_seconds=600) == 0
    assert load(store, old_log).track_count == 7
    assert collect(store, grace_seconds=0) == len(old_blobs)
    assert set(store.blobs()) == active_blobs(store)
    assert load(store).track_count == 8


def test_what_an_unfinished_build_wrote_is_collected_without_grace(location, store):
    import_directly(location, SAMPLE)
    import_directly(location, NEW_TRACK, publish=False)
    assert set(store.blobs()) > active_blobs(store)
    collect(store, grace_seconds=600)
    assert set(store.blobs()) == active_blobs(store)
    assert load(store).track_count == 7


def test_a_slow_builder_keeps_its_chunks_until_its_lease_runs_out(location, store):
    store.take_lease("slow", 600)
    store.put_chunk("slow", "slow:tracks", 0, b"chunk")
    assert (collect(store, grace_seconds=0), store.blobs()) == (0, ["slow:tracks"])
    behind(location).expire_leases()
    assert (collect(store, grace_seconds=0), store.blobs()) == (1, [])


def test_a_build_that_lost_its_lease_cannot_overwrite_a_later_import(location, store):
    with Lease(store) as lease:
        build = building.Build(store, lease.id, lease.revision)
        built = build.write(*build.contents())
        behind(location).expire_leases()
        import_directly(location, SAMPLE)
        with pytest.raises(Aborted):
            store.publish(lease.id, built.expected, built.manifest, None)
    assert load(store).track_count == 7


def test_the_store_does_not_grow_over_repeated_imports(location, store):
    sizes = []
    for number in range(8):
        import_directly(location, {"tracks": [("only", f"Take {number}")]})
        collect_everything(store)
        sizes.append((len(store.blobs()), len(store.read(0, 100)[1]), len(store.read(0, 0)[0].manifest)))
    assert set(sizes[1:]) == {sizes[1]}


def test_compaction_and_collection_run_by_themselves(location, store, serve):
    import_directly(location, SAMPLE)
    client = serve(location, compact_bytes=1, grace_seconds=0).client
    revision = client.delete_tracks("tutu")
    eventually(lambda: (store.read(0, 10)[1], set(store.blobs()) - active_blobs(store)), ([], set()))
    statistics = client.statistics()
    assert (statistics.revision, statistics.tracks, statistics.store.pending_edits) == (revision, 6, 0)


@pytest.mark.parametrize("harm", [flip_a_bit, lose_chunks])
def test_a_damaged_snapshot_is_never_read_and_replace_all_mends_it(location, store, serve, harm):
    import_directly(location, SAMPLE)
    client = serve(location).client
    client.delete_tracks("tutu")
    compact_directly(location)
    client.erase_listener("bob")
    harm(store, "track_tags")
    for attempt in (
        lambda: load(store),
        lambda: exported(client),
        lambda: compact_directly(location),
        lambda: import_directly(location, SAMPLE),
    ):
        with pytest.raises(DataLoss, match=r"track_tags.*--replace-all"):
            attempt()

    summary = import_directly(location, SAMPLE, replace_all=True)
    assert counts(summary)["tracks"] == {"added": 6, "rejected": 1}
    assert counts(summary)["listens"] == {"added": 2, "rejected": 2}
    assert client.statistics(min_revision=summary.revision).edges == 11
    assert ids(client.tag_tracks("jazz")) == ["so-what", "blue", "naima"]


def test_damaged_records_of_deletions_are_given_up_only_with_force(location, store):
    import_directly(location, SAMPLE)
    lose_chunks(store, "deleted_tracks")
    with pytest.raises(DataLoss, match="--force"):
        import_directly(location, NEW_TRACK, replace_all=True)
    import_directly(location, NEW_TRACK, replace_all=True, force=True)
    assert load(store).track_count == 1


def test_a_log_with_a_gap_is_never_read(location, store):
    import_directly(location, SAMPLE)
    store.trim(1)
    with pytest.raises(DataLoss, match="log is broken"):
        load(store)


def unpacked_bytes(store):
    """Every buffer of every stored part, uncompressed. The sample's parts are one chunk each."""
    tables = [from_bytes([store.chunk(blob, 0)]) for blob in store.blobs()]
    arrays = [chunk for table in tables for column in table.columns for chunk in column.chunks]
    buffers = [buffer for array in arrays for buffer in getattr(array, "dictionary", array).buffers()]
    return b"".join(buffer.to_pybytes() for buffer in buffers if buffer)


@pytest.mark.parametrize("rebuild", [compact_directly, lambda location: import_directly(location, NEW_TRACK)])
def test_an_erased_id_leaves_the_store_after_a_rebuild_and_collection(location, store, serve, rebuild):
    import_directly(location, SAMPLE | {"listens": [("erased@example.org", "blue"), ("stays", "blue")]})
    old_chunk = store.chunk(manifest(store).parts["listeners"].blob, 0)
    node = serve(location)
    node.client.add_listens([Listen(user_id="erased@example.org", track_id="tutu")])
    node.client.erase_listener("erased@example.org")
    assert b"erased@example.org" in unpacked_bytes(store)

    rebuild(location)
    node.client.add_listens([Listen(user_id="came later", track_id="tutu")])
    node.close()
    collect_everything(store)
    left = unpacked_bytes(store) + behind(location).raw_bytes()
    assert [text in left for text in (b"stays", b"came later")] == [True, True]
    assert [text in left for text in (b"erased@example.org", old_chunk)] == [False, False]
