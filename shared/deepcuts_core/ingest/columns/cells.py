"""One column of a file, as the values of a canonical column."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.catalogue.schema import TEXT, TIME, VECTOR, Column
from deepcuts_core.catalogue.values import SHOWN_LENGTH, problems, stored_text
from deepcuts_core.ingest.columns.ambiguity import Convention
from deepcuts_core.ingest.columns.dates import LEAST_UNIX_TIME
from deepcuts_core.ingest.columns.durations import DURATION, MS_PLAYED, Durations
from deepcuts_core.ingest.columns.headers import plain
from deepcuts_core.ingest.columns.numbers import Kind, floats, parse_numbers
from deepcuts_core.ingest.columns.times import (
    parse_times,
    release_dates,
    times_of_numbers,
    times_of_timestamps,
    year_of_date,
)
from deepcuts_core.ingest.columns.vectors import read_vectors
from deepcuts_core.ingest.frames import Cells
from deepcuts_core.ingest.options import ReadOptions

_FLAG_WORDS = {
    True: "true t yes y 1 1.0 on x ✓ wahr vrai verdadero ja oui si sí",
    False: "false f no n 0 0.0 off falsch faux falso nein non",
}
_FLAGS = {word: flag for flag, words in _FLAG_WORDS.items() for word in words.split()}
# How programs write "no value". In a column of text, these are titles and tags like any other.
_ABSENT = ["", "NULL", "null", "None", "N/A", "n/a", "#N/A", "-", "NaT", "NA"]


@dataclass(frozen=True)
class Converted:
    values: pa.Array
    # Null where the cell is fine. None if they all are.
    reasons: pa.Array | None


class Converter:
    """Converts one column of one file, and remembers the conventions that its values have shown."""

    def __init__(self, column: Column, header: str, options: ReadOptions) -> None:
        self.column = column
        self._kind = _kind_of(column, header)
        self._durations = Durations(header, options)
        self._has_dates, self._small_time = False, ""
        self._decimal = Convention(options.decimal)
        self._order = Convention(options.date_order)

    def remarks(self) -> Iterator[str]:
        name = self.column.name
        if self._decimal.guessed:
            yield (
                f'{name} "{self._decimal.guessed}" was read as a number of thousands. '
                "If its mark is a decimal point, say so with --decimal."
            )
        if self._small_time:
            yield f'{name} holds small numbers, such as "{self._small_time}": read as seconds since 1970'

    def convert(self, cells: Cells, semicolons: bool) -> Converted:
        column = self.column
        if column.type == VECTOR:
            return Converted(*read_vectors(column, cells))
        found = []
        if isinstance(cells, list):
            cells = pa.array([_text_of_object(cell, column) for cell in cells], TEXT)
            found.append(_where(cells.is_null(), "is not plain text"))
        elif pa.types.is_floating(cells.type):
            cells = pc.if_else(pc.is_nan(cells), None, cells)
        if column.code == "date":
            days = _as_text(_without_blanks(cells, column)).dictionary_encode()
            cells = pa.array(release_dates(days.dictionary.to_pylist(), self._order), TEXT).take(days.indices)
        if column.type == TEXT:
            cells = _as_text(_without_blanks(cells, column) if column.code else cells).fill_null("")
            values = cells.dictionary_encode() if column.code else cells
            if column.default is None:
                values = pc.if_else(pc.equal(values, ""), None, values)
        else:
            cells = _without_blanks(cells, column)
            values, expected = self._parse(cells, semicolons)
            found.append(_where(pc.and_(cells.is_valid(), values.is_null()), f"is not {expected}"))
            if column.required:
                found.append(_where(cells.is_null(), "is blank"))
        reasons = _reasons(column, cells, [*found, problems(column, values)])
        if reasons is not None:
            values = pc.if_else(reasons.is_valid(), None, cells if column.code else values)
        if column.code:
            values = _each_distinct(values, partial(stored_text, column), TEXT)
        values = (values.cast(pa.int64()) if column.type == TIME else values).cast(column.type)
        # What a blank count means depends on the rest of its row.
        stays_blank = column.default is None or column.name == "plays"
        return Converted(values if stays_blank else values.fill_null(column.default), reasons)

    def _parse(self, cells: pa.Array, semicolons: bool) -> tuple[pa.Array, str]:
        """The values, null where there is none, and what a cell should have been."""
        column = self.column
        if column.type == pa.bool_():
            return _each_distinct(cells, lambda text: _FLAGS.get(text.lower()), pa.bool_()), "yes or no"
        if column.type == TIME:
            return self._without_small_numbers(self._times(cells), cells), "a date or a time"
        if column.name in (DURATION.name, MS_PLAYED.name):
            return self._durations.milliseconds(_as_text(cells)), "a length of time"
        numbers = self._numbers(cells, semicolons)
        if column.name == "year":
            years = _each_distinct(cells, year_of_date, pa.float64())
            return pc.coalesce(years, numbers), "a year or a date with a four-digit year"
        return numbers, "a number"

    def _numbers(self, cells: pa.Array, semicolons: bool) -> pa.Array:
        if pa.types.is_integer(cells.type) or cells.type == pa.float64():
            return cells.cast(pa.float64(), safe=False)
        if _is_number(cells.type):
            # By way of text, a 32-bit 0.1 stays 0.1.
            return _as_text(cells).cast(pa.float64())
        encoded = _as_text(cells).dictionary_encode()
        numbers = parse_numbers(encoded.dictionary, self._kind, self._decimal, semicolons)
        if self._kind is Kind.FRACTION:
            numbers = pc.if_else(pc.ends_with(encoded.dictionary, "%"), pc.divide(numbers, 100), numbers)
        return numbers.take(encoded.indices)

    def _times(self, cells: pa.Array) -> pa.Array:
        if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
            return times_of_timestamps(cells)
        if _is_number(cells.type):
            return times_of_numbers(cells.cast(pa.float64(), safe=False))
        return parse_times(_as_text(cells), self._order)

    def _without_small_numbers(self, times: pa.Array, cells: pa.Array) -> pa.Array:
        """Among dates, 64 is no time in 1970. Logs write 0 where they know no time."""
        is_known = pc.greater(times, 0)
        is_small = pc.and_(is_known, pc.less(times, LEAST_UNIX_TIME))
        if not is_small.true_count:
            self._has_dates |= is_known.true_count > 0
            return times
        numbers = floats(_as_text(cells))
        is_small = pc.and_(is_small, pc.equal(times, pc.floor(numbers))).fill_null(False)
        # A column of small numbers may hold a few that pass for a spreadsheet's days.
        is_certain = pc.and_(is_known, pc.greater(numbers, LEAST_UNIX_TIME).fill_null(True))
        self._has_dates |= is_certain.true_count > 0 or is_known.true_count >= 2 * is_small.true_count
        if self._has_dates:
            return pc.if_else(is_small, None, times)
        self._small_time = self._small_time or str(cells.filter(is_small)[0])
        return times


def _kind_of(column: Column, header: str) -> Kind:
    if pa.types.is_integer(column.type):
        return Kind.WEIGHT if plain(header) in ("weight", "rating", "score") else Kind.COUNT
    return Kind.FRACTION if column.most == 1 else Kind.MEASURE


def as_texts(cells: Cells) -> pa.Array:
    """Each cell as text. It is blank if it has no value, or none that can stand in one cell."""
    if isinstance(cells, list):
        cells = pa.array([_text_of_object(cell, Column("")) for cell in cells], TEXT)
    return _as_text(cells).fill_null("")


def take(cells: Cells, rows: Iterable[int]) -> Cells:
    return [cells[row] for row in rows] if isinstance(cells, list) else cells.take(rows)


def first_rows(encoded: pa.DictionaryArray) -> np.typing.NDArray[np.intp]:
    """Where each distinct value first stands. Arrow numbers them in that order."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(np.asarray(encoded.indices)), prepend=-1))


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def _as_text(cells: pa.Array) -> pa.Array:
    if not pa.types.is_floating(cells.type):
        return cells.cast(TEXT)
    # pandas stores a column of whole numbers as floats once one of them is missing.
    whole = pc.and_(pc.equal(cells, pc.floor(cells)), pc.less(pc.abs(cells), 2.0**63))
    digits = pc.if_else(whole, cells, None).cast(pa.int64()).cast(TEXT)
    return pc.if_else(pc.is_nan(cells), None, pc.coalesce(digits, cells.cast(TEXT)))


