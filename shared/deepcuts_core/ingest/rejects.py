"""Keeps the file and line of every row that an import leaves out."""

import shutil
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pyarrow as pa

from deepcuts.tag_graph.v1 import import_pb2
from deepcuts_core.catalogue.ipc import from_bytes
from deepcuts_core.ingest import Batch, Rejected
from deepcuts_core.ingest.private_files import open_private
from deepcuts_core.ingest.results import Lines
from deepcuts_core.kernels.arrays import numbers, starts_of
from deepcuts_core.reports.spreadsheets import write_csv

_EXAMPLES = 5


class Rejects:
    def __init__(self) -> None:
        self._sent: dict[str, list[tuple[str, Lines]]] = defaultdict(list)
        self._csv = tempfile.TemporaryFile()  # noqa: SIM115
        # By table: rows that could not be read, and so never reached the server.
        self.unread = Counter[str]()
        self.total = 0
        self.examples: list[str] = []

    def sent(self, batch: Batch) -> None:
        self._sent[batch.table].append((batch.source, batch.lines))

    def add_unread(self, rejected: Rejected) -> None:
        self.unread[rejected.table] += len(rejected.lines)
        self._add(
            rejected.source,
            rejected.lines,
            rejected.table,
            pa.nulls(len(rejected.lines), pa.string()),
            rejected.reasons,
        )

    def add_refused(self, refused: import_pb2.RejectedRows) -> None:
        """The server knows a row only by its place among the rows sent for its table."""
        table, batches = from_bytes([refused.arrow]), self._sent[refused.table]
        rows, starts = numbers(table["row"]), starts_of(np.array([len(lines) for _, lines in batches]))
        bounds = np.searchsorted(rows, starts)
        for at in np.flatnonzero(np.diff(bounds)):
            source, lines = batches[at]
            own = slice(bounds[at], bounds[at + 1])
            ids = table["track_id"][own]
            self._add(
                source, lines[rows[own] - starts[at]], refused.table, ids, pa.repeat(refused.reason, len(ids))
            )

    def _add(self, source: str, lines: Lines, table: str, track_ids: pa.Array, reasons: pa.Array) -> None:
        if not len(lines):
            return
        columns = {
            "file": pa.repeat(source, len(lines)),
            "line": lines,
            "table": pa.repeat(table, len(lines)),
        }
        rows = pa.table(columns | {"track_id": track_ids, "reason": reasons.cast(pa.string())})
        write_csv(rows, self._csv, header=not self.total)
        self.total += len(lines)
        if len(self.examples) < _EXAMPLES:
            self.examples.append(f"{source} line {lines[0]}: {reasons[0]}")

    def save(self, path: Path) -> None:
        self._csv.seek(0)
        with open_private(path) as file:
            shutil.copyfileobj(self._csv, file)
