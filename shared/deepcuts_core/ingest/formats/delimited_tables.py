"""The reader for CSV and its relatives. It takes any text that no other reader recognises."""

from collections.abc import Iterator

from deepcuts_core.ingest.formats.delimited import delimited_frames, find_header
from deepcuts_core.ingest.formats.reader import File, Reader
from deepcuts_core.ingest.results import Note, Result


def _read(file: File) -> Iterator[Result]:
    context = file.context
    header = find_header(file.text, context.is_known, 2 if context.options.needs_ids else 1)
    yield from context.read_tables(file.source, delimited_frames(file.text, header))
    if header.title_rows:
        yield Note(file.source.name, f"the header is on line {header.lines}; the lines above were skipped")


READER = Reader((".csv", ".tsv", ".tab", ".psv", ".txt", ".dat"), lambda _: True, _read)
