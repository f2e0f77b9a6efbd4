"""Writes a report's files, and prints its headline table and its findings."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from deepcuts_cli.output import print_table, say

if TYPE_CHECKING:
    from deepcuts_core.reports.report import Report


def write_report(report: Report, out: Path, headline: str) -> None:
    from deepcuts_core.metrics.ranking import Estimate
    from deepcuts_core.reports.report import shown

    page = report.write(out)
    table = next(
        section.table for section in report.sections if section.table and section.table.name == headline
    )
    print_table(
        table.header,
        [[shown(cell.value if isinstance(cell, Estimate) else cell) for cell in row] for row in table.rows],
    )
    for finding in report.findings:
        say(finding)
    say(f"The full report: {page}", "bold")
