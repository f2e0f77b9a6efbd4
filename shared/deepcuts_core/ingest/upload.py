"""Reads files here and streams them to tag-graph, so that no server is ever given a path."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from deepcuts.channels import Connection
from deepcuts.errors import Aborted, DeepcutsError
from deepcuts.tag_graph.v1 import tag_graph_pb2_grpc
from deepcuts.tag_graph.v1.import_pb2 import (
    ImportBatch,
    ImportCommit,
    ImportOptions,
    ImportSummary,
    ImportTablesRequest,
)
from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.ipc import cut, to_bytes
from deepcuts_core.ingest import Batch, Note, Progress, ReadOptions, Rejected, read_files
from deepcuts_core.ingest.rejects import Rejects
from deepcuts_core.kernels.arrays import coded, encode, with_columns

_MESSAGE_BYTES = 2**21


@dataclass
class ImportReport:
    """Its summary also counts the rows that could not be read."""

    summary: ImportSummary = field(default_factory=ImportSummary)
    notes: list[Note] = field(default_factory=list)
    rejects: Rejects = field(default_factory=Rejects)


def import_files(
    tag_graph: Connection,
    paths: Sequence[Path],
    options: ImportOptions | None = None,
    reading: ReadOptions | None = None,
    watch: Callable[[Progress | str], None] = lambda _: None,
) -> ImportReport:
    """`watch` is told how much has been read, and then each stage on the server."""
    settings = ImportOptions(joined_sources=True)
    settings.MergeFrom(options or ImportOptions())
    return upload(tag_graph, read_files(paths, reading or ReadOptions()), settings, watch)


def upload(
    tag_graph: Connection,
    results: Iterator[Batch | Rejected | Note | Progress],
    options: ImportOptions | None = None,
    watch: Callable[[Progress | str], None] = lambda _: None,
) -> ImportReport:
    report, failures = ImportReport(), []

    def requests() -> Iterator[ImportTablesRequest]:
        # gRPC runs this on a thread of its own. Ending without a commit makes the server give up.
        try:
            yield ImportTablesRequest(options=options or ImportOptions())
            yield from _batches(results, report, watch)
            yield ImportTablesRequest(commit=ImportCommit())
        except Exception as error:
            failures.append(error)

    try:
        with tag_graph:
            for response in tag_graph_pb2_grpc.TagGraphServiceStub(tag_graph.channel).ImportTables(
                requests()
            ):
                if response.HasField("rejected"):
                    report.rejects.add_refused(response.rejected)
                elif response.HasField("summary"):
                    report.summary = response.summary
                else:
                    watch(response.stage)
    except DeepcutsError as error:
        raise failures[0] if failures and isinstance(error, Aborted) else error from None
    by_table = {table.table: table for table in report.summary.tables}
    for name, count in report.rejects.unread.items():
        (by_table.get(name) or report.summary.tables.add(table=name)).rejected += count
    return report


def _batches(
    results: Iterator[Batch | Rejected | Note | Progress],
    report: ImportReport,
    watch: Callable[[Progress], None],
) -> Iterator[ImportTablesRequest]:
    for result in results:
        if isinstance(result, Progress):
            watch(result)
        elif isinstance(result, Note):
            report.notes.append(result)
        elif isinstance(result, Rejected):
            report.rejects.add_unread(result)
        else:
            report.rejects.sent(result)
            data = to_bytes(_compact(result), "lz4")
            for number, piece in enumerate(cut(data, _MESSAGE_BYTES), 1):
                continued = number * _MESSAGE_BYTES < len(data)
                batch = ImportBatch(
                    table=result.table, source=result.source, arrow=piece, continued=continued
                )
                yield ImportTablesRequest(batch=batch)


def _compact(batch: Batch) -> pa.Table:
    """Ids and labels repeat a lot, so each is sent once a batch."""
    columns = schema.IMPORTABLE[batch.table].columns
    names = [column.name for column in columns if column.required and column.type == schema.TEXT]
    return with_columns(batch.rows, **{name: coded(*encode(batch.rows[name])) for name in names})
