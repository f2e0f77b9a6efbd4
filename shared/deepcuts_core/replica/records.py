"""The records at the end of a log."""

from deepcuts.tag_graph.v1.sync_pb2 import Edit
from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.edits import written_fields
from deepcuts_core.catalogue.flattening import current_records
from deepcuts_core.catalogue.packing import empty_parts
from deepcuts_core.catalogue.pins import Pins, steps_of
from deepcuts_core.catalogue.records import Records, microseconds
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.catalogue.track import read_track, table_of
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
    for entry in log.entries:
        _note_pins(records.pins, entry.edit)
    return records


def _note_pins(pins: Pins, edit: Edit) -> None:
    made_at, upsert = microseconds(edit.made_at), edit.upsert_tracks
    if edit.HasField("set_attributes"):
        steps = steps_of(edit.set_attributes)
        for track_id in edit.set_attributes.track_ids:
            pins.note(track_id, steps, made_at)
    for track_id in edit.delete_tracks.track_ids:
        pins.note_rewrite(track_id, (), made_at)
    for track in (read_track(one) for one in upsert.tracks if one.track_id in pins.tracks):
        if "attributes" in written_fields(track, upsert.update_mask.paths):
            pins.note_rewrite(track.track_id, track.attributes, made_at)


def records_alone(record_parts: Tables, log: Log) -> Records:
    """The records, read without the tables, which may be large or damaged."""
    edits = (entry.edit for entry in log.entries)
    return records_of(Catalogue.load(empty_parts() | record_parts).apply(edits), log)
