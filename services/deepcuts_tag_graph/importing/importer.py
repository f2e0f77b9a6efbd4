"""Decides what an import does to each table, and accounts for every row."""

import numpy as np
import pyarrow as pa

from deepcuts.tag_graph.v1 import import_pb2
from deepcuts_core.catalogue import schema, vectors
from deepcuts_core.catalogue.flattening import renumbered
from deepcuts_core.catalogue.merging import Merge, Mode, merge
from deepcuts_core.catalogue.outcomes import differ, merge_outcomes
from deepcuts_core.catalogue.records import Records
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.catalogue.totals import merge_listens, values_of
from deepcuts_core.catalogue.track import table_of
from deepcuts_core.kernels.arrays import LONG_TEXT, among, encode_sorted, keep, positions, whole
from deepcuts_core.kernels.ordering import order_by
from deepcuts_core.kernels.spilling import spilled
from deepcuts_tag_graph.importing import guards, listens, precedence
from deepcuts_tag_graph.importing.intake import Upload
from deepcuts_tag_graph.importing.matching import Matching
from deepcuts_tag_graph.importing.pinned import Pinned
from deepcuts_tag_graph.importing.screening import Rejection, Screening
from deepcuts_tag_graph.importing.whole_minutes import at_stored_times


class Importer:
    """Changes `tables` and `records` in place."""

    def __init__(self, tables: Tables, records: Records, options: import_pb2.ImportOptions) -> None:
        self.tables, self.records, self._options = tables, records, options
        self._guarded = not (options.force or options.replace_all)
        self.summary = import_pb2.ImportSummary()
        self.rejections: list[Rejection] = []
        self.changes_anything = options.replace_all
        # Whether the result is another catalogue, of which the trained models know nothing.
        self.replaces_catalogue = options.replace_all
        self._track_ids = pa.array([], LONG_TEXT)
        self._uploaded: set[str] = set()
        # The sources that only describe the tracks of their listens or playlists.
        self._joined: set[str] = set()
        # The tables that were sent for their own sake, and not only by such sources.
        self._brought: set[str] = set()
        self._matches: dict[str, str] = {}

    def run(self, uploads: dict[str, Upload]) -> None:
        """Empties `uploads` as it goes, to free their memory."""
        self._uploaded, recorded = set(uploads), self.records.tables()
        sizes = {
            name: len(self.tables.setdefault(name, table_of(table, [])))
            for name, table in schema.STORED.items()
        }
        if self._options.replace_all or (self._options.replace and "listens" in uploads):
            self.records.counted_sources.clear()
        restored = self._restore_records(uploads)
        if self._options.joined_sources:
            self._joined = precedence.joined_sources(uploads)
        self._brought = precedence.brought_tables(uploads, self._joined)
        if "tracks" in uploads:
            self._match(uploads)
        # Tracks come first, and decide which rows of the other tables are known.
        for name, table in schema.TABLES.items():
            counts = import_pb2.TableSummary(table=name)
            pinned = Pinned(self.records.pins, self.tables[name]) if table is schema.ATTRIBUTES else None
            self._drop_outdated(table, has_lost_tracks=bool(restored) or self._replaces(schema.TRACKS))
            if name in uploads:
                self._merge(table, self._accepted(table, uploads.pop(name), counts), counts)
                for merged in schema.BY_LISTENER if table is schema.LISTENS else [name]:
                    self.tables[merged] = spilled(self.tables[merged])
            if table is schema.TRACKS:
                self._track_ids = whole(self.tables[name]["track_id"].cast(LONG_TEXT))
            if pinned:
                self.tables[name], is_changed = pinned.restored(self.tables[name], self._track_ids, counts)
                self.changes_anything |= is_changed
            counts.removed = max(sizes[name] + counts.added - len(self.tables[name]), 0)
            # The language service makes lost predictions again.
            if self._guarded and (table is not schema.PREDICTED_LANGUAGES or name in self._uploaded):
                guards.check_size(name, sizes[name], len(self.tables[name]))
            self.changes_anything |= bool(counts.added or counts.changed or counts.removed)
            if name in self._uploaded or counts.removed:
                self.summary.tables.append(counts)
        if not self._options.force:
            guards.check_not_emptied(sizes["tracks"], len(self._track_ids))
        self.summary.tables.extend(restored)
        self.changes_anything |= self.records.tables() != recorded

    def _replaces(self, table: schema.Table) -> bool:
        return self._options.replace_all or (self._options.replace and table.name in self._brought)

    def _match(self, uploads: dict[str, Upload]) -> None:
        matching = Matching(self.tables, self.records, uploads, self._joined)
        if not self._options.replace_all:
            self.summary.identified_tracks = matching.identify_stored()
            self.changes_anything |= bool(self.summary.identified_tracks)
        self._matches, self.summary.matched_tracks, self.summary.made_tracks = matching.match_sent(
            with_stored=not self._replaces(schema.TRACKS)
        )

    def _restore_records(self, uploads: dict[str, Upload]) -> list[import_pb2.TableSummary]:
        """An export's takedowns and erasures apply to what is stored, unless they were known already."""
        uploaded = {name: uploads.pop(name).rows() for name in schema.RECORDS if name in uploads}
        if not uploaded:
            return []
        before = self.records.tables()
        erased_at = {
            name: self.records.erasure_times(self.tables[name]["user_id"]) for name in schema.BY_LISTENER
        }
        self.records.merge(uploaded)
        tracks = self.tables["tracks"]
        self.tables["tracks"] = keep(tracks, ~among(tracks["track_id"], self.records.deleted_tracks))
        for name, times in erased_at.items():
            rows = self.tables[name]
            self.tables[name] = keep(rows, self.records.erasure_times(rows["user_id"]) == times)
        summaries = []
        for name, after in self.records.tables().items():
            if name in uploaded:
                added = min(len(_row_set(after) - _row_set(before[name])), len(uploaded[name]))
                unchanged = len(uploaded[name]) - added
                summaries.append(import_pb2.TableSummary(table=name, added=added, unchanged=unchanged))
        return summaries

    def _drop_outdated(self, table: schema.Table, has_lost_tracks: bool) -> None:
        is_emptied = self._options.replace_all or (
            self.replaces_catalogue and table is schema.PREDICTED_LANGUAGES
        )
        for name in schema.BY_LISTENER if table is schema.LISTENS else [table.name]:
            stored = self.tables[name]
            if is_emptied and table.name not in self._uploaded:
                self.tables[name] = table_of(schema.STORED[name], [])
            elif has_lost_tracks and table is not schema.TRACKS and len(stored):
                stored = keep(stored, positions(stored["track_id"], self._track_ids) >= 0)
                self.tables[name] = renumbered(stored) if table is schema.PLAYLISTS else stored

    def _accepted(self, table: schema.Table, upload: Upload, counts: import_pb2.TableSummary) -> pa.Table:
        standing = precedence.standing(table, upload, self._joined, self._matches)
        length = 0 if self._replaces(table) else vectors.length_of(self.tables["embeddings"]["vector"])
        screening = Screening(
            table, upload, self._matches, self.records, self._track_ids, self._options.add_plays, length
        )
        if not self._options.force:
            screening.check_sources()
        self.rejections += screening.rejections
        self.summary.repeated_sources.extend(screening.repeated_sources)
        rows = screening.accepted
        if standing is not None:
            stored = self.tables[table.name][: 0 if self._replaces(table) else None]
            rows = precedence.giving_way(table, rows, standing[screening.is_accepted], stored)
        counts.skipped = screening.skipped + len(screening.accepted) - len(rows)
        counts.rejected = screening.rejected
        return spilled(renumbered(rows) if table is schema.PLAYLISTS else rows)

    def _merge(self, table: schema.Table, rows: pa.Table, counts: import_pb2.TableSummary) -> None:
        adding = table is schema.LISTENS and self._options.add_plays
        mode: Mode = "replace" if self._replaces(table) else "add" if adding else "update"
        size, labelled = len(self.tables[table.name]), self._labelled_tracks(table, rows)
        if table is schema.LISTENS:
            merged = self._merge_listens(rows, mode)
        else:
            # Taken out, so that the merge can free it.
            merged = merge(table, self.tables.pop(table.name), rows, mode)
        if not self._guarded:
            self.replaces_catalogue |= "tracks" in self._brought and _is_swapped(table, size, merged)
        elif table is schema.TRACKS:
            guards.check_tracks(merged, rows)
        elif table is schema.LISTENS:
            guards.check_listens(merged)
        elif labelled:
            guards.check_labels(table.name, merged, size, labelled)
        if table is schema.TRACKS:
            self._drop_predictions(merged)
        self.tables[table.name] = merged.table
        distinct, matched = len(merged.matched), int(merged.matched.sum())
        counts.merged, counts.added = len(rows) - distinct, distinct - matched
        counts.changed = int(merged.changed().sum())
        counts.unchanged = matched - counts.changed

    def _merge_listens(self, rows: pa.Table, mode: Mode) -> Merge:
        if mode != "replace":
            rows = at_stored_times(rows, self.tables["play_events"])
        rows, outcomes = listens.apart_from_outcomes(rows)
        uncounted = listens.uncounted(rows) if mode == "update" else None
        if uncounted is not None and uncounted is not rows:
            guards.check_single_plays(merge_listens(dict(self.tables), uncounted, mode))
        events = self.tables["play_events"]
        merged = merge_listens(self.tables, rows, mode)
        if uncounted is rows:
            guards.check_single_plays(merged)
        # Other events can have the same totals.
        self.changes_anything |= mode == "replace" and _differ(events, self.tables["play_events"])
        if self._guarded:
            guards.check_size("play events", len(events), len(self.tables["play_events"]))
        self._merge_outcomes(outcomes, mode)
        return merged

    def _merge_outcomes(self, sent: pa.Table, mode: Mode) -> None:
        before = self.tables["outcomes"]
        after, is_changed = merge_outcomes(
            before[: 0 if mode == "replace" else None], sent, adding=mode == "add"
        )
        self.changes_anything |= differ(before, after) if mode == "replace" else is_changed
        if self._guarded:
            guards.check_size("outcomes", len(before), len(after))
        self.tables["outcomes"] = after

    def _drop_predictions(self, tracks: Merge) -> None:
        """Drops the predicted languages of tracks whose title or artist changed."""
        if len(predicted := self.tables["predicted_languages"]):
            renamed = np.zeros_like(tracks.matched)
            for column in ("title", "artist"):
                renamed |= guards.is_renamed(tracks, column) & ~among(tracks.after[column], [""])
            track_ids = tracks.new_rows["track_id"].filter(renamed).to_pylist()
            self.tables["predicted_languages"] = keep(predicted, ~among(predicted["track_id"], track_ids))

    def _labelled_tracks(self, table: schema.Table, rows: pa.Table) -> int:
        """How many tracks that have tags, or genres, get new ones."""
        if table not in (schema.TAGS, schema.GENRES) or not len(stored := self.tables[table.name]):
            return 0
        had, get = (encode_sorted(side["track_id"])[1] for side in (stored, rows))
        return int((positions(get, had) >= 0).sum())


