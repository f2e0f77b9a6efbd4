"""CSV and its relatives, with the true line of every row.

Arrow parses the lines that are each one well-formed row. Its parser cannot say where a row was, and lets a
stray quote swallow the rows after it, so the remaining lines go through `Dialect.record`.

DuckDB's parser would lose data on ordinary files. It rejects the title `"Heroes" (live)`, or cuts it to
`Heroes (live` when it is not strict. After a stray quote it drops good rows without reporting them, and its
line numbers are wrong after a quoted line break.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.formats.decoding import PREVIEW_BYTES, Text
from deepcuts_core.ingest.frames import Fault, Frame, consecutive_lines
from deepcuts_core.ingest.results import Lines

SEPARATORS = ",\t;|"
_TITLE_ROWS = 50
# How far a quoted cell may reach into the next block.
_LONGEST_RECORD = 2**20
_LINE = re.compile(rb"(?m)^.+\n")
_BLANKS = "\0 \t\r\n\xa0\u200b\u3000\ufeff"


@dataclass(frozen=True)
class Record:
    cells: list[str]
    end: int
    open_quote: bool


@dataclass(frozen=True)
class Dialect:
    separator: str

    @cached_property
    def _cell(self) -> re.Pattern[bytes]:
        end = re.escape(self.separator) + "\n"
        return re.compile(f'(?: *"((?:[^"]++|"")*+)"[ \r]*|([^{end}]*))([{end}])'.encode())

    def row_pattern(self, width: int) -> str:
        separator = f"\\x{ord(self.separator):02x}"
        cell = rf'(?:"(?:[^"\r]|"")*"| *(?:[^ "\r{separator}][^\r{separator}]*)?)'
        return rf"^{cell}(?:{separator}{cell}){{{width - 1}}}\n$"

    def record(self, block: bytes, start: int, stop: int) -> Record:
        """Quotes that do not enclose a whole cell are text, as in `"Heroes" (live)`."""
        cells = []
        open_quote = False
        for match in self._cell.finditer(block, start, stop):
            quoted, bare, ending = match.groups()
            cells.append((bare if quoted is None else quoted.replace(b'""', b'"')).decode())
            open_quote |= quoted is None and bare.startswith(b'"') and bare.count(b'"') % 2 == 1
            if ending == b"\n":
                stop = match.end()
                break
        # Tab-separated files are often written with no quoting at all.
        return Record(cells, stop, open_quote and self.separator != "\t")


@dataclass(frozen=True)
class Header:
    dialect: Dialect
    names: tuple[str, ...]
    # The lines before the first row.
    lines: int = 0
    title_rows: int = 0


def find_header(text: Text, is_known: Callable[[str], bool], least_columns: int) -> Header:
    """The early line, and the separator, that give the most known column names."""
    head = next(text.blocks(PREVIEW_BYTES), b"")
    starts = [line.start() for line in re.finditer(rb"(?m)^.*[^\s,;|].*$", head)][:_TITLE_ROWS]
    if not starts:
        raise InvalidArgument(f"{text.source.name} is empty. A table needs at least a header row.")
    candidates = []
    for title_rows, start in enumerate(starts):
        for dialect in map(Dialect, SEPARATORS):
            record = dialect.record(head, start, len(head))
            names = tuple(cell.strip(_BLANKS) for cell in record.cells)
            candidates.append(Header(dialect, names, head.count(b"\n", 0, record.end), title_rows))
    best = max(candidates, key=lambda header: len(set(filter(is_known, header.names))))
    if sum(map(is_known, best.names)) >= least_columns:
        return best
    # Nothing fits. The first row of several cells makes for the most helpful refusal.
    return max(candidates, key=lambda header: (len(header.names) > 1, -header.title_rows, len(header.names)))


def delimited_frames(text: Text, header: Header) -> Iterator[Frame]:
    line = header.lines + 1
    blocks = text.blocks()
    pending = b""
    for block in blocks:
        pending += block
        if pending.count(b"\n") >= header.lines:
            break
    pending = pending.split(b"\n", header.lines)[-1]
    while True:
        following = next(blocks, b"")
        frame, used_bytes, used_lines = _parse(text, pending, header, line, last=not following)
        yield frame
        if not following:
            return
        pending = pending[used_bytes:] + following
        line += used_lines


def _parse(text: Text, block: bytes, header: Header, first_line: int, last: bool) -> tuple[Frame, int, int]:
    """The block's rows, and how many of its bytes and lines they take."""
    width = len(header.names)
    if (table := _parse_unquoted(block, header)) is not None:
        return _frame(header, table, consecutive_lines(first_line, len(table)), []), len(block), len(table)

    offsets = np.append(0, np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")) + 1)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(block)]
    lines = pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)
    plain = np.array(pc.match_substring_regex(lines, header.dialect.row_pattern(width)))
    count = len(lines) if last else int(np.searchsorted(offsets, len(block) - _LONGEST_RECORD))

    rows: dict[int, list[str]] = {}
    faults: list[Fault] = []
    for index, after, record in _irregular_records(block, offsets, np.flatnonzero(~plain[:count]), header):
        if record.open_quote and _never_closes(block, record.end, header):
            raise text.too_long("a quote is not closed, and its cell", first_line + index, _LONGEST_RECORD)
        plain[index:after] = False
        count = max(count, after)
        if problem := _problem(record, width):
            faults.append((first_line + index, problem))
        else:
            rows[index] = (record.cells + [""] * width)[:width]
    plain[count:] = False

    table = _arrow_rows(pc.binary_join(_as_one_list(lines.filter(plain)), _NOTHING)[0].as_buffer(), header)
    indexes = np.flatnonzero(plain)
    if rows:
        irregular = pa.table(
            [list(column) for column in zip(*rows.values(), strict=True)], schema=table.schema
        )
        indexes = np.append(indexes, list(rows))
        table = pa.concat_tables([table, irregular]).take(np.argsort(indexes))
    numbers = (np.sort(indexes) + first_line).astype(np.int32)
    return _frame(header, table, numbers, faults), int(offsets[count]), count


