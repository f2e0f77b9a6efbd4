"""Turns canonical tables into a snapshot's parts. The same rows give the same parts, in any order."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.catalogue import schema, vectors
from deepcuts_core.catalogue.adjacency import Kind
from deepcuts_core.catalogue.facets import facet_entries
from deepcuts_core.catalogue.index import index_parts
from deepcuts_core.catalogue.names import tie_keys_of
from deepcuts_core.catalogue.outcomes import outcomes_part
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.catalogue.snapshot import RECENT_EVENTS, Snapshot
from deepcuts_core.catalogue.tag_tracks import Edges, in_visiting_order, term_frequencies
from deepcuts_core.catalogue.totals import is_listening, values_of
from deepcuts_core.catalogue.track import TRACK_TABLES, stored_type, table_of, with_defaults
from deepcuts_core.catalogue.traits import trait_edges
from deepcuts_core.catalogue.words import word_entries
from deepcuts_core.kernels.arrays import (
    LONG_TEXT,
    Ints,
    Longs,
    coded,
    encode_sorted,
    frozen,
    numbers,
    positions,
    starts_of,
    whole,
    with_columns,
)
from deepcuts_core.kernels.ordering import falling, order_by
from deepcuts_core.kernels.spilling import release_pages, spilled
from deepcuts_core.vector_index.building import build_index


@cache
def empty_parts() -> Tables:
    """Every part that this release knows. Do not change the result."""
    return pack({})


def pack(given: Tables, earlier_index: Tables | None = None) -> Tables:
    """Tables that are not given are empty. Every row must name a track that is in `tracks`.

    It empties `given`, so that each table is freed once it is packed. The parts of an earlier vector index
    come back as they are, if the vectors have not changed.
    """
    tables = {
        name: given.pop(name, None) or table_of(table, [])
        for name, table in (schema.STORED | schema.RECORDS).items()
    }
    parts: Tables = {}

    def add(new: Tables) -> None:
        for name in list(new):
            parts[name] = spilled(new.pop(name))

    add({"tracks": _tracks(tables.pop("tracks"), tables["tags"])})
    track_ids = whole(parts["tracks"]["track_id"])
    add(_graph("tag", positions(tables["tags"]["track_id"], track_ids), tables.pop("tags"), parts["tracks"]))
    add(_listens(tables.pop("listens"), tables.pop("play_events"), track_ids))
    add({"outcomes": outcomes_part(tables.pop("outcomes"), track_ids)})
    add(_playlists(tables.pop("playlists"), track_ids))
    for table in schema.DETAILS:
        add({table.name: _details(table, tables.pop(table.name), track_ids)})
    parts["embedded_tracks"] = _embedded_tracks(parts["embeddings"])
    parts |= build_index(
        vectors.as_matrix(parts["embeddings"]["vector"]), index_order(parts), earlier_index or {}
    )
    parts |= {name: tables[name] for name in schema.RECORDS}
    by_row = _by_row(parts)
    traits = trait_edges(by_row)
    rows = numbers(traits["track"]).astype(np.int32)
    counts = np.bincount(rows, minlength=len(track_ids)).astype(np.int32)
    parts["tracks"] = with_columns(parts["tracks"], trait_count=counts)
    add(_graph("trait", rows, traits, parts["tracks"]))
    del traits, rows
    add(index_parts("facets", facet_entries(by_row)))
    add(index_parts("words", word_entries(by_row)))
    return parts


def _by_row(parts: Tables) -> Tables:
    """The tracks and their own tables, with `track_id` coded by row."""
    snapshot = Snapshot(parts)
    return {table.name: spilled(snapshot.tables([table.name])[table.name]) for table in TRACK_TABLES}


def index_order(parts: Tables) -> Longs:
    """The vector index's order, as places in `embedded_tracks`. Unlike rows, it outlasts changes to tags."""
    return np.argsort(numbers(parts["tracks"]["tie_key"])[numbers(parts["embedded_tracks"]["track"])])


def _tracks(tracks: pa.Table, tags: pa.Table) -> pa.Table:
    track_ids = whole(tracks["track_id"].cast(LONG_TEXT))
    tag_counts = np.bincount(positions(tags["track_id"], track_ids), minlength=len(tracks)).astype(np.int32)
    tracks = with_defaults(tracks, schema.TRACKS.values)
    values = {column.name: tracks[column.name].cast(stored_type(column)) for column in schema.TRACKS.values}
    tracks = pa.table(
        {"track_id": track_ids, **values, "tag_count": tag_counts, "tie_key": tie_keys_of(track_ids)}
    )
    # Most visits go to heavily tagged tracks. Side by side, their counters stay in the CPU's cache.
    return tracks.sort_by([("tag_count", "descending"), ("tie_key", "ascending")]).combine_chunks()


