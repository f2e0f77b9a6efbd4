"""Cells that each hold a vector: a list of numbers, or the text that a program prints for one."""

import re
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.catalogue.schema import TEXT, VECTOR, Column
from deepcuts_core.catalogue.values import problems
from deepcuts_core.ingest.frames import Cells, as_objects
from deepcuts_core.kernels.arrays import Mask, Singles, numbers, starts_of

_NUMBER_TYPES = {int, float, Decimal, str, type(None)}
_BRACKETS = ("[]", "{}", "()")
# NumPy 2 prints a list of its numbers as [np.float32(0.5), ...].
_NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")
_BLANKS = ("", "null", "none", "nan", "na", "n/a", "[]", "{}")
_SAMPLE = 20


def is_vector_type(kind: pa.DataType) -> bool:
    if not isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        return False
    item = kind.value_type
    return bool(pa.types.is_floating(item) or pa.types.is_integer(item) or pa.types.is_decimal(item))


def are_filled(cells: Cells) -> Mask:
    if not isinstance(cells, list) and is_vector_type(cells.type):
        return numbers(pc.list_value_length(cells).fill_null(0)) > 0
    return np.array([not _is_blank(cell) for cell in as_objects(cells)], np.bool_)


def hold_vectors(cells: Cells, is_named_so: bool) -> bool:
    """Going by the first cells. Under a vague header, lists of whole numbers are more likely ids."""
    sample = [as_objects(cells[at : at + 1])[0] for at in np.flatnonzero(are_filled(cells))[:_SAMPLE]]
    vectors = [vector for vector in map(_parsed, sample) if vector is not None]
    if 2 * len(vectors) < len(sample):
        return False
    return is_named_so or any(len(vector) > 1 and (vector != vector.round()).any() for vector in vectors)


def read_vectors(column: Column, cells: Cells) -> tuple[pa.Array, pa.Array | None]:
    """The vectors, and the reason why each is of no use, if any is."""
    if not isinstance(cells, list) and is_vector_type(cells.type):
        lists = cells.cast(VECTOR, safe=False)
        unread = pc.if_else(lists.is_null(), "is blank", pa.scalar(None, TEXT))
    else:
        lists, unread = _of_objects(as_objects(cells))
    found = problems(column, lists)
    reasons = unread if found is None else pc.coalesce(unread, found)
    if reasons.null_count == len(reasons):
        return lists, None
    return lists, pc.binary_join_element_wise(column.name, reasons, " ")


def _of_objects(cells: list[Any]) -> tuple[pa.Array, pa.Array]:
    vectors, unread, nothing = [], [], np.empty(0, np.float32)
    for cell in cells:
        vector = _parsed(cell)
        vectors.append(nothing if vector is None else vector)
        problem = "is blank" if _is_blank(cell) else "is not a list of numbers, such as [0.1, 0.2]"
        unread.append(problem if vector is None else None)
    starts = starts_of(np.fromiter(map(len, vectors), np.int64, len(vectors)))
    lists = pa.LargeListArray.from_arrays(starts, np.concatenate([nothing, *vectors]))
    return lists, pa.array(unread, TEXT)


def _is_blank(cell: Any) -> bool:
    if isinstance(cell, str):
        return cell.strip().lower() in _BLANKS
    return cell is None or cell == [] or cell != cell


def _parsed(cell: Any) -> Singles | None:
    if isinstance(cell, str):
        cell = _split(cell.strip())
    elif not isinstance(cell, list) or not set(map(type, cell)) <= _NUMBER_TYPES:
        return None
    try:
        # What 32 bits cannot hold becomes infinite, and is refused as that.
        with np.errstate(over="ignore"):
            return None if cell is None else np.array(cell, np.float64).astype(np.float32)
    except (ValueError, OverflowError):
        return None


def _split(text: str) -> list[str] | None:
    """At commas if there are any, so that decimal commas, as in `0,5 0,25`, are refused."""
    has_brackets = text[:1] + text[-1:] in _BRACKETS
    text = _NUMPY_SCALAR.sub(r"\1", text[1:-1] if has_brackets else text)
    pieces = text.split(",") if "," in text else text.replace(";", " ").replace("|", " ").split()
    return pieces if has_brackets or len(pieces) > 1 else None
