"""Keeps what a file says in passing, or of a track matched by name, from overwriting the catalogue."""

from collections.abc import Collection, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from deepcuts_core.catalogue import schema
from deepcuts_core.kernels.arrays import Mask, among, encode, keep, numbers, whole
from deepcuts_tag_graph.importing.intake import Upload

# A row's standing falls by one if its source is joined, and by one if its track was matched by name.
# If both hold, it changes nothing.
_REPLACES, _FILLS_GAPS = 2, 1
_BASKETS = ("listens", "playlists")
# A track that has the second of these takes the first from no other row, since the two might disagree.
_GOES_WITH = {"release_date": "year", "album_artist": "album", "artist_id": "artist"}


def joined_sources(uploads: Mapping[str, Upload]) -> set[str]:
    """Those that bring listens or playlists. Their other rows only describe the tracks of these."""
    return {source for name in _BASKETS if name in uploads for source in uploads[name].names}


def brought_tables(uploads: Mapping[str, Upload], joined: set[str]) -> set[str]:
    return {name for name, upload in uploads.items() if name in _BASKETS or set(upload.names) - joined}


def standing(
    table: schema.Table, upload: Upload, joined: Collection[str], matched_ids: Collection[str]
) -> NDArray[np.int8] | None:
    """That of each row, unless every row replaces what is stored."""
    if table.name in _BASKETS or not (matched_ids or any(name in joined for name in upload.names)):
        return None
    standings: NDArray[np.int8] = np.int8(_REPLACES) - upload.is_from(joined)
    return standings - among(upload.rows()["track_id"], matched_ids)


def giving_way(
    table: schema.Table, rows: pa.Table, standings: NDArray[np.int8], stored: pa.Table
) -> pa.Table:
    """The rows without what they may not change."""
    if table is schema.TRACKS:
        return _tracks(rows, standings, stored)
    is_weak = standings < _REPLACES
    scopes, stored_scopes = _scopes(table, rows, stored)
    is_covered = np.isin(scopes, np.concatenate([stored_scopes, scopes[~is_weak]]))
    return keep(rows, ~is_weak | ((standings == _FILLS_GAPS) & ~is_covered))


def _scopes(table: schema.Table, rows: pa.Table, stored: pa.Table) -> list[NDArray[np.int64]]:
    """For the rows of both, a number for each set of rows that an import replaces as one."""
    scopes = np.zeros(len(rows) + len(stored), np.int64)
    for name in table.key[: table.scope]:
        scopes = scopes << 32 | encode(rows[name], stored[name])[0]
    return np.split(scopes, [len(rows)])


def _tracks(rows: pa.Table, standings: NDArray[np.int8], stored: pa.Table) -> pa.Table:
    """A null keeps the stored value. Of several rows of a track the last wins, so weak rows go first."""
    codes, ids = encode(stored["track_id"], rows["track_id"])
    stored_ids, sent_ids = np.split(codes, [len(stored)])

    def is_known(name: str) -> Mask:
        known = np.zeros(len(ids), np.bool_)
        known[stored_ids] = _is_filled(stored, name)
        return known[sent_ids]

    columns = {"track_id": rows["track_id"]}
    for name in set(rows.column_names) - {"track_id"}:
        is_gap = ~is_known(name) & ~is_known(_GOES_WITH.get(name, name))
        holds = (standings == _REPLACES) | ((standings == _FILLS_GAPS) & is_gap & _is_filled(rows, name))
        columns[name] = whole(rows[name]).take(pa.array(np.arange(len(rows)), mask=~holds))
    return pa.table(columns).take(np.argsort(standings, kind="stable"))


def _is_filled(tracks: pa.Table, name: str) -> Mask:
    return numbers(pc.not_equal(tracks[name], schema.TRACKS.column(name).default).fill_null(False))
