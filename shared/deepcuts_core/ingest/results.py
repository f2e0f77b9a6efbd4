"""What reading files yields."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

# Lines of a text file, or row numbers of a Parquet or SQLite file, from 1.
Lines: TypeAlias = NDArray[np.int32]


@dataclass(frozen=True)
class Batch:
    """Valid rows with some of a canonical table's columns. `rows[i]` is at `lines[i]` in `source`."""

    table: str
    rows: pa.Table
    source: str
    lines: Lines


@dataclass(frozen=True)
class Rejected:
    """Rows that were left out, each with its reason."""

    table: str
    source: str
    lines: Lines
    reasons: pa.Array


@dataclass(frozen=True)
class Note:
    """Something that the user should know about how a file was read."""

    source: str
    message: str


@dataclass(frozen=True)
class Progress:
    """Roughly how many bytes of input have been read."""

    done: int
    total: int


Result: TypeAlias = Batch | Rejected | Note