def _differ(events: pa.Table, others: pa.Table) -> bool:
    if len(events) != len(others) or not len(events):
        return len(events) != len(others)
    return not _in_order(events).equals(_in_order(others))


def _in_order(events: pa.Table) -> pa.Table:
    """With numbers for ids, which is enough to compare the events of the same pairs."""
    columns = {name: encode_sorted(events[name])[0] for name in schema.LISTENS.key}
    columns |= {name: values_of(events, name) for name in ("played_at", "plays")}
    return pa.table(columns).take(order_by(*columns.values()))


def _row_set(table: pa.Table) -> set[tuple[object, ...]]:
    return set(zip(*table.to_pydict().values(), strict=True))


def _is_swapped(table: schema.Table, before: int, merged: Merge) -> bool:
    """Whether most of the songs, or of the listening, before and after the merge are not the same."""
    if table not in (schema.TRACKS, schema.LISTENS, schema.PLAYLISTS):
        return False
    same = len(merged.table) - int(np.count_nonzero(~merged.matched))
    if table is schema.TRACKS:
        same -= int((guards.is_renamed(merged, "title") | guards.is_renamed(merged, "artist")).sum())
    elif table is schema.PLAYLISTS:
        same -= int(merged.differs("track_id").sum())
    return 2 * same < min(before, len(merged.table))
