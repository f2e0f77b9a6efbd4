"""JSON Lines, and JSON files that hold one object or an array of objects."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np

from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.columns.headers import plain, table_named_by
from deepcuts_core.ingest.formats.decoding import Text
from deepcuts_core.ingest.formats.json_values import ARRAY, DECODER, complaint, document_values
from deepcuts_core.ingest.formats.reader import File, Reader
from deepcuts_core.ingest.frames import Fault, Frame, as_cells
from deepcuts_core.ingest.options import LISTS
from deepcuts_core.ingest.results import Result

# An object, or the reason why there is none, after its line.
Record: TypeAlias = tuple[int, dict[str, Any] | str]

_FRAME_ROWS = 50_000
# Vectors fill a frame sooner. Their numbers are counted in one record of every so many.
_FRAME_LIST_ITEMS, _COUNTED_EVERY = 1_000_000, 50
# A record with one of these is a playlist, an album or a page of results, though it has a name and an id.
_HOLDERS = ("tracks", "songs", "items", "tracklist")


def is_json(file: File) -> bool:
    starts_as_json = re.match(r'\s*(\{\s*["}]|\[\s*(\[\s*)?[{\]])', file.text.preview) is not None
    return starts_as_json or file.source.place.suffix in (".jsonl", ".ndjson")


def _read(file: File) -> Iterator[Result]:
    context = file.context
    records = json_records(file.text)
    start = list(islice(records, 1))
    first = start[0][1] if start and isinstance(start[0][1], dict) else {}
    refusal = (
        f"{file.source.name} is nested JSON, in none of the layouts that docs/exports.md lists. "
        "Flatten it to one object for each row."
    )
    is_named = context.options.table or table_named_by(file.source.place)
    if not is_named and _holds_tracks(first):
        raise InvalidArgument(refusal)
    try:
        yield from context.read_tables(file.source, record_frames(chain(start, records), context.is_known))
    except InvalidArgument as error:
        if _is_nested(first):
            raise InvalidArgument(f"{refusal} Read as it is, {error}") from None
        raise


READER = Reader((".json", ".jsonl", ".ndjson"), is_json, _read)


def _is_nested(record: dict[str, Any]) -> bool:
    """Tags and genres are part of a flat record, even as objects."""
    return any(
        isinstance(value[0] if isinstance(value, list) and value else value, dict)
        for key, value in record.items()
        if plain(key) not in LISTS
    )


def _holds_tracks(record: dict[str, Any]) -> bool:
    return any(plain(key) in _HOLDERS and isinstance(value, list | dict) for key, value in record.items())


def json_records(text: Text) -> Iterator[Record]:
    """The objects of an array of arrays come as those of one array."""
    head = text.preview.lstrip()
    first, _, rest = head.partition("\n")
    if re.match(r"\[\s*[{\[\]]|\{\s*\n", head) or (ARRAY.match(first) and not rest.lstrip().startswith("{")):
        return (
            (line, as_object(item))
            for line, value in document_values(text)
            for item in (
                value if isinstance(value, list) and value and isinstance(value[0], dict) else [value]
            )
        )
    return _line_records(text)


def record_frames(records: Iterable[Record], is_known: Callable[[str], bool]) -> Iterator[Frame]:
    """The columns are all the keys seen so far."""
    keys: dict[str, Any] = {}
    records = iter(records)
    while True:
        rows: list[dict[str, Any]] = []
        lines: list[int] = []
        faults: list[Fault] = []
        items = 0
        for line, record in islice(records, _FRAME_ROWS):
            if isinstance(record, str):
                faults.append((line, record))
            elif record:
                keys |= record
                rows.append(record)
                lines.append(line)
                if not len(rows) % _COUNTED_EVERY:
                    items += _COUNTED_EVERY * sum(len(v) for v in record.values() if isinstance(v, list))
                    if items > _FRAME_LIST_ITEMS:
                        break
        if not rows and not faults:
            return
        columns = {
            index: as_cells([row.get(key) for row in rows]) for index, key in enumerate(keys) if is_known(key)
        }
        yield Frame(tuple(keys), columns, np.asarray(lines, np.int32), faults)


def parse_object(text: str | bytes) -> dict[str, Any] | str:
    try:
        return as_object(DECODER.decode(text) if isinstance(text, str) else json.loads(text, strict=False))
    except (ValueError, RecursionError) as error:
        return complaint(error)


def as_object(value: Any) -> dict[str, Any] | str:
    return value if isinstance(value, dict) else "not a JSON object"


def _line_records(text: Text) -> Iterator[Record]:
    for first, lines in text.lines():
        for number, line in enumerate(lines, first):
            if line := line.strip(" \t\r,\ufeff"):
                yield number, parse_object(line)
