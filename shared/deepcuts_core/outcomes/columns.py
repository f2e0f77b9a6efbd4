"""Splits a column of recommendation ids into origins and serial numbers, and joins them again."""

import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.kernels.arrays import LONG_TEXT, Longs, Mask, coded, encode, matches, numbers
from deepcuts_core.outcomes.ids import PATTERN, read_origin


def split_ids(ids: pa.ChunkedArray | pa.Array) -> tuple[Mask, pa.Array, Longs]:
    """Which of the ids deepcuts wrote, and the origin and the serial number of each of those."""
    codes, distinct = encode(ids.fill_null(""))
    # What has another shape gets a blank origin, which is never valid.
    shaped = pc.if_else(pc.match_substring_regex(distinct, PATTERN), distinct, ".0")
    pieces = pc.split_pattern(pc.ascii_trim_whitespace(shaped), ".")
    origins, names = encode(pc.list_element(pieces, 0))
    is_ours = matches(names, lambda name: read_origin(name) is not None)[origins][codes]
    codes = codes[is_ours]
    return is_ours, coded(origins[codes], names), numbers(pc.list_element(pieces, 1).cast(pa.int64()))[codes]


def joined_ids(origins: pa.ChunkedArray, serials: pa.ChunkedArray) -> pa.ChunkedArray:
    dot = pa.scalar(".", LONG_TEXT)
    return pc.binary_join_element_wise(origins.cast(LONG_TEXT), serials.cast(LONG_TEXT), dot)
