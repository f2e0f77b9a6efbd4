"""The kept models. Tag-graph reads only their versions, so these are stand-ins."""

import json
from contextlib import closing

import pyarrow as pa
import pytest

from deepcuts_core.replica.publishing import publish_model
from deepcuts_core.replica.source import RemoteSource, current_log, load_parts
from deepcuts_tag_graph.upkeep.collection import collect
from tests.harness.node import refusal
from tests.harness.sample import SAMPLE
from tests.harness.stored import manifest
from tests.harness.tables import compact_directly, import_directly


@pytest.fixture
def client(serve, location):
    import_directly(location, SAMPLE)
    return serve(location, recommender=False).client


def publish(client, name, *versions):
    for version in versions:
        table = pa.table({"version": [version]}, metadata={"about": json.dumps({"version": version})})
        publish_model(client.tag_graph, name, {"networks" if name == "ranker" else "record": table}, "")


def listed(client):
    return [f"{one.name} {one.version}{'*' * one.in_use}" for one in client.models()]


def loaded(client):
    """What a replica of both models would load."""
    source = RemoteSource(client.tag_graph)
    parts = load_parts(source, current_log(source).pointer.manifest, {"ranker", "language"})
    return sorted(part["version"][0].as_py() for part in parts.values())


def test_three_of_each_kind_outlive_compactions_imports_and_collection(client, location, store):
    assert listed(client) == []
    publish(client, "ranker", "r1")
    dropped = manifest(store).parts["ranker.networks"].blob
    publish(client, "language", "l1", "l2")
    publish(client, "ranker", "r2", "r3", "r4")
    compact_directly(location)
    import_directly(location, {"tracks": [("new", "New")]})
    collect(store, grace_seconds=0)
    assert listed(client) == ["language l2*", "language l1", "ranker r4*", "ranker r3", "ranker r2"]
    assert (loaded(client), dropped in store.blobs()) == (["l2", "r4"], False)
    for version, expected in (("r2", ["l2", "r2"]), ("l1", ["l1", "r2"]), ("r4", ["l1", "r4"])):
        revision = client.use_model(version)
        collect(store, grace_seconds=0)
        assert (loaded(client), client.statistics().revision) == (expected, revision)
    assert client.use_model("r4") == revision


def test_training_after_a_rollback_keeps_the_model_that_was_in_use(client):
    publish(client, "ranker", "r1", "r2", "r3")
    client.use_model("r1")
    publish(client, "ranker", "r4", "r4")
    assert listed(client) == ["ranker r4*", "ranker r3", "ranker r1"]


def test_an_unknown_ambiguous_or_damaged_version_changes_nothing(client, store):
    publish(client, "ranker", "lost")
    blob = manifest(store).parts["ranker.networks"].blob
    publish(client, "ranker", "same", "last")
    publish(client, "language", "same")
    store.delete_blob(blob)
    before = listed(client)
    assert refusal(client.use_model, "other").startswith("NOT_FOUND: no kept model has the version 'other'")
    assert refusal(client.use_model, "same").startswith("INVALID_ARGUMENT: two models")
    assert refusal(client.use_model, "lost").startswith("DATA_LOSS: the stored ranker model lost is damaged")
    assert listed(client) == before
    client.use_model("same", name="ranker")
    assert loaded(client) == ["same", "same"]


def test_replacing_the_catalogue_discards_the_idle_models_too(client, location):
    publish(client, "ranker", "r1", "r2")
    import_directly(location, SAMPLE, replace_all=True)
    with closing(location.open()) as store:
        collect(store, grace_seconds=0)
        assert (listed(client), [blob for blob in store.blobs() if "ranker" in blob]) == ([], [])
