"""Reads from tag-graph who the listeners are, and who was erased."""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from deepcuts.channels import Connection
from deepcuts_core.catalogue.records import Records
from deepcuts_core.catalogue.snapshot import RECORD_PARTS
from deepcuts_core.replica.records import records_alone
from deepcuts_core.replica.source import RemoteSource, current_log, load_parts


class Audience(NamedTuple):
    revision: int
    # This may hold some who were erased since the last snapshot. No recommender at `revision` knows them.
    user_ids: pa.ChunkedArray
    records: Records


def read_audience(tag_graph: Connection) -> Audience:
    """Loads no listens, which may be far too many for this machine."""
    log = current_log(source := RemoteSource(tag_graph))
    parts = load_parts(source, log.pointer.manifest, {"listeners", *RECORD_PARTS})
    stored = parts.pop("listeners")["user_id"]
    logged = {listen.user_id for entry in log.entries for listen in entry.edit.add_listens.listens}
    edited = pa.array(sorted(logged), stored.type)
    unedited = stored.filter(pc.invert(pc.is_in(stored, edited)))
    user_ids = pa.chunked_array([*unedited.chunks, edited])
    return Audience(log.position.revision, user_ids, records_alone(parts, log))
