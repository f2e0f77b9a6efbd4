import subprocess
import sys

from deepcuts_core.kernels.jit import has_empty_cache
from deepcuts_recommender import precompiling


def test_the_child_runs_by_itself_and_leaves_kernels_in_the_cache():
    """A server hides its failure, and would only start more slowly."""
    child = subprocess.run(
        [sys.executable, "-P", "-m", precompiling.__name__], capture_output=True, text=True
    )
    assert (child.returncode, child.stderr) == (0, "")
    assert not has_empty_cache("deepcuts_recommender")
