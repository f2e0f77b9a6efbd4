"""Collects measurements into named tables, prints them, and writes them into the manual.

A page marks a table's place with `<!-- figures: NAME -->`. Cells that a run did not measure stay as they are.
"""

import fcntl
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

Cells = Mapping[str, object]
Row = dict[str, str]


class Measurement(NamedTuple):
    # The cells that identify its row.
    key: Row
    values: Row


def _markdown(rows: Sequence[Row]) -> str:
    header = list(dict.fromkeys(column for row in rows for column in row))
    lines = (header, ["---"] * len(header), *([row.get(column, "") for column in header] for row in rows))
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _parsed(markdown: str) -> list[Row]:
    lines = [[cell.strip() for cell in line.split("|")[1:-1]] for line in markdown.splitlines()]
    return [dict(zip(lines[0], line, strict=True)) for line in lines[2:]]


def _updated(markdown: str, measurements: Sequence[Measurement]) -> str:
    rows = _parsed(markdown)
    for key, values in measurements:
        if row := next((row for row in rows if key.items() <= row.items()), None):
            row |= values
        else:
            rows.append(key | values)
    return _markdown(rows)


class Figures:
    def __init__(self, pages: Sequence[Path] = ()) -> None:
        self._pages = pages
        self._pending: dict[str, list[Measurement]] = defaultdict(list)

    def record(self, table: str, key: Cells, values: Cells) -> None:
        texts = ({column: str(cell) for column, cell in cells.items()} for cells in (key, values))
        self._pending[table].append(Measurement(*texts))

    def publish(self) -> None:
        """Whatever was recorded since the last call."""
        pending, self._pending = self._pending, defaultdict(list)
        for table, measurements in pending.items():
            print(f"\n### {table.capitalize()}\n\n{_updated('', measurements)}", end="", flush=True)
            if self._pages:
                self._write(table, measurements)

    def _write(self, table: str, measurements: Sequence[Measurement]) -> None:
        place = re.compile(rf"^<!-- figures: {re.escape(table)} -->\n\n?((?:\|.*\n)*)", re.MULTILINE)
        for page in self._pages:
            with page.open("r+", encoding="utf-8") as file:
                # Two benchmarks may end at once.
                fcntl.flock(file, fcntl.LOCK_EX)
                text = file.read()
                if found := place.search(text):
                    before, after = text[: found.start(1)].rstrip("\n"), text[found.end(1) :].lstrip("\n")
                    file.seek(0)
                    file.write(f"{before}\n\n{_updated(found[1], measurements)}\n{after}".rstrip("\n") + "\n")
                    file.truncate()
                    return
        raise LookupError(f"no page has <!-- figures: {table} -->")