def _text_of_object(cell: Any, column: Column) -> str | None:
    """None for a value that cannot stand in one cell."""
    if isinstance(cell, list) and len(cell) < 2 and all(isinstance(item, str) for item in cell):
        cell = "".join(cell)
    if isinstance(cell, list | dict):
        return None
    if cell != cell:
        return ""
    if isinstance(cell, float):
        # With an exponent, 1.234 cannot be taken for a thousand.
        cell = int(cell) if cell.is_integer() else cell if column.type == TEXT else f"{cell:.17e}"
    text = "" if cell is None else str(cell)
    # JSON can hold half a character.
    return text if text.encode(errors="replace").decode() == text else None


def _without_blanks(cells: pa.Array, column: Column) -> pa.Array:
    if cells.type not in (TEXT, pa.large_string(), pa.string_view()):
        return cells
    cells = pc.utf8_trim_whitespace(cells.cast(TEXT))
    if pc.string_is_ascii(cells).false_count:
        # Full-width digits and no-break spaces.
        cells = pc.utf8_normalize(cells, "NFKC")
    # NA is Namibia.
    absent = pc.is_in(cells, pa.array(_ABSENT[:-1] if column.code == "country" else _ABSENT))
    return pc.if_else(absent, None, cells) if absent.true_count else cells


def _each_distinct(cells: pa.Array, read: Callable[[str], object], kind: pa.DataType) -> pa.Array:
    encoded = cells if pa.types.is_dictionary(cells.type) else _as_text(cells).dictionary_encode()
    return pa.array(map(read, encoded.dictionary.to_pylist()), kind).take(encoded.indices)


def _where(invalid: pa.Array, problem: str) -> pa.Array | None:
    return pc.if_else(invalid, problem, pa.scalar(None, TEXT)) if invalid.true_count else None


def _reasons(column: Column, cells: pa.Array, checks: list[pa.Array | None]) -> pa.Array | None:
    """Each cell's first problem, as in `weight "high" is not a number`."""
    found = [check for check in checks if check is not None]
    if not found:
        return None
    texts = pc.utf8_slice_codeunits(cells.cast(TEXT), 0, SHOWN_LENGTH).fill_null("")
    shown = pc.if_else(pc.equal(texts, ""), "", pc.binary_join_element_wise('"', texts, '" ', ""))
    return pc.binary_join_element_wise(f"{column.name} ", shown, pc.coalesce(*found), "")
