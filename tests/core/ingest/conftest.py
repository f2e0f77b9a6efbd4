import json
from collections import defaultdict

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from deepcuts_core.catalogue.schema import TABLES
from deepcuts_core.ingest import Batch, Note, ReadOptions, Rejected, read_files


class Outcome:
    """Everything that was read, as plain values. Each batch is checked against the schema on the way."""

    def __init__(self, results):
        self.batches = [result for result in results if isinstance(result, Batch)]
        self.notes = [result.message for result in results if isinstance(result, Note)]
        self.rejected = [
            fault
            for result in results
            if isinstance(result, Rejected)
            for fault in zip(result.lines.tolist(), result.reasons.to_pylist(), strict=True)
        ]
        self.rows, self.lines, self.columns = defaultdict(list), defaultdict(list), {}
        for batch in self.batches:
            assert all(
                field.type == TABLES[batch.table].column(field.name).type for field in batch.rows.schema
            )
            assert (batch.lines.dtype, len(batch.lines)) == ("int32", len(batch.rows))
            self.rows[batch.table] += [tuple(row.values()) for row in batch.rows.to_pylist()]
            self.lines[batch.table] += batch.lines.tolist()
            self.columns[batch.table] = batch.rows.column_names


@pytest.fixture
def write(tmp_path):
    """Writes text, bytes, a list of records as JSON Lines, or a dict of columns as Parquet."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        if isinstance(content, dict):
            pq.write_table(pa.table(content), path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read():
    return lambda *paths, **options: Outcome(list(read_files(paths, ReadOptions(**options))))


@pytest.fixture
def read_file(read, write):
    return lambda name, content, **options: read(write(name, content), **options)
