"""A catalogue with all that the service derives from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from deepcuts_core.catalogue import snapshot
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.flattening import current_tables
from deepcuts_core.catalogue.listener_counts import count_listeners
from deepcuts_core.kernels.arrays import Floats, Ints, Longs, Mask, encode, frozen, numbers
from deepcuts_core.metrics.ranking import long_tail, self_information
from deepcuts_core.music.credits import lead_id, main_artists
from deepcuts_core.music.text import fold
from deepcuts_evaluation.outcomes.arms import Arm, arms_of
from deepcuts_evaluation.scores.audience import Audience, ListenerChange, StoredCounts

PARTS = snapshot.GRAPH_PARTS | snapshot.BASKET_PARTS | snapshot.HISTORY_PARTS | {"outcomes"}


@dataclass(frozen=True)
class View:
    catalogue: Catalogue
    # For "listeners" and for "playlists".
    audiences: Mapping[str, Audience]
    basket_counts: Ints
    # By snapshot row: a number for its artist, or 0 if it has none.
    stored_artists: Longs

    @cached_property
    def _listeners(self) -> Ints:
        counts = self.basket_counts.copy()
        counts[list(self.catalogue.overlay.deleted_rows)] = 0
        return counts

    @cached_property
    def arms(self) -> list[Arm]:
        return arms_of(current_tables(self.catalogue, ["outcomes"])["outcomes"])

    @cached_property
    def tail(self) -> Mask:
        return long_tail(self._listeners)

    @cached_property
    def novelty(self) -> Floats:
        return self_information(self._listeners, sum(audience.size for audience in self.audiences.values()))

    @cached_property
    def idf(self) -> Floats:
        return frozen(self.catalogue.graph.idf(self.catalogue.track_count))

    @cached_property
    def artists(self) -> Ints:
        """A small number for each row's artist. A track with no artist gets one of its own."""
        artists = np.zeros(len(self.catalogue.track_ids), np.int64)
        artists[: len(self.stored_artists)] = self.stored_artists
        for row, track in self.catalogue.overlay.tracks.items():
            artists[row] = _id_number(lead_id(track.artist, track.artist_id)) or _name_number(track.artist)
        return numbers(
            pa.array(np.where(artists == 0, np.arange(len(artists)), artists)).dictionary_encode().indices
        )


def _id_number(artist_id: str) -> int:
    """Python hashes "" to 0."""
    return hash(artist_id and f"id:{artist_id}")


def _name_number(name: str) -> int:
    return hash(fold(name)) if main_artists(name) else 0


def _is_placeholder(name: str) -> bool:
    return bool(name.strip()) and not main_artists(name)


def _stored_artists(catalogue: Catalogue) -> Longs:
    tracks, by_column = catalogue.snapshot.tables(["tracks"])["tracks"], []
    for column, number in (("artist_id", _id_number), ("artist", _name_number), ("artist", _is_placeholder)):
        codes, values = encode(tracks[column])
        by_column.append(np.array(list(map(number, values.to_pylist())), np.int64)[codes])
    by_id, by_name, is_placeholder = by_column
    return np.where((by_id == 0) | (is_placeholder == 1), by_name, by_id)


def _listener_change(user_id: str, catalogue: Catalogue, stored: StoredCounts) -> ListenerChange:
    assert catalogue.histories is not None
    totals = catalogue.histories.edited_totals(user_id)
    plays = {
        row: total.plays
        for row, total in totals.items()
        if (total.plays or total.saved) and not total.disliked
    }
    hidden = user_id in catalogue.overlay.erased_listeners
    if not hidden and any(total.disliked for total in totals.values()):
        # A change cannot take one track away, so it hides the stored listener and brings all the others.
        history, basket = catalogue.histories.of(user_id), catalogue.baskets["listeners"].rows(user_id)
        counts = history.plays[history.rows.searchsorted(basket)]
        hidden, plays = True, dict(zip(basket.tolist(), counts.tolist(), strict=True))
    return stored.change(user_id, hidden, plays)


def _changes(
    kind: str, catalogue: Catalogue, stored: StoredCounts, before: View | None
) -> dict[str, ListenerChange]:
    """Only the listeners and playlists that were edited since `before` are looked at again."""
    edits = catalogue.overlay.listens if kind == "listeners" else catalogue.overlay.playlists
    earlier = before.catalogue.baskets[kind].edited if before else {}
    changes = {}
    for name in edits:
        if before and earlier.get(name) is catalogue.baskets[kind].edited[name]:
            changes[name] = before.audiences[kind].changes[name]
        elif kind == "playlists":
            changes[name] = stored.change(name, True, dict.fromkeys(catalogue.overlay.playlists[name], 1))
        else:
            changes[name] = _listener_change(name, catalogue, stored)
    return changes


def prepare(catalogue: Catalogue, before: View | None) -> View:
    """`before` is a view of the same snapshot, whose work is reused."""
    audiences = {}
    for kind in catalogue.baskets:
        stored = before.audiences[kind].stored if before else StoredCounts.of(catalogue, kind)
        changes = _changes(kind, catalogue, stored, before)
        audiences[kind] = Audience(stored, changes, catalogue.overlay.deleted_rows, len(catalogue.track_ids))
    counts = count_listeners(catalogue, (before.catalogue, before.basket_counts) if before else None)
    return View(catalogue, audiences, counts, before.stored_artists if before else _stored_artists(catalogue))
