"""The parts of the image that can be tried without building it."""

import os
import subprocess
import sys

import pytest

from tests.deploy.manifests import DEPLOY, entry_point

PROGRAM = """
from deepcuts_core.kernels.jit import kernel

@kernel
def double(number):
    return 2 * number

double(1)
print("loaded" if double.stats.cache_hits else "compiled")
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)

    def run(*launcher, cache):
        variables = {"NUMBA_CACHE_DIR": cache, "BUILT_KERNELS": "built", "NUMBA_CPU_NAME": "generic"}
        command = [*launcher, sys.executable, "program.py"]
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | variables, text=True).strip()

    return run


def test_a_container_loads_the_kernels_that_the_build_compiled(run):
    assert run(cache="built") == "compiled"
    assert run(DEPLOY / "image" / entry_point()[0], cache="container") == "loaded"
