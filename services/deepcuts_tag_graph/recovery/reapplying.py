"""Plans the edits that restore the takedowns, erasures and pins that a rolled-back store has lost."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from deepcuts import limits
from deepcuts.errors import DataLoss
from deepcuts.tag_graph.v1.edit_pb2 import (
    AddListensRequest,
    DeleteTracksRequest,
    EraseListenerRequest,
    SetAttributesRequest,
)
from deepcuts.tag_graph.v1.sync_pb2 import Edit, Erasure, LogEntry, Pointer, RestoredErasures
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.ipc import from_bytes
from deepcuts_core.catalogue.pins import Pin, Pins
from deepcuts_core.catalogue.records import NEVER, Records, microseconds
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.catalogue.snapshot import RECORD_PARTS
from deepcuts_core.replica.records import records_alone
from deepcuts_core.replica.replica import Replica
from deepcuts_core.replica.source import Log, Source, current_log, load_parts


class KnownRecords(NamedTuple):
    records: Records
    # The entries that the records already take into account.
    entry_ids: Collection[str]

    @classmethod
    def of(cls, replica: Replica[Catalogue], recent: list[LogEntry]) -> "KnownRecords":
        """What a replica holds, and the edits that it has not applied or not received yet."""
        copy, followed = replica.copy, replica.log or Log(Pointer())
        spares = copy.spares if copy else {}
        parts = {name: from_bytes(spares[name].chunks) for name in RECORD_PARTS if name in spares}
        log = copy.log if copy else Log(followed.pointer)
        for entry in (*followed.entries, *recent):
            if entry.position.revision > log.position.revision:
                log.entries.append(entry)
        return cls(records_alone(parts, log), {entry.position.id for entry in log.entries})


class Step(NamedTuple):
    edit: Edit
    # False for a step that must follow the one before it, whatever was written in between.
    is_conditional: bool = True


@dataclass(frozen=True)
class Repair:
    # Where the stored log ended when this was planned.
    revision: int
    steps: list[Step]
    takedowns: int
    erasures: int
    pins: int

    @property
    def is_urgent(self) -> bool:
        return bool(self.takedowns or self.erasures or self.pins)


def plan_repair(known: KnownRecords, store: Source) -> Repair:
    """A repair has at least one step, since only a write can make the revision skip ahead."""
    log = current_log(store)
    stored = records_alone(_intact_parts(store, log, RECORD_PARTS), log)
    takedowns, erasures = _lost_takedowns(known, stored, log), _lost_erasures(known.records, stored)
    steps = []
    for made_at, track_ids in sorted(takedowns.items()):
        for at in range(0, len(track_ids), limits.BATCH_SIZE):
            deletion = DeleteTracksRequest(track_ids=track_ids[at : at + limits.BATCH_SIZE])
            steps.append(Step(Edit(made_at=made_at / 1e6, delete_tracks=deletion)))
    pins = _lost_pins(known.records.pins, stored.pins)
    for (name, own), track_ids in pins.items():
        steps += _pin_again(track_ids, name, own)
    for user_id in _listeners(store, log) if erasures else ():
        if (erased_at := known.records.erased_at(user_id)) != NEVER and erased_at > stored.erased_at(user_id):
            steps += _erase_again(user_id, erased_at, log)
    # These come last, since a store that has the record counts as having the erasure.
    for at in range(0, max(len(erasures), 1), limits.BATCH_SIZE):
        batch = RestoredErasures(erasures=erasures[at : at + limits.BATCH_SIZE])
        steps.append(Step(Edit(made_at=time.time(), restore_erasures=batch)))
    return Repair(
        log.position.revision,
        steps,
        sum(map(len, takedowns.values())),
        len(erasures),
        sum(map(len, pins.values())),
    )


def _intact_parts(store: Source, log: Log, names: Collection[str]) -> Tables:
    """A damaged store must still take the records, so that the import that replaces it honours them."""
    try:
        return load_parts(store, log.pointer.manifest, names)
    except DataLoss:
        return {}


def _lost_takedowns(known: KnownRecords, stored: Records, log: Log) -> dict[int, list[str]]:
    """The ids, by the time of their takedown. A track that has been upserted since stays."""
    upserted_at = {
        track.track_id: microseconds(entry.edit.made_at)
        for entry in log.entries
        if entry.position.id not in known.entry_ids
        for track in entry.edit.upsert_tracks.tracks
    }
    lost = defaultdict(list)
    for track_id, (changed_at, deleted, *_) in known.records.takedowns.items():
        kept = stored.takedowns.get(track_id)
        is_settled = kept is not None and (kept.deleted or kept.changed_at > changed_at)
        if deleted and not is_settled and upserted_at.get(track_id, NEVER) < changed_at:
            lost[changed_at].append(track_id)
    return lost


def _lost_pins(known: Pins, stored: Pins) -> dict[tuple[str, tuple[Pin, ...]], list[str]]:
    """The ids, by a name and all the pins that it should have. Those made since the rollback stay."""
    merged, lost = Pins(), defaultdict(list)
    for track_id, name, changed_at, value, allowed in (*stored.rows(), *known.rows()):
        merged.merge(track_id, name, Pin(changed_at, value, allowed))
    for track_id, names in merged.tracks.items():
        for name, pins in names.items():
            if pins != stored.tracks.get(track_id, {}).get(name):
                lost[name, tuple(sorted(pins.values()))].append(track_id)
    return lost


def _pin_again(track_ids: list[str], name: str, pins: tuple[Pin, ...]) -> Iterator[Step]:
    for at in range(0, len(track_ids), limits.BATCH_SIZE):
        batch = track_ids[at : at + limits.BATCH_SIZE]
        change, is_unpinned = SetAttributesRequest(track_ids=batch), pins[0].allowed and not pins[0].value
        if is_unpinned:
            unpinning = SetAttributesRequest(track_ids=batch, unpin=[name])
            yield Step(Edit(made_at=pins[0].changed_at / 1e6, set_attributes=unpinning))
        for pin in pins[is_unpinned:]:
            (change.add if pin.allowed else change.remove).add(name=name, value=pin.value)
        if change.add or change.remove:
            yield Step(Edit(made_at=pins[-1].changed_at / 1e6, set_attributes=change), not is_unpinned)


def _lost_erasures(known: Records, stored: Records) -> list[Erasure]:
    return [
        Erasure(salt=salt, digest=digest, erased_at=erased_at)
        for salt, times in known.erasures.items()
        for digest, erased_at in times.items()
        if stored.erasures.get(salt, {}).get(digest, NEVER) < erased_at
    ]


def _listeners(store: Source, log: Log) -> set[str]:
    """An erased id is kept only as a digest, so it is found again among those that the store has."""
    part = _intact_parts(store, log, ["listeners"]).get("listeners")
    logged = (listen.user_id for entry in log.entries for listen in entry.edit.add_listens.listens)
    return {*(part["user_id"].to_pylist() if part else ()), *logged}


def _erase_again(user_id: str, erased_at: int, log: Log) -> Iterator[Step]:
    """An erasure takes all of a listener's listens, so those that came after it are added once more."""
    later: list[Edit] = []
    for entry in log.entries:
        listens = [listen for listen in entry.edit.add_listens.listens if listen.user_id == user_id]
        if entry.edit.erase_listener.user_id == user_id:
            later.clear()
        elif listens and microseconds(entry.edit.made_at) > erased_at:
            again = Edit(made_at=entry.edit.made_at, add_listens=AddListensRequest(listens=listens))
            again.counts_events_once = entry.edit.counts_events_once
            later.append(again)
    yield Step(Edit(made_at=erased_at / 1e6, erase_listener=EraseListenerRequest(user_id=user_id)))
    yield from (Step(edit, is_conditional=False) for edit in later)
