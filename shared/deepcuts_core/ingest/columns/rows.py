"""One table's columns of a file, as batches of valid rows and as rejected rows."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts.errors import InvalidArgument
from deepcuts_core.catalogue.schema import IMPORTABLE, TEXT, Column
from deepcuts_core.ingest.columns.ambiguity import Ambiguous
from deepcuts_core.ingest.columns.artists import credited
from deepcuts_core.ingest.columns.cells import Converted, Converter, as_texts, first_rows, take
from deepcuts_core.ingest.columns.dates import Dates
from deepcuts_core.ingest.columns.durations import DURATION, MS_PLAYED
from deepcuts_core.ingest.columns.headings import EXTRAS
from deepcuts_core.ingest.columns.layouts import Layout
from deepcuts_core.ingest.columns.lists import Splitter, attribute_values
from deepcuts_core.ingest.columns.made_ids import owned_playlist_ids
from deepcuts_core.ingest.columns.skips import with_skips
from deepcuts_core.ingest.columns.vectors import are_filled
from deepcuts_core.ingest.frames import Cells, Frame, as_objects
from deepcuts_core.ingest.options import LISTS, ReadOptions
from deepcuts_core.ingest.results import Batch, Lines, Rejected
from deepcuts_core.kernels.arrays import numbers, with_columns
from deepcuts_core.outcomes.columns import split_ids

_BATCH_ROWS = 1_000_000
# What tells a skip from a play. These are read, but not stored.
_LISTEN_LENGTH = (MS_PLAYED, DURATION, Column("reason_end"))


class RowReader:
    """Follows one table of one file from frame to frame."""

    def __init__(self, table: str, source: str, options: ReadOptions) -> None:
        self._table = IMPORTABLE[table]
        self._columns = (*self._table.columns, *(_LISTEN_LENGTH if table == "listens" else ()))
        self._source, self._options = source, options
        self._converters: dict[str, Converter] = {}
        self._splitter, self._dates = Splitter(), Dates()
        self._described: set[str] = set()
        self._accepted = self._rejected = 0
        self._first_problem = ""
        # For each column whose bad cells cost no row: how many there were, and the first.
        self._passed_over: dict[str, tuple[int, str]] = {}

    def read(self, frame: Frame, layout: Layout, track_ids: Cells | None) -> Iterator[Batch | Rejected]:
        cells = {name: frame.columns[index] for name, index in layout.columns.items()}
        if track_ids is not None:
            cells["track_id"] = track_ids
        lines = frame.lines
        if layout.beside:
            firsts = self._first_rows(cells)
            cells, lines = {name: take(column, firsts) for name, column in cells.items()}, lines[firsts]
        cells, lines = self._spread(cells, lines, layout)
        cells = _completed(cells, layout, len(lines))
        converted = {
            column.name: self._convert(column, cells[column.name], lines, frame, layout)
            for column in self._columns
            if column.name in cells
        }
        rows = self._reconciled(pa.table({name: column.values for name, column in converted.items()}), cells)
        bad_lines = np.array([line for line, _ in frame.faults], np.int32)
        reasons = pa.array([reason for _, reason in frame.faults], TEXT)
        if problems := [column.reasons for column in converted.values() if column.reasons is not None]:
            problem = pc.coalesce(*problems)
            fine = np.asarray(problem.is_null())
            bad_lines = np.append(bad_lines, lines[~fine])
            reasons = pa.concat_arrays([reasons, problem.drop_null()])
            rows, lines = rows.filter(fine), lines[fine]
        if track_ids is not None and "track_id" not in layout.columns:
            reasons = pc.replace_substring(reasons, "track_id is blank", "title is blank")

        self._accepted += len(rows)
        for start in range(0, max(len(rows), not layout.beside), _BATCH_ROWS):
            part = slice(start, start + _BATCH_ROWS)
            yield Batch(self._table.name, rows[part], self._source, lines[part])
        # A track's id is rejected with the listen or the playlist's row that holds it.
        if len(reasons) and not layout.beside:
            yield self._rejection(bad_lines, reasons)

    def check(self) -> None:
        total = self._rejected + self._accepted
        if self._rejected > self._accepted:
            raise InvalidArgument(
                f"{self._source} {self._first_problem}. {self._rejected:,} of {total:,} rows "
                "cannot be read. If the file holds something else, say what with --table or --column."
            )

    def remarks(self) -> Iterator[str]:
        for converter in self._converters.values():
            yield from converter.remarks()
        for name, (count, first) in self._passed_over.items():
            yield f"left {name} out where it cannot be read ({count:,} in all), as on {first}"

    def _rejection(self, lines: Lines, reasons: pa.Array) -> Rejected:
        order = np.argsort(lines, kind="stable")
        lines, reasons = lines[order], reasons.take(order)
        self._rejected += len(lines)
        self._first_problem = self._first_problem or f"line {lines[0]}: {reasons[0].as_py()}"
        return Rejected(self._table.name, self._source, lines, reasons)

    def _first_rows(self, cells: dict[str, Cells]) -> np.typing.NDArray[np.intp]:
        """The rows that describe a track for the first time, or give it another tag or genre."""
        keys = as_texts(cells["track_id"])
        is_wanted = pc.not_equal(as_texts(cells["title"]) if "title" in cells else keys, "")
        if (label := LISTS.get(self._table.name)) and not isinstance(cells[label], list):
            keys = pc.binary_join_element_wise(keys, as_texts(cells[label]), "\0")
        rows = np.flatnonzero(numbers(is_wanted))
        encoded = (keys.filter(is_wanted) if is_wanted.false_count else keys).dictionary_encode()
        distinct = encoded.dictionary.to_pylist()
        is_new = np.fromiter((key not in self._described for key in distinct), np.bool_, len(distinct))
        self._described.update(distinct)
        return rows[first_rows(encoded)[is_new]]

    def _spread(
        self, cells: dict[str, Cells], lines: Lines, layout: Layout
    ) -> tuple[dict[str, Cells], Lines]:
        """One cell a row for each column, with lists spread over rows."""
        label = LISTS.get(layout.table)
        entries: dict[str, Cells] = {}
        if label and (layout.listed or _holds_lists(cells[label])):
            rows, entries[label], weights = self._splitter.split(cells.pop(label))
            if weights is not None:
                entries[self._table.values[0].name] = weights
        elif "name" in layout.constants:
            rows, entries["value"] = attribute_values(cells.pop("value"))
        elif layout.sparse == "vector":
            rows = np.flatnonzero(are_filled(cells["vector"]))
        elif layout.sparse:
            rows = _filled_rows(cells[layout.sparse])
        else:
            return cells, lines
        if len(rows) == len(lines) and not entries:
            return cells, lines
        return {name: take(column, rows) for name, column in cells.items()} | entries, lines[rows]

    def _convert(self, column: Column, cells: Cells, lines: Lines, frame: Frame, layout: Layout) -> Converted:
        name = column.name
        header = frame.headers[layout.columns[name]] if name in layout.columns else name
        converter = self._converters.setdefault(name, Converter(column, header, self._options))
        try:
            converted = converter.convert(cells, frame.semicolons)
        except Ambiguous as doubt:
            texts = (str(cell).strip() for cell in as_objects(cells))
            row = next((row for row, text in enumerate(texts) if text.startswith(doubt.value)), 0)
            raise InvalidArgument(
                f'{self._source} line {lines[row]}: {name} "{doubt.value}" {doubt}'
            ) from None
        values, reasons = converted.values, converted.reasons
        if (
            name == "recommendation_id"
            and (is_foreign := numbers(values.is_valid()) & ~split_ids(values)[0]).any()
        ):
            reasons = pc.if_else(
                is_foreign,
                "no deepcuts response has this id",
                pa.scalar(None, TEXT) if reasons is None else reasons,
            )
        if (
            reasons is not None
            and name != "track_id"
            and (layout.beside or name in (*EXTRAS, MS_PLAYED.name, "playlist_title", "recommendation_id"))
        ):
            row = pc.index(reasons.is_valid(), True).as_py()
            count, first = self._passed_over.get(name, (0, f"line {lines[row]}: {reasons[row]}"))
            self._passed_over[name] = count + len(reasons) - reasons.null_count, first
            values, reasons = (
                pc.if_else(reasons.is_valid(), None, values),
                reasons if column.required else None,
            )
        if layout.beside and layout.table == "tracks" and not column.required:
            # What a listen leaves blank takes nothing away from the catalogue.
            values = pc.if_else(pc.equal(values, column.default), None, values)
        return Converted(values, reasons)

    def _reconciled(self, rows: pa.Table, cells: dict[str, Cells]) -> pa.Table:
        """Applies the rules that span columns."""
        if (
            "played_at" in cells
            and (is_date := self._dates.among(cells["played_at"], rows["played_at"].combine_chunks())).any()
        ):
            rows = rows.append_column("date_only", pa.array(is_date))
        if "release_date" in cells and "year" in cells:
            # A reissue's date would replace the song's own year.
            years = rows["year"].cast(TEXT)
            agrees = pc.or_(
                pc.equal(pc.utf8_slice_codeunits(rows["release_date"], 0, 4), years), pc.equal(years, "0")
            )
            is_other = pc.and_(pc.invert(agrees), pc.not_equal(rows["release_date"], "")).fill_null(False)
            rows = with_columns(rows, release_date=pc.if_else(is_other, None, rows["release_date"]))
        return with_skips(rows) if "ms_played" in cells else rows


def _completed(cells: dict[str, Cells], layout: Layout, count: int) -> dict[str, Cells]:
    """Adds the columns that the file implies, and joins those that it keeps apart."""
    cells = cells | {name: pa.repeat(value, count) for name, value in layout.constants.items()}
    for name in {"artist", "album_artist"} & cells.keys():
        cells[name], ids = credited(cells[name], cells.get(f"{name}_id"))
        if ids is not None:
            cells[f"{name}_id"] = ids
    if "owner" in cells:
        cells["playlist_id"] = owned_playlist_ids(cells["playlist_id"], cells["owner"])
    if "time_of_day" in cells:
        joined = pc.binary_join_element_wise(
            as_texts(cells["played_at"]), as_texts(cells["time_of_day"]), " "
        )
        cells["played_at"] = joined
    if "user_id" in layout.constants and "plays" in cells and "ms_played" not in cells:
        # A player's library leaves the count blank for a song that was never played.
        is_blank = pc.equal(as_texts(cells["plays"]), "")
        if "played_at" in cells:
            is_blank = pc.and_(is_blank, pc.equal(as_texts(cells["played_at"]), ""))
        cells["plays"] = pc.if_else(is_blank, "0", as_texts(cells["plays"]))
    return cells


def _holds_lists(cells: Cells) -> bool:
    return isinstance(cells, list) and any(isinstance(cell, list | dict) for cell in cells)


def _filled_rows(cells: Cells) -> np.typing.NDArray[np.intp]:
    if isinstance(cells, list):
        return np.flatnonzero([cell not in (None, "") for cell in cells])
    return np.flatnonzero(numbers(pc.not_equal(as_texts(cells), "")))
