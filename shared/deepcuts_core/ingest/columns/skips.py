"""Which listens were skips, going by how long they lasted."""

import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.kernels.arrays import numbers

# Spotify counts a stream from 30 seconds, and Last.fm a scrobble from half of the track or 4 minutes.
_LEAST_PLAY, _CERTAIN_PLAY = 30_000, 240_000
_HALF_A_TYPICAL_TRACK = 120_000


def with_skips(rows: pa.Table) -> pa.Table:
    """Replaces `ms_played`, and the columns that qualify it, with `skipped`.

    Spotify's own `skipped` says only that the listener moved on to the next song, even in its last second.
    """

    def column(name: str, blank: object) -> pa.Array:
        return rows[name].fill_null(blank) if name in rows.column_names else pa.repeat(blank, len(rows))

    played, duration = numbers(column("ms_played", -1)), numbers(column("duration_ms", 0))
    half = (duration / 2 + (duration == 0) * _HALF_A_TYPICAL_TRACK).clip(max=_CERTAIN_PLAY)
    is_heard = (played >= half) | (numbers(pc.equal(column("reason_end", ""), "trackdone")) & (played > 0))
    # Beside a count, the time is a total.
    is_brief = (played >= 0) & (played < _LEAST_PLAY) & (numbers(column("plays", -1)) < 0)
    skipped = (is_brief | numbers(column("skipped", False))) & ~is_heard
    used = {"ms_played", "duration_ms", "reason_end", "skipped"}.intersection(rows.column_names)
    return rows.drop_columns(list(used)).append_column("skipped", pa.array(skipped))
