"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, 1 234,5 and 12%.

Arrow parses them once the separators are gone. Arrow and DuckDB refuse `1.234,5`, and a locale library must
be told the locale, which a file shows only in its values.
"""

from enum import Enum

import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.ingest.columns.ambiguity import Ambiguous, Convention

NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_SPACED_GROUPS = r"(\d)[ '’](\d{3})"
_GROUPED = {
    # Indian grouping has pairs before the last three digits.
    ".": r"^[+-]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?$",
    ",": r"^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$",
}


class Kind(Enum):
    """What settles a number such as 1.500 when the rest of its column does not."""

    COUNT = "the mark separates thousands"
    FRACTION = "the mark is a decimal point"
    MEASURE = "the file's likely decimal mark"
    # A listen's weight is stored as a count, but may well have been written with a fraction.
    WEIGHT = "a count, unless its mark is the file's likely decimal mark"


def parse_numbers(texts: pa.Array, kind: Kind, decimal: Convention, semicolons: bool) -> pa.Array:
    """Floats, with null for what is no number."""
    if pc.all(pc.ascii_is_decimal(texts)).as_py() is not False:
        return texts.cast(pa.float64())
    bare = pc.replace_substring(pc.utf8_rtrim(texts, "% "), "−", "-")
    for _ in range(2):
        bare = pc.replace_substring_regex(bare, _SPACED_GROUPS, r"\1\2")
    readings = {mark: _read(bare, mark) for mark in ".,"}
    for mark, other in (".,", ",."):
        if pc.and_(readings[mark].is_valid(), readings[other].is_null()).true_count:
            decimal.shown.add(mark)

    ambiguous = texts.filter(pc.not_equal(readings["."], readings[","]))
    if decimal.chosen:
        return readings[decimal.chosen]
    if len(ambiguous) and not decimal.settled:
        return _likeliest(readings, texts, ambiguous, kind, decimal, semicolons or bool(decimal.shown))
    return pc.coalesce(readings[decimal.settled or "."], *readings.values())


def _read(texts: pa.Array, mark: str) -> pa.Array:
    group = "," if mark == "." else "."
    ungrouped = pc.if_else(pc.match_substring(texts, group), None, texts)
    grouped = pc.match_substring_regex(texts, _GROUPED[mark])
    texts = pc.if_else(grouped, pc.replace_substring(texts, group, ""), ungrouped)
    return floats(pc.replace_substring(texts, mark, "."))


def floats(texts: pa.Array) -> pa.Array:
    """Reads numbers as programs write them, with null for the rest."""
    return pc.if_else(pc.match_substring_regex(texts, NUMBER), texts, None).cast(pa.float64())


def _likeliest(
    readings: dict[str, pa.Array],
    texts: pa.Array,
    ambiguous: pa.Array,
    kind: Kind,
    decimal: Convention,
    commas_likely: bool,
) -> pa.Array:
    if kind is Kind.FRACTION:
        return pc.min_element_wise(*readings.values())
    # A count has no fraction, unless every count is padded like 3.000.
    if kind is not Kind.MEASURE and pc.match_substring_regex(texts, "[.,]000$").false_count:
        fractions = ambiguous.filter(pc.match_substring(ambiguous, "," if commas_likely else "."))
        if kind is Kind.COUNT or not len(fractions):
            decimal.guessed = decimal.guessed or (fractions[0].as_py() if len(fractions) else None)
            return pc.max_element_wise(*readings.values())
        ambiguous = fractions
    elif not commas_likely:
        ambiguous = ambiguous.filter(pc.match_substring(ambiguous, ","))
    if len(ambiguous):
        advice = 'could have a decimal mark or a thousands separator. Pass --decimal "." or --decimal ",".'
        raise Ambiguous(ambiguous[0].as_py(), advice)
    return pc.coalesce(*readings.values())
