"""The manifests' own commands and variables, as separate processes."""

import os
import subprocess
import sys
from contextlib import closing

import pytest
import redis
import trustme
from typer.testing import CliRunner

from deepcuts import Client, Seed, Song
from deepcuts.credentials import Credentials
from deepcuts_cli.main import app
from tests.deploy.kubelet import Kubelet
from tests.deploy.manifests import DEPLOY, JOBS, SERVICES, build, container, pods, with_tls
from tests.harness.node import recommended, refusal


def test_all_four_services_answer_from_the_imported_catalogue(reader):
    assert reader.statistics().tracks == 1000
    playlist = recommended(reader.recommend(reader.sample_tracks(3, min_tags=1)))
    assert len(playlist) == 30
    assert reader.score_playlists([playlist]).scores[0].track_count == 30
    german = Song(title="Ich will nicht nach Hause gehen")
    assert reader.predict_languages([german]).predictions[0].language == "de"


def test_the_read_token_cannot_write_and_every_service_needs_a_token(reader):
    assert refusal(reader.delete_tracks, ["any"]).startswith("PERMISSION_DENIED")
    with Client(token="") as stranger:
        for call in (
            stranger.statistics,
            stranger.replica,
            stranger.evaluation_replica,
            stranger.language_replica,
        ):
            assert refusal(call).startswith("UNAUTHENTICATED")


def test_only_the_listener_token_may_name_a_listener(reader, secrets):
    seed = Seed(user_id="nobody")
    assert refusal(reader.recommend, seed).startswith("PERMISSION_DENIED")
    with Client(token=secrets["LISTENER_TOKEN"]) as personal:
        assert len(personal.recommend(seed).unknown_seeds) == 1


def test_a_file_of_new_secrets_is_private_to_its_owner(tmp_path):
    with (path := tmp_path / "secrets.env").open("w") as file:
        subprocess.run([DEPLOY / "new-secrets"], stdout=file, check=True)
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("probe", ["startupProbe", "livenessProbe"])
def test_the_other_probes_pass_too(deployed, probe):
    assert [name for name in SERVICES if not deployed.passes(name, probe)] == []


def test_the_check_that_compose_runs_passes_too(deployed):
    variables = os.environ | deployed.variables("recommender")
    assert subprocess.call([sys.executable, DEPLOY / "image/is-ready"], env=variables) == 0


def test_redis_is_durable_never_evicts_and_needs_its_password(deployed):
    with redis.Redis.from_url(deployed.variables("tag-graph")["DEEPCUTS_REDIS"]) as store:
        wanted = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}
        assert store.config_get(*wanted) == wanted
    stranger = redis.Redis.from_url(f"redis://{deployed.address('redis', 'redis')}")
    with stranger, pytest.raises(redis.AuthenticationError):
        stranger.ping()


@pytest.mark.parametrize("job", JOBS)
def test_a_jobs_arguments_are_a_command(job):
    (pod,) = pods(build(job)).values()
    assert CliRunner().invoke(app, [*container(pod)["args"], "--help"]).exit_code == 0


def test_pods_and_jobs_talk_mutual_tls_on_an_outside_redis(tmp_path, secrets, tables, own_redis):
    authority, tree = trustme.CA(), with_tls(tmp_path)
    issued = authority.issue_cert("127.0.0.1")
    files = ca, certificate, key = [tmp_path / name for name in ("ca.crt", "tls.crt", "tls.key")]
    for pem, path in zip(
        (authority.cert_pem, issued.cert_chain_pems[0], issued.private_key_pem), files, strict=True
    ):
        pem.write_to_path(path)
    objects = build("outside-redis", tree) + build("jobs/import", tree)
    volumes = {"tls": tmp_path, "tables": tables}
    with closing(Kubelet(objects, secrets | {"REDIS_URL": own_redis.url}, volumes, tmp_path)) as kubelet:
        kubelet.bring_up("tag-graph", "evaluation")
        kubelet.complete("import")
        address, token = kubelet.address("evaluation", "grpc"), secrets["READ_TOKEN"]
        with Client(address, credentials=Credentials(token, True, ca, certificate, key)) as client:
            assert client.evaluation_replica().revision == 1
        with Client(address, credentials=Credentials(token, True, ca)) as uncertified:
            assert refusal(uncertified.evaluation_replica).startswith("UNAVAILABLE")
