"""Every server listens on a free loopback port, and every catalogue has its own prefix or folder."""

import os
from contextlib import ExitStack, closing

import pytest
from hypothesis import HealthCheck, settings

from deepcuts_core.replica import replica
from deepcuts_core.server.logs import configure_logs
from deepcuts_tag_graph.recovery import holders
from deepcuts_tag_graph.store.location import Location
from tests.harness.node import Node
from tests.harness.processes import RedisServer, ServerProcess
from tests.harness.sample import SAMPLE
from tests.harness.stored import behind
from tests.harness.tables import import_directly
from tests.harness.trained import Fiction, fictional_tables, train_quickly

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("DEEPCUTS_")]:
            patch.delenv(name)
        # No server may write to the user's own cache.
        patch.setenv("DEEPCUTS_CACHE", str(tmp_path_factory.mktemp("snapshots")))
        # Each test that starts on an empty store would wait for followers that never come.
        patch.setattr(holders, "RECONNECT_SECONDS", 0)
        configure_logs("warning")
        yield


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    server = RedisServer(tmp_path_factory.mktemp("redis"))
    yield server
    server.kill()


@pytest.fixture
def own_redis(tmp_path_factory):
    """A Redis that the test may stop or reconfigure."""
    server = RedisServer(tmp_path_factory.mktemp("redis"))
    yield server
    server.kill()


@pytest.fixture(params=["sqlite", "redis"])
def new_location(request, tmp_path_factory):
    """Makes empty catalogues. A test that uses it, or `location` or `store`, runs on both stores."""
    if request.param == "redis":
        return request.getfixturevalue("redis_server").location
    return lambda: Location(tmp_path_factory.mktemp("sqlite"))


@pytest.fixture
def location(new_location):
    return new_location()


@pytest.fixture
def store(location):
    with closing(location.open()) as store:
        yield store


@pytest.fixture
def serve():
    """Starts a `Node` that lasts until the test ends."""
    with ExitStack() as stack:
        yield lambda *location, **options: stack.enter_context(closing(Node(*location, **options)))


@pytest.fixture
def spawn(tmp_path):
    """Starts `deepcuts serve` with these arguments and environment variables, until the test ends."""
    with ExitStack() as stack:
        yield lambda *arguments, **variables: stack.enter_context(
            closing(ServerProcess(arguments, tmp_path, **variables))
        )


@pytest.fixture
def short_waits(monkeypatch):
    """Servers in this process give up on a revision at once, and not after 5 s."""
    monkeypatch.setattr(replica, "MOST_WAIT_SECONDS", 0.05)


def _with_sample(location):
    import_directly(location, SAMPLE)
    return location


@pytest.fixture
def sample_location(redis_server):
    """The sample catalogue on Redis, at revision 1, with no server."""
    return _with_sample(redis_server.location())


@pytest.fixture
def node(serve, sample_location):
    """A server with the sample catalogue, for one test to change."""
    return serve(sample_location)


@pytest.fixture
def client(node):
    return node.client


@pytest.fixture
def empty(serve, redis_server):
    """A server with nothing in it."""
    return serve(redis_server.location())


@pytest.fixture(scope="session")
def sample(redis_server):
    """A server with the sample catalogue, shared by tests that change nothing."""
    with closing(Node(_with_sample(redis_server.location()))) as node:
        yield node
        assert node.client.statistics().revision == 1, "a test changed the shared catalogue"


@pytest.fixture(scope="session")
def fiction():
    return Fiction()


@pytest.fixture(scope="session")
def trained(redis_server, fiction):
    """A server with `fiction` and a ranker, for tests that change nothing. `training` is the job's report."""
    import_directly(location := redis_server.location(), fictional_tables())
    with closing(Node(location)) as node:
        node.training = train_quickly(node.client)
        node.revision = node.client.delete_tracks(fiction.taken_down)
        node.client.replica(min_revision=node.revision)
        yield node
        assert node.client.statistics().revision == node.revision, "a test changed the shared catalogue"


@pytest.fixture
def trained_location(redis_server, trained):
    """A copy of what `trained` serves, for one test to change."""
    behind(location := redis_server.location()).replace_contents(behind(trained.location).contents())
    return location


@pytest.fixture(scope="session")
def musicnn_wheel(pytestconfig):
    """Fetched once for each checkout, through pip's own index."""
    from deepcuts_audio.musicnn.fetching import download_wheel

    folder = pytestconfig.cache.mkdir("musicnn")
    return next(folder.glob("*.whl"), None) or download_wheel(folder)


@pytest.fixture(scope="session")
def _musicnn_cache(musicnn_wheel, tmp_path_factory):
    from deepcuts_audio.musicnn.fetching import provide_model

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(cache := tmp_path_factory.mktemp("cache")))
        return cache, provide_model(musicnn_wheel)


@pytest.fixture
def musicnn(_musicnn_cache, monkeypatch):
    """The model's file, in a cache that scans use in place of the user's own."""
    cache, model = _musicnn_cache
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    return model
