"""Garbage collection of what no follower needs any more: retired snapshots, their log, and failed builds."""

import time

from deepcuts.tag_graph.v1 import sync_pb2
from deepcuts_tag_graph.store.contract import Store
from deepcuts_tag_graph.store.lease import Lease

_ENTRIES_PER_READ = 200


def _survey(store: Store, grace_seconds: float) -> tuple[bytes, sync_pb2.Manifest, list[int], set[str]]:
    """The stored manifest, the same without expired snapshots, their revisions, and the unused blobs."""
    blobs = set(store.blobs())
    stored = store.read(0, 0)[0].manifest
    manifest = sync_pb2.Manifest.FromString(stored)
    expired = []
    while manifest.retired and manifest.retired[0].retired_at + grace_seconds <= time.time():
        expired.append(manifest.retired.pop(0).covered_revision)
    blobs -= {part.blob for part in manifest.parts.values()}
    blobs -= {part.blob for model in manifest.models for part in model.parts.values()}
    blobs -= {blob for retired in manifest.retired for blob in retired.blobs}
    return stored, manifest, expired, blobs


def _has_erasure(store: Store, last_revision: int) -> bool:
    """Whether the log erases a listener at this revision or before."""
    after = 0
    while after < last_revision and (entries := store.read(after, _ENTRIES_PER_READ)[1]):
        edits = (sync_pb2.Edit.FromString(entry.edit) for entry in entries if entry.revision <= last_revision)
        if any(edit.HasField("erase_listener") for edit in edits):
            return True
        after = entries[-1].revision
    return False


def collect(store: Store, grace_seconds: float) -> int:
    """Returns the number of blobs deleted. It does nothing while a builder is at work."""
    _, _, expired, unused = _survey(store, grace_seconds)
    store.purge()
    if not (expired or unused):
        return 0
    with Lease(store) as lease:
        if not lease.is_first():
            return 0
        stored, manifest, expired, unused = _survey(store, grace_seconds)
        # This raises if the lease ran out during the survey, which might then have seen a new build's chunks.
        lease.is_first()
        for blob in unused:
            store.delete_blob(blob)
        covered = max(expired, default=0)
        erasure = _has_erasure(store, covered)
        store.trim(covered)
        store.purge(erasure=erasure)
        if expired:
            store.publish(lease.id, stored, manifest.SerializeToString(), None)
        return len(unused)
