"""Finds the plays that one of a listener's logs gives to the second, and another only to the minute."""

import numpy as np
import pyarrow as pa

from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.totals import values_of
from deepcuts_core.kernels.arrays import encode, keep, numbers, positions, with_columns

_MINUTE = 60
# In fewer minutes than this, the listener may simply have started a track twice.
_LEAST_MINUTES = 3


def at_stored_times(sent: pa.Table, events: pa.Table) -> pa.Table:
    """Gives such plays the time that they are stored with, so that they count once. Only for one listener."""
    is_event = numbers(sent["is_event"])
    if not (len(events) and is_event.any()) or len(listeners := encode(sent["user_id"])[1]) != 1:
        return sent
    events = keep(events, positions(events["user_id"], listeners) >= 0)
    tracks = encode(sent["track_id"], events["track_id"])[0].astype(np.int64)
    times = values_of(sent, "played_at").copy()
    # A key stands for a track and a time. The span is in whole minutes, so the key keeps the time's seconds.
    span = (max(times.max(), values_of(events, "played_at").max(initial=0)) // _MINUTE + 1) * _MINUTE
    keys = tracks[: len(sent)] * span + times
    stored = tracks[len(sent) :] * span + values_of(events, "played_at")
    rows = np.flatnonzero(is_event & ~np.isin(keys, stored))
    rows, stored = rows[np.argsort(keys[rows])], np.setdiff1d(stored, keys[is_event])
    _, ours, theirs = np.intersect1d(keys[rows] // _MINUTE, stored // _MINUTE, return_indices=True)
    rows, stored = rows[ours], stored[theirs]
    is_same = (keys[rows] % _MINUTE == 0) | (stored % _MINUTE == 0)
    if len(np.unique(times[rows[is_same]] // _MINUTE)) < _LEAST_MINUTES:
        return sent
    times[rows[is_same]] = stored[is_same] % span
    return with_columns(
        sent, played_at=pa.array(times, schema.TIME, mask=numbers(sent["played_at"].is_null()))
    )
