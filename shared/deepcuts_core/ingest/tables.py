"""One file's frames, as batches of canonical tables and rejected rows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import pyarrow as pa

from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.columns.headings import Heading
from deepcuts_core.ingest.columns.layouts import Layout, layouts_of
from deepcuts_core.ingest.columns.made_ids import TrackIds
from deepcuts_core.ingest.columns.remarks import remarks_on
from deepcuts_core.ingest.columns.rows import RowReader
from deepcuts_core.ingest.frames import Frame
from deepcuts_core.ingest.options import ReadOptions
from deepcuts_core.ingest.results import Note, Result
from deepcuts_core.ingest.sources import Source


def read_tables(source: Source, frames: Iterable[Frame], options: ReadOptions) -> Iterator[Result]:
    """The first frame shows which table the file holds. Later ones may bring more columns."""
    readers: dict[tuple[str, str | None], RowReader] = {}
    rows_by_line: Counter[int] = Counter()
    track_ids = TrackIds()
    layouts: list[Layout] = []
    heading = table = None
    for frame in frames:
        if frame.faults and not frame.headers:
            raise InvalidArgument(f"{source.name} line {frame.faults[0][0]}: {frame.faults[0][1]}")
        if not options.needs_ids and not Heading(source, frame, options).identifies_songs():
            frame = _numbered(frame, rows_by_line)
        if heading is None or heading.headers != frame.headers:
            heading = Heading(source, frame, options)
            table = table or heading.table()
            layouts = layouts_of(heading, table)
        track = {name: frame.columns[index] for name, index in layouts[0].columns.items()}
        names_songs = "title" in track and ("artist" in track or "track_id" not in track)
        ids = track_ids.of(track) if names_songs and options.needs_ids else None
        main = next(layout for layout in layouts if not layout.beside)
        for layout in layouts:
            key = layout.table, layout.constants.get("name")
            reader = readers.setdefault(key, RowReader(layout.table, source.name, options))
            yield from reader.read(frame if layout is main else replace(frame, faults=()), layout, ids)
    for reader in readers.values():
        reader.check()
    remarks = list(remarks_on(heading, layouts)) if heading else ["holds no rows"]
    remarks += (remark for reader in readers.values() for remark in reader.remarks())
    yield from (Note(source.name, remark) for remark in remarks)


def _numbered(frame: Frame, rows_by_line: Counter[int]) -> Frame:
    """Names each row after its line. JSON may hold many on one."""
    names = []
    for line in frame.lines.tolist():
        rows_by_line[line] += 1
        names.append(f"line {line}" + (f" #{rows_by_line[line]}" if rows_by_line[line] > 1 else ""))
    ids = {len(frame.headers): pa.array(names, pa.string())}
    return replace(frame, headers=(*frame.headers, "track_id"), columns=frame.columns | ids)
