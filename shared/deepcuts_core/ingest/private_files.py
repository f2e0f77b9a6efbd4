"""Files that hold listening, which other users of the machine must not read."""

import os
from functools import partial
from pathlib import Path
from typing import BinaryIO


def open_private(path: Path) -> BinaryIO:
    """Opens a file for writing. If it is new, only its owner can read it."""
    return open(path, "wb", opener=partial(os.open, mode=0o600))
