"""Which tracks are new: those released lately, and those upserted lately that are not known to be older."""

import time
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from weakref import WeakKeyDictionary

import numpy as np

from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.facets import older_rows, released_rows
from deepcuts_core.catalogue.records import microseconds
from deepcuts_core.catalogue.snapshot import Snapshot
from deepcuts_core.kernels.arrays import Ints, Longs, Mask, frozen, numbers

NEW_FOR = timedelta(days=30)
# An upsert that creates more tracks than this, or over half of all, is loading a catalogue.
_MOST_ARRIVING_TOGETHER = 200

_stored: WeakKeyDictionary[Snapshot, tuple[Ints, Longs]] = WeakKeyDictionary()


def recent_arrivals(catalogue: Catalogue, earlier: Mapping[str, int]) -> dict[str, int]:
    """By id, the time of each of the earlier arrivals and the overlay's that is still recent."""
    created, oldest = catalogue.overlay.created_tracks, _oldest_arrival()
    sizes, most = Counter(created.values()), min(_MOST_ARRIVING_TOGETHER, catalogue.track_count / 2)
    arrivals = {track_id: at for track_id, at in earlier.items() if track_id not in created}
    arrivals |= {track_id: at for track_id, at in created.items() if sizes[at] <= most}
    return {track_id: at for track_id, at in arrivals.items() if at >= oldest}


def new_tracks(catalogue: Catalogue) -> Mask:
    """By row, or empty if there are none. Needs the facets and the part `arrival_times`."""
    facets, today = catalogue.indexes["facets"], datetime.now(UTC).date()
    if (mask := facets.memo.get(key := ("new", today))) is None:
        # It is tomorrow already in some places.
        mask = _new_between(catalogue, str(today - NEW_FOR), str(today + timedelta(days=2)))
        mask = facets.memo[key] = frozen(mask if mask.any() else mask[:0])
    found: Mask = mask
    return found


def _new_between(catalogue: Catalogue, first: str, stop: str) -> Mask:
    facets = catalogue.indexes["facets"]
    is_new = np.zeros(len(catalogue.track_ids), np.bool_)
    stored_rows, times = _stored_arrivals(catalogue)
    arrived = catalogue.rows(recent_arrivals(catalogue, {}))
    is_new[stored_rows[times >= _oldest_arrival()]] = is_new[arrived] = True
    if is_new.any():
        for rows in older_rows(facets, first):
            is_new[rows] = False
    for day, are_new in ((first, True), (stop, False)):
        for rows in released_rows(facets, day):
            is_new[rows] = are_new
    return is_new


def _stored_arrivals(catalogue: Catalogue) -> tuple[Ints, Longs]:
    """The rows and their times."""
    if (found := _stored.get(catalogue.snapshot)) is None:
        part = catalogue.snapshot.parts[schema.ARRIVAL_TIMES.name]
        known = (catalogue.row(track_id) for track_id in part["track_id"].to_pylist())
        rows = np.array([-1 if row is None else row for row in known], np.int32)
        is_stored = (rows >= 0) & (rows < len(catalogue.snapshot.parts["tracks"]))
        found = _stored[catalogue.snapshot] = rows[is_stored], numbers(part["arrived_at"])[is_stored]
    return found


def _oldest_arrival() -> int:
    return microseconds(time.time() - NEW_FOR.total_seconds())
