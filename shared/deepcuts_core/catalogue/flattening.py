"""Merges a catalogue's overlay into its snapshot, giving plain tables again."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.merging import merge
from deepcuts_core.catalogue.newness import recent_arrivals
from deepcuts_core.catalogue.outcomes import COUNTS, attributed, merge_outcomes
from deepcuts_core.catalogue.records import Records, Takedown
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.catalogue.totals import LISTENING, merge_listens
from deepcuts_core.catalogue.track import TRACK_TABLES, table_of, tables_of
from deepcuts_core.kernels.arrays import Mask, among, encode, keep, numbers, whole, with_columns
from deepcuts_core.kernels.ordering import order_by
from deepcuts_core.kernels.spilling import spilled


def current_tables(catalogue: Catalogue, names: Collection[str] = schema.STORED) -> Tables:
    """The listens are exact only if the catalogue was loaded with all its events."""
    edited = tables_of(list(catalogue.overlay.tracks.values()))
    if "playlists" in names:
        edited["playlists"] = _edited_playlists(catalogue)
    if "embeddings" in names:
        edited["embeddings"] = _edited_embeddings(catalogue)
    if schema.PREDICTED_LANGUAGES.name in names:
        edited[schema.PREDICTED_LANGUAGES.name] = _edited_predictions(catalogue)
    has_listening = not LISTENING.isdisjoint(names)
    tables = {}
    for name, stored in catalogue.snapshot.tables([*names, *LISTENING] if has_listening else names).items():
        tables[name] = keep(stored, ~_outdated(catalogue, schema.STORED[name], stored))
        if edited.get(name):
            tables[name] = merge(schema.TABLES[name], tables[name], edited[name], "add").table
        tables[name] = spilled(tables[name])
    if "playlists" in tables and catalogue.overlay.deleted_rows:
        tables["playlists"] = renumbered(tables["playlists"])
    if has_listening and len(live := _live_listens(catalogue)):
        merge_listens(tables, live, "add")
        tables |= {name: spilled(tables[name]) for name in LISTENING}
    if "outcomes" in names and (sent := _live_outcomes(catalogue)):
        tables["outcomes"], _ = merge_outcomes(tables["outcomes"], sent, adding=True)
    return {name: tables[name] for name in names}


def renumbered(playlists: pa.Table) -> pa.Table:
    """Positions counted from 0 in each playlist. Rows without one come last, in the order sent."""
    lists, _ = encode(playlists["playlist_id"])
    given = (
        playlists["position"] if "position" in playlists.column_names else pa.nulls(len(lists), pa.int64())
    )
    order = order_by(lists, numbers(pc.is_null(given)), numbers(given.fill_null(0)))
    position = np.empty(len(lists), np.int64)
    position[order] = np.arange(len(lists)) - np.searchsorted(lists[order], lists[order])
    return with_columns(playlists, position=position)


def current_records(catalogue: Catalogue, catalogue_id: str) -> Records:
    overlay, records = catalogue.overlay, Records.load(catalogue.snapshot.parts, catalogue_id)
    for track_id in overlay.deleted_tracks.keys() | (
        overlay.created_tracks.keys() & records.takedowns.keys()
    ):
        deleted = catalogue.row(track_id) is None
        changed_at = (overlay.deleted_tracks if deleted else overlay.created_tracks)[track_id]
        names = overlay.deleted_names.get(track_id, ()) if deleted else ()
        records.note_takedown(track_id, Takedown(changed_at, deleted, *names))
    for user_id, erased_at in overlay.erased_listeners.items():
        records.note_erasure(user_id, erased_at)
    records.arrivals = recent_arrivals(catalogue, records.arrivals)
    return records


def _outdated(catalogue: Catalogue, table: schema.Table, stored: pa.Table) -> Mask:
    overlay = catalogue.overlay
    rows = np.zeros(len(catalogue.track_ids), np.bool_)
    rows[list(overlay.deleted_rows)] = True
    if table in TRACK_TABLES:
        rows[list(overlay.tracks)] = True
    if table is schema.PREDICTED_LANGUAGES:
        rows[list(overlay.predictions)] = True
    if table is schema.EMBEDDINGS and catalogue.embeddings:
        rows[list(catalogue.embeddings.edited)] = True
    outdated: Mask = rows[numbers(whole(stored["track_id"]).indices)]
    if table.name in schema.BY_LISTENER and overlay.erased_listeners:
        outdated |= among(stored["user_id"], overlay.erased_listeners)
    if table is schema.PLAYLISTS and overlay.playlists:
        outdated |= among(stored["playlist_id"], overlay.playlists)
    return outdated


def _edited_predictions(catalogue: Catalogue) -> pa.Table:
    rows = [
        (catalogue.track_ids[row], language, confidence, predicted.model)
        for row, predicted in catalogue.overlay.predictions.items()
        if predicted and row not in catalogue.overlay.deleted_rows
        for language, confidence in predicted.ranked
    ]
    return table_of(schema.PREDICTED_LANGUAGES, rows)


def _edited_playlists(catalogue: Catalogue) -> pa.Table:
    overlay, track_ids = catalogue.overlay, catalogue.track_ids
    titles = {playlist_id: catalogue.playlist_title(playlist_id) or None for playlist_id in overlay.playlists}
    playlists = [
        (playlist_id, track_ids[row], position, titles[playlist_id])
        for playlist_id, rows in overlay.playlists.items()
        for position, row in enumerate(rows)
        if row not in overlay.deleted_rows
    ]
    return table_of(schema.PLAYLISTS, playlists)


def _edited_embeddings(catalogue: Catalogue) -> pa.Table:
    edited = catalogue.embeddings.edited if catalogue.embeddings else {}
    rows = [(catalogue.track_ids[row], vector) for row, vector in edited.items() if vector is not None]
    return table_of(schema.EMBEDDINGS, rows)


def _live_listens(catalogue: Catalogue) -> pa.Table:
    """In the form that `merge_listens` takes."""
    overlay, track_ids = catalogue.overlay, catalogue.track_ids
    rows, kinds = [], []
    for user_id, listens in overlay.listens.items():
        disliked = {listen.row: listen.disliked for listen in listens if listen.disliked is not None}
        for listen in (listen for listen in listens if listen.row not in overlay.deleted_rows):
            values = (listen.plays, listen.saved or None, listen.played_at or None, disliked.get(listen.row))
            skips = 1 if listen.skipped and not listen.is_event else None
            as_count = [(False, True)] if listen.is_count and listen.is_event else []
            for kind in (*as_count, (listen.is_event, False)):
                rows.append((user_id, track_ids[listen.row], *values, skips))
                kinds.append(kind)
    is_event, is_count = np.array(kinds, np.bool_).reshape(-1, 2).T
    return with_columns(table_of(schema.TOTALS, rows), is_event=is_event, is_count=is_count)


def _live_outcomes(catalogue: Catalogue) -> pa.Table | None:
    overlay, track_ids = catalogue.overlay, catalogue.track_ids
    rows = [
        (
            user_id,
            track_ids[one.row],
            one.recommendation_id,
            one.played_at,
            one.plays,
            int(one.skipped),
            int(one.saved),
        )
        for user_id, listens in overlay.listens.items()
        for one in listens
        if one.recommendation_id and one.row not in overlay.deleted_rows
    ]
    names = ["user_id", "track_id", "recommendation_id", "played_at", *COUNTS]
    return attributed(pa.table(list(map(list, zip(*rows, strict=True))), names)) if rows else None
