"""Which values a column takes, and the form in which it stores them.

File readers, uploads and edits all validate here. The rules are written for one value, and `problems` applies
them to an array.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.catalogue.release_dates import release_date
from deepcuts_core.catalogue.schema import TEXT, TIME, VECTOR, Column
from deepcuts_core.kernels.arrays import numbers
from deepcuts_core.music.codes import country_code, language_code
from deepcuts_core.music.text import tag_identity

# The years 1 to 9999 in Unix seconds, which is the range of protobuf's timestamps.
TIMES = range(-62_135_596_800, 253_402_300_800)
_CODES: dict[str, tuple[Callable[[str], str | None], str]] = {
    "language": (language_code, "a BCP 47 code such as pt-BR"),
    "country": (country_code, "an ISO 3166 code such as SE"),
    "date": (release_date, "YYYY, YYYY-MM or YYYY-MM-DD"),
}
SHOWN_LENGTH = 60


class InvalidValue(Exception):
    """The message follows the value's name, as in `is negative`."""


def optional(column: Column) -> Column:
    """The same column for a caller that deals with blanks itself."""
    return replace(column, required=False)


def describe(name: str, value: object, problem: object) -> str:
    """As in `weight "-5" is negative`."""
    shown = str(value)[:SHOWN_LENGTH]
    return f'{name} "{shown}" {problem}' if shown else f"{name} {problem}"


def too_long(text: str, most: float, form: str = "") -> str:
    return f"has {len(text):,} characters{form}, and the limit is {most:,.0f}"


def stored_text(column: Column, text: str) -> str:
    """Raises InvalidValue."""
    if len(text) > column.most:
        raise InvalidValue(too_long(text, column.most))
    if not text or text.isspace():
        if column.required:
            raise InvalidValue("is blank")
        return "" if column.folded or column.code else text
    if column.folded:
        text = tag_identity(text)
        if len(text) > column.most:
            raise InvalidValue(too_long(text, column.most, " once normalised"))
    elif column.code:
        code_of, example = _CODES[column.code]
        if (code := code_of(text)) is None:
            raise InvalidValue(f"is not a known {column.code}: use {example}")
        return code
    return text


def stored_number(column: Column, number: float) -> float:
    """A time is in Unix seconds. Raises InvalidValue."""
    if 0 <= number <= column.most:
        if number % 1 and _is_whole(column):
            raise InvalidValue("is not a whole number")
        return number
    if number != number:
        raise InvalidValue("is not a number")
    if column.type == TIME:
        if TIMES.start <= number < TIMES.stop:
            return number
        raise InvalidValue("is outside the years 1 to 9999")
    if number < 0:
        raise InvalidValue("is negative")
    raise InvalidValue(f"is more than {column.most:{'.0f' if _is_whole(column) else 'g'}}")


def check_vector(column: Column, vector: Sequence[float | None]) -> None:
    """Raises InvalidValue. A vector without a direction is like no other."""
    if not len(vector):
        raise InvalidValue("is empty")
    if len(vector) > column.most:
        raise InvalidValue(f"has {len(vector):,} numbers, and the limit is {column.most:,.0f}")
    values = np.array(vector, np.float32)
    if not (is_finite := np.isfinite(values)).all():
        at = int(is_finite.argmin())
        what = "NaN or null" if np.isnan(values[at]) else "infinity, or a number too large for 32 bits,"
        raise InvalidValue(f"has {what} at index {at}")
    if not values.any():
        raise InvalidValue("is all zeros")


def problems(column: Column, values: pa.Array) -> pa.Array | None:
    """What is wrong with each value, null where nothing is. None if all are valid, as nulls always are."""
    if column.type == pa.bool_():
        return None
    if column.type == VECTOR:
        return _vector_problems(column, values)
    if pa.types.is_dictionary(values.type):
        found = problems(column, values.dictionary)
        return None if found is None else found.take(values.indices)
    if values.type == TIME:
        values = values.cast(pa.int64())
    if not (mask := _may_be_invalid(column, values)).true_count:
        return None
    suspects = values.filter(mask).unique()
    found = pa.array((_problem(column, value) for value in suspects.to_pylist()), TEXT)
    return found.take(pc.index_in(values, suspects)) if found.null_count < len(found) else None


def _vector_problems(column: Column, lists: pa.Array) -> pa.Array | None:
    sizes = numbers(pc.list_value_length(lists).fill_null(0))
    is_filled, values = sizes > 0, numbers(lists.flatten())
    starts = (np.cumsum(sizes) - sizes)[is_filled]
    is_valid = is_filled & (sizes <= column.most)
    is_valid[is_filled] &= np.logical_and.reduceat(np.isfinite(values), starts)
    is_valid[is_filled] &= np.logical_or.reduceat(values != 0, starts)
    if not len(invalid := np.flatnonzero(~is_valid & numbers(lists.is_valid()))):
        return None
    found: list[str | None] = [None] * len(lists)
    for at in invalid.tolist():
        try:
            check_vector(column, lists[at].values.to_numpy(zero_copy_only=False))
        except InvalidValue as problem:
            found[at] = str(problem)
    return pa.array(found, TEXT)


def _problem(column: Column, value: str | float) -> str | None:
    try:
        if isinstance(value, str):
            stored_text(column, value)
        else:
            stored_number(column, value)
    except InvalidValue as problem:
        return str(problem)
    return None


def _may_be_invalid(column: Column, values: pa.Array) -> pa.Array:
    """A vectorised filter that spares Python the plainly valid values. It must keep every invalid one."""
    if column.code:
        return values.is_valid()
    if column.type == TEXT:
        sizes = pc.binary_length(values)
        suspect = pc.greater(sizes, pa.scalar(int(column.most), sizes.type))
        if column.required:
            suspect = pc.or_(
                suspect, pc.or_(pc.equal(sizes, pa.scalar(0, sizes.type)), pc.utf8_is_space(values))
            )
        # Normalising never lengthens ASCII.
        return pc.or_(suspect, pc.invert(pc.string_is_ascii(values))) if column.folded else suspect
    least, most = (TIMES.start, TIMES.stop) if column.type == TIME else (0, column.most)
    plain = values.to_numpy(zero_copy_only=False)
    valid = (plain >= least) & (plain < most)
    if _is_whole(column) and pa.types.is_floating(values.type):
        valid &= plain == np.floor(plain)
    return pc.and_(pa.array(~valid), values.is_valid())


def _is_whole(column: Column) -> bool:
    return bool(pa.types.is_integer(column.type))
