"""The formats that can be imported. To add one, write a module with a `Reader` and list it here."""

from deepcuts_core.ingest.formats import delimited_tables, json_records, parquet, unsupported
from deepcuts_core.ingest.formats.archives import ARCHIVE_SUFFIXES
from deepcuts_core.ingest.formats.msd import readers as msd
from deepcuts_core.ingest.formats.reader import File, Reader
from deepcuts_core.ingest.sources import Source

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


def may_hold_data(source: Source) -> bool:
    suffix = source.place.suffix
    return suffix in ARCHIVE_SUFFIXES or any(suffix in reader.suffixes for reader in READERS)
