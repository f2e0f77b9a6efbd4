"""Writes the catalogue out as Parquet tables that import back to the same catalogue."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from pyarrow import parquet

from deepcuts.channels import Connection
from deepcuts.client import DEFAULT_TIMEOUT_SECONDS
from deepcuts.errors import DeepcutsError, FailedPrecondition
from deepcuts.tag_graph.v1.browse_pb2 import GetStatisticsRequest
from deepcuts.tag_graph.v1.tag_graph_pb2_grpc import TagGraphServiceStub
from deepcuts_core.catalogue import schema, vectors
from deepcuts_core.catalogue.flattening import current_tables
from deepcuts_core.catalogue.outcomes import COUNTS
from deepcuts_core.catalogue.records import NEVER, Records
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.catalogue.totals import LISTENING, counted_until_of, values_of
from deepcuts_core.catalogue.track import stored_type
from deepcuts_core.ingest.private_files import open_private
from deepcuts_core.kernels.arrays import numbers, with_columns
from deepcuts_core.outcomes.columns import joined_ids
from deepcuts_core.replica.records import records_of
from deepcuts_core.replica.rescue import ReceivedCopy, find_copy
from deepcuts_core.replica.source import Log, RemoteSource, current_log, load_catalogue
from deepcuts_core.replica.spares import EXPORTED_PARTS

_ROWS_PER_GROUP = 250_000
_NUMBERS_PER_GROUP = 4_000_000
# The columns that each file may have. Totals on their own count every event up to their `played_at`.
_FILES = {name: table.columns for name, table in schema.IMPORTABLE.items()} | {
    "listens": tuple(column for column in schema.LISTENS.columns if column.name != "counted_until"),
    "play_events": schema.LISTENS.columns,
    "listen_outcomes": schema.LISTENS.columns,
}


class Export(NamedTuple):
    revision: int
    # By table.
    rows: dict[str, int]
    # Set if it came from a replica's memory and not from the store.
    copy: ReceivedCopy | None


def export_tables(
    tag_graph: Connection,
    folder: Path,
    *,
    overwrite: bool = False,
    followers: Collection[Connection] = (),
    from_replica: bool = False,
) -> Export:
    """If the store has lost the catalogue, it is taken from tag-graph's memory, or else from a follower's."""
    if not overwrite and (taken := [path.name for path in _paths(folder).values() if path.exists()]):
        raise FailedPrecondition(
            f"{folder} already holds {', '.join(taken)}. Choose another folder, or pass --force"
        )
    servers = [tag_graph, *followers]
    origin = find_copy(servers) if from_replica else _stored_log_or_copy(tag_graph, servers)
    copy, log = (origin, origin.log) if isinstance(origin, ReceivedCopy) else (None, origin)
    catalogue = load_catalogue(copy or RemoteSource(tag_graph), log, EXPORTED_PARTS)
    records = records_of(catalogue, log)
    record_tables = records.tables()
    listening: Tables = {}

    def rows_of(name: str) -> pa.Table:
        if name in record_tables:
            return record_tables[name]
        if name == "listen_outcomes":
            return _marked(_with_whole_ids(current_tables(catalogue, ["outcomes"])["outcomes"]), records)
        if name not in LISTENING:
            return current_tables(catalogue, [name])[name]
        if not listening:
            listening.update(current_tables(catalogue, LISTENING))
            listening["play_events"] = _as_listens(listening["play_events"], listening["listens"])
        return _marked(listening.pop(name), records)

    return Export(catalogue.revision, write_tables(rows_of, folder, _FILES), copy)


def _as_listens(events: pa.Table, totals: pa.Table) -> pa.Table:
    """Events as rows of a timed log. They have no `plays`, since that would make them counts."""
    if not len(events):
        return events
    plays, counted_until = values_of(events, "plays"), counted_until_of(events, totals)
    return with_columns(
        events.drop_columns("plays"), skipped=plays == 0, event_plays=plays, counted_until=counted_until
    )


def _with_whole_ids(outcomes: pa.Table) -> pa.Table:
    """Outcomes as rows of listens. Their counts have names of their own, so that they add to no totals."""
    times = numbers(outcomes["played_at"])
    return with_columns(
        outcomes.select(schema.LISTENS.key),
        played_at=pa.array(times, schema.TIME, mask=times == 0),
        recommendation_id=joined_ids(outcomes["origin"], outcomes["serial"]),
        **{f"outcome_{name}": outcomes[name] for name in COUNTS},
    )


def _marked(listens: pa.Table, records: Records) -> pa.Table:
    """Imports refuse an erased listener's counts, unless they are marked as made since that erasure."""
    if not records.erasures or ((times := records.erasure_times(listens["user_id"])) == NEVER).all():
        return listens
    return with_columns(listens, after_erasure=pa.array(times, mask=times == NEVER))


def _paths(folder: Path) -> dict[str, Path]:
    return {name: folder / f"{name}.parquet" for name in _FILES}


def write_tables(
    rows_of: Callable[[str], pa.Table], folder: Path, names: Collection[str] = schema.TABLES
) -> dict[str, int]:
    """One table at a time, to spare memory. Empty tables other than `tracks` get no file."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    paths, written = _paths(folder), {}
    # No table is replaced until all are written, so a failure leaves an earlier export whole.
    drafts = {name: path.with_name(f".{path.name}.partial") for name, path in paths.items()}
    try:
        for name in names:
            rows = rows_of(name)
            if len(rows) or name == "tracks":
                _write(_FILES[name], rows, drafts[name])
                written[name] = len(rows)
        for name, path in paths.items():
            drafts[name].replace(path) if name in written else path.unlink(missing_ok=True)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
    return written


def _stored_log_or_copy(tag_graph: Connection, servers: list[Connection]) -> Log | ReceivedCopy:
    source = RemoteSource(tag_graph)
    try:
        log = current_log(source)
    except DeepcutsError as error:
        if error.status != "UNIMPLEMENTED":
            raise
        return find_copy([tag_graph])  # The address is a follower's.
    if log.pointer.manifest.generation:
        return log
    with tag_graph:
        stub = TagGraphServiceStub(tag_graph.channel)
        served = stub.GetStatistics(GetStatisticsRequest(), timeout=DEFAULT_TIMEOUT_SECONDS)
    # Read again, since the first write may have come in between.
    log = log if log.pointer.catalogue_id else current_log(source)
    if served.store.emptied or (served.tracks and not log.pointer.catalogue_id):
        return find_copy(servers, log.pointer.catalogue_id)
    return log


def _write(columns: Iterable[schema.Column], rows: pa.Table, path: Path) -> None:
    types = {c.name: stored_type(c) for c in columns if c.name in rows.column_names}
    group_rows = _ROWS_PER_GROUP
    if "vector" in types:
        group_rows = _NUMBERS_PER_GROUP // vectors.length_of(rows["vector"])
        rows = with_columns(rows, vector=pa.chunked_array(map(vectors.as_lists, rows["vector"].chunks)))
        types["vector"] = schema.VECTOR
    plain = pa.schema(types)
    with open_private(path) as file, parquet.ParquetWriter(file, plain, compression="zstd") as writer:
        for batch in rows.select(plain.names).to_batches(group_rows):
            writer.write_batch(batch.cast(plain))
