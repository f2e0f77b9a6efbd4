"""The export: list the listeners, ask for each, and publish the file."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from deepcuts import Client, RecommendRequest
from deepcuts.errors import FailedPrecondition
from deepcuts_core.catalogue.records import Records
from deepcuts_core.catalogue.shards import Shard
from deepcuts_recommender.exporting.asking import Answers, Asker
from deepcuts_recommender.exporting.audience import read_audience

SCHEMA = pa.schema(
    {
        "user_id": pa.string(),
        "rank": pa.int32(),
        "track_id": pa.string(),
        "score": pa.float64(),
        "recommendation_id": pa.string(),
    }
)
# Few enough that a batch meets its deadline on a large catalogue.
_LISTENERS_PER_BATCH = 32
_ROWS_PER_GROUP = 100_000


@dataclass
class Summary:
    listeners: int = 0
    rows: int = 0
    # Listeners for whom no track passed the filter.
    empty: int = 0
    unknown_attributes: set[str] = field(default_factory=set)


def export_recommendations(
    client: Client,
    template: RecommendRequest,
    path: Path,
    *,
    shard: Shard,
    parallel: int,
    show: Callable[[str], None],
) -> Summary:
    """Each listener's request is the template, with that listener as its seed."""
    asker, summary = Asker(client, show), Summary()
    read = partial(asker.patiently, partial(read_audience, client.tag_graph))
    show("Listing the listeners")
    audience = read()
    if not len(audience.user_ids):
        raise FailedPrecondition("the catalogue has no listeners. Import some listens first")
    user_ids = audience.user_ids.filter(
        np.fromiter((one.as_py() in shard for one in audience.user_ids), bool, len(audience.user_ids))
    )
    request = RecommendRequest(min_revision=audience.revision)
    request.MergeFrom(template)
    starts = range(0, len(user_ids), _LISTENERS_PER_BATCH)
    batches = (user_ids.slice(start, _LISTENERS_PER_BATCH).to_pylist() for start in starts)

    def tables(batches: Iterable[Answers]) -> Iterator[pa.Table]:
        done = 0
        for answers in batches:
            yield _rows(answers, summary)
            show(f"Asked for {(done := done + len(answers)):,} of {len(user_ids):,} listeners")

    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The draft has no name, so a run that is killed leaves nothing behind.
    with (
        tempfile.TemporaryFile(dir=path.parent) as draft,
        closing(asker.answers(request, batches, parallel)) as answers,
    ):
        _write(tables(answers), draft)
        _publish(_without_erased(draft, audience.records, read().records, summary), path)
    return summary


def _rows(answers: Answers, summary: Summary) -> pa.Table:
    known = {user_id: response for user_id, response in answers.items() if not response.unknown_seeds}
    for response in known.values():
        summary.empty += not response.recommendations
        summary.unknown_attributes.update(response.unknown_attributes)
    rows = [
        (user_id, rank, entry.track.track_id, entry.score, response.recommendation_id)
        for user_id, response in known.items()
        for rank, entry in enumerate(response.recommendations, 1)
    ]
    return pa.table(list(zip(*rows, strict=True)), SCHEMA) if rows else SCHEMA.empty_table()


def _without_erased(draft: IO[bytes], before: Records, now: Records, summary: Summary) -> Iterator[pa.Table]:
    """Leaves out whoever was erased while the export ran, and counts the rest."""
    file = parquet.ParquetFile(draft)
    for group in range(file.num_row_groups):
        rows = file.read_row_group(group)
        if now.erasures != before.erasures:
            rows = rows.filter(now.erasure_times(rows["user_id"]) <= before.erasure_times(rows["user_id"]))
        summary.rows += len(rows)
        summary.listeners += int(np.count_nonzero(rows["rank"].to_numpy() == 1))
        yield rows


def _write(tables: Iterable[pa.Table], file: IO[bytes]) -> None:
    with parquet.ParquetWriter(file, SCHEMA, compression="zstd") as writer:
        group = SCHEMA.empty_table()
        for table in tables:
            if len(group := pa.concat_tables([group, table])) >= _ROWS_PER_GROUP:
                writer.write_table(group)
                group = SCHEMA.empty_table()
        if len(group):
            writer.write_table(group)


def _publish(tables: Iterable[pa.Table], path: Path) -> None:
    """The file appears whole or not at all, and only its owner can read it."""
    descriptor, name = tempfile.mkstemp(".partial", ".", path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            _write(tables, file)
            file.flush()
            os.fsync(file)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
