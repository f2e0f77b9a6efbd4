"""Which tracks are due for a prediction, the latest changes first."""

from collections.abc import Mapping

import numpy as np

from deepcuts_core.catalogue import facets
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.merging import find
from deepcuts_core.catalogue.predictions import UNTRAINED_VERSION
from deepcuts_core.catalogue.snapshot import Snapshot
from deepcuts_core.catalogue.track import Track
from deepcuts_core.kernels.arrays import Ints, Longs, Mask, among, numbers
from deepcuts_language.following.fingerprints import fingerprints

# Training replaces every answer from text alone, so more imported tracks than this wait for it.
MOST_UNTRAINED = 20_000


class Backlog:
    """It keeps no catalogue, so it never holds an old snapshot in memory."""

    def __init__(self) -> None:
        # Each replica takes tracks in an order of its own, so that several share the work.
        self._rng = np.random.default_rng()
        self._snapshot_id: str | None = None
        self._round = 0
        self._fingerprints: Longs = np.empty(0, np.int64)
        self._edited: Mapping[int, Track] = {}
        # By row, the round in which it was seen to have changed, or 0 if it has been predicted since.
        self._changed_in: Ints = np.empty(0, np.int32)

    def due(self, snapshot_id: str, catalogue: Catalogue, model: str, most: int) -> list[int]:
        self._round += 1
        is_trained, wanted = model != UNTRAINED_VERSION, _unlabelled(catalogue)
        if snapshot_id != self._snapshot_id:
            self._compare(catalogue.snapshot)
            imported = (self._changed_in == self._round) & wanted[: len(self._changed_in)]
            if not is_trained and np.count_nonzero(imported) > MOST_UNTRAINED:
                self._changed_in[self._changed_in == self._round] = 0
            self._snapshot_id = snapshot_id
        self._note_edits(catalogue)
        lacking = wanted & ~_predicted(catalogue, with_untrained=not is_trained)
        lacking &= is_trained or np.count_nonzero(lacking) <= MOST_UNTRAINED
        rows = np.flatnonzero(lacking | (wanted & (self._changed_in > 0)))
        keys = self._rng.random(len(rows)) - self._changed_in[rows]
        first = np.argpartition(keys, most)[:most] if len(rows) > most else np.arange(len(rows))
        return list(rows[first[np.argsort(keys[first])]].tolist())

    def done(self, rows: list[int]) -> None:
        self._changed_in[rows] = 0

    def _compare(self, snapshot: Snapshot) -> None:
        """An import says nothing of what it changed. The first snapshot has nothing to differ from."""
        before, order = self._fingerprints, np.argsort(self._fingerprints)
        self._fingerprints, self._edited = fingerprints(snapshot), {}
        at, is_same = find(self._fingerprints, before[order])
        changed_in = np.full(len(at), 0 if self._snapshot_id is None else self._round, np.int32)
        changed_in[is_same] = self._changed_in[order[at[is_same]]]
        self._changed_in = changed_in

    def _note_edits(self, catalogue: Catalogue) -> None:
        # A failover can take edits back, and their rows with them.
        kept = self._changed_in[: len(catalogue.track_ids)]
        self._changed_in = np.pad(kept, (0, len(catalogue.track_ids) - len(kept)))
        edited = catalogue.overlay.tracks
        rows = [row for row, track in edited.items() if self._edited.get(row) is not track]
        self._changed_in[rows], self._edited = self._round, edited


def _unlabelled(catalogue: Catalogue) -> Mask:
    mask = np.ones(len(catalogue.track_ids), np.bool_)
    mask[list(catalogue.overlay.deleted_rows)] = False
    for rows in facets.labelled_rows(catalogue.indexes["facets"]):
        mask[rows] = False
    return mask


def _predicted(catalogue: Catalogue, *, with_untrained: bool) -> Mask:
    part, edited = catalogue.snapshot.parts["predicted_languages"], catalogue.overlay.predictions
    ignored = () if with_untrained else (UNTRAINED_VERSION,)
    mask = np.zeros(len(catalogue.track_ids), np.bool_)
    mask[numbers(part["track"])[~among(part["model"], ignored)]] = True
    mask[list(edited)] = [one is not None and one.model not in ignored for one in edited.values()]
    return mask
