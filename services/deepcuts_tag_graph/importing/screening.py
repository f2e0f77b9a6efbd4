"""Decides which of the rows sent for a table go into the catalogue, and says why the others do not."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.records import NEVER, Records
from deepcuts_core.kernels.arrays import Mask, among, keep, numbers, positions, with_columns
from deepcuts_tag_graph.importing import guards
from deepcuts_tag_graph.importing.counting import CountedSource
from deepcuts_tag_graph.importing.intake import Upload

_DELETED = "the track was deleted, and stays out until it is upserted"
_ERASED = "the listener was erased"
_UNKNOWN = "the track is not in the catalogue"


class Rejection(NamedTuple):
    table: str
    reason: str
    # The columns `row` and `track_id`.
    rows: pa.Table


class Screening:
    """`track_ids` are the catalogue's. Accepted listens gain `is_single`: the row had no count."""

    def __init__(
        self, table: schema.Table, upload: Upload, records: Records, track_ids: pa.Array, add_plays: bool
    ) -> None:
        self._table, self._records, self._track_ids = table, records, track_ids
        rows, self._sources = upload.rows(), list(upload.sources())
        self._skipped = np.zeros(len(rows), np.bool_)
        self.repeated_sources: list[str] = []
        faults = dict(self._faults(rows))
        if table is schema.LISTENS:
            if add_plays:
                self._skip_counted(rows, upload, faults[_UNKNOWN])
            rows, brings_nothing = _without_skips(rows)
            self._skipped |= brings_nothing
        upload.clear()
        accepted = ~self._skipped
        self.rejections: list[Rejection] = []
        for reason, faulty in faults.items():
            if len(rejected := np.flatnonzero(faulty & accepted)):
                listed = pa.table({"row": rejected, "track_id": rows["track_id"].take(rejected)})
                self.rejections.append(Rejection(table.name, reason, listed))
                accepted[rejected] = False
        self.accepted = keep(rows, accepted)
        self.skipped = int(self._skipped.sum())
        self.rejected = len(rows) - len(self.accepted) - self.skipped
        self._is_rejected = ~(accepted | self._skipped)

    def check_sources(self) -> None:
        """A source whose every row is rejected is a mistake, unless takedowns and erasures explain that."""
        for source, span, _ in self._sources:
            if not self._is_rejected[span].all():
                continue
            for rejection in self.rejections:
                rows = numbers(rejection.rows["row"])
                is_own = ((rows >= span.start) & (rows < span.stop)).any()
                if is_own and rejection.reason not in (_DELETED, _ERASED):
                    guards.refuse_all_rejected(
                        source, self._table.name, span.stop - span.start, rejection.reason
                    )

    def _faults(self, rows: pa.Table) -> Iterator[tuple[str, Mask]]:
        if deleted := self._records.deleted_tracks:
            yield _DELETED, among(rows["track_id"], deleted)
        if self._table is schema.LISTENS and self._records.erasures:
            yield _ERASED, _before_erasure(rows, self._records)
        for column in self._table.columns:
            if column.required and column.name in self._table.key:
                yield f"{column.name} is blank", among(rows[column.name], [""])
        if self._table is not schema.TRACKS:
            yield _UNKNOWN, positions(rows["track_id"], self._track_ids) < 0

    def _skip_counted(self, rows: pa.Table, upload: Upload, is_unknown: Mask) -> None:
        for source, span, batches in self._sources:
            counted = CountedSource(rows[span], upload.batches[batches], self._records)
            self._skipped[span] = counted.counted_before()
            counted.remember(is_unknown[span] & ~self._skipped[span])
            self.repeated_sources += [source] if counted.is_repeated else []


def _column(rows: pa.Table, name: str) -> pa.ChunkedArray | pa.Array:
    return rows[name] if name in rows.column_names else pa.nulls(len(rows), schema.LISTENS.column(name).type)


def _before_erasure(listens: pa.Table, records: Records) -> Mask:
    """Only a single play with a later time, or an export's marked row, is known to follow an erasure."""
    erased_at = records.erasure_times(listens["user_id"])
    faulty: Mask = erased_at != NEVER
    rows, erased_at = listens.filter(faulty), erased_at[faulty]
    played_at = numbers(_column(rows, "played_at").cast(pa.int64()).fill_null(0))
    is_later_play = numbers(pc.is_null(_column(rows, "plays"))) & (played_at > erased_at // 10**6)
    is_marked = numbers(_column(rows, "after_erasure").fill_null(NEVER)) >= erased_at
    faulty[faulty] = ~(is_later_play | is_marked)
    return faulty


def _without_skips(listens: pa.Table) -> tuple[pa.Table, Mask]:
    """Listens as they are stored, and which of them are neither a play nor a save. A skip is no play."""
    skipped, saved = (numbers(_column(listens, name).fill_null(False)) for name in ("skipped", "saved"))
    plays = _column(listens, "plays")
    is_single = numbers(pc.is_null(plays))
    plays = np.where(skipped, np.int32(0), numbers(plays.fill_null(1)))
    kept = listens.select([name for name in listens.column_names if name not in ("skipped", "after_erasure")])
    return with_columns(kept, plays=plays, is_single=is_single), (plays == 0) & ~saved
