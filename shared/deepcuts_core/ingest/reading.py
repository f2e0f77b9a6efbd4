"""Walks the files, folders and archives of an import, and hands each file to its reader."""

from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from itertools import chain
from pathlib import Path, PurePosixPath

from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.columns import headers
from deepcuts_core.ingest.formats.archives import archive_members
from deepcuts_core.ingest.formats.folders import files_to_read
from deepcuts_core.ingest.formats.json_records import record_frames
from deepcuts_core.ingest.formats.msd.lastfm import track_records
from deepcuts_core.ingest.formats.reader import Context, File
from deepcuts_core.ingest.formats.registry import may_hold_data, reader_for
from deepcuts_core.ingest.formats.unsupported import is_spreadsheet
from deepcuts_core.ingest.options import ReadOptions
from deepcuts_core.ingest.results import Batch, Note, Progress, Rejected, Result
from deepcuts_core.ingest.sources import Inputs, Source, blaming, printable

_NESTED_ARCHIVES = 3
_NAMES_SHOWN = 10


def read_files(paths: Sequence[Path], options: ReadOptions) -> Iterator[Batch | Rejected | Note | Progress]:
    """Reads files, folders and archives in order, except that files which need the others come last.

    Raises InvalidArgument, perhaps after some batches, when a whole file fails.
    """
    options.check()
    with Inputs(paths) as inputs:
        for result in _Reading(inputs, options).read(paths):
            yield result
            if isinstance(result, Batch):
                yield inputs.progress
        yield Progress(inputs.total, inputs.total)


class _Reading:
    def __init__(self, inputs: Inputs, options: ReadOptions) -> None:
        self._context = Context(inputs, options)
        self._files_read = 0
        self._paths_read: set[Path] = set()
        self._passed_over: list[str] = []

    def read(self, paths: Sequence[Path]) -> Iterator[Result]:
        found = False
        for result in chain(*map(self._path, paths), self._context.read_waiting()):
            found |= isinstance(result, Batch)
            yield result
        if not found:
            raise InvalidArgument(f"There is no table to import in {', '.join(map(printable, paths))}")
        for column, header in self._context.options.columns.items():
            if header and headers.plain(header) not in self._context.headers_seen:
                raise InvalidArgument(f'--column {column}={header}: no file has a column "{header}"')

    def _path(self, path: Path) -> Iterator[Result]:
        name = printable(path)
        before, self._passed_over = self._files_read, []
        with blaming(name):
            if path.is_dir():
                yield from self._collection(
                    name, self._context.inputs.folder(path), with_tables=True, depth=0
                )
            else:
                yield from self._once(self._context.inputs.file(path), is_table=True, depth=0)
        passed_over = _abridged(self._passed_over)
        if self._files_read == before:
            raise InvalidArgument(
                f"{name} holds nothing to import{passed_over and f', only {passed_over}'}. Name files after "
                "their tables, as in tracks.csv, or give a file's own path, or pass --table."
            )
        if passed_over:
            yield Note(name, f"passed over {passed_over}")

    def _collection(
        self, name: str, members: Iterable[Source], with_tables: bool, depth: int
    ) -> Iterator[Result]:
        """A folder or an archive: first its files of one track each, as one source, then the rest."""
        others: list[Source] = []
        frames = record_frames(track_records(members, others), self._context.is_known)
        if first := next(frames, None):
            yield Note(name, "holds a JSON file for each track; lines count those files")
            self._files_read += 1
            yield from self._context.read_tables(
                Source(name, PurePosixPath(), BytesIO), chain([first], frames)
            )
        tables = files_to_read(others, self._context, with_tables, alone=not first)
        for source in sorted(others, key=lambda source: (source.place, source.name)):
            before = self._files_read, len(self._passed_over)
            if may_hold_data(source):
                with blaming(source.name):
                    yield from self._once(source, source.name in tables, depth)
            if before == (self._files_read, len(self._passed_over)):
                self._passed_over.append(source.name.removeprefix(f"{name}/"))

    def _once(self, source: Source, is_table: bool, depth: int) -> Iterator[Result]:
        """A file may be given both by itself and in its folder, and its plays must not add up."""
        path = source.path and source.path.resolve()
        if path in self._paths_read:
            self._files_read += 1
            yield Note(source.name, "given twice, and read once")
            return
        before = self._files_read
        yield from self._file(source, is_table, depth)
        if path and self._files_read > before:
            self._paths_read.add(path)

    def _file(self, source: Source, is_table: bool, depth: int) -> Iterator[Result]:
        file = File(source, self._context)
        # Most spreadsheets are zip archives too.
        if not is_spreadsheet(file) and (members := archive_members(file, may_hold_data)):
            if depth < _NESTED_ARCHIVES:
                yield from self._collection(source.name, members, is_table, depth + 1)
        elif reader := reader_for(file, is_table):
            self._files_read += 1
            yield from reader.read(file)
            if reader.is_text:
                yield Note(source.name, f"read as {file.text.encoding}")


def _abridged(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
