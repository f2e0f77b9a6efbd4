"""Exportify's CSV files. Each is one playlist, even if the playlist is called Songs."""

from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa

from deepcuts_core.ingest.columns.headers import is_exported_playlist, match_columns, plain
from deepcuts_core.ingest.formats.delimited import delimited_frames, find_header
from deepcuts_core.ingest.formats.exports.rows import first_rows, named_playlist
from deepcuts_core.ingest.formats.reader import File, Reader
from deepcuts_core.ingest.frames import Frame
from deepcuts_core.ingest.results import Result


def _is_playlist(file: File) -> bool:
    return file.context.options.table in (None, "playlists") and any(
        is_exported_playlist(row) or {"trackuri", "artistnames", "addedat"} <= set(map(plain, row))
        for rows in first_rows(file).values()
        for row in rows
    )


def _read(file: File) -> Iterator[Result]:
    context = file.context
    header = find_header(file.text, context.is_known, 2)
    frames = delimited_frames(file.text, header)
    if "playlist_id" not in match_columns("playlists", header.names, context.options.columns, vague=False):
        # Exportify writes the spaces of a name as underscores.
        names = named_playlist(file, file.stem) | {"playlist_title": file.stem.replace("_", " ")}
        frames = (_with_constants(frame, names) for frame in frames)
    return context.read_tables(file.source, frames, "playlists")


def _with_constants(frame: Frame, values: dict[str, str]) -> Frame:
    columns = (pa.repeat(value, len(frame.lines)) for value in values.values())
    added = dict(enumerate(columns, len(frame.headers)))
    return replace(frame, headers=(*frame.headers, *values), columns=frame.columns | added)


READER = Reader((".csv",), _is_playlist, _read)
