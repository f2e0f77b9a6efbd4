from contextlib import closing

import pytest

from deepcuts_language.training.job import train
from tests.harness.languages import labelled_fiction
from tests.harness.node import Node
from tests.harness.stored import behind
from tests.harness.tables import import_directly


@pytest.fixture(scope="session")
def trained_server(redis_server):
    """A server with `labelled_fiction` and its language model, for tests that change nothing."""
    import_directly(location := redis_server.location(), labelled_fiction())
    with closing(Node(location, recommender=False, language=True)) as node:
        node.training = train(node.client.tag_graph)
        node.client.language_replica(min_revision=node.training.revision)
        yield node
        assert node.client.statistics().revision == 2, "a test changed the shared catalogue"


@pytest.fixture
def trained_copy(serve, redis_server, trained_server):
    """A server with a copy of what `trained_server` serves, for one test to change."""
    behind(location := redis_server.location()).replace_contents(behind(trained_server.location).contents())
    return serve(location, recommender=False, language=True)


@pytest.fixture(scope="session")
def untrained_server(redis_server):
    """A server with no catalogue and no model."""
    with closing(Node(redis_server.location(), recommender=False, language=True)) as node:
        yield node


@pytest.fixture
def serve_tables(serve, redis_server):
    def start(tables, recommender=False):
        import_directly(location := redis_server.location(), tables)
        return serve(location, recommender=recommender, language=True)

    return start
