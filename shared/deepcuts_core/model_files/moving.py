"""Takes a model out of one store, and fits it to another's catalogue.

A model knows tracks by id, and another catalogue may give the same ids to other tracks. So each id
travels with a fingerprint of its track, and the model forgets the ids whose fingerprints differ.
"""

import zlib

import pyarrow as pa
import pyarrow.compute as pc

from deepcuts.channels import Connection
from deepcuts.errors import FailedPrecondition, InvalidArgument
from deepcuts.tag_graph.v1.sync_pb2 import Manifest, StoredModel
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.catalogue.snapshot import GRAPH_PARTS, MODEL_NAMES
from deepcuts_core.kernels.arrays import among, with_columns
from deepcuts_core.model_files.archive import FINGERPRINTS, ModelFile
from deepcuts_core.music.text import fold
from deepcuts_core.replica.publishing import publish_model
from deepcuts_core.replica.source import Log, RemoteSource, current_log, load_catalogue
from deepcuts_core.replica.stored_models import (
    LANGUAGE,
    RANKER,
    find_model,
    is_in_use,
    kept_models,
    read_part,
)

# The part in which each model names tracks.
_TRACK_PARTS = {RANKER: "tracks", LANGUAGE: "listening"}
# Of the blend's tracks or the catalogue's, whichever are fewer.
_LEAST_SHARED = 0.5


def export_model(tag_graph: Connection, version: str = "", name: str = "") -> ModelFile:
    """Without a version, the model in use."""
    log = current_log(source := RemoteSource(tag_graph))
    kept = kept_models(source, log.pointer.manifest)
    model = find_model(kept, version, name) if version else _in_use(kept, log.pointer.manifest, name)
    parts = {part.partition(".")[2]: read_part(source, model, part) for part in model.parts}
    catalogue = load_catalogue(source, log, GRAPH_PARTS)
    known = _fingerprints(catalogue, log, _track_ids(model.name, parts))
    table = pa.table([list(known), list(known.values())], schema=FINGERPRINTS)
    return ModelFile(model.name, model.version, parts, table)


def import_model(tag_graph: Connection, model: ModelFile, *, trust_ids: bool = False) -> int:
    """Puts the model in use, and returns the revision."""
    log = current_log(source := RemoteSource(tag_graph))
    parts = model.parts if trust_ids else _fitted(model, load_catalogue(source, log, GRAPH_PARTS), log)
    return publish_model(tag_graph, model.name, parts, log.pointer.manifest.generation)


def _in_use(kept: list[StoredModel], manifest: Manifest, name: str) -> StoredModel:
    found = [model for model in kept if name in ("", model.name) and is_in_use(model, manifest)]
    if not found:
        raise FailedPrecondition(f"no {name or 'trained'} model is in use")
    if len(found) > 1:
        raise InvalidArgument(f"say which model: a version, or --name {' or '.join(MODEL_NAMES)}")
    return found[0]


def _track_ids(name: str, parts: Tables) -> list[str]:
    table = parts.get(_TRACK_PARTS[name], pa.table({}))
    return table["track_id"].to_pylist() if "track_id" in table.column_names else []


def _fingerprints(catalogue: Catalogue, log: Log, track_ids: list[str]) -> dict[str, int]:
    """Of those that are in the catalogue. A bare number with no title means nothing in any other."""
    own = log.pointer.catalogue_id + log.pointer.manifest.generation
    return {
        track.track_id: zlib.crc32(
            fold(
                own if track.track_id.isdigit() and not track.title else f"{track.artist}/{track.title}"
            ).encode()
        )
        for track in map(catalogue.metadata, catalogue.rows(track_ids))
    }


def _fitted(model: ModelFile, catalogue: Catalogue, log: Log) -> Tables:
    there = dict(zip(*model.fingerprints.to_pydict().values(), strict=True))
    here = _fingerprints(catalogue, log, _track_ids(model.name, model.parts))
    shared = [track_id for track_id, fingerprint in here.items() if there.get(track_id) == fingerprint]
    parts, part = dict(model.parts), _TRACK_PARTS[model.name]
    if model.name == LANGUAGE:
        if (listening := parts.pop(part, None)) is not None and shared:
            parts[part] = listening.filter(among(listening["track_id"], shared))
        return parts
    if not shared or len(shared) < _LEAST_SHARED * min(len(there), catalogue.track_count):
        raise FailedPrecondition(
            f"this blend was trained on another catalogue: {len(shared):,} of its {len(there):,} tracks are "
            "here with the same id, artist and title. Nothing was changed. Run `deepcuts train`, or add "
            "--force if the ids do mean the same tracks"
        )
    # The blend's other parts go by row, so every row stays. No track has a blank id.
    track_ids = parts[part]["track_id"]
    parts[part] = with_columns(parts[part], track_id=pc.if_else(among(track_ids, shared), track_ids, ""))
    return parts
