"""The formats that can be imported. To add one, write a module with a `Reader` and list it here."""

from deepcuts_core.ingest.formats import delimited_tables, json_records, parquet, unsupported
from deepcuts_core.ingest.formats.archives import ARCHIVE_SUFFIXES
from deepcuts_core.ingest.formats.exports import (
    exportify,
    itunes,
    lastfm,
    listenbrainz,
    m3u,
    million_playlists,
    scrobbler_log,
    spotify,
)
from deepcuts_core.ingest.formats.msd import readers as msd
from deepcuts_core.ingest.formats.reader import File, Reader
from deepcuts_core.ingest.sources import Source

# What services and players hand their users. These are known by their content, whatever their names.
EXPORTS = (
    spotify.EXTENDED_HISTORY,
    spotify.ACCOUNT_HISTORY,
    spotify.PLAYLISTS,
    spotify.LIBRARY,
    million_playlists.READER,
    lastfm.PAGES,
    lastfm.SCROBBLES,
    listenbrainz.LISTENS,
    listenbrainz.FEEDBACK,
    exportify.READER,
    lastfm.HEADED_SCROBBLES,
    itunes.READER,
    scrobbler_log.READER,
    m3u.READER,
)
# The first that recognises a file reads it, so binary formats come before text.
READERS = (
    unsupported.SPREADSHEET,
    msd.DATABASE,
    unsupported.OTHER_DATABASE,
    parquet.READER,
    msd.TRACK_LIST,
    msd.BAGS_OF_WORDS,
    msd.MISMATCH_LIST,
    msd.TRIPLETS,
    *EXPORTS,
    unsupported.XML,
    json_records.READER,
    delimited_tables.READER,
)


def reader_for(file: File, is_table: bool) -> Reader | None:
    """`is_table` is false for a file in a folder that is not named after a table."""
    for reader in READERS:
        eligible = is_table or (reader.any_name and file.source.place.suffix in reader.suffixes)
        if eligible and reader.recognises(file):
            return reader
    return None


def is_export(file: File) -> bool:
    return any(file.source.place.suffix in reader.suffixes and reader.recognises(file) for reader in EXPORTS)


def may_hold_table(source: Source) -> bool:
    suffix = source.place.suffix
    return suffix in ARCHIVE_SUFFIXES or any(
        suffix in reader.suffixes for reader in READERS if reader not in EXPORTS
    )


def may_hold_data(source: Source) -> bool:
    return may_hold_table(source) or any(source.place.suffix in reader.suffixes for reader in EXPORTS)
