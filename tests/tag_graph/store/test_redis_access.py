"""Reaching Redis through its URL: passwords, ACL users, TLS, and what each mistake is told."""

import traceback
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import quote, urlencode

import pytest
import trustme

from deepcuts.errors import DeepcutsError, FailedPrecondition, InvalidArgument, Unavailable
from deepcuts_tag_graph.store.contract import Write
from deepcuts_tag_graph.store.location import Location
from deepcuts_tag_graph.store.redis_url import parse_url
from tests.harness.cluster import HOST, RedisCluster, RedisNode
from tests.harness.processes import COMMAND, Process, free_address
from tests.harness.sample import SAMPLE
from tests.harness.tables import upload

SECRET = "hunter2"
PASSWORD = f"{SECRET}@/?#%:,ü"
QUOTED = quote(PASSWORD, safe="")
# The manual's rule for an ACL user.
RULE = (
    "~{deepcuts}:* +eval +evalsha +get +set +expire +unlink +hget +hmget +hset +hdel +hkeys +lrange +lrem "
    "+rpush +zadd +zrange +zremrangebyscore +time +wait +info +select +cluster|slots +config|get "
    "+bgrewriteaof"
)


def issue(folder):
    """The URL options for a new authority, and for a certificate that it signed."""
    authority = trustme.CA()
    certificate = authority.issue_cert(HOST)
    pems = {
        "ssl_ca_certs": authority.cert_pem,
        "ssl_certfile": certificate.cert_chain_pems[0],
        "ssl_keyfile": certificate.private_key_pem,
    }
    for name, pem in pems.items():
        pem.write_to_path(folder / name)
    return {name: str(folder / name) for name in pems}


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    return issue(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="module")
def guarded(tmp_path_factory, tls):
    """It wants TLS, a client certificate and a password."""
    with closing(RedisNode(tmp_path_factory.mktemp("redis"), tls=tls, password=PASSWORD)) as node:
        yield node


@pytest.fixture
def start_redis(tmp_path):
    with ExitStack() as stack:
        yield lambda *settings, **more: stack.enter_context(closing(RedisNode(tmp_path, *settings, **more)))


def url(server, credentials=f":{QUOTED}", **options):
    return server.url.replace("//", f"//{credentials}@") + f"?{urlencode(options)}"


def write(redis_url, name="a"):
    with closing(Location(Path(), redis_url).open()) as store:
        return store.append(Write(name, b"edit", name, "digest"), "")


def failure(redis_url, kind):
    with pytest.raises(kind) as caught:
        write(redis_url)
    assert SECRET not in "".join(traceback.format_exception(caught.value)) + repr(Location(Path(), redis_url))
    return str(caught.value)


def add_user(node, rule):
    node.client.execute_command("ACL", "SETUSER", "app", "reset", "on", f">{PASSWORD}", *rule.split())


def test_a_url_names_nodes_credentials_and_options():
    found = parse_url(f"rediss+cluster://app:{QUOTED}@one:7000,[::1]:7001,three?wait_replicas=2")
    assert list(map(str, found.seeds)) == ["one:7000", "[::1]:7001", "three:6379"]
    assert (found.tls, found.cluster, found.wait_replicas, found.min_replicas) == (True, True, 2, 0)
    assert found.options == {"username": "app", "password": PASSWORD}
    assert SECRET not in repr(found)


@pytest.mark.parametrize(
    ("mistake", "told"),
    [
        (f"http://:{SECRET}@{HOST}:1", "must look like"),
        (f"redis://:{SECRET}", "must look like"),
        (f"redis://app:{SECRET}", "must look like"),
        (f"redis://{HOST}:1/{SECRET}@{HOST}:1", "Percent-encode"),
        (f"redis://{HOST}:1#{SECRET}@{HOST}:1", "Percent-encode"),
        (f"redis://:[{SECRET}@{HOST}:1", "Percent-encode"),
        (f"redis://:{SECRET}@{HOST}:1,{HOST}:2", "+cluster"),
        (f"redis+cluster://:{SECRET}@{HOST}:1,", "must look like"),
        (f"redis+cluster://:{SECRET}@{HOST}:1/2", "only database 0"),
        (f"redis://{HOST}:1?password=a&{SECRET}=b", "unknown option"),
        (f"redis://{HOST}:1?wait_replicas=-1", "wait_replicas in the Redis URL must be a whole number"),
        (f"redis://{HOST}:1?socket_timeout=nan", "socket_timeout in the Redis URL must be a number"),
        (f"redis://:{SECRET}@{HOST}:1?ssl_ca_certs=ca.pem", "must start with rediss"),
        (f"rediss://:{SECRET}@{HOST}:1?ssl_ca_certs=missing.pem", "ssl_ca_certs as PEM"),
        (f"rediss://:{SECRET}@{HOST}:1?ssl_certfile={quote(__file__)}", "ssl_keyfile as PEM"),
        (f"rediss://:{SECRET}@{HOST}:1?ssl_keyfile=key.pem", "needs ssl_certfile"),
    ],
)
def test_a_mistyped_url_is_refused_without_being_quoted(mistake, told):
    assert told in failure(mistake, InvalidArgument)


