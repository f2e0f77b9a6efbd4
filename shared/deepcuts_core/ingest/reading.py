"""Recognises each file by its content and hands it to its reader."""

from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from itertools import chain
from pathlib import Path, PurePosixPath

from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.columns import headers
from deepcuts_core.ingest.formats.decoding import HEAD_BYTES, Text
from deepcuts_core.ingest.formats.delimited import delimited_frames, find_header
from deepcuts_core.ingest.formats.folders import table_files
from deepcuts_core.ingest.formats.frames import Frame
from deepcuts_core.ingest.formats.json_records import json_records, looks_like_json, record_frames
from deepcuts_core.ingest.formats.msd.databases import database_frames, recognise_database
from deepcuts_core.ingest.formats.msd.lastfm import track_records
from deepcuts_core.ingest.formats.msd.listings import (
    bag_frames,
    is_bags_of_words,
    is_track_list,
    track_list_frames,
)
from deepcuts_core.ingest.formats.msd.taste_profile import TasteProfile, is_mismatch_list, is_triplets
from deepcuts_core.ingest.formats.parquet import parquet_frames
from deepcuts_core.ingest.formats.sources import Inputs, Source, blaming, printable
from deepcuts_core.ingest.options import ReadOptions
from deepcuts_core.ingest.results import Batch, Note, Progress, Rejected, Result
from deepcuts_core.ingest.tables import read_tables

_SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
_NESTED_ARCHIVES = 3
_NAMES_SHOWN = 10


def read_files(paths: Sequence[Path], options: ReadOptions) -> Iterator[Batch | Rejected | Note | Progress]:
    """Reads files, folders and archives in order, except that Taste Profile triplets come last.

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
        self._inputs = inputs
        self._options = options
        self._taste_profile = TasteProfile()
        self._headers_seen: set[str] = set()
        self._files_read = 0
        self._paths_read: set[Path] = set()
        self._passed_over: list[str] = []

    def read(self, paths: Sequence[Path]) -> Iterator[Result]:
        found = False
        for result in chain(*map(self._path, paths), self._triplets()):
            found |= isinstance(result, Batch)
            yield result
        if not found:
            raise InvalidArgument(f"There is no table to import in {', '.join(map(printable, paths))}")
        for column, header in self._options.columns.items():
            if header and headers.plain(header) not in self._headers_seen:
                raise InvalidArgument(f'--column {column}={header}: no file has a column "{header}"')

    def _path(self, path: Path) -> Iterator[Result]:
        name = printable(path)
        before, self._passed_over = self._files_read, []
        with blaming(name):
            if path.is_dir():
                yield from self._collection(name, self._inputs.folder(path), with_tables=True, depth=0)
            else:
                yield from self._once(self._inputs.file(path), is_table=True, depth=0)
        passed_over = _some(self._passed_over)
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
        frames = record_frames(track_records(members, others), self._is_known)
        if first := next(frames, None):
            yield Note(name, "holds a JSON file for each track; lines count those files")
            yield from self._tables(Source(name, PurePosixPath(), BytesIO), chain([first], frames))
        tables = table_files(others, self._options.table, alone=not first) if with_tables else set()
        for source in sorted(others, key=lambda source: (source.place, source.name)):
            before = self._files_read, len(self._passed_over)
            if source.may_hold_data:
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
        """`is_table` is false for a file that is read only if it is one of the Million Song Dataset's."""
        magic = source.head(262)
        if source.place.suffix in _SPREADSHEETS:
            raise InvalidArgument(f"{source.name} is a spreadsheet. Save each sheet as CSV.")
        if magic.startswith(b"PK\x03\x04") or magic[257:] == b"ustar":
            members = self._inputs.zip_members if magic.startswith(b"PK\x03") else self._inputs.tar_members
            if depth < _NESTED_ARCHIVES:
                yield from self._collection(source.name, members(source), is_table, depth + 1)
        elif magic.startswith(b"SQLite format 3\0"):
            yield from self._database(source, is_table)
        elif is_table and magic.startswith(b"PAR1"):
            path = self._inputs.on_disk(source)
            yield from self._tables(source, parquet_frames(path, self._is_known, self._inputs.count))
        elif is_table or (source.place.suffix == ".txt" and _is_published_text(source)):
            yield from self._text(source)

    def _database(self, source: Source, is_table: bool) -> Iterator[Result]:
        path = self._inputs.on_disk(source)
        if database := recognise_database(path, source.name):
            yield from self._published(source, database_frames(path, source.name, database), database.table)
        elif is_table:
            raise InvalidArgument(
                f"{source.name} is not one of the Million Song Dataset's databases. Save its tables as CSV."
            )

    def _text(self, source: Source) -> Iterator[Result]:
        text = Text.of(source, self._options.encoding)
        head = text.head()
        if is_track_list(head):
            yield from self._published(source, track_list_frames(text), "tracks")
        elif is_bags_of_words(head):
            yield from self._published(source, bag_frames(text), "lyrics")
        elif is_mismatch_list(head):
            self._files_read += 1
            yield from self._taste_profile.read_mismatches(text)
        elif is_triplets(source, head):
            self._files_read += 1
            self._taste_profile.triplets.append(text)
        elif looks_like_json(head) or source.place.suffix in (".jsonl", ".ndjson"):
            yield from self._tables(source, record_frames(json_records(text), self._is_known))
        else:
            header = find_header(text, self._is_known, 2 if self._options.needs_ids else 1)
            yield from self._tables(source, delimited_frames(text, header))
            if header.title_rows:
                yield Note(source.name, f"the header is on line {header.lines}; the lines above were skipped")
        yield Note(source.name, f"read as {text.encoding}")

    def _tables(self, source: Source, frames: Iterable[Frame]) -> Iterator[Result]:
        self._files_read += 1
        return read_tables(source, self._noting_headers(frames), self._options)

    def _published(self, source: Source, frames: Iterable[Frame], table: str) -> Iterator[Result]:
        self._files_read += 1
        if table == "tracks":
            frames = self._taste_profile.noting_songs(frames)
        return read_tables(source, frames, ReadOptions(table))

    def _triplets(self) -> Iterator[Result]:
        if self._taste_profile.triplets:
            songs = self._taste_profile.songs()
            for text in self._taste_profile.triplets:
                with blaming(text.source.name):
                    yield from self._taste_profile.listens(text, songs)

    def _noting_headers(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        for frame in frames:
            self._headers_seen.update(map(headers.plain, frame.headers))
            yield frame

    def _is_known(self, header: str) -> bool:
        return headers.is_known(header, self._options.columns)


def _is_published_text(source: Source) -> bool:
    """The marks of these files are ASCII, so an unrelated file's encoding cannot fail the import."""
    head = source.head(HEAD_BYTES).translate(None, b"\0\r").decode("ascii", errors="ignore")
    return (
        is_track_list(head) or is_bags_of_words(head) or is_mismatch_list(head) or is_triplets(source, head)
    )


def _some(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
