"""One file's frames, as batches of canonical tables and rejected rows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts.errors import InvalidArgument
from deepcuts_core.catalogue.schema import IMPORTABLE
from deepcuts_core.ingest.columns.ambiguity import Ambiguous
from deepcuts_core.ingest.columns.cells import Converted, Converter
from deepcuts_core.ingest.columns.dates import Dates
from deepcuts_core.ingest.columns.layouts import Heading, Layout
from deepcuts_core.ingest.columns.lists import Splitter
from deepcuts_core.ingest.frames import Cells, Frame, as_objects
from deepcuts_core.ingest.options import LISTS, ReadOptions
from deepcuts_core.ingest.results import Batch, Lines, Note, Rejected, Result
from deepcuts_core.ingest.sources import Source

_BATCH_ROWS = 1_000_000


def read_tables(source: Source, frames: Iterable[Frame], options: ReadOptions) -> Iterator[Result]:
    """A wide file's further tables are held back, so that each table's batches come together."""
    readers: dict[str, _TableReader] = {}
    held: dict[str, list[Batch | Rejected]] = {}
    remarks: list[str] = []
    rows_by_line: Counter[int] = Counter()
    table = None
    for frame in frames:
        if frame.faults and not frame.headers:
            raise InvalidArgument(f"{source.name} line {frame.faults[0][0]}: {frame.faults[0][1]}")
        if not options.needs_ids and not Heading(source, frame.headers, options).identifies_songs():
            frame = _numbered(frame, rows_by_line)
        heading = Heading(source, frame.headers, options)
        table = table or heading.table()
        layouts = heading.layouts(table)
        remarks = list(heading.remarks(layouts))
        for layout in layouts:
            reader = readers.setdefault(layout.table, _TableReader(layout.table, source.name, options))
            results = reader.read(frame, layout, with_faults=layout is layouts[0])
            if layout.table == next(iter(readers)):
                yield from results
            else:
                held.setdefault(layout.table, []).extend(results)
    if table is None:
        yield Note(source.name, "holds no rows")
    for reader in readers.values():
        reader.tally.check(source.name)
    for results_of_table in held.values():
        yield from results_of_table
    yield from (Note(source.name, remark) for remark in remarks)


def _numbered(frame: Frame, rows_by_line: Counter[int]) -> Frame:
    """Names each row after its line. JSON may hold many on one."""
    names = []
    for line in frame.lines.tolist():
        rows_by_line[line] += 1
        names.append(f"line {line}" + (f" #{rows_by_line[line]}" if rows_by_line[line] > 1 else ""))
    ids = {len(frame.headers): pa.array(names, pa.string())}
    return replace(frame, headers=(*frame.headers, "track_id"), columns=frame.columns | ids)


@dataclass
class _Tally:
    accepted: int = 0
    rejected: int = 0
    first_problem: str = ""

    def check(self, source: str) -> None:
        if self.rejected > self.accepted:
            raise InvalidArgument(
                f"{source} {self.first_problem}. {self.rejected:,} of {self.rejected + self.accepted:,} rows "
                "cannot be read. If the file holds something else, say what with --table or --column."
            )


class _TableReader:
    def __init__(self, table: str, source: str, options: ReadOptions) -> None:
        self.tally = _Tally()
        self._table = IMPORTABLE[table]
        self._source = source
        self._converters = {column.name: Converter(column, options) for column in self._table.columns}
        self._splitter, self._dates = Splitter(), Dates()

    def read(self, frame: Frame, layout: Layout, with_faults: bool) -> Iterator[Batch | Rejected]:
        cells, lines = self._cells(frame, layout)
        converted = {
            name: self._convert(converter, cells[name], lines, frame.semicolons)
            for name, converter in self._converters.items()
            if name in cells
        }
        rows = pa.table({name: column.values for name, column in converted.items()})
        if (
            "played_at" in cells
            and (is_date := self._dates.among(cells["played_at"], converted["played_at"].values)).any()
        ):
            rows = rows.append_column("date_only", pa.array(is_date))
        faults = frame.faults if with_faults else []
        bad_lines = np.array([line for line, _ in faults], np.int32)
        reasons = pa.array([reason for _, reason in faults], pa.string())
        if problems := [column.reasons for column in converted.values() if column.reasons is not None]:
            problem = pc.coalesce(*problems)
            fine = np.asarray(problem.is_null())
            bad_lines = np.append(bad_lines, lines[~fine])
            reasons = pa.concat_arrays([reasons, problem.drop_null()])
            rows, lines = rows.filter(fine), lines[fine]

        self.tally.accepted += len(rows)
        for start in range(0, max(len(rows), 1), _BATCH_ROWS):
            part = slice(start, start + _BATCH_ROWS)
            yield Batch(self._table.name, rows[part], self._source, lines[part])
        if len(reasons):
            yield self._rejected(bad_lines, reasons)

    def _cells(self, frame: Frame, layout: Layout) -> tuple[dict[str, Cells], Lines]:
        """One cell a row for each column, with lists spread over rows."""
        cells = {name: frame.columns[index] for name, index in layout.columns.items()}
        label = LISTS.get(layout.table)
        entries: dict[str, Cells] = {}
        if label and (layout.listed or _holds_lists(cells[label])):
            rows, entries[label], numbers = self._splitter.split(cells.pop(label))
            if numbers is not None:
                entries[self._table.values[0].name] = numbers
        elif layout.sparse:
            rows = np.flatnonzero([cell not in (None, "") for cell in as_objects(cells[layout.sparse])])
        else:
            return cells, frame.lines
        return {name: _take(column, rows) for name, column in cells.items()} | entries, frame.lines[rows]

    def _convert(self, converter: Converter, cells: Cells, lines: Lines, semicolons: bool) -> Converted:
        try:
            return converter.convert(cells, semicolons)
        except Ambiguous as doubt:
            values = as_objects(cells)
            row = next(
                (row for row, cell in enumerate(values) if str(cell).strip().startswith(doubt.value)), 0
            )
            where = f"{self._source} line {lines[row]}"
            raise InvalidArgument(f'{where}: {converter.column.name} "{doubt.value}" {doubt}') from None

    def _rejected(self, lines: Lines, reasons: pa.Array) -> Rejected:
        order = np.argsort(lines, kind="stable")
        lines, reasons = lines[order], reasons.take(order)
        self.tally.rejected += len(lines)
        self.tally.first_problem = self.tally.first_problem or f"line {lines[0]}: {reasons[0].as_py()}"
        return Rejected(self._table.name, self._source, lines, reasons)


def _holds_lists(cells: Cells) -> bool:
    return isinstance(cells, list) and any(isinstance(cell, list | dict) for cell in cells)


def _take(cells: Cells, rows: Iterable[int]) -> Cells:
    return [cells[row] for row in rows] if isinstance(cells, list) else cells.take(rows)
