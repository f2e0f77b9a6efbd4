"""Rows as a file holds them. Every format is read into frames, and only frames are converted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from deepcuts_core.ingest.results import Lines

# Nested values and values of mixed types stay Python objects.
Cells: TypeAlias = pa.Array | list[Any]
# The line and the reason of a row that could not even be split into cells.
Fault: TypeAlias = tuple[int, str]


@dataclass(frozen=True)
class Frame:
    headers: tuple[str, ...]
    # By position in `headers`. Columns that no table could use may be left out.
    columns: dict[int, Cells]
    lines: Lines
    faults: Sequence[Fault] = ()
    # Semicolons between cells suggest a locale in which 1.234 is over a thousand.
    semicolons: bool = False


def consecutive_lines(first: int, count: int) -> Lines:
    return np.arange(first, first + count, dtype=np.int32)


def as_cells(values: Sequence[Any]) -> Cells:
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) > 1 or kinds & {list, dict}:
        return list(values)
    try:
        return pa.array(values)
    except (OverflowError, UnicodeError):
        return list(values)


def as_objects(cells: Cells) -> list[Any]:
    return cells if isinstance(cells, list) else list(cells.to_pylist())


def frame_of_rows(
    headers: tuple[str, ...],
    rows: Sequence[Sequence[Any]],
    lines: Sequence[int],
    faults: Sequence[Fault] = (),
) -> Frame:
    columns = {index: as_cells([row[index] for row in rows]) for index in range(len(headers))}
    return Frame(headers, columns, np.asarray(lines, np.int32), faults)
