from contextlib import closing

import pytest

from deepcuts import Client
from deepcuts_cli.demo.fiction import write_catalogue
from tests.deploy.kubelet import Kubelet
from tests.deploy.manifests import build, new_secrets


@pytest.fixture(scope="session")
def secrets():
    return new_secrets()


@pytest.fixture(scope="session")
def tables(tmp_path_factory):
    write_catalogue(folder := tmp_path_factory.mktemp("tables"), 1000)
    return folder


@pytest.fixture(scope="session")
def deployed(tmp_path_factory, secrets, tables):
    """The base, after its import job."""
    folder = tmp_path_factory.mktemp("pods")
    objects = build("base") + build("jobs/import")
    with closing(Kubelet(objects, secrets, {"data": folder, "tables": tables}, folder)) as kubelet:
        kubelet.bring_up("redis")
        kubelet.bring_up("tag-graph", "recommender", "evaluation", "language")
        kubelet.complete("import")
        yield kubelet


@pytest.fixture
def reader(deployed, secrets, monkeypatch):
    """A client with the read token. The environment leads other callers the same way."""
    for name, value in deployed.client_variables(secrets["READ_TOKEN"]).items():
        monkeypatch.setenv(name, value)
    with Client() as client:
        yield client
