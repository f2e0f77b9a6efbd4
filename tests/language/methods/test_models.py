"""Exporting, publishing, checking and retiring models."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from deepcuts import Song
from deepcuts.errors import FailedPrecondition
from deepcuts.language.v1.language_pb2 import METHOD_DEFAULT, METHOD_TEXT_ONLY, METHOD_THESIS
from deepcuts_core.replica.publishing import publish_model
from deepcuts_core.replica.source import RemoteSource, current_log, load_catalogue
from deepcuts_language.methods.catalogue_songs import PARTS, CatalogueSongs
from deepcuts_language.methods.model import MODEL_NAME, Method
from deepcuts_language.training.examples import labelled_songs
from deepcuts_language.training.exporting import export
from deepcuts_language.training.fitting import fit
from deepcuts_language.training.job import train
from deepcuts_language.training.tagging import tag
from tests.harness.languages import TITLES, answers, catalogue_of, labelled_fiction, tracks_in
from tests.harness.tables import import_directly


@pytest.mark.parametrize("method", [Method.DEFAULT, Method.THESIS], ids=lambda method: method.name)
@pytest.mark.parametrize("languages", [("es", "pt"), ("de", "es", "pt", "sv")], ids=len)
def test_onnx_matches_scikit_learn_on_songs_that_neither_has_seen(method, languages):
    tables = {name: labelled_fiction()[name] for name in ("tracks", "genres", "regions")}
    examples = labelled_songs(CatalogueSongs.of(catalogue_of(tables)), languages)
    held = np.arange(len(examples)) % 3 == 0
    model, forest, sample, _ = fit(method, examples[~held], None)
    exported = export(forest, sample)
    shuffled = np.random.default_rng(0).permuted(sample, axis=0)
    assert exported.predict_proba(shuffled) == pytest.approx(forest.predict_proba(shuffled), abs=1e-5)
    songs = examples[held].with_listening(None)
    on_onnx = replace(model.classifier, forest=exported).classify(songs).confidences
    assert on_onnx == pytest.approx(model.classifier.classify(songs).confidences, abs=1e-5)
    assert len(forest.estimators_) == 150


def test_a_new_model_is_served_without_a_restart_and_outlives_an_import(trained_copy):
    client = trained_copy.client
    revision = train(client.tag_graph, Method.THESIS, languages=["de", "pt"]).revision
    replica = client.language_replica(min_revision=revision)
    assert (replica.model.method, replica.model.min_confidence) == (METHOD_THESIS, 0.85)
    assert replica.languages == ["de", "pt"]
    revision = import_directly(trained_copy.location, {"tracks": [("new", "")]}).revision
    # Whatever the model says, jazz fusion with no lyrics counts as instrumental.
    fusion = {track_id for track_id, genre, _ in labelled_fiction()["genres"] if genre == "jazz fusion"}
    sung = [track for track in labelled_fiction()["tracks"] if track[0] not in fusion]
    known = [track for track in sung if track[6] in ("de", "pt")][:20]
    response = client.predict_languages(
        [track[0] for track in known], min_confidence=0, min_revision=revision
    )
    assert [one.language for one in response.predictions] == [track[6] for track in known]
    assert response.model == replica.model


def _column(table, name, values):
    return table.set_column(table.column_names.index(name), name, pa.array(values, table[name].type))


DAMAGE = {
    "cut forest": lambda parts: {
        "forest": _column(parts["forest"], "onnx", [parts["forest"]["onnx"][0].as_py()[:999]])
    },
    "other answers": lambda parts: {
        "samples": _column(parts["samples"], "answer", parts["samples"]["answer"].to_pylist()[::-1])
    },
    "other signals": lambda parts: {"weights": parts["weights"].slice(1)},
    "no record": lambda parts: {"record": parts["record"].slice(0, 0)},
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_model_that_fails_its_check_is_not_used_and_the_replica_says_why(trained_copy, damage):
    client = trained_copy.client
    log = current_log(source := RemoteSource(client.tag_graph))
    stored = load_catalogue(source, log, PARTS | {MODEL_NAME}).snapshot.parts
    parts = {
        name.partition(".")[2]: part for name, part in stored.items() if name.startswith(f"{MODEL_NAME}.")
    }

    def served(parts):
        revision = publish_model(client.tag_graph, MODEL_NAME, parts, log.pointer.manifest.generation)
        return client.language_replica(min_revision=revision)

    replica = served(parts | DAMAGE[damage](parts))
    assert replica.model.method == METHOD_TEXT_ONLY
    assert "Run `deepcuts language train` again" in replica.problem
    assert answers(client, TITLES["de"]) == ["de"]
    with pytest.raises(FailedPrecondition, match="not in use"):
        tag(client.tag_graph)


def test_replacing_the_whole_catalogue_retires_the_model(trained_copy):
    client = trained_copy.client
    assert client.language_replica().model.method == METHOD_DEFAULT
    revision = import_directly(
        trained_copy.location, {"tracks": tracks_in("de", 1)}, replace_all=True
    ).revision
    response = client.predict_languages(Song(title=TITLES["de"]), min_revision=revision)
    assert (response.model.method, client.language_replica().problem) == (METHOD_TEXT_ONLY, "")


def test_a_server_loads_no_kernel_once_it_serves_a_model(spawn, trained_server):
    verbose = {"NUMBA_DEBUG_CACHE": "1", "PYTHONUNBUFFERED": "1"}
    server = spawn("language", "--tag-graph-address", trained_server.address, **verbose).ready()
    songs = [track[0] for track in labelled_fiction()["tracks"][:300]]
    songs += [Song(), Song(title="夜", artist="Nobody", genres=["pop"], lyrics=TITLES["de"])]
    for asked in (songs, songs[:1], songs[-1:]):
        assert server.client.predict_languages(asked) == trained_server.client.predict_languages(asked)
    warming, serving = server.output.split('"event": "serving"')
    assert "[cache]" in warming
    assert [line for line in serving.splitlines() if "[cache]" in line] == []