_TOTAL = re.compile(
    r"(?i)(?:(?:grand |sub)?totals?|totale|totaa?l|sum|summe|summa|gesamt|gesamtergebnis|итого|合計):?"
)
_SUM = re.compile(r"[\d\s.,:'%-]+")
_NOTHING = pa.scalar("", pa.large_string())


def _as_one_list(values: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays([0, len(values)], values)


def _parse_unquoted(block: bytes, header: Header) -> pa.Table | None:
    if b'"' in block or b"\r" in block:
        return None
    try:
        return _arrow_rows(pa.py_buffer(block), header)
    except pa.ArrowInvalid:
        return None


def _arrow_rows(lines: pa.Buffer, header: Header) -> pa.Table:
    schema = pa.schema((str(index), pa.string()) for index in range(len(header.names)))
    if not lines.size:
        return schema.empty_table()
    return csv.read_csv(
        lines,
        csv.ReadOptions(column_names=schema.names, block_size=lines.size + 1, use_threads=False),
        csv.ParseOptions(delimiter=header.dialect.separator, ignore_empty_lines=False),
        csv.ConvertOptions(column_types=schema, check_utf8=False),
    )


def _irregular_records(
    block: bytes, offsets: NDArray[np.int64], indexes: NDArray[np.intp], header: Header
) -> Iterator[tuple[int, int, Record]]:
    """Each record that starts on one of these lines, after its first line and the line that follows it."""
    after = 0
    for index in indexes.tolist():
        if index < after:
            continue
        start, line_end = int(offsets[index]), int(offsets[index + 1])
        record = header.dialect.record(block, start, max(line_end, start + _LONGEST_RECORD))
        if record.end > line_end and _problem(record, len(header.names)):
            # Two stray quotes, not a cell of several lines.
            record = header.dialect.record(block, start, line_end)
        after = index + block.count(b"\n", start, record.end)
        yield index, after, record


def _never_closes(block: bytes, start: int, header: Header) -> bool:
    """After a stray quote come more rows. An endless cell has neither those nor a closing quote."""
    stop = start + _LONGEST_RECORD
    if stop > len(block):
        return False
    for line in _LINE.finditer(block, start, stop):
        record = header.dialect.record(block, line.start(), line.end())
        is_row = len(record.cells) > 1 or len(header.names) == 1
        if line[0].count(b'"') % 2 or (is_row and not _problem(record, len(header.names))):
            return False
    return True


def _problem(record: Record, width: int) -> str | None:
    """Spreadsheets add and drop blank cells at the end of a row, so those are no problem."""
    cells = record.cells
    if record.open_quote:
        return "a quote is not closed"
    if any(map(str.strip, cells[width:])):
        return f"{len(cells)} cells where {width} are expected: quote any cell that holds the separator"
    if len(cells) == 1 < width and cells[0].strip(_BLANKS):
        return f"1 cell where {width} are expected"
    return None


def _frame(header: Header, table: pa.Table, lines: Lines, faults: list[Fault]) -> Frame:
    """Trims the cells, and drops empty rows, repeats of the header and a closing row of totals."""
    columns = [_trimmed(column.combine_chunks()) for column in table.columns]
    repeats = _rows_of(columns, header.names)
    faults += [(line, "the row repeats the header") for line in lines[repeats].tolist()]
    keep = ~(repeats | _rows_of(columns, ("",) * len(columns)))
    if len(kept := np.flatnonzero(keep)) > 1 and _is_total(columns, last := int(kept[-1])):
        faults.append((int(lines[last]), "the row is a total"))
        keep[last] = False
    if not keep.all():
        columns, lines = [column.filter(keep) for column in columns], lines[keep]
    return Frame(header.names, dict(enumerate(columns)), lines, faults, header.dialect.separator == ";")


def _is_total(columns: list[pa.Array], row: int) -> bool:
    """A label that no other row has, and then only numbers."""
    (column, label), *rest = [(column, cell) for column in columns if (cell := column[row].as_py())]
    return (
        _TOTAL.fullmatch(label) is not None
        and len(columns) > 1
        and all(_SUM.fullmatch(cell) for _, cell in rest)
        and pc.equal(column, label).true_count == 1
    )


def _trimmed(cells: pa.Array) -> pa.Array:
    cells = pc.utf8_trim(cells, _BLANKS)
    # Postgres and MySQL write a null as \N.
    null = pc.equal(cells, r"\N")
    return pc.if_else(null, "", cells) if null.true_count else cells


def _rows_of(columns: list[pa.Array], values: tuple[str, ...]) -> NDArray[np.bool_]:
    same = np.ones(len(columns[0]), np.bool_)
    for column, value in zip(columns, values, strict=True):
        if same.any():
            same &= np.asarray(pc.equal(column, value))
    return same
