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
