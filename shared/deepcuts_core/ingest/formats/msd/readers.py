"""Readers for the dataset's files, which are recognised by their content whatever their names."""

from collections.abc import Callable, Iterable, Iterator

from deepcuts_core.ingest.formats import taste_profile
from deepcuts_core.ingest.formats.msd import listings
from deepcuts_core.ingest.formats.msd.databases import Database, database_frames, recognise_database
from deepcuts_core.ingest.formats.reader import File, Reader
from deepcuts_core.ingest.frames import Frame
from deepcuts_core.ingest.options import ReadOptions
from deepcuts_core.ingest.results import Result
from deepcuts_core.ingest.sources import has_type
from deepcuts_core.ingest.tables import read_tables


def _read_as(table: str, file: File, frames: Iterable[Frame]) -> Iterator[Result]:
    """The layouts are fixed, so the user's --table and --column do not apply."""
    if table == "tracks":
        frames = file.context.taste_profile.noting_songs(frames)
    return read_tables(file.source, frames, ReadOptions(table))


def _database(file: File) -> Database | None:
    if not has_type(file.signature, "sqlite"):
        return None
    return recognise_database(file.path, file.source.name)


def _read_database(file: File) -> Iterator[Result]:
    if database := _database(file):
        yield from _read_as(database.table, file, database_frames(file.path, file.source.name, database))


def _defer_triplets(file: File) -> Iterable[Result]:
    """They are read last, once every song's tracks are known."""
    return file.read_last(file.context.taste_profile.listens(file.text))


def _text_reader(recognises: Callable[[File], bool], read: Callable[[File], Iterable[Result]]) -> Reader:
    return Reader((".txt",), recognises, read, any_name=True)


DATABASE = Reader(
    (".db", ".sqlite", ".sqlite3"),
    lambda file: _database(file) is not None,
    _read_database,
    any_name=True,
    is_text=False,
)
TRACK_LIST = _text_reader(
    lambda file: listings.is_track_list(file.text.preview),
    lambda file: _read_as("tracks", file, listings.track_list_frames(file.text)),
)
BAGS_OF_WORDS = _text_reader(
    lambda file: listings.is_bags_of_words(file.text.preview),
    lambda file: _read_as("lyrics", file, listings.bag_frames(file.text)),
)
MISMATCH_LIST = _text_reader(
    lambda file: taste_profile.is_mismatch_list(file.text.preview),
    lambda file: file.context.taste_profile.read_mismatches(file.text),
)
TRIPLETS = _text_reader(
    lambda file: taste_profile.is_triplets(file.source, file.text.preview), _defer_triplets
)
