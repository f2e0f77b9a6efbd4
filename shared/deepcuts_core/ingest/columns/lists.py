"""A wide file's cells that each hold several tags or genres."""

import ast
import csv
import json
import re
import warnings
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from deepcuts_core.ingest.columns.headers import plain
from deepcuts_core.ingest.frames import Cells, as_cells, as_objects

# A name and its number, which is None when the list gives none.
Entry: TypeAlias = tuple[Any, Any]

_SEPARATORS = "|;\n,"
_NAME_KEYS = ("name", "tag", "genre", "label", "genretitle")
_NUMBER_KEYS = ("weight", "count", "score", "value", "distance")
# No name starts with "&", so "Folk, World, & Country" is one. Discogs' genre is also written with one comma.
_NAME_AMONG_COMMAS = re.compile(
    r"(?i)\s*folk, ?world (?:&|and) country|(?:[^,]+,){1,2} ?(?:&|and) [^,]+|[^,]+"
)
_WEIGHTED = re.compile(r"(.*[^\d\s].*?)\s*[:=]\s*(\d+(?:\.\d+)?)")


class Splitter:
    """Splits one column of one file, at the separator that most of its cells use."""

    def __init__(self) -> None:
        self._separator: str | None = None

    def split(self, cells: Cells) -> tuple[NDArray[np.intp], Cells, Cells | None]:
        """The row, the name and the number of every entry."""
        values = [decoded(cell) for cell in as_objects(cells)]
        texts = [value for value in values if isinstance(value, str)]
        self._separator = self._separator or _commonest_separator(texts)
        lists = [self._entries(value) for value in values]
        entries = [entry for entries in lists for entry in entries]
        if texts:
            entries = _with_written_weights(entries)
        numbers = [number for _, number in entries]
        return (
            np.repeat(np.arange(len(lists)), np.fromiter(map(len, lists), np.intp)),
            as_cells([name for name, _ in entries]),
            as_cells(numbers) if any(number is not None for number in numbers) else None,
        )

    def _entries(self, value: Any) -> list[Entry]:
        if isinstance(value, str):
            names = _split(value, self._separator) if self._separator else [value]
            return [(name.strip(), None) for name in names if name.strip()]
        if isinstance(value, dict):
            entry = _entry(value)
            return [entry] if isinstance(entry[0], str) else list(value.items())
        if isinstance(value, list | tuple):
            return [_entry(item) for item in value if item not in (None, "")]
        return [] if value is None or value != value else [(value, None)]


def attribute_values(cells: Cells) -> tuple[NDArray[np.intp], Cells]:
    """The row and the text of every value. Only a list holds several, and each program's `True` is `true`."""
    rows, values = [], []
    for row, cell in enumerate(map(decoded, as_objects(cells))):
        for value in cell if isinstance(cell, list) else [cell]:
            if value not in (None, "") and value == value:
                rows.append(row)
                values.append(str(value).lower() if str(value).lower() in ("true", "false") else value)
    return np.array(rows, np.intp), as_cells(values)


def _split(text: str, separator: str) -> list[str]:
    if separator == "," and ("&" in text or " and " in text):
        return _NAME_AMONG_COMMAS.findall(text)
    return text.split(separator)


def _commonest_separator(texts: list[str]) -> str | None:
    counts = {separator: sum(separator in text for text in texts) for separator in _SEPARATORS}
    # Names hold commas far more often than they hold the other separators.
    best = max(counts, key=lambda separator: counts[separator] / (4 if separator == "," else 1))
    return best if counts[best] else None


def decoded(cell: Any) -> Any:
    """The list in a cell written by JSON, Python or Postgres. Any other cell stays as it is."""
    if cell == "set()":
        return []
    if not isinstance(cell, str) or cell[:1] + cell[-1:] not in ("[]", "{}"):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        with warnings.catch_warnings(action="ignore"):
            # NumPy prints arrays without commas, and Python would join such strings into one.
            value = ast.literal_eval(re.sub(r"""(['"])\s+(['"])""", r"\1, \2", cell))
        if isinstance(value, list | dict):
            return value
    if re.search(r"[]}].*[\[{]", cell):
        # Only the first and the last name have brackets, as in `[live]|[demo]`.
        return cell
    with suppress(csv.Error):
        names = next(csv.reader([cell[1:-1]], escapechar="\\", skipinitialspace=True))
        return [name for name in names if name != "NULL"]
    return cell


def _entry(item: Any) -> Entry:
    if isinstance(item, list | tuple) and len(item) == 2:
        return item[0], item[1]
    if isinstance(item, dict):
        fields = {plain(str(key)): value for key, value in item.items()}
        name = next((fields[key] for key in _NAME_KEYS if key in fields), item)
        return name, next((fields[key] for key in _NUMBER_KEYS if key in fields), None)
    return item, None


def _with_written_weights(entries: list[Entry]) -> list[Entry]:
    """`rock:80` is a weighted tag only where every tag is written so."""
    weighted: list[Entry] = []
    for name, _ in entries:
        if not (match := isinstance(name, str) and _WEIGHTED.fullmatch(name)):
            return entries
        weighted.append((match[1], float(match[2])))
    return weighted
