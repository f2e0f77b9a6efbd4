"""Decides which of the rows sent for a table go into the catalogue, and says why the others do not."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.records import Records
from deepcuts_core.kernels.arrays import Mask, among, keep, numbers, positions
from deepcuts_tag_graph.importing import guards, lengths, listens
from deepcuts_tag_graph.importing.counting import CountedSource
from deepcuts_tag_graph.importing.intake import Upload
from deepcuts_tag_graph.importing.matching import with_ids

_DELETED = "the track was deleted, and stays out until it is upserted"
_ERASED = "the listener was erased"
_AHEAD = "played_at is more than a day ahead"
_UNKNOWN = "the track is not in the catalogue"


class Rejection(NamedTuple):
    table: str
    reason: str
    # The columns `row` and `track_id`.
    rows: pa.Table


class Screening:
    """`track_ids` and `vector_length` are the catalogue's. Accepted listens suit `merge_listens`."""

    def __init__(
        self,
        table: schema.Table,
        upload: Upload,
        matches: Mapping[str, str],
        records: Records,
        track_ids: pa.Array,
        add_plays: bool,
        vector_length: int,
    ) -> None:
        self._table, self._records, self._track_ids = table, records, track_ids
        sent, self._sources = upload.rows(), list(upload.sources())
        rows = with_ids(sent, matches)
        self._skipped = np.zeros(len(rows), np.bool_)
        self.repeated_sources: list[str] = []
        faults = dict(self._faults(rows))
        if table is schema.LISTENS:
            if add_plays:
                self._skip_counted(sent, upload, faults[_UNKNOWN])
            rows, brings_nothing = listens.classified(rows)
            self._skipped |= brings_nothing
        if table is schema.EMBEDDINGS:
            is_usable = ~np.any(list(faults.values()), axis=0)
            faults.update([lengths.of_wrong_length(rows, is_usable, vector_length)])
        upload.clear()
        del sent
        accepted = ~self._skipped
        self.rejections: list[Rejection] = []
        for reason, faulty in faults.items():
            if len(rejected := np.flatnonzero(faulty & accepted)):
                listed = pa.table({"row": rejected, "track_id": rows["track_id"].take(rejected)})
                self.rejections.append(Rejection(table.name, reason, listed))
                accepted[rejected] = False
        self.accepted, self.is_accepted = keep(rows, accepted), accepted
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
            yield _ERASED, listens.are_erased(rows, self._records)
        if self._table is schema.LISTENS:
            yield _AHEAD, listens.are_ahead(rows)
        for column in self._table.columns:
            if column.required and column.name in self._table.key:
                yield f"{column.name} is blank", among(rows[column.name], [""])
        if self._table is not schema.TRACKS:
            yield _UNKNOWN, positions(rows["track_id"], self._track_ids) < 0

    def _skip_counted(self, rows: pa.Table, upload: Upload, is_unknown: Mask) -> None:
        """No event is skipped. It counts once anyway, and format 1 counted events without keeping them."""
        is_event = listens.are_events(rows)
        for source, span, batches in self._sources:
            counted = CountedSource(rows[span], upload.batches[batches], self._records)
            self._skipped[span] = counted.counted_before()
            counted.remember(is_unknown[span] & ~self._skipped[span])
            self._skipped[span] &= ~is_event[span]
            self.repeated_sources += [source] if counted.is_repeated else []
