"""The manifests against a real kube-apiserver, which has no nodes and so runs nothing."""

import json
import secrets
import subprocess
from contextlib import ExitStack

import pytest
import trustme
import yaml

from tests.deploy.manifests import KUSTOMIZATIONS, build, container, find, new_secrets, with_tls
from tests.deploy.tools import tool
from tests.harness.processes import Process, free_address
from tests.harness.waiting import eventually

DRY_RUN = ("apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-")


def start_api_server(stack, folder):
    """Returns the options with which kubectl reaches it."""
    authority, token = trustme.CA(), secrets.token_hex()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    (folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
    store, peers, address = f"http://{free_address()}", f"http://{free_address()}", free_address()
    etcd = [
        tool("etcd"),
        f"--listen-client-urls={store}",
        f"--advertise-client-urls={store}",
        f"--listen-peer-urls={peers}",
        "--unsafe-no-fsync",
    ]
    api_server = [
        tool("kube-apiserver"),
        f"--etcd-servers={store}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--secure-port={address.partition(':')[2]}",
        "--tls-cert-file=server.pem",
        "--tls-private-key-file=server.pem",
        "--token-auth-file=tokens.csv",
        "--service-account-issuer=deepcuts",
        "--service-account-key-file=server.pem",
        "--service-account-signing-key-file=server.pem",
        "--service-cluster-ip-range=10.0.0.0/24",
    ]
    for command in (etcd, api_server):
        stack.callback(Process(command, folder).kill)
    # A kubeconfig of its own keeps kubectl away from the developer's clusters.
    (folder / "kubeconfig").touch()
    return [
        f"--kubeconfig={folder / 'kubeconfig'}",
        f"--cache-dir={folder / 'cache'}",
        f"--server=https://{address}",
        f"--certificate-authority={folder / 'ca.pem'}",
        f"--token={token}",
    ]


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    with ExitStack() as stack:
        command = [tool("kubectl"), *start_api_server(stack, tmp_path_factory.mktemp("kubernetes"))]

        def run(*arguments, objects=()):
            text = yaml.safe_dump_all(objects)
            return subprocess.run([*command, *arguments], input=text, capture_output=True, text=True)

        eventually(lambda: run("get", "--raw", "/readyz").stdout, "ok", pause=0.3)
        # A dry run does not create the namespace that the rest needs, and that checks pod security.
        namespace = find(build("base"), "Namespace", "deepcuts")
        run("apply", "-f", "-", objects=[namespace]).check_returncode()
        yield run


def assert_accepted(kubectl, objects):
    result = kubectl(*DRY_RUN, objects=objects)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.count("(server dry run)") == len(objects)


@pytest.mark.parametrize("name", KUSTOMIZATIONS)
def test_every_kustomization_passes_a_server_side_dry_run(kubectl, name):
    assert_accepted(kubectl, build(name))


def test_so_do_services_and_jobs_with_tls(kubectl, tmp_path):
    tree = with_tls(tmp_path)
    assert_accepted(kubectl, build("base", tree) + build("jobs/import", tree) + build("schedules", tree))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [({"readynessProbe": {}}, "unknown field"), ({"securityContext": {}}, "violate PodSecurity")],
)
def test_the_dry_run_refuses_a_misspelt_or_unconfined_pod(kubectl, change, complaint):
    job = json.loads(json.dumps(find(build("jobs/train"), "Job", "deepcuts-train")))
    container(job["spec"]["template"]).update(change)
    result = kubectl(*DRY_RUN, objects=[job])
    assert result.returncode
    assert complaint in result.stderr


def test_applying_again_keeps_the_secrets_that_the_operator_added(kubectl, tmp_path):
    shipped, values = [find(build("base"), "Secret", "deepcuts")], new_secrets()
    (path := tmp_path / "secrets.env").write_text(
        "".join(f"{key}={value}\n" for key, value in values.items())
    )
    secret = ("-n", "deepcuts", "-o", "json")
    kubectl("apply", "-f", "-", objects=shipped).check_returncode()
    made = kubectl(
        "create", "secret", "generic", "deepcuts", f"--from-env-file={path}", "--dry-run=client", *secret
    )
    filled = json.loads(made.stdout)
    kubectl(
        "apply", "--server-side", "--field-manager=operator", "-f", "-", objects=[filled]
    ).check_returncode()
    kubectl("apply", "-f", "-", objects=shipped).check_returncode()
    assert json.loads(kubectl("get", "secret", "deepcuts", *secret).stdout)["data"] == filled["data"]
    assert filled["data"].keys() == values.keys()
