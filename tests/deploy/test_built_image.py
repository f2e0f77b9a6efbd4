"""The image that `make image-test` builds, run as its user with a read-only root."""

import json
import shutil
import subprocess
from contextlib import ExitStack
from functools import partial

import pytest
from packaging.utils import canonicalize_name

from tests.deploy.manifests import SERVICES
from tests.deploy.test_shared_libraries import is_needed_module
from tests.deploy.tools import ROOT, TOOLS
from tests.harness.processes import Process, free_address
from tests.harness.waiting import eventually
from tests.installing.licences import listed_licences, section

pytestmark = pytest.mark.image
FILES = TOOLS / "image/files"
PACKAGES = "opt/deepcuts/lib/python3.11/site-packages"


class Container:
    """Has a /tmp of its own, and shares this machine's loopback."""

    def __init__(self, folder, **variables):
        config = json.loads((FILES.parent / "image.json").read_text())["OCIv1"]["config"]
        self.tmp, self.entry_point = folder / "tmp", config["Entrypoint"]
        self.tmp.mkdir()
        self.tmp.chmod(0o1777)
        self.launcher = [
            *(ROOT / "tests/deploy/run-in-image", FILES, self.tmp, config["User"], config["WorkingDir"]),
            *config["Env"],
            *(f"DEEPCUTS_{name.upper()}={value}" for name, value in variables.items()),
        ]

    def execute(self, *command):
        return subprocess.run([*self.launcher, *command], capture_output=True, text=True)

    def deepcuts(self, *arguments):
        done = self.execute(*self.entry_point, *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def is_ready(self):
        return self.execute("is-ready").returncode == 0


@pytest.fixture
def container(tmp_path_factory):
    return lambda **variables: Container(tmp_path_factory.mktemp("container"), **variables)


def test_it_runs_as_its_user_and_can_write_only_to_tmp(container):
    shell = partial(container().execute, "sh", "-c")
    assert shell("id -u; id -G").stdout.split() == ["65532", "65532"]
    assert shell("find / -type d -writable -prune").stdout.split() == ["/tmp"]


def test_every_compiled_module_finds_its_shared_libraries(container):
    paths = filter(is_needed_module, (FILES / PACKAGES).rglob("*.so"))
    modules = [f"/{path.relative_to(FILES)}" for path in paths]
    linked = container().execute("ldd", *modules).stdout
    assert "libgomp.so.1 => /" in linked
    assert {line.strip() for line in linked.splitlines() if "not found" in line} == set()


def test_it_holds_no_package_that_the_page_of_licences_lacks():
    folders = (FILES / PACKAGES).glob("*.dist-info")
    installed = {canonicalize_name(folder.name.partition("-")[0]) for folder in folders}
    outside_the_table = installed - set(listed_licences())
    assert "deepcuts" in outside_the_table
    assert [name for name in outside_the_table if f"`{name}`" not in section("Python packages")] == []


def test_it_holds_none_of_the_builders_package_settings():
    assert (FILES / "etc/apt").is_dir()
    for path in ("etc/pip.conf", "etc/apt/apt.conf", "etc/apt/sources.list"):
        assert not (FILES / path).exists() or (FILES / path).read_text() == ""


def test_four_containers_import_train_and_answer(container, tables, own_redis):
    addresses = {f"{name.replace('-', '_')}_address": free_address() for name in SERVICES}
    job = container(**addresses)
    shutil.copytree(tables, job.tmp / "tables")
    (job.tmp / "tables").chmod(0o755)
    with ExitStack() as stack:
        servers = []
        for name, address in zip(SERVICES, addresses.values(), strict=True):
            store = {"redis": own_redis.url} if name == "tag-graph" else addresses
            server = container(listen=address, health_listen=free_address(), **store)
            process = Process([*server.launcher, *server.entry_point, "serve", name], server.tmp.parent)
            stack.callback(process.kill)
            servers.append((server, process))
        for server, process in servers:
            process.await_output('"event": "serving"')
            eventually(server.is_ready, pause=0.5)

        job.deepcuts("import", "tables")
        assert json.loads(job.deepcuts("status", "--json"))["tracks"] == 1000
        job.deepcuts("train")
        assert len(json.loads(job.deepcuts("recommend", "rock", "--json"))["recommendations"]) == 30
        predicted = job.deepcuts("language", "predict", "Ich will nicht nach Hause gehen", "--json")
        assert json.loads(predicted)["predictions"][0]["language"] == "de"

        for _, process in reversed(servers):
            process.terminate()
            assert process.exit_code() == 0, process.output
