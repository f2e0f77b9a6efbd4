"""How many listeners play each track now. Each counts once, and less the longer ago their last play was."""

from dataclasses import dataclass

import numpy as np

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.histories import Histories, History
from deepcuts_core.kernels.arrays import Floats, Ints, Longs, frozen
from deepcuts_recommender.rankers.changes import changed_keys

_HALF_LIFE_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True)
class Trend:
    # By row, as of the newest listen of `histories`.
    listeners: Floats
    histories: Histories

    @classmethod
    def of(cls, catalogue: Catalogue, before: "Trend | None", earlier: Catalogue | None) -> "Trend | None":
        """None if no listen has a time. Given an earlier catalogue's trend, it reads only what differs."""
        now, row_count = catalogue.histories, len(catalogue.track_ids)
        if now is None or not now.newest:
            return None
        followed = earlier.overlay.listens if before and earlier else {}
        before = before or cls._of_snapshot(catalogue, now)
        if before.histories is now and len(before.listeners) == row_count:
            return before
        listeners = np.zeros(row_count)
        faded = _weights(np.array([before.histories.newest]), now.newest)
        listeners[: len(before.listeners)] = before.listeners * faded
        for user_id in changed_keys(followed, catalogue.overlay.listens):
            for sign, histories in ((-1, before.histories), (1, now)):
                rows, times = _last_played(histories.of(user_id))
                listeners[rows] += sign * _weights(times, now.newest)
        return cls(frozen(listeners), now)

    @classmethod
    def _of_snapshot(cls, catalogue: Catalogue, stored: Histories) -> "Trend":
        if catalogue.overlay.listens:
            stored = Histories.load(catalogue.snapshot.parts, catalogue.baskets["listeners"].unedited())
        rows, times, _ = stored.stored_last_played()
        listeners = np.bincount(rows, _weights(times, stored.newest), len(catalogue.track_ids))
        return cls(listeners.astype(np.float64), stored)


def _last_played(history: History) -> tuple[Ints, Longs]:
    counts = (history.played_at > 0) & ((history.plays > 0) | history.saved) & ~history.disliked
    return history.rows[counts], history.played_at[counts]


def _weights(times: Longs, newest: int) -> Floats:
    """A time after the newest listen is a wrong one that format 1 took."""
    return np.where(times <= newest, np.exp2(np.minimum(times - newest, 0) / _HALF_LIFE_SECONDS), 0)
