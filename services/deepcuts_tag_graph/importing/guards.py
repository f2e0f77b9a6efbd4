"""Refuses imports that look like a mistake."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts.errors import FailedPrecondition
from deepcuts_core.catalogue.merging import Merge
from deepcuts_core.kernels.arrays import Mask, among, map_distinct, numbers
from deepcuts_core.music.text import fold

# Fewer rows than this are a correction, whatever their share.
_LEAST_SUSPICIOUS = 10
# Totals that merely lag behind live listens lose far less than this share. One day's plays, imported as
# totals by mistake, lose far more.
_MOST_PLAYS_LOST = 1 / 5
# Tags that are merely refreshed change far less than this.
_MOST_LABELS_SWAPPED = 1 / 3
_START_AGAIN = "--replace-all to start again from these files"


def _mistake(what: str, advice: str) -> FailedPrecondition:
    return FailedPrecondition(
        f"this import looks like a mistake, so nothing was changed: {what}. "
        f"{advice}, or --force to go ahead as asked"
    )


def _refuse_if_most(part: int, of: int, what: str, advice: str) -> None:
    if part >= _LEAST_SUSPICIOUS and 2 * part > of:
        raise _mistake(f"{part:,} of {of:,} {what}", advice)


def is_renamed(merge: Merge, column: str) -> Mask:
    """Filling in a blank, or mending its case or accents, does not make it another song."""
    rows = merge.differs(column)
    before, after = (map_distinct(side[column].filter(rows), fold) for side in (merge.before, merge.after))
    rows[rows] = numbers(pc.and_(pc.not_equal(before, after), pc.not_equal(before, pa.scalar(""))))
    return rows


def check_tracks(merge: Merge, rows: pa.Table) -> None:
    """A title may change if the import shows that the artist stays, and an artist if the title does."""
    renamed, stays = {}, {}
    for column in ("title", "artist"):
        renamed[column] = is_renamed(merge, column)
        is_given = column in rows.column_names and pc.any(pc.not_equal(rows[column], "")).as_py()
        stays[column] = bool(is_given) & ~renamed[column] & ~among(merge.before[column], [""])
    _refuse_if_most(
        int(((renamed["title"] & ~stays["artist"]) | (renamed["artist"] & ~stays["title"])).sum()),
        int(merge.matched.sum()),
        "matching track ids would get another title or artist, and may be other songs",
        "To correct one of the two, include the other. Use --replace-all if this is another catalogue",
    )


def check_labels(table: str, merge: Merge, stored: int, tracks: int) -> None:
    """`stored` is the table's row count. `tracks` counts those whose tags or genres are being replaced."""
    kept = int(merge.matched.sum())
    added = len(merge.matched) - kept
    lost = stored + added - len(merge.table)
    swapped = min(lost, added)
    if tracks >= _LEAST_SUSPICIOUS and swapped > _MOST_LABELS_SWAPPED * (swapped + kept):
        raise _mistake(
            f"{swapped:,} of the {lost + kept:,} {table} of these tracks would be swapped for others",
            "Check that the track ids are this catalogue's. Use --replace-all if this is another catalogue",
        )


def _plays(merge: Merge) -> tuple[int, int, int]:
    """How many counts fall, by how much in all, and the plays that the matching rows had."""
    before = numbers(merge.before["plays"].fill_null(0))
    falls = np.maximum(before - numbers(merge.after["plays"]), 0)
    return int(np.count_nonzero(falls)), int(falls.sum(dtype=np.int64)), int(before.sum(dtype=np.int64))


def check_listens(merge: Merge) -> None:
    fallen, lost, had = _plays(merge)
    matching = int(merge.matched.sum())
    if fallen >= _LEAST_SUSPICIOUS and (2 * fallen > matching or lost > _MOST_PLAYS_LOST * had):
        raise _mistake(
            f"{fallen:,} of {matching:,} matching play counts would fall, by {lost:,} of their {had:,} plays",
            f"Use --add-plays if these are new plays, {_START_AGAIN}",
        )


def check_single_plays(merge: Merge) -> None:
    """Rows without a count cannot be meant to lower a stored count, so even --force refuses that."""
    fallen, lost, _ = _plays(merge)
    if fallen:
        raise FailedPrecondition(
            f"nothing was changed, since rows with no count would lower stored counts: {fallen:,} of "
            f"them, by {lost:,} plays in all. Use --add-plays if these are new plays, or --replace if they "
            "are all the listens that there are"
        )


def check_size(table: str, before: int, after: int) -> None:
    _refuse_if_most(before - after, before, f"rows of {table} would be lost", f"Use {_START_AGAIN}")


def refuse_all_rejected(source: str, table: str, rows: int, reason: str) -> None:
    raise _mistake(
        f"all {rows:,} rows of {table} in {source or 'one source'} were rejected, because {reason}",
        "Bring their tracks too, or leave that file out"
        if "track" in reason
        else "Mend that file or leave it out",
    )


def check_not_emptied(before: int, after: int) -> None:
    if before and not after:
        raise _mistake(f"none of the {before:,} tracks would be left", "Import the tracks too")
