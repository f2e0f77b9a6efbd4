"""Tracks in the order in which they were heard: playlists, and listeners' unbroken runs of plays."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from deepcuts_core.catalogue.baskets import Baskets
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.histories import Events
from deepcuts_core.kernels.arrays import Ints, Longs, Mask, frozen, owners, starts_of

# A silence this long ends a run of listening.
GAP_SECONDS = 30 * 60


class Runs(NamedTuple):
    starts: Longs
    rows: Ints
    # By run: the number of its listener or playlist, and when it began in seconds since 1970, or 0.
    baskets: Ints
    began_at: Longs

    @classmethod
    def of_playlists(cls, playlists: Baskets, first_basket: int) -> "Runs":
        """The stored ones."""
        numbers = np.arange(len(playlists.starts) - 1, dtype=np.int32)
        return cls(
            playlists.starts, playlists.stored, first_basket + numbers, np.zeros(len(numbers), np.int64)
        )

    @classmethod
    def of_plays(cls, listeners: Ints, rows: Ints, times: Longs) -> "Runs":
        """Takes plays in order of listener and then of time."""
        begins = np.ones(len(rows), np.bool_)
        begins[1:] = (listeners[1:] != listeners[:-1]) | (np.diff(times) >= GAP_SECONDS)
        firsts = np.flatnonzero(begins)
        return cls(np.append(firsts, len(rows)), rows, listeners[firsts], times[firsts])

    @classmethod
    def joined(cls, *pieces: "Runs") -> "Runs":
        sizes, rows, baskets, began_at = (
            np.concatenate(columns)
            for columns in zip(*((own.sizes, *own[1:]) for own in pieces), strict=True)
        )
        return cls(starts_of(sizes), frozen(rows), baskets, began_at)

    @property
    def sizes(self) -> Longs:
        return np.diff(self.starts)

    def run(self, number: int) -> Ints:
        return self.rows[self.starts[number] : self.starts[number + 1]]

    def where(self, kept: Mask) -> "Runs":
        """The runs that a mask selects."""
        rows = frozen(self.rows[np.repeat(kept, self.sizes)])
        return Runs(starts_of(self.sizes[kept]), rows, self.baskets[kept], self.began_at[kept])

    def with_rows(self, kept: Mask) -> "Runs":
        """Only the entries that a mask over `rows` selects."""
        sizes = np.bincount(owners(self.sizes)[kept], minlength=len(self.baskets))
        return self._replace(starts=starts_of(sizes), rows=frozen(self.rows[kept]))


def stored_runs(catalogue: Catalogue) -> Runs:
    """The snapshot's. Its listeners are numbered first, and then its playlists."""
    playlists = Runs.of_playlists(catalogue.baskets["playlists"], len(catalogue.baskets["listeners"].names))
    if catalogue.histories is None:
        return playlists
    return Runs.joined(_of_events(*catalogue.histories.stored_events()), playlists)


def live_orders(catalogue: Catalogue) -> dict[str, Mapping[str, Events | Sequence[int]]]:
    """By kind of basket and by name: the plays and playlists that edits have added. See `runs_of`."""
    events = catalogue.histories.live_events if catalogue.histories else {}
    return {"listeners": events, "playlists": catalogue.overlay.playlists}


def runs_of(order: Events | Sequence[int]) -> Runs:
    """One listener's events, or one playlist's rows, as the runs of basket 0."""
    if isinstance(order, Events):
        return _of_events(np.zeros(len(order.rows), np.int32), order)
    return Runs(
        np.array([0, len(order)]), np.array(order, np.int32), np.zeros(1, np.int32), np.zeros(1, np.int64)
    )


def _of_events(listeners: Ints, events: Events) -> Runs:
    played = ~events.skipped
    return Runs.of_plays(listeners[played], events.rows[played], events.times[played])
