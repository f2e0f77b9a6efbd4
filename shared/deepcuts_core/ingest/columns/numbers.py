"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, 1 234,5 and 12%.

Arrow parses them once the separators are gone. Arrow and DuckDB refuse `1.234,5`, and a locale library must
be told the locale, which a file shows only in its values.
"""

import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.catalogue.schema import Column
from deepcuts_core.ingest.columns.ambiguity import Ambiguous, Convention

NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_SPACED_GROUPS = r"(\d)[ '’](\d{3})"
_GROUPED = {
    # Indian grouping has pairs before the last three digits.
    ".": r"^[+-]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?$",
    ",": r"^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$",
}


def parse_numbers(texts: pa.Array, column: Column, decimal: Convention, semicolons: bool) -> pa.Array:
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
        numbers = readings[decimal.chosen]
    elif len(ambiguous) and not decimal.settled:
        numbers = _likeliest(readings, texts, ambiguous, column, semicolons or bool(decimal.shown))
    else:
        numbers = pc.coalesce(readings[decimal.settled or "."], *readings.values())
    return (
        pc.if_else(pc.ends_with(texts, "%"), pc.divide(numbers, 100), numbers)
        if column.most == 1
        else numbers
    )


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
    readings: dict[str, pa.Array], texts: pa.Array, ambiguous: pa.Array, column: Column, commas_likely: bool
) -> pa.Array:
    if column.most == 1:
        return pc.min_element_wise(*readings.values())
    # A count has no fraction, unless every count is padded like 3.000.
    if pa.types.is_integer(column.type) and pc.match_substring_regex(texts, "[.,]000$").false_count:
        return pc.max_element_wise(*readings.values())
    if not commas_likely:
        ambiguous = ambiguous.filter(pc.match_substring(ambiguous, ","))
    if len(ambiguous):
        advice = 'could have a decimal mark or a thousands separator. Pass --decimal "." or --decimal ",".'
        raise Ambiguous(ambiguous[0].as_py(), advice)
    return pc.coalesce(*readings.values())
