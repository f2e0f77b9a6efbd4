"""What the client's wheel and the full one hold and require."""

import ast
import os
import subprocess
import sys
import zipfile
from importlib.metadata import PathDistribution

import pytest
from packaging.requirements import Requirement

from tests.deploy.tools import ROOT


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    command = [
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--no-deps",
        "--wheel-dir",
        folder,
        ROOT,
        ROOT / "shared",
    ]
    built = subprocess.run(command, capture_output=True, text=True)
    if "No matching distribution found for hatchling" in built.stderr and not os.environ.get("CI"):
        pytest.skip("pip cannot fetch the build back end")
    assert built.returncode == 0, built.stderr
    return {path.name.partition("-")[0]: zipfile.Path(path) for path in folder.glob("*.whl")}


def about(wheel):
    (folder,) = (path for path in wheel.iterdir() if path.name.endswith(".dist-info"))
    return PathDistribution(folder)


def requirements(wheel):
    return {one.name: one.specifier for one in map(Requirement, about(wheel).requires)}


def contents(wheel):
    return {str(file) for file in about(wheel).files if not file.parts[0].endswith(".dist-info")}


def sources(*patterns):
    """The files of these packages, by their paths in a wheel."""
    return {
        path.relative_to(package.parent).as_posix()
        for pattern in patterns
        for package in ROOT.glob(pattern)
        for path in package.rglob("[!.]*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_the_clients_wheel_holds_only_the_client_with_its_types_and_licence(wheels):
    client = wheels["deepcuts_client"]
    assert contents(client) == sources("shared/deepcuts")
    assert {"deepcuts/py.typed", "deepcuts/type/v1/track_pb2.pyi"} <= contents(client)
    assert about(client).read_text("licenses/LICENSE") == (ROOT / "LICENSE").read_text()


def test_the_client_requires_only_grpcio_and_protobuf_and_its_versions_are_the_full_packages(wheels):
    client, full = wheels["deepcuts_client"], wheels["deepcuts"]
    assert requirements(client) == {name: requirements(full)[name] for name in ("grpcio", "protobuf")}
    assert about(client).version == about(full).version


def test_the_full_wheel_holds_every_package_with_its_data_and_does_not_require_the_client(wheels):
    assert contents(wheels["deepcuts"]) == sources("shared/deepcuts*", "services/deepcuts*")
    assert "deepcuts-client" not in requirements(wheels["deepcuts"])


def test_no_module_of_the_client_imports_more_than_it_requires():
    imported = set()
    for path in (ROOT / "shared/deepcuts").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module)
    packages = {name.partition(".")[0] for name in imported}
    assert packages - sys.stdlib_module_names == {"deepcuts", "google", "grpc"}
