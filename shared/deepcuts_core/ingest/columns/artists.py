"""A track's several artists, where a list or a column of ids sets them apart."""

import re
from itertools import repeat
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.ingest.columns.cells import as_texts
from deepcuts_core.ingest.columns.lists import decoded
from deepcuts_core.ingest.frames import Cells, as_cells, as_objects

# "[unknown]" and "[spunge]" are names.
_LIST = r"""^\[\s*(?:u?['"]|\{|\]$)|^\{.*[,"].*\}$"""
_ID = r"[^\s,;|]*[\d:][^\s,;|]*"
_SEVERAL_IDS = rf"^{_ID}(?: ?[,;|] ?{_ID})+$"
# Exportify writes the comma in a name as "\,".
_COMMA = r"(?<!\\),"
_SEPARATORS = (";", r"\|", rf"{_COMMA}(?! )", _COMMA, rf"{_COMMA}| & ")


def credited(names: Cells, ids: Cells | None) -> tuple[Cells, Cells | None]:
    """Each row's artists joined by "; ", and the id of the first."""
    if isinstance(names, list) or isinstance(ids, list):
        credits = list(map(_credit, as_objects(names), repeat("") if ids is None else as_objects(ids)))
        leads = None if ids is None else as_cells([lead for _, lead in credits])
        return as_cells([name for name, _ in credits]), leads
    names, texts = as_texts(names), pa.repeat("", len(names)) if ids is None else as_texts(ids)
    has_several = pc.match_substring_regex(names, rf"{_LIST}|\\,")
    if ids is not None:
        has_several = pc.or_(has_several, pc.match_substring_regex(texts, f"{_LIST}|{_SEVERAL_IDS}"))
    if not has_several.true_count:
        return names, ids
    pairs = list(
        zip(names.filter(has_several).to_pylist(), texts.filter(has_several).to_pylist(), strict=True)
    )
    known = {pair: _credit(*pair) for pair in set(pairs)}
    names, texts = (
        pc.replace_with_mask(column, has_several, as_texts([known[pair][side] for pair in pairs]))
        for side, column in enumerate((names, texts))
    )
    return names, None if ids is None else texts


def _credit(names: Any, ids: Any) -> tuple[Any, Any]:
    names, ids = (
        decoded(cell) if isinstance(cell, str) and re.search(_LIST, cell) else cell for cell in (names, ids)
    )
    if isinstance(ids, str) and ids != names and re.match(_SEVERAL_IDS, ids):
        ids = re.split(" ?[,;|] ?", ids)
    if not isinstance(ids, list):
        ids = [ids] if ids not in (None, "") else []
    if isinstance(names, str):
        names = _set_apart(names, len(ids))
    listed = names if isinstance(names, list) else [names]
    # Spotify's API gives an object for each artist.
    listed = [name.get("name", name) if isinstance(name, dict) else name for name in listed]
    if all(isinstance(name, str | int | None) for name in listed):
        names = "; ".join(str(name) for name in listed if name not in (None, ""))
    return names, next(iter(ids), "")


def _set_apart(names: str, count: int) -> list[str]:
    """`count` is the number of ids, or 0 if there are none."""
    splits = (re.split(separator, names) for separator in _SEPARATORS if count > 1)
    parts = next((parts for parts in splits if len(parts) == count), None)
    if parts is None and r"\," not in names:
        return [names]
    return [part.strip().replace(r"\,", ",") for part in parts or re.split(_COMMA, names)]
