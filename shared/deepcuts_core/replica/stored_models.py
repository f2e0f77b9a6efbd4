"""The trained models that a manifest keeps, in use or not."""

import json
from collections.abc import Sequence

import pyarrow as pa

from deepcuts.errors import DataLoss, InvalidArgument, NotFound
from deepcuts.tag_graph.v1.model_pb2 import ModelSummary
from deepcuts.tag_graph.v1.sync_pb2 import Manifest, StoredModel
from deepcuts_core.catalogue.ipc import from_bytes
from deepcuts_core.catalogue.snapshot import MODEL_NAMES, model_of
from deepcuts_core.replica.source import Source, checked_chunks

RANKER, LANGUAGE = MODEL_NAMES
_VERSION_LENGTH = 64


def kept_models(source: Source, manifest: Manifest) -> list[StoredModel]:
    """The least recently used first."""
    listed = {model.name for model in manifest.models if is_in_use(model, manifest)}
    unlisted = set(map(model_of, manifest.parts)).intersection(MODEL_NAMES) - listed
    return [*manifest.models, *(described(source, name, manifest) for name in sorted(unlisted))]


def described(source: Source, name: str, manifest: Manifest) -> StoredModel:
    """The model among the manifest's parts, with the version that it states itself."""
    parts = {key: part for key, part in manifest.parts.items() if model_of(key) == name}
    model = StoredModel(name=name, parts=parts)
    try:
        if name == RANKER:
            about = json.loads(read_part(source, model, f"{name}.networks").schema.metadata[b"about"])
        else:
            (about,) = read_part(source, model, f"{name}.record").to_pylist()
        model.version = about["version"][:_VERSION_LENGTH]
    except (DataLoss, LookupError, TypeError, ValueError):
        model.version = "unreadable"
    return model


def read_part(source: Source, model: StoredModel, name: str) -> pa.Table:
    if name not in model.parts:
        raise KeyError(name)
    try:
        return from_bytes(checked_chunks(name, model.parts[name], source))
    except DataLoss:
        raise DataLoss(
            f"the stored {model.name} model {model.version} is damaged. Choose another, or train again"
        ) from None


def is_in_use(model: StoredModel, manifest: Manifest) -> bool:
    return all(manifest.parts.get(name) == part for name, part in model.parts.items())


def summary(model: StoredModel, manifest: Manifest) -> ModelSummary:
    return ModelSummary(
        name=model.name,
        version=model.version,
        in_use=is_in_use(model, manifest),
        size_bytes=sum(part.size_bytes for part in model.parts.values()),
    )


def find_model(models: Sequence[StoredModel], version: str, name: str = "") -> StoredModel:
    """An empty name stands for any."""
    if name not in ("", *MODEL_NAMES):
        raise InvalidArgument(f"name must be one of {', '.join(MODEL_NAMES)}, not {name!r}")
    named = [model for model in models if name in ("", model.name)]
    found = [model for model in named if model.version == version]
    if not found:
        kept = ", ".join(f"{model.version} ({model.name})" for model in named) or "none"
        raise NotFound(f"no kept model has the version {version!r}. The store keeps {kept}")
    if len(found) > 1:
        raise InvalidArgument(f"two models have the version {version}. Give a name too: ranker or language")
    return found[0]
