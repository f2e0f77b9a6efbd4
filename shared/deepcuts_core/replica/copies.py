"""A replica's copy of the catalogue: a snapshot, with the log's entries applied on top."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from deepcuts.tag_graph.v1 import sync_pb2
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.replica.mapped_snapshot import MappedSnapshot
from deepcuts_core.replica.source import Log
from deepcuts_core.replica.spares import Spare

View = TypeVar("View")


@dataclass(frozen=True)
class Copy(Generic[View]):
    pointer: sync_pb2.Pointer
    mapped: MappedSnapshot
    unedited: Catalogue
    spares: Mapping[str, Spare]
    catalogue: Catalogue
    view: View
    # The entries since the snapshot, in the batches in which they were applied.
    batches: tuple[list[sync_pb2.LogEntry], ...] = ()

    @property
    def has_records(self) -> bool:
        overlay, parts = self.catalogue.overlay, self.unedited.snapshot.parts
        return bool(overlay.deleted_tracks or overlay.erased_listeners or overlay.has_pins) or any(
            self.spares[name].has_rows if name in self.spares else len(parts.get(name, ()))
            for name in ("deleted_tracks", "erased_listeners", "pinned_attributes")
        )

    @property
    def position(self) -> sync_pb2.LogPosition:
        """The last entry applied. It is past `catalogue.revision` while an import is still being loaded."""
        return self.batches[-1][-1].position if self.batches else self.pointer.manifest.position

    @property
    def log(self) -> Log:
        return Log(self.pointer, [entry for batch in self.batches for entry in batch])

    def with_log(self, log: Log) -> "Copy[View] | None":
        """The copy with the rest of the log applied, or None if the log is of no use to it."""
        copy = self
        if same_snapshot(copy.pointer, log.pointer):
            copy = replace(copy, pointer=log.pointer)
            if log.after(copy.position) is None:
                # A failover lost entries that this copy holds.
                copy = replace(copy, catalogue=copy.unedited, batches=())
        entries = log.after(copy.position)
        if entries is None:
            return None
        if not entries:
            return copy
        revision = copy.catalogue.revision
        for entry in entries if revision == copy.position.revision else ():
            if not entry.edit.WhichOneof("change") and entry.position.revision > copy.pointer.import_revision:
                break  # An import that is not loaded yet.
            revision = entry.position.revision
        catalogue = replace(copy.catalogue.apply(entry.edit for entry in entries), revision=revision)
        return replace(copy, catalogue=catalogue, batches=(*copy.batches, entries))


def same_snapshot(one: sync_pb2.Pointer, other: sync_pb2.Pointer) -> bool:
    return one.manifest.snapshot_id == other.manifest.snapshot_id


def would_wipe(pointer: sync_pb2.Pointer, catalogue_id: str) -> bool:
    """Whether the store has lost this catalogue, and nobody has replaced it on purpose."""
    return catalogue_id not in ("", pointer.catalogue_id) and not pointer.manifest.generation
