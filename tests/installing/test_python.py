"""Which Python `make` installs with."""

import os
import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.specifiers import SpecifierSet

from tests.deploy.tools import ROOT

ALLOWED = SpecifierSet(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"])
# Runs `-c` as that version would, and for `-m venv` only says who was asked.
PYTHON = """#!{executable}
import sys
sys.version_info = (3, {minor}, 0)
exec(sys.argv[2]) if sys.argv[1] == "-c" else print("3.{minor}", *sys.argv[1:])
"""


@pytest.fixture
def make_venv(tmp_path):
    """Runs `make venv` on a machine with only these Pythons, given as their paths and minor versions."""
    shutil.copy(ROOT / "Makefile", tmp_path)
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    for folder in ("bin", "shared", "services"):
        (tmp_path / folder).mkdir()
    for program in ("bash", "grep", "make"):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))

    def run(pythons, *arguments):
        for name, minor in pythons.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(PYTHON.format(executable=sys.executable, minor=minor))
            (tmp_path / name).chmod(0o755)
        variables = {"PATH": os.fspath(tmp_path / "bin")}
        return subprocess.run(
            ["make", "venv", *arguments], cwd=tmp_path, env=variables, capture_output=True, text=True
        )

    return run


@pytest.mark.parametrize("minor", range(10, 16))
def test_make_finds_exactly_the_pythons_that_the_package_allows(make_venv, minor):
    done = make_venv({"bin/python3": 14, f"bin/python3.{minor}": minor})
    if f"3.{minor}" in ALLOWED:
        assert done.stdout == f"3.{minor} -m venv .venv\n"
    else:
        assert done.returncode != 0
        assert "needs Python 3.11, 3.12 or 3.13, and none is on PATH" in done.stderr


def test_the_default_python_comes_first_unless_another_is_named(make_venv):
    pythons = {"bin/python3": 11, "bin/python3.13": 13, "bin/mine": 12, "bin/newest": 14}
    assert make_venv(pythons).stdout.startswith("3.11")
    assert make_venv(pythons, "PYTHON=mine").stdout.startswith("3.12")
    assert "PYTHON=newest is none of them" in make_venv(pythons, "PYTHON=newest").stderr


def test_an_environment_of_an_unsupported_python_is_refused_and_kept(make_venv, tmp_path):
    done = make_venv({"bin/python3": 13, ".venv/bin/python": 14, ".venv/bin/pip": 14})
    assert done.returncode != 0
    assert "delete .venv" in done.stderr
    assert (tmp_path / ".venv/bin/pip").exists()
