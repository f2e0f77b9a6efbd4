"""Labels every track, and stores the result as the `predicted_languages` table."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from deepcuts.channels import Connection
from deepcuts.errors import FailedPrecondition, InvalidArgument
from deepcuts.tag_graph.v1.import_pb2 import ImportOptions
from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.predictions import CONFIDENT, UNTRAINED_VERSION, is_model_version
from deepcuts_core.catalogue.shards import Shard
from deepcuts_core.catalogue.track import table_of
from deepcuts_core.ingest import Batch
from deepcuts_core.ingest.upload import upload
from deepcuts_core.replica.source import RemoteSource, current_log, load_catalogue, load_parts
from deepcuts_language.methods.answers import predict_tracks
from deepcuts_language.methods.catalogue_songs import PARTS
from deepcuts_language.methods.model import MODEL_NAME, Model
from deepcuts_language.methods.view import View, prepare

_TRACKS_PER_BATCH = 2048
# One gathers songs in Python while the other is in the kernels and the forest.
_THREADS = 2
_EVERY_TRACK = Shard()


@dataclass(frozen=True)
class Tagging:
    model: Model
    # Tracks by answer, "und" included.
    answers: Counter[str]
    revision: int


def tag(
    tag_graph: Connection,
    min_confidence: float | None = None,
    progress: Callable[[str], None] = lambda _: None,
    shard: Shard = _EVERY_TRACK,
) -> Tagging:
    if min_confidence is not None and not CONFIDENT <= min_confidence <= 1:
        raise InvalidArgument(
            f"--min-confidence must be from {CONFIDENT} to 1, since filters trust these labels"
        )
    progress("Loading the catalogue")
    source = RemoteSource(tag_graph)
    view = prepare(load_catalogue(source, current_log(source), PARTS | {MODEL_NAME}), None)
    catalogue, answers, tables = view.songs.catalogue, Counter[str](), []
    if view.problem or not catalogue.track_count:
        raise FailedPrecondition(
            view.problem or "the catalogue is empty. Fill it with `deepcuts import PATH`"
        )
    existing = (row for row in range(len(catalogue.track_ids)) if row not in catalogue.overlay.deleted_rows)
    existing = (row for row in existing if catalogue.track_ids[row] in shard)
    # An artist's tracks go together, so that their titles are read once.
    rows = sorted(existing, key=lambda row: catalogue.metadata(row).artist)
    if not rows:
        return Tagging(view.model, answers, catalogue.revision)
    pieces = (rows[start : start + _TRACKS_PER_BATCH] for start in range(0, len(rows), _TRACKS_PER_BATCH))
    pool = ThreadPoolExecutor(_THREADS)
    try:
        for table, own in pool.map(lambda piece: _labelled(view, piece, min_confidence), pieces):
            tables.append(table)
            answers.update(own)
            progress(f"Labelled {answers.total():,} of {len(rows):,} tracks")
    finally:
        pool.shutdown(cancel_futures=True)
    progress("Storing the predictions")
    # A track's new rows replace all its old ones, and other shards' tracks keep theirs.
    report = upload(tag_graph, _batches(tables), ImportOptions(force=True))
    return Tagging(view.model, answers, report.summary.revision)


def has_outdated_predictions(tag_graph: Connection, version: str) -> bool:
    """Whether deepcuts made the stored predictions, with another model. Imported ones are their owner's."""
    source = RemoteSource(tag_graph)
    log = current_log(source)
    (part,) = load_parts(source, log.pointer.manifest, [schema.PREDICTED_LANGUAGES.name]).values()
    models = set(part["model"].unique().to_pylist()) if "model" in part.column_names else set()
    models |= {entry.edit.store_predictions.model for entry in log.entries} - {""}
    return bool(models - {version}) and all(
        one == UNTRAINED_VERSION or is_model_version(one) for one in models
    )


def _labelled(view: View, rows: list[int], min_confidence: float | None) -> tuple[pa.Table, list[str]]:
    predictions, track_ids = predict_tracks(view, rows, min_confidence), view.songs.catalogue.track_ids
    records = [
        (track_ids[row], language, confidence, model)
        for row, (model, ranked) in zip(rows, predictions, strict=True)
        for language, confidence in ranked
    ]
    return table_of(schema.PREDICTED_LANGUAGES, records), [one.ranked[0][0] for one in predictions]


def _batches(tables: list[pa.Table]) -> Iterator[Batch]:
    for table in tables:
        yield Batch(schema.PREDICTED_LANGUAGES.name, table, "language tag", np.zeros(len(table), np.int32))