def _graph(kind: Kind, rows: Ints, edges: pa.Table, tracks: pa.Table) -> Tables:
    tags, names = encode_sorted(edges[kind])
    weights = numbers(edges["weight"])
    order = order_by(rows, falling(weights), tags)
    rows, tags, weights = rows[order], tags[order], frozen(weights[order])
    del order

    tie_keys = tie_keys_of(names)
    tfs = term_frequencies(starts_of(numbers(tracks[f"{kind}_count"])), weights)
    by_tag = in_visiting_order(Edges(rows, tags, tfs), numbers(tracks["tie_key"]), tie_keys)
    counts = np.bincount(tags, minlength=len(names))
    return {
        f"{kind}s": pa.table({kind: names, "tie_key": tie_keys, "document_count": counts}),
        f"track_{kind}s": pa.table({kind: tags, "weight": weights}),
        f"{kind}_tracks": pa.table({"track": by_tag.rows, "tf": by_tag.tfs}),
    }


def _basket_names(id_column: str, names: pa.Array, codes: Ints) -> pa.Table:
    counts = np.bincount(codes, minlength=len(names))
    return pa.table({id_column: names, "tie_key": tie_keys_of(names), "track_count": counts})


def _listens(totals: pa.Table, events: pa.Table, track_ids: pa.Array) -> Tables:
    """Pairs that are in no basket go into `feedback`. Every event's pair must have its totals."""
    users, names = encode_sorted(totals["user_id"])
    rows, is_listen = positions(totals["track_id"], track_ids), is_listening(totals)
    release_pages()
    order = order_by(~is_listen, users, rows)
    listens, others = np.split(order, [np.count_nonzero(is_listen)])
    values = totals.select([c.name for c in schema.TOTALS.values if c.name in totals.column_names])
    return {
        "listeners": _basket_names("user_id", names, users[is_listen]),
        "listens": pa.table({"track": rows[listens]}),
        "listen_counts": _in_use(values, listens),
        "feedback": with_columns(_in_use(values, others), listener=users[others], track=rows[others]),
        **_events(events, names, track_ids),
    }


def _in_use(totals: pa.Table, order: Longs) -> pa.Table:
    """These rows, without the columns that say nothing. A missing `counted_until` reads as `played_at`."""

    def filled(rows: pa.Table) -> pa.Table:
        names = [name for name in rows.column_names if name == "plays" or rows[name].null_count < len(rows)]
        return rows.select(names)

    rows = filled(filled(totals).take(order))
    times, until = values_of(rows, "played_at"), values_of(rows, "counted_until")
    rows = rows.select([name for name in rows.column_names if name != "counted_until"])
    if "played_at" not in rows.column_names or np.array_equal(times, until):
        return rows
    return with_columns(rows, counted_until=pa.array(until, mask=until == 0))


def _events(events: pa.Table, user_ids: pa.Array, track_ids: pa.Array) -> Tables:
    users, rows = positions(events["user_id"], user_ids), positions(events["track_id"], track_ids)
    order = order_by(users, values_of(events, "played_at"), rows)
    stops = starts_of(np.bincount(users, minlength=len(user_ids)))[1:]
    is_recent = stops[users[order]] - np.arange(len(order)) <= RECENT_EVENTS
    part = pa.table(
        {"listener": users, "track": rows, "played_at": events["played_at"], "plays": events["plays"]}
    )
    return {"recent_events": part.take(order[is_recent]), "older_events": part.take(order[~is_recent])}


def _playlists(playlists: pa.Table, track_ids: pa.Array) -> Tables:
    lists, names = encode_sorted(playlists["playlist_id"])
    order = order_by(lists, numbers(playlists["position"]))
    return {
        "playlists": with_columns(
            _basket_names("playlist_id", names, lists),
            playlist_title=_titles(playlists, lists, order, len(names)),
        ),
        "playlist_tracks": pa.table({"track": positions(playlists["track_id"], track_ids)[order]}),
    }


def _titles(playlists: pa.Table, lists: Ints, order: Longs, count: int) -> pa.Array:
    """The first title that each playlist's rows give."""
    if "playlist_title" not in playlists.column_names:
        return pa.repeat(pa.scalar("", LONG_TEXT), count)
    titles = playlists["playlist_title"]
    titled = order[numbers(pc.not_equal(titles, "").fill_null(False))[order]]
    firsts = titled[np.diff(lists[titled], prepend=-1) > 0]
    rows = np.full(count, -1)
    rows[lists[firsts]] = firsts
    return whole(titles.take(pa.array(rows, mask=rows < 0)).cast(LONG_TEXT).fill_null(""))


def _embedded_tracks(embeddings: pa.Table) -> pa.Table:
    lengths = vectors.lengths(embeddings["vector"]).astype(np.int16)
    return pa.table({"track": embeddings["track"], "length": lengths})


def _details(table: schema.Table, rows: pa.Table, track_ids: pa.Array) -> pa.Table:
    columns = {"track": positions(rows["track_id"], track_ids)}
    if table is schema.EMBEDDINGS:
        order = order_by(columns["track"])
        matrix = vectors.take(rows["vector"], order)
        return pa.table({"track": columns["track"][order], "vector": vectors.from_matrix(matrix)})
    sort_keys = [columns["track"]]
    for column in table.columns[1:]:
        if column.name in table.key:
            codes, values = encode_sorted(rows[column.name])
            columns[column.name] = coded(codes, values)
            sort_keys.append(codes)
        else:
            columns[column.name] = rows[column.name]
    return pa.table(columns).take(order_by(*sort_keys)).combine_chunks()
