"""Turns an export's records into rows with canonical names, so no other field of theirs goes any further."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.formats.delimited import SEPARATORS, Dialect
from deepcuts_core.ingest.formats.json_records import Record, as_object, is_json, record_frames
from deepcuts_core.ingest.formats.reader import File
from deepcuts_core.ingest.results import Note, Result
from deepcuts_core.ingest.tables import read_tables

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_START, _FIRST_ROWS = 10_000, 5


class PassedOver(NamedTuple):
    """A record that is no fault and no music."""

    what: str


# Its values by column, or why it cannot be read, or what it is instead.
Row: TypeAlias = dict[str, Any] | str | PassedOver
Rows: TypeAlias = Iterable[tuple[int, Row]]

NO_TRACK = PassedOver("rows that name no track")
SPOKEN = PassedOver("podcasts and audiobooks")
VIDEO = PassedOver("videos")
NOW_PLAYING = PassedOver('"now playing" rows')


def read_rows(file: File, table: str, rows: Rows) -> Iterator[Result]:
    """`--table tracks` takes only the tracks of listens or playlists."""
    options, name = file.context.options, file.source.name
    if options.table not in (None, "tracks", table):
        raise InvalidArgument(f"{name} holds {table}, and not {options.table}. Leave out --table.")
    passed_over: Counter[str] = Counter()
    frames = record_frames(_music(rows, passed_over), bool)
    options = replace(options, table=options.table or table, columns={}, attributes=())
    yield from read_tables(file.source, frames, options)
    for what, number in passed_over.items():
        yield Note(name, f"passed over {what}: {number:,}")


def _music(rows: Rows, passed_over: Counter[str]) -> Iterator[Record]:
    for line, row in rows:
        if isinstance(row, dict):
            row = {column: value for column, value in row.items() if value is not None}
            row = row if row.get("title", "") != "" or row.get("track_id") else NO_TRACK
        if isinstance(row, PassedOver):
            passed_over[row.what] += 1
        else:
            yield line, row


def each(records: Iterable[Record], convert: Callable[[dict[str, Any]], Row]) -> Rows:
    return ((line, record if isinstance(record, str) else convert(record)) for line, record in records)


def has_keys(file: File, *keys: str) -> bool:
    """Whether the file is JSON with all these keys near its start, and none that the user has mapped."""

    def has(key: str) -> bool:
        return re.search(rf'"{re.escape(key)}"\s*:', file.text.preview) is not None

    mapped = filter(None, file.context.options.columns.values())
    return is_json(file) and all(map(has, keys)) and not any(map(has, mapped))


def first_rows(file: File) -> dict[Dialect, list[list[str]]]:
    """The cells of the first few lines, as each separator would give them."""
    lines = [f"{line}\n".encode() for line in file.text.preview[:_START].strip().split("\n")[:_FIRST_ROWS]]
    return {
        dialect: [dialect.record(line, 0, len(line)).cells for line in lines]
        for dialect in map(Dialect, SEPARATORS)
    }


def at(value: Any, *keys: str) -> Any:
    """What lies under these keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def listed(value: Any) -> list[Any]:
    """Last.fm writes a list of one as its element."""
    return value if isinstance(value, list) else [] if value is None else [value]


def unwrapped(records: Iterable[Record], *wrappers: str) -> Iterator[Record]:
    """The objects inside an API's pages of results. Each has the line of its page."""
    for line, record in records:
        if wrapper := next((key for key in wrappers if isinstance(record, dict) and key in record), None):
            yield from unwrapped(((line, as_object(item)) for item in listed(at(record, wrapper))), *wrappers)
        else:
            yield line, record


def named_playlist(file: File, title: str) -> dict[str, str]:
    """The id and the title of a playlist that has only a name, which others and other listeners may share."""
    listener, taken = file.context.options.listener, file.context.account.playlist_names
    name = f"{listener}/{title}" if listener else title
    taken[name] += 1
    return {"playlist_id": name if taken[name] == 1 else f"{name} #{taken[name]}", "playlist_title": title}
