import platform
import subprocess
import sys

import pytest

# It prints the megabytes that go back, of 200 that were freed between blocks in use.
_PROGRAM = """
import psutil
from deepcuts_core.replica.allocators import release_freed_memory
kept = [b"x" * 100_000 for _ in range(2000)][::-50]
before = psutil.Process().memory_info().rss
release_freed_memory()
print((before - psutil.Process().memory_info().rss) // 10**6)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators decide for themselves")
def test_memory_that_was_freed_between_blocks_in_use_goes_back():
    assert int(subprocess.check_output([sys.executable, "-c", _PROGRAM])) > 100