def test_tls_a_client_certificate_and_a_password_all_come_from_the_url(guarded, tls):
    assert write(url(guarded, db=1, **tls)) == 1
    assert "db1" in guarded.client.info("keyspace")


def test_a_unix_socket_can_be_named(start_redis, tmp_path_factory):
    path = tmp_path_factory.mktemp("socket") / "s"
    start_redis({"unixsocket": path}, password=PASSWORD)
    assert write(f"unix://:{QUOTED}@{path}") == 1


@pytest.mark.parametrize(
    ("credentials", "told"),
    [(f":{SECRET}", "refused the user name or password"), (f"nobody:{QUOTED}", "refused"), ("", "wants a")],
)
def test_wrong_credentials_are_named_as_the_cause(guarded, tls, credentials, told):
    assert f"{guarded.address} {told}" in failure(url(guarded, credentials, **tls), FailedPrecondition)


def test_a_password_that_redis_quotes_back_is_not_repeated(start_redis):
    node = start_redis({"rename-command AUTH": "hidden"})
    assert "unknown command 'AUTH'" in failure(url(node), Unavailable)


@pytest.mark.parametrize(
    ("rule", "told"),
    [
        ("~other:* +@all", "does not allow"),
        ("~* +@all -hmget", "does not allow"),
        ("~* +@all -@dangerous", "may not run INFO"),
    ],
)
def test_an_acl_user_is_told_what_it_lacks(guarded, tls, rule, told):
    add_user(guarded, rule)
    assert told in failure(url(guarded, f"app:{QUOTED}", **tls), FailedPrecondition)


def test_a_certificate_from_another_authority_is_not_trusted(guarded, tls, tmp_path):
    options = tls | {"ssl_ca_certs": issue(tmp_path)["ssl_ca_certs"]}
    assert "is not trusted" in failure(url(guarded, **options), FailedPrecondition)


def test_a_certificate_for_another_host_is_trusted_only_when_asked(guarded, tls):
    misnamed = url(guarded, db=2, **tls).replace(HOST, "localhost")
    assert "not valid for 'localhost'" in failure(misnamed, FailedPrecondition)
    assert write(f"{misnamed}&ssl_check_hostname=false") == 1


@pytest.mark.parametrize("foreign", [False, True])
def test_a_missing_or_foreign_client_certificate_is_named_as_the_cause(guarded, tls, tmp_path, foreign):
    options = (issue(tmp_path) if foreign else {}) | {"ssl_ca_certs": tls["ssl_ca_certs"]}
    assert "client certificate" in failure(url(guarded, **options), DeepcutsError)


def test_the_wrong_scheme_is_named_as_the_cause(guarded, redis_server):
    assert "must start with rediss" in failure(url(guarded).replace("rediss", "redis"), Unavailable)
    with_tls = url(redis_server, socket_connect_timeout=0.3).replace("redis", "rediss")
    assert "must not start with rediss" in failure(with_tls, Unavailable)
    as_cluster = redis_server.url.replace("redis", "redis+cluster")
    assert "not part of a cluster" in failure(as_cluster, FailedPrecondition)


def test_an_unreachable_redis_is_named():
    address = free_address()
    told = failure(f"redis://:{SECRET}@{address}", Unavailable)
    assert f"cannot reach Redis at {address}" in told
    assert "refused" in told


def test_serve_exits_on_a_wrong_password_and_does_not_print_it(guarded, tls, spawn):
    server = spawn("tag-graph", DEEPCUTS_REDIS=url(guarded, f":{SECRET}", **tls))
    assert server.exit_code() == 1
    assert "refused the user name or password" in server.output
    assert SECRET not in server.output


def test_a_cluster_behind_tls_serves_an_acl_user_whose_password_shows_nowhere(tls, tmp_path, spawn):
    with closing(RedisCluster(tmp_path, tls=tls, password="the operator's")) as cluster:
        for node in cluster.nodes:
            add_user(node, RULE)
            node.client.config_set("appendfsync", "everysec")
        options = ("--log-level", "debug", "--compact-bytes", 1, "--grace-seconds", 0)
        server = spawn("tag-graph", *options, DEEPCUTS_REDIS=url(cluster, f"app:{QUOTED}", **tls)).ready()
        assert upload(server.client, SAMPLE).revision == 1
        assert [server.client.delete_tracks("tutu", request_id="once") for _ in range(2)] == [2, 2]
        server.await_output("collected")
        status = Process([*COMMAND, "status"], tmp_path, DEEPCUTS_ADDRESS=server.address)
        status.exit_code()
        assert "everysec" in status.output
        assert "upkeep failed" not in server.output
        assert SECRET not in status.output + server.output
