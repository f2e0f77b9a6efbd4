"""Tokens, TLS, and the refusal to listen in the open."""

import grpc
import pytest
import trustme
from google.protobuf import descriptor_pool
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from deepcuts import Client, Credentials, Seed, Track
from deepcuts.errors import DeepcutsError, FailedPrecondition, InvalidArgument
from deepcuts_cli.connecting import await_replicas
from deepcuts_core.ingest.export import export_tables
from deepcuts_core.server.access import Role, Tokens, role_needed
from deepcuts_core.server.settings import ServerSettings
from tests.harness.node import refusal
from tests.harness.processes import free_address, store_options

TOKENS = {
    "read": "old-reader, new-reader",
    "listener": "personal",
    "replica": "follower",
    "write": "writer\n",
}
WRITES = {
    "UpsertTracks",
    "SetAttributes",
    "DeleteTracks",
    "AddListens",
    "UpsertPlaylists",
    "EraseListener",
    "ImportTables",
    "PublishModel",
    "UseModel",
}


@pytest.fixture
def guarded(serve, sample_location):
    return serve(sample_location, settings=ServerSettings(Tokens(**TOKENS)))


def outcome(call):
    try:
        call()
    except DeepcutsError as error:
        return error.status
    return "OK"


@pytest.mark.parametrize(
    ("token", "expected"),
    [
        ("", ["UNAUTHENTICATED"] * 3),
        ("write", ["UNAUTHENTICATED"] * 3),
        ("old-reader", ["OK", "PERMISSION_DENIED", "PERMISSION_DENIED"]),
        ("new-reader", ["OK", "PERMISSION_DENIED", "PERMISSION_DENIED"]),
        ("personal", ["OK", "PERMISSION_DENIED", "PERMISSION_DENIED"]),
        ("follower", ["OK", "OK", "PERMISSION_DENIED"]),
        ("writer", ["OK", "OK", "OK"]),
    ],
)
def test_each_token_reads_exports_and_writes_as_far_as_it_may(guarded, tmp_path, token, expected):
    with Client(guarded.address, token=token) as client:
        calls = (
            lambda: client.recommend(Seed(query="jazz")),
            lambda: export_tables(client.tag_graph, tmp_path),
            lambda: client.upsert_tracks([Track(track_id="new")]),
        )
        assert list(map(outcome, calls)) == expected


def test_only_the_methods_that_change_something_need_the_write_token():
    services = (
        "tag_graph.v1.TagGraph",
        "tag_graph.v1.Sync",
        "recommender.v1.Recommender",
        "evaluation.v1.Evaluation",
        "language.v1.Language",
    )
    roles = {
        method.name: role_needed(f"deepcuts.{name}Service/{method.name}")
        for name in services
        for method in descriptor_pool.Default().FindServiceByName(f"deepcuts.{name}Service").methods
    }
    assert {name for name, role in roles.items() if role is Role.WRITE} == WRITES
    assert {name for name, role in roles.items() if role is Role.REPLICA} == {
        "Follow",
        "ReadPart",
        "ReadCopy",
        "StorePredictions",
    }


def test_a_job_waits_for_a_follower_by_the_read_token_or_says_that_it_cannot(serve, node, monkeypatch, capfd):
    follower = serve(follow=node.address, settings=ServerSettings(Tokens(read="reader")))
    revision = node.client.delete_tracks("joga")
    with Client(follower.address, token="writer") as client:
        await_replicas(client, revision)
        assert "may not serve it yet: the token" in capfd.readouterr().err
        monkeypatch.setenv("DEEPCUTS_READ_TOKEN", "reader,older")
        await_replicas(client, revision)
    assert "may not serve" not in capfd.readouterr().err
    with Client(follower.address, token="reader") as client:
        assert client.replica().revision == revision


def test_health_needs_no_token(guarded):
    assert HealthStub(guarded.channel).Check(HealthCheckRequest()).status == HealthCheckResponse.SERVING


def test_a_server_stays_on_loopback_without_tokens_or_a_mesh():
    for listen in ("0.0.0.0:7700", "[::]:7700", "192.0.2.1:7700"):
        with pytest.raises(FailedPrecondition, match="without tokens"):
            ServerSettings().refuse_exposure(listen)
        ServerSettings(trust_mesh=True).refuse_exposure(listen)
        ServerSettings(Tokens(write="secret")).refuse_exposure(listen)
    for listen in ("127.0.0.1:7700", "localhost:7700", "[::1]:7700"):
        ServerSettings().refuse_exposure(listen)


