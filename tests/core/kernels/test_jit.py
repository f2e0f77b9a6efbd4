"""The cache of compiled kernels."""

import subprocess
import sys

KERNEL = """
from deepcuts_core.kernels.jit import kernel
from {module} import {name}

@kernel
def total(pair):
    return pair.left + pair.right

print(total({name}(1, 2)), sum(total.stats.cache_hits.values()))
"""
FIRST_START = """
from deepcuts_core.kernels.jit import has_empty_cache, kernel

@kernel
def used():
    return 1

@kernel
def unused():
    return 2

print(has_empty_cache("__main__"), used() and has_empty_cache("__main__"))
"""


def run(folder, module, name):
    """The kernel's result and its cache hits, when its argument's type has this module and name."""
    if not (types := folder / f"{module}.py").exists():
        types.write_text(f"from collections import namedtuple\n{name} = namedtuple('{name}', 'left right')\n")
        (folder / "main.py").write_text(KERNEL.format(module=module, name=name))
    return subprocess.check_output([sys.executable, folder / "main.py"], text=True).split()


def test_a_cache_that_names_a_moved_type_is_replaced(tmp_path):
    assert run(tmp_path, "before", "Pair") == ["3", "0"]
    (tmp_path / "before.py").unlink()
    assert run(tmp_path, "after", "Couple") == ["3", "0"]
    assert run(tmp_path, "after", "Couple") == ["3", "1"]


def test_a_package_has_an_empty_cache_until_one_of_its_kernels_is_compiled(tmp_path):
    (tmp_path / "main.py").write_text(FIRST_START)
    outputs = [subprocess.check_output([sys.executable, tmp_path / "main.py"], text=True) for _ in range(2)]
    assert [output.split() for output in outputs] == [["True", "False"], ["False", "False"]]
