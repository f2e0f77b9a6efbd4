"""Moves tables in and out of a catalogue. A table is a list of tuples with its leading columns."""

import queue
import tempfile
from contextlib import closing
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from deepcuts.tag_graph.v1.import_pb2 import (
    ImportBatch,
    ImportCommit,
    ImportOptions,
    ImportTablesRequest,
    ImportTablesResponse,
)
from deepcuts.tag_graph.v1.tag_graph_pb2_grpc import TagGraphServiceStub
from deepcuts_core.catalogue.ipc import to_bytes
from deepcuts_core.catalogue.schema import TABLES
from deepcuts_core.catalogue.snapshot import BASKET_PARTS, GRAPH_PARTS, HISTORY_PARTS
from deepcuts_core.ingest.export import export_tables
from deepcuts_core.replica.records import records_of
from deepcuts_core.replica.source import current_log, load_catalogue
from deepcuts_tag_graph.importing.job import import_job
from deepcuts_tag_graph.store.feed import Feed
from deepcuts_tag_graph.store.lease import Lease
from deepcuts_tag_graph.upkeep.building import Build, Built
from tests.harness.waiting import PATIENCE_SECONDS, eventually

_SELDOM_GIVEN = ("release_date", "album_artist", "duration_ms", "isrc")


def arrow_table(name, rows):
    columns = TABLES[name].columns[: max(map(len, rows), default=None)]
    records = [dict(zip((column.name for column in columns), row, strict=False)) for row in rows]
    return pa.Table.from_pylist(records, pa.schema((column.name, column.type) for column in columns))


def batch(name, table):
    return ImportBatch(table=name, source=f"{name}.csv", arrow=to_bytes(table).to_pybytes())


def batches(tables):
    """Takes rows by table, or else a list of batches."""
    if isinstance(tables, list):
        return tables
    return [batch(name, arrow_table(name, rows)) for name, rows in tables.items()]


def upload(client, tables, meanwhile=lambda: None, at_stage=lambda _: None, **options):
    """Imports over gRPC. `meanwhile` runs once the import has begun, and before it is committed."""
    requests, summary = queue.SimpleQueue(), None
    requests.put(ImportTablesRequest(options=ImportOptions(**options)))
    for message in batches(tables):
        requests.put(ImportTablesRequest(batch=message))
    stub = TagGraphServiceStub(client.tag_graph.channel)
    try:
        with client.tag_graph:
            call = stub.ImportTables(iter(requests.get, None), timeout=PATIENCE_SECONDS)
            for number, response in enumerate(call):
                at_stage(response.stage)
                if number == 0:
                    meanwhile()
                    requests.put(ImportTablesRequest(commit=ImportCommit()))
                summary = response.summary
    finally:
        requests.put(None)
    return summary


def import_directly(location, tables, meanwhile=lambda: None, publish=True, **options):
    """Like `upload`, but it runs the job here, which saves the second that a child process takes to start."""
    settings = ImportOptions(**options).SerializeToString()
    with closing(location.open()) as store, Lease(store) as lease:
        meanwhile()
        eventually(lease.is_first)
        messages = iter([*(message.SerializeToString() for message in batches(tables)), lease.id])
        *results, last = import_job(messages.__next__, location, lease.revision, settings)
        summary = ImportTablesResponse.FromString(last).summary
        summary.revision = lease.revision
        for built in results:
            if publish and isinstance(built, Built):
                summary.revision = store.publish(lease.id, built.expected, built.manifest, b"")
                summary.applied = True
    return summary


def compact_directly(location, meanwhile=lambda: None):
    with closing(location.open()) as store, Lease(store) as lease:
        meanwhile()
        eventually(lease.is_first)
        build = Build(store, lease.id, lease.revision)
        built = build.write(*build.contents())
        store.publish(lease.id, built.expected, built.manifest, None)


def counts(summary):
    """The counts of each table of an import's summary that are not 0."""
    return {
        table.table: {field.name: count for field, count in table.ListFields() if field.name != "table"}
        for table in summary.tables
    }


def _columns(listen, *names):
    time = listen.get("played_at")
    plain = listen | {name: bool(listen.get(name)) for name in ("saved", "disliked")}
    plain |= {"skips": listen.get("skips") or 0, "played_at": time and int(time.timestamp())}
    return {name: plain[name] for name in ("user_id", "track_id", *names)}


def with_histories(location):
    with closing(location.open()) as store:
        feed = Feed(store)
        return load_catalogue(feed, current_log(feed), GRAPH_PARTS | BASKET_PARTS | HISTORY_PARTS)


def arrival_times(location):
    with closing(location.open()) as store:
        log = current_log(feed := Feed(store))
        return records_of(load_catalogue(feed, log, GRAPH_PARTS | {"arrival_times"}), log).tables()[
            "arrival_times"
        ]


def histories_of(location, *user_ids):
    """For each listener, what a replica knows: totals by track, and events as (time, track, skipped)."""
    catalogue = with_histories(location)
    ids, deleted, found = catalogue.track_ids, catalogue.overlay.deleted_rows, []
    for *columns, events in map(catalogue.histories.of, user_ids):
        totals, heard = (zip(*(column.tolist() for column in own), strict=True) for own in (columns, events))
        assert [columns[0].tolist(), events.times.tolist()] == [sorted(set(columns[0])), sorted(events.times)]
        found.append(
            (
                {ids[row]: tuple(total) for row, *total in totals if row not in deleted},
                sorted((time, ids[row], skipped) for row, time, skipped in heard if row not in deleted),
            )
        )
    return found


def exported(client):
    """The tables, but not the records, that have rows, sorted.

    A listen is (user, track, plays, saved, played_at in seconds). Its (user, track, skips, disliked) come
    apart as `feedback`, where it has either. An event is (user, track, played_at, plays).
    An outcome is (user, track, played_at or 0, recommendation id, plays, skips, saves).
    Tracks end at their language, unless one of them has a later column.
    """
    with tempfile.TemporaryDirectory() as folder:
        export_tables(client.tag_graph, Path(folder))
        tables = {path.stem: parquet.ParquetFile(path).read().to_pylist() for path in Path(folder).iterdir()}
    if not any(track[name] for track in tables["tracks"] for name in _SELDOM_GIVEN):
        tables["tracks"] = [
            {n: v for n, v in track.items() if n not in _SELDOM_GIVEN} for track in tables["tracks"]
        ]
    listens, events = tables.get("listens", ()), tables.get("play_events", ())
    outcomes = [
        _columns(row, "played_at", "recommendation_id", "outcome_plays", "outcome_skips", "outcome_saves")
        for row in tables.get("listen_outcomes", ())
    ]
    tables = {name: rows for name, rows in tables.items() if name in TABLES} | {
        "outcomes": [row | {"played_at": row["played_at"] or 0} for row in outcomes],
        "listens": [_columns(row, "plays", "saved", "played_at") for row in listens],
        "feedback": [
            _columns(row, "skips", "disliked") for row in listens if row.get("skips") or row.get("disliked")
        ],
        "play_events": [_columns(row, "played_at", "event_plays") for row in events],
    }
    return {name: sorted(tuple(row.values()) for row in rows) for name, rows in tables.items() if rows}


def write_files(folder, texts):
    folder.mkdir(exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder
