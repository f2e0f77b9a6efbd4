"""JSON Lines, and JSON files that hold one object or an array of objects."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from deepcuts import limits
from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.formats.decoding import Text
from deepcuts_core.ingest.formats.reader import File, Reader
from deepcuts_core.ingest.frames import Fault, Frame, as_cells
from deepcuts_core.ingest.results import Result

# An object, or the reason why there is none, after its line.
Record: TypeAlias = tuple[int, dict[str, Any] | str]

_FRAME_ROWS = 50_000
_DECODER = json.JSONDecoder(strict=False)
_BETWEEN_VALUES = re.compile(r"[\s,\x1a]*")
# An array, perhaps as the only member of an object: {"tracks": [{...
_ARRAY = re.compile(r'\s*(\{\s*"[^"]*"\s*:\s*)?\[(?=\s*[{\]])')
_ARRAY_END = re.compile(r"\]\s*\}?\s*\x1a?")


def _is_json(file: File) -> bool:
    starts_as_json = re.match(r'\s*(\{\s*["}]|\[\s*[{\]])', file.text.preview) is not None
    return starts_as_json or file.source.place.suffix in (".jsonl", ".ndjson")


def _read(file: File) -> Iterator[Result]:
    return file.context.read_tables(file.source, record_frames(_records(file.text), file.context.is_known))


READER = Reader((".json", ".jsonl", ".ndjson"), _is_json, _read)


def _records(text: Text) -> Iterator[Record]:
    head = text.preview.lstrip()
    first, _, rest = head.partition("\n")
    if re.match(r"\[\s*[{\]]|\{\s*\n", head) or (_ARRAY.match(first) and not rest.lstrip().startswith("{")):
        return _document_records(text)
    return _line_records(text)


def record_frames(records: Iterable[Record], is_known: Callable[[str], bool]) -> Iterator[Frame]:
    """The columns are all the keys seen so far."""
    keys: dict[str, Any] = {}
    records = iter(records)
    while True:
        rows: list[dict[str, Any]] = []
        lines: list[int] = []
        faults: list[Fault] = []
        for line, record in islice(records, _FRAME_ROWS):
            if isinstance(record, str):
                faults.append((line, record))
            elif record:
                keys |= record
                rows.append(record)
                lines.append(line)
        if not rows and not faults:
            return
        columns = {
            index: as_cells([row.get(key) for row in rows]) for index, key in enumerate(keys) if is_known(key)
        }
        yield Frame(tuple(keys), columns, np.asarray(lines, np.int32), faults)


def parse_object(text: str | bytes) -> dict[str, Any] | str:
    try:
        return _object(_DECODER.decode(text) if isinstance(text, str) else json.loads(text, strict=False))
    except (ValueError, RecursionError) as error:
        return _complaint(error)


def _object(value: Any) -> dict[str, Any] | str:
    return value if isinstance(value, dict) else "not a JSON object"


def _complaint(error: Exception) -> str:
    return f"not valid JSON: {error.msg if isinstance(error, json.JSONDecodeError) else error}"


def _line_records(text: Text) -> Iterator[Record]:
    for first, lines in text.lines():
        for number, line in enumerate(lines, first):
            if line := line.strip(" \t\r,\ufeff"):
                yield number, parse_object(line)


def _document_records(text: Text) -> Iterator[Record]:
    """Decodes value by value, to know each one's line and to hold only a window of the file."""
    pieces = text.pieces(limits.RECORD_BYTES // 4)
    window, is_last = _filled("", pieces)
    array = _ARRAY.match(window)
    if array and array[1] and _is_one_of_several(window):
        array = None
    position = array.end() if array else 0
    line, counted = 1, 0
    while True:
        if not is_last and len(window) - position <= limits.RECORD_BYTES:
            line += window.count("\n", counted, position)
            (window, is_last), position, counted = _filled(window[position:], pieces), 0, 0
        start = _skip(window, position)
        if is_last and start == len(window):
            break
        line, counted = line + window.count("\n", counted, start), start
        if is_last and array and _ARRAY_END.fullmatch(window, start):
            return
        try:
            value, end = _DECODER.raw_decode(window, start)
        except (ValueError, RecursionError) as error:
            if _reach(error) - position > limits.RECORD_BYTES:
                raise text.too_long("the record", line, limits.RECORD_BYTES) from None
            line += window.count("\n", start, getattr(error, "pos", start))
            raise InvalidArgument(f"{text.source.name} line {line}: {_complaint(error)}") from None
        if end - position > limits.RECORD_BYTES:
            raise text.too_long("the record", line, limits.RECORD_BYTES)
        position = end
        yield line, _object(value)
    if array:
        raise InvalidArgument(f"{text.source.name} line {line}: the file ends before its array does")


def _filled(window: str, pieces: Iterator[str]) -> tuple[str, bool]:
    """A window that is well past the longest record, or else reaches the end of the file, and which it is."""
    for piece in pieces:
        window += piece
        if len(window) > 1.1 * limits.RECORD_BYTES:
            return window, False
    return window, True


def _is_one_of_several(window: str) -> bool:
    """Whether the array at the start is just a field of a record, and not the list of all records."""
    try:
        first, end = _DECODER.raw_decode(window, _skip(window, 0))
    except (ValueError, RecursionError):
        return False
    return len(first) > 1 or _skip(window, end) < len(window)


def _reach(error: Exception) -> int:
    """How far the decoder got. For a string with no end, it gives only the start."""
    if not isinstance(error, json.JSONDecodeError):
        return 0
    return len(error.doc) if error.msg.startswith("Unterminated") else error.pos


def _skip(document: str, position: int) -> int:
    match = _BETWEEN_VALUES.match(document, position)
    return match.end() if match else position
