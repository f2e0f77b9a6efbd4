"""Adding a source to the blend, and what that does to stored models."""

import random

import pytest

from deepcuts_recommender.rankers.blend.sources import SOURCES
from tests.harness.node import refusal, scores
from tests.harness.tables import import_directly
from tests.harness.trained import tables_with, train_quickly
from tests.recommender.training.toy_source import InitialSource


@pytest.fixture
def add_source():
    before = list(SOURCES)
    yield SOURCES.append
    SOURCES[:] = before


def test_a_new_source_is_trained_stored_and_explained(add_source, serve, redis_server):
    # Listeners share too few tracks to lead to each other, so only the first letters tell their tastes.
    rng = random.Random(0)
    listens = [
        (str(user), f"{'abcd'[user % 4]}{rng.randrange(140)}") for user in range(120) for _ in range(6)
    ]
    import_directly(location := redis_server.location(), tables_with(listens))
    client, seed = serve(location).client, listens[0][1]

    add_source(InitialSource())
    revision = train_quickly(client).revision

    page = client.recommend(seed, algorithm="blend", explain=True, page_size=10, min_revision=revision)
    assert {entry.track.track_id[0] for entry in page.recommendations} == {"a"}
    explained = [[reason.text for reason in entry.reasons] for entry in page.recommendations]
    assert all("Starts with “a” too" in texts for texts in explained)

    SOURCES.pop()
    assert "`deepcuts train`" in refusal(serve(location).client.recommend, seed, algorithm="blend")


def test_a_stored_model_outlives_the_addition_of_a_source(
    add_source, serve, trained, trained_location, fiction
):
    add_source(InitialSource())
    client = serve(trained_location).client
    assert scores(client.recommend(fiction.seeds)) == scores(trained.client.recommend(fiction.seeds))
