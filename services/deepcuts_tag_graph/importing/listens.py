"""Says what each imported row of listens is: a count, an event, a play with no time, or only feedback."""

from typing import Any

import numpy as np
import pyarrow as pa

from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.outcomes import COUNTS, attributed
from deepcuts_core.catalogue.records import NEVER, Records
from deepcuts_core.catalogue.totals import values_of
from deepcuts_core.catalogue.track import table_of
from deepcuts_core.kernels.arrays import Ints, Mask, keep, numbers, with_columns


def _column(rows: pa.Table, name: str) -> pa.ChunkedArray | pa.Array:
    return rows[name] if name in rows.column_names else pa.nulls(len(rows), schema.LISTENS.column(name).type)


def _is_given(rows: pa.Table, name: str) -> Mask:
    return numbers(rows[name].is_valid()) if name in rows.column_names else np.zeros(len(rows), np.bool_)


def _is_set(rows: pa.Table, name: str) -> Mask:
    return (
        numbers(rows[name].fill_null(False)) if name in rows.column_names else np.zeros(len(rows), np.bool_)
    )


def _is_after(rows: pa.Table, seconds: float | np.typing.NDArray[np.int64]) -> Mask:
    if "played_at" not in rows.column_names:
        return np.zeros(len(rows), np.bool_)
    is_after: Mask = numbers(rows["played_at"].cast(pa.int64()).fill_null(0)) > seconds
    return is_after


def are_events(rows: pa.Table) -> Mask:
    """Logs write the time 0 where they know none, so that is no event."""
    has_time_of_day = _is_given(rows, "event_plays") | ~_is_set(rows, "date_only")
    return _is_after(rows, 0) & has_time_of_day & ~_is_given(rows, "plays")


def _is_feedback(rows: pa.Table) -> Mask:
    """Without a count or a time, a dislike or a number of skips implies no play."""
    if "skips" not in rows.column_names:
        return _is_set(rows, "disliked")
    has_skips: Mask = numbers(rows["skips"].fill_null(0)) > 0
    return _is_set(rows, "disliked") | has_skips


def are_ahead(rows: pa.Table) -> Mask:
    return _is_after(rows, schema.latest_time())


def are_erased(listens: pa.Table, records: Records) -> Mask:
    """Only an event with a later time, or an export's marked row, is known to follow an erasure."""
    erased_at = records.erasure_times(listens["user_id"])
    faulty: Mask = erased_at != NEVER
    rows, erased_at = listens.filter(faulty), erased_at[faulty]
    is_later = are_events(rows) & _is_after(rows, erased_at // 10**6)
    is_marked = numbers(_column(rows, "after_erasure").fill_null(NEVER)) >= erased_at
    faulty[faulty] = ~(is_later | is_marked)
    return faulty


def classified(rows: pa.Table) -> tuple[pa.Table, Mask]:
    """The rows in the form that `merge_listens` takes, and which of them bring nothing."""
    is_event, has_count = are_events(rows), _is_given(rows, "plays")
    skipped, saved, disliked = (_is_set(rows, name) for name in ("skipped", "saved", "disliked"))
    plays = numbers(_column(rows, "plays").fill_null(1))
    if "event_plays" in rows.column_names:
        plays = np.where(is_event, numbers(rows["event_plays"].fill_null(1)), plays)
    is_bare_feedback = _is_feedback(rows) & ~has_count & ~is_event
    plays = np.where(skipped | is_bare_feedback, np.int32(0), plays)
    is_heard = (plays > 0) | saved
    # A save with a count of 0 says nothing about plays.
    columns = {"plays": plays, "is_event": is_event, "is_count": has_count & (plays > 0)}
    # A log says "no" on every row, in whatever order its files come, so an event takes nothing back.
    for name, flags, is_kept in (
        ("saved", saved, saved | (is_heard & ~is_event)),
        ("disliked", disliked, disliked | ~is_event),
    ):
        if name in rows.column_names:
            columns[name] = pa.array(flags, mask=~(is_kept & _is_given(rows, name)))
    brings = is_heard | is_event | _is_given(rows, "disliked")
    if (is_untimed_skip := skipped & ~is_event).any() or "skips" in rows.column_names:
        skips = np.maximum(numbers(_column(rows, "skips").fill_null(0)), is_untimed_skip)
        columns["skips"], brings = pa.array(skips, mask=skips == 0), brings | (skips > 0)
    if "played_at" in rows.column_names and is_untimed_skip.any():
        columns["played_at"] = rows["played_at"].take(pa.array(np.arange(len(rows)), mask=is_untimed_skip))
    names = [column.name for column in schema.TOTALS.columns if column.name in rows.column_names]
    if "recommendation_id" in rows.column_names:
        columns |= _outcome_columns(rows, plays, saved, skipped)
        columns["is_event"] = is_event & ~columns["is_outcome_only"]
        brings = brings | columns["is_outcome_only"]
    return with_columns(rows.select(names), **columns), ~brings


def _outcome_columns(rows: pa.Table, plays: Ints, saved: Mask, skipped: Mask) -> dict[str, Any]:
    """What each row tells of its response, for `apart_from_outcomes`."""
    is_restored = _is_given(rows, "outcome_plays")
    untimed_skips = numbers(_column(rows, "skips").fill_null(0))
    # Even beside a count, a time of day tells one listen from another. Several skips cannot share it.
    is_timed = _is_after(rows, 0) & (is_restored | ~_is_set(rows, "date_only")) & (untimed_skips == 0)
    counts = {"plays": plays, "skips": np.maximum(untimed_skips, skipped), "saves": saved}
    return {
        "recommendation_id": rows["recommendation_id"],
        "is_outcome_only": is_restored,
        "outcome_played_at": values_of(rows, "played_at") * is_timed,
        **{
            f"outcome_{name}": np.where(
                is_restored, numbers(_column(rows, f"outcome_{name}").fill_null(0)), own
            )
            for name, own in counts.items()
        },
    }


def apart_from_outcomes(sent: pa.Table) -> tuple[pa.Table, pa.Table]:
    """Splits classified rows into those for `merge_listens` and those for `merge_outcomes`."""
    if "recommendation_id" not in sent.column_names:
        return sent, table_of(schema.OUTCOMES, [])
    names = {f"outcome_{name}": name for name in ("played_at", *COUNTS)}
    outcomes = sent.select([*schema.LISTENS.key, "recommendation_id", *names]).rename_columns(names)
    # An event may have been given the time that it is stored with.
    times = np.where(numbers(sent["is_event"]), values_of(sent, "played_at"), numbers(outcomes["played_at"]))
    outcomes = with_columns(outcomes, played_at=times)
    totals = sent.drop_columns(["recommendation_id", "is_outcome_only", *names])
    return keep(totals, ~numbers(sent["is_outcome_only"])), attributed(outcomes)


def uncounted(sent: pa.Table) -> pa.Table | None:
    """The rows that are no counts, if any of them is a play with no time. Such plays stand for a count."""
    is_count = numbers(sent["is_count"])
    is_untimed_play = ~is_count & ~numbers(sent["is_event"]) & (numbers(sent["plays"]) > 0)
    return keep(sent, ~is_count) if is_untimed_play.any() else None
