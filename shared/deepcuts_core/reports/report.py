"""A report's content, and its files."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import TypeAlias

import jinja2
import pyarrow as pa

from deepcuts.errors import FailedPrecondition
from deepcuts_core.metrics.ranking import Estimate
from deepcuts_core.reports.spreadsheets import write_csv

# None is a value that was not measured.
Cell: TypeAlias = str | int | float | Estimate | None

_COMMAND = re.compile("`(deepcuts [^`]*)`")


@dataclass(frozen=True)
class Table:
    # Also the name of its CSV file, and its key in the JSON.
    name: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    # Long tables start folded in the page.
    folded: bool = False
    # Labels such as "winner" for the page, by the first cell of a row.
    marks: Mapping[str, str] = field(default_factory=dict)

    def columns(self) -> dict[str, list[str | int | float | None]]:
        """Plain values, with an estimate's interval in two columns of its own."""
        columns: dict[str, list[str | int | float | None]] = {}
        for at, title in enumerate(self.header):
            cells = [row[at] for row in self.rows]
            suffixes = ("", " low", " high") if any(isinstance(cell, Estimate) for cell in cells) else ("",)
            for part, suffix in enumerate(suffixes):
                values = [
                    cell[part] if isinstance(cell, Estimate) else cell if not part else None for cell in cells
                ]
                columns[title + suffix] = [
                    None if isinstance(value, float) and math.isnan(value) else value for value in values
                ]
        return columns


@dataclass(frozen=True)
class Section:
    heading: str
    paragraphs: Sequence[str] = ()
    # From `plots.svg`.
    figure: str = ""
    table: Table | None = None
    # What the words in it mean.
    terms: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Report:
    title: str
    settings: Mapping[str, str | int | float | bool]
    # The conclusions, and any reason to doubt them, in plain words.
    findings: Sequence[str]
    sections: Sequence[Section]

    def write(self, folder: Path) -> Path:
        """Returns the page's path."""
        folder.mkdir(parents=True, exist_ok=True)
        tables = {section.table.name: section.table.columns() for section in self.sections if section.table}
        for name, columns in tables.items():
            with (folder / f"{name}.csv").open("wb") as file:
                write_csv(pa.table(columns), file)
        records = {
            name: [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
            for name, columns in tables.items()
        }
        content = {
            "title": self.title,
            "settings": self.settings,
            "findings": self.findings,
            "tables": records,
        }
        (folder / "report.json").write_text(
            json.dumps(content, indent=1, ensure_ascii=False), encoding="utf-8"
        )
        environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
        template = environment.from_string((files(__package__) / "page.html").read_text(encoding="utf-8"))
        page = folder / "report.html"
        page.write_text(
            template.render(report=self, shown=shown, split_commands=_COMMAND.split), encoding="utf-8"
        )
        return page


def refuse_foreign(folder: Path) -> None:
    """Checked before the work starts. A report replaces an earlier report, and nothing else."""
    own = set()
    with suppress(OSError, ValueError, LookupError, TypeError):
        tables = json.loads((folder / "report.json").read_bytes())["tables"]
        own = {"report.json", "report.html", *(f"{name}.csv" for name in tables)}
    if folder.exists() and any(path.name not in own and path.name[0] != "." for path in folder.iterdir()):
        raise FailedPrecondition(
            f"{folder} holds files that are not a report. Name a new or empty folder with --out"
        )


def shown(cell: Cell) -> str:
    if isinstance(cell, Estimate):
        return (
            "n/a"
            if math.isnan(cell.value)
            else f"{shown(cell.value)} ({shown(cell.low)} to {shown(cell.high)})"
        )
    if isinstance(cell, float):
        # Three significant digits, without exponents.
        return (
            "n/a"
            if math.isnan(cell)
            else f"{cell:,.{min(max(2 - math.floor(math.log10(abs(cell) or 1)), 0), 7)}f}"
        )
    return "" if cell is None else str(cell)
