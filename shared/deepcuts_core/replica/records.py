"""The records of takedowns and erasures at the end of a log."""

from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.flattening import current_records
from deepcuts_core.catalogue.packing import empty_parts
from deepcuts_core.catalogue.records import Records
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.catalogue.track import table_of
from deepcuts_core.replica.source import Log


def records_of(catalogue: Catalogue, log: Log) -> Records:
    """The catalogue must have the log applied."""
    records = current_records(catalogue, log.pointer.catalogue_id)
    rows = [
        (erasure.salt, erasure.digest, erasure.erased_at)
        for entry in log.entries
        for erasure in entry.edit.restore_erasures.erasures
    ]
    records.merge({schema.ERASED_LISTENERS.name: table_of(schema.ERASED_LISTENERS, rows)})
    return records


def records_alone(record_parts: Tables, log: Log) -> Records:
    """The records, read without the tables, which may be large or damaged."""
    edits = (entry.edit for entry in log.entries)
    return records_of(Catalogue.load(empty_parts() | record_parts).apply(edits), log)
