import math
import sys
from dataclasses import replace

import pyarrow as pa
import pytest

from deepcuts_core.catalogue import values
from deepcuts_core.catalogue.schema import IMPORTABLE, TEXT, TIME, VECTOR

COLUMNS = {
    f"{table.name}.{column.name}": column
    for table in IMPORTABLE.values()
    for column in table.columns
    if column.type != pa.bool_()
}
SPACES = [character for character in map(chr, range(sys.maxunicode)) if character.isspace()]


def problem(check, column, value):
    try:
        check(column, value)
    except values.InvalidValue as found:
        return str(found)
    return None


@pytest.mark.parametrize("column", COLUMNS.values(), ids=list(COLUMNS))
def test_an_array_has_the_problems_of_its_values(column):
    if column.type == TEXT:
        # A column with no limit to speak of gets a small one, or these texts would take gigabytes.
        column = replace(column, most=min(column.most, 100_000))
        check, most = values.stored_text, int(column.most)
        given = ["", *SPACES, "se", "Elvish", "\ufdfa" * 300, "é" * most, "x" * most, "x" * (most + 1)]
    elif column.type == VECTOR:
        check, longest = values.check_vector, [1.0] * column.most
        given = [[], [0.0, -0.0], [0.0, -1.0], [], [1.0, None], [math.nan], [1.0, -math.inf], longest]
        given.append([*longest, 1.0])
    else:
        check, most = values.stored_number, float(values.TIMES.stop if column.type == TIME else column.most)
        given = [0.0, 0.5, 1.0, -1.0, -1e12, most, most * 2, math.inf, -math.inf, math.nan]
    found = values.problems(column, pa.array([*given, None], VECTOR if column.type == VECTOR else None))
    assert found.to_pylist() == [*(problem(check, column, value) for value in given), None]


@pytest.mark.parametrize(
    ("name", "given", "stored"),
    [
        ("tags.tag", " Modal  JAZZ", "modal jazz"),
        ("tracks.title", " So What ", " So What "),
        ("tracks.language", "German", "de"),
        ("tracks.language", " ", ""),
        ("regions.country", "swe", "SE"),
    ],
)
def test_text_takes_the_form_of_its_column(name, given, stored):
    assert values.stored_text(COLUMNS[name], given) == stored
