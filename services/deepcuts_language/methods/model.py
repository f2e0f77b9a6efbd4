"""A classifier with its thresholds and its training metadata, and the form in which tag-graph stores them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa

from deepcuts_core.catalogue.predictions import UNTRAINED_VERSION
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import Singles
from deepcuts_language.methods.abstention import Thresholds
from deepcuts_language.methods.classifier import Classification, Classifier
from deepcuts_language.methods.default.classifier import DefaultClassifier
from deepcuts_language.methods.forest import Forest
from deepcuts_language.methods.inputs.listening import ListeningFeatures
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.methods.thesis import ThesisClassifier
from deepcuts_language.methods.untrained import text_classifier

MODEL_NAME = "language"
# Another CPU may round a feature across one tree's split.
_TOLERANCE = 0.02


class Method(IntEnum):
    """The values are those of the enum in `language.proto`."""

    TEXT_ONLY = 1
    DEFAULT = 2
    THESIS = 3


@dataclass(frozen=True)
class Model:
    method: Method
    classifier: Classifier
    thresholds: Thresholds
    version: str
    listening: ListeningFeatures | None = None
    given_labels: int = 0
    model_labelled: int = 0
    # Whether training saw enough lyrics to weigh them.
    weighs_lyrics: bool = False


def untrained_model() -> Model:
    return Model(Method.TEXT_ONLY, text_classifier(), Thresholds(0.95), UNTRAINED_VERSION)


_RECORD = ("version", "given_labels", "model_labelled", "weighs_lyrics")


def model_parts(model: Model, forest: Forest, samples: Sequence[Song]) -> Tables:
    """`forest` is the ONNX export. The samples' answers come from the original, so loading checks it."""
    assert isinstance(model.classifier, DefaultClassifier | ThesisClassifier)
    record = {name: getattr(model, name) for name in _RECORD} | model.thresholds.record()
    songs = [json.dumps(song, default=np.ndarray.tolist) for song in samples]
    parts = {
        "record": pa.Table.from_pylist([record | {"method": model.method.name}]),
        "forest": forest.table(),
        "samples": pa.table({"song": songs, "answer": list(_answers(model.classifier.classify(samples)))}),
    }
    return (
        parts | model.classifier.parts() | ({"listening": model.listening.table} if model.listening else {})
    )


def read_model(parts: Tables) -> Model:
    """Raises ValueError unless the model answers its samples here as it did where it was trained."""
    (record,) = parts["record"].to_pylist()
    method = Method[record["method"]]
    kind = DefaultClassifier if method is Method.DEFAULT else ThesisClassifier
    classifier = kind.load(parts, Forest.load(parts["forest"]))
    songs = [Song(*json.loads(text)) for text in parts["samples"]["song"].to_pylist()]
    songs = [song._replace(listening=song.listening and np.array(song.listening)) for song in songs]
    gap = np.abs(_answers(classifier.classify(songs)) - parts["samples"]["answer"].to_pylist()).max()
    if not gap <= _TOLERANCE:
        raise ValueError(f"its answers to its sample songs are off by {gap:.2g}")
    return Model(
        method,
        classifier,
        Thresholds.from_record(record),
        listening=ListeningFeatures.load(parts["listening"]) if "listening" in parts else None,
        **{name: record[name] for name in _RECORD},
    )


def _answers(classification: Classification) -> Singles:
    return np.column_stack(classification)