def test_a_token_with_two_roles_or_odd_letters_is_refused_without_being_shown():
    with pytest.raises(InvalidArgument, match="must differ"):
        Tokens(read="same", write="same")
    with pytest.raises(InvalidArgument, match="printable ASCII") as raised:
        Client(token="sécret")
    assert "cret" not in str(raised.value)
    assert "hush" not in repr(Credentials("hush"))


@pytest.fixture
def pem(tmp_path):
    authority, stranger = trustme.CA(), trustme.CA()
    server, client = authority.issue_cert("127.0.0.1"), authority.issue_cert("caller")
    blobs = {
        "ca": authority.cert_pem,
        "other-ca": stranger.cert_pem,
        "cert": server.cert_chain_pems[0],
        "key": server.private_key_pem,
        "client-cert": client.cert_chain_pems[0],
        "client-key": client.private_key_pem,
    }
    for name, blob in blobs.items():
        blob.write_to_path(tmp_path / name)
    return {name: tmp_path / name for name in blobs}


def test_mutual_tls_admits_only_callers_with_a_certificate(serve, sample_location, pem):
    probes = free_address()
    settings = ServerSettings(
        tls_cert=pem["cert"], tls_key=pem["key"], tls_client_ca=pem["ca"], health_listen=probes
    )
    node = serve(sample_location, settings=settings)
    own = {"client_cert": pem["client-cert"], "client_key": pem["client-key"]}
    with Client(node.address, credentials=Credentials(ca=pem["ca"], **own)) as client:
        assert client.recommend(Seed(query="jazz")).recommendations
    for credentials, advice in (
        (Credentials(), "If it uses TLS"),
        (Credentials(ca=pem["ca"]), "CLIENT_CERT"),
        (Credentials(ca=pem["other-ca"], **own), "Check DEEPCUTS_TLS_CA"),
    ):
        with Client(node.address, credentials=credentials) as client:
            assert advice in refusal(client.tag_graph.wait, 0.2)
    with Client(node.server.inner_address) as client:
        assert refusal(client.statistics) == "UNAUTHENTICATED: this server takes calls over TLS only"
    with grpc.insecure_channel(probes) as channel, Client(probes) as client:
        assert HealthStub(channel).Check(HealthCheckRequest()).status == HealthCheckResponse.SERVING
        assert refusal(client.statistics).startswith("UNIMPLEMENTED")


def test_a_wrong_key_or_file_is_named(pem, tmp_path):
    with pytest.raises(InvalidArgument, match="unencrypted key of the certificate"):
        ServerSettings(tls_cert=pem["cert"], tls_key=pem["client-key"]).tls()
    with pytest.raises(InvalidArgument, match="cannot read"):
        ServerSettings(tls_cert=pem["cert"], tls_key=tmp_path / "missing").tls()
    with pytest.raises(
        InvalidArgument, match=r"^a TLS setting takes the path of a PEM file, and not its content$"
    ):
        ServerSettings(tls_cert=pem["cert"], tls_key=pem["key"].read_text()).tls()
    with pytest.raises(InvalidArgument, match="both --tls-cert and --tls-key"):
        ServerSettings(tls_client_ca=pem["ca"]).tls()


def test_a_follower_in_another_process_syncs_over_tls_and_no_log_shows_a_token(spawn, sample_location, pem):
    shared = {
        "DEEPCUTS_READ_TOKEN": "hush-read",
        "DEEPCUTS_REPLICA_TOKEN": "hush-replica",
        "DEEPCUTS_LOG_LEVEL": "debug",
    }
    tls = "--tls-cert", pem["cert"], "--tls-key", pem["key"]
    tag_graph = spawn("tag-graph", *store_options(sample_location), *tls, **shared)
    follower = spawn(
        "recommender", "--tag-graph-address", tag_graph.address, DEEPCUTS_TLS_CA=str(pem["ca"]), **shared
    )
    follower.ready()
    with Client(follower.address, token="hush-read") as client:
        assert client.recommend(Seed(query="jazz")).recommendations
    with Client(follower.address, token="hush-wrong") as client:
        assert "hush" not in refusal(client.replica)
    assert "hush" not in tag_graph.output + follower.output
