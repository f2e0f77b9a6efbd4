"""The system libraries that the installed wheels link to, against what the image has."""

import re
import subprocess
import sys
import sysconfig

import pytest

from tests.deploy.manifests import DEPLOY
from tests.installing.licences import dependencies

# What Debian's minimal system has, because apt needs it.
IN_THE_BASE = re.compile(r"lib(c|dl|gcc_s|m|pthread|rt|stdc\+\+|util|z)\.so")
# Numba only tries to load TBB, and implicit CUDA.
OPTIONAL = ("tbbpool.", "_cuda.")


def is_needed_module(path):
    """Bundled libraries are reached through their modules."""
    return path.suffix == ".so" and path.parent.suffix != ".libs" and not path.name.startswith(OPTIONAL)


@pytest.mark.skipif(sys.platform != "linux", reason="the image takes Linux's wheels")
def test_the_image_installs_every_library_that_its_base_lacks():
    files = [file.locate() for package in dependencies().values() for file in package.files]
    linked = subprocess.check_output(["ldd", *filter(is_needed_module, files)], text=True)
    outside = {
        name
        for name, path in re.findall(r"(\S+) => (\S+)", linked)
        if not path.startswith(sysconfig.get_path("platlib")) and not IN_THE_BASE.match(name)
    }
    last_stage = (DEPLOY / "Dockerfile").read_text().rpartition("\nFROM ")[2]
    installed = " ".join(re.findall("apt-get install ([^&]*)", last_stage)).split()
    # Debian names a library's package after it: libgomp.so.1 is in libgomp1.
    needed = {re.sub(r"\.so\.(\d+).*", r"\1", name) for name in outside}
    assert needed == {word for word in installed if word[0] != "-"}
