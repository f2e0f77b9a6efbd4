import re
from pathlib import Path

import pytest

from benchmarks.__main__ import PAGES
from benchmarks.figures import Figures

BEFORE, AFTER = "# Pods\n\n<!-- figures: pods -->\n\n", "\nWords.\n\n| Another |\n|---|\n| table |\n"


@pytest.fixture
def page(tmp_path):
    return tmp_path / "page.md"


def publish(page, *measurements):
    figures = Figures([page])
    for key, values in measurements:
        figures.record("pods", key, values)
    figures.publish()
    return page.read_text().removeprefix(BEFORE).removesuffix(AFTER).splitlines()


def test_measurements_of_one_row_stand_side_by_side(page):
    page.write_text(BEFORE + AFTER)
    assert publish(
        page, ({"Pod": "a"}, {"Small": 1}), ({"Pod": "b"}, {"Small": 2}), ({"Pod": "a"}, {"Large": 10})
    ) == ["| Pod | Small | Large |", "| --- | --- | --- |", "| a | 1 | 10 |", "| b | 2 |  |"]


def test_cells_that_were_not_measured_stay(page):
    page.write_text(
        f"{BEFORE}| Pod | Peak | Request |\n|---|---|---|\n| a | 1 | 2Mi |\n| b | | 4Mi |\n{AFTER}"
    )
    assert publish(page, ({"Pod": "a"}, {"Peak": 9}))[2:] == ["| a | 9 | 2Mi |", "| b |  | 4Mi |"]


def test_a_new_table_is_set_apart_from_the_text_after_it(page):
    page.write_text(BEFORE + AFTER.lstrip())
    publish(page, ({"Pod": "a"}, {"Peak": 9}))
    assert page.read_text() == f"{BEFORE}| Pod | Peak |\n| --- | --- |\n| a | 9 |\n{AFTER}"


def test_a_table_with_no_place_is_an_error(page):
    page.write_text(AFTER)
    with pytest.raises(LookupError, match="figures: pods"):
        publish(page, ({"Pod": "a"}, {"Peak": 9}))


def test_the_manual_has_one_place_for_each_table_that_a_benchmark_records():
    sources = "".join(path.read_text() for path in Path(PAGES[0].parents[1], "benchmarks").rglob("*.py"))
    recorded = set(re.findall(r'(?:bench\.record\(\s*|_time\(bench, )"([^"]+)"', sources))
    places = re.findall(r"^<!-- figures: (.*) -->", "".join(page.read_text() for page in PAGES), re.MULTILINE)
    assert sorted(places) == sorted(recorded)
