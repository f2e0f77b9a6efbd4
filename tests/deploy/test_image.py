"""The parts of the image that can be tried without building it."""

import os
import subprocess
import sys

import pytest

from tests.deploy.manifests import DEPLOY, entry_point

OLD_CPU, NEW_CPU = "x86-64-v3", "x86-64-v3 (supported, searched)"
PROGRAM = """
import os
from deepcuts_core.kernels.jit import kernel

@kernel
def double(number):
    return 2 * number

double(1)
print("loaded" if double.stats.cache_hits else "compiled", os.environ["NUMBA_CPU_NAME"])
"""


def run(folder, script, glibc_says):
    """Runs the program through one of the image's scripts, on a CPU that glibc describes like this."""
    (folder / "program.py").write_text(PROGRAM)
    (folder / "ld.so").write_text(f"#!/bin/sh\necho '  {glibc_says}'\n")
    (folder / "ld.so").chmod(0o755)
    variables = {"NUMBA_CACHE_DIR": "container", "BUILT_KERNELS": "built", "NUMBA_CPU_NAME": "generic"}
    variables["PATH"] = f"{folder}:{os.environ['PATH']}"
    command = [DEPLOY / "image" / script, sys.executable, "program.py"]
    return subprocess.check_output(command, cwd=folder, env=os.environ | variables, text=True).splitlines()


def test_a_container_loads_generic_kernels_if_the_build_compiled_no_others(tmp_path):
    assert run(tmp_path, "build-kernels", OLD_CPU) == ["compiled generic"]
    assert run(tmp_path, entry_point()[0], NEW_CPU) == ["loaded generic"]


def test_a_container_loads_the_best_kernels_that_its_cpu_can_run(tmp_path):
    if subprocess.check_output([DEPLOY / "image" / "cpu-level"], text=True).strip() == "generic":
        pytest.skip("this machine is not known to run x86-64-v3")
    assert run(tmp_path, "build-kernels", NEW_CPU) == ["compiled generic", "compiled x86-64-v3"]
    assert run(tmp_path, entry_point()[0], NEW_CPU) == ["loaded x86-64-v3"]
    assert run(tmp_path, entry_point()[0], OLD_CPU) == ["loaded generic"]
