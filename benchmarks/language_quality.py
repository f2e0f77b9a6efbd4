"""The language methods' accuracy for unseen artists, in the thesis's nine languages and in all."""

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchmarks.stack import Bench, run_command

_CHOICES = {"The thesis's nine": ("--languages", "de,es,fi,fr,it,ja,nl,pt,sv"), "All": ()}
_LEAST_SONGS = 100
_METHOD_COLUMNS = {"Dropped for 99.4%": "Dropped", "Answered": "Answered", "Precision": "Precision"}
_DEFAULT_LABELS = "Default: labelled"
_UNSEEN_COLUMNS = {
    "Thesis: labelled": "Thesis",
    _DEFAULT_LABELS: "Default",
    "Default, artist not in the catalogue: labelled": "Default, artist not in the catalogue",
}


def studies(address: str, *options: str) -> dict[str, list[dict[str, Any]]]:
    """The tables of `deepcuts language evaluate`."""
    with tempfile.TemporaryDirectory() as folder:
        run_command("language", "evaluate", "--address", address, "--out", folder, *options)
        return dict(json.loads(Path(folder, "report.json").read_bytes())["tables"])


def _shares(row: Mapping[str, Any], columns: Mapping[str, str]) -> dict[str, str]:
    """The named columns of a study's row, under new names."""
    return {new: f"{row[old]:.1%}" for old, new in columns.items()}


def run(bench: Bench) -> None:
    for choice, options in _CHOICES.items():
        tables = studies(bench.deployment.tag_graph.address, "--study-songs", "2000", *options)
        for row in tables["methods"]:
            cells = {"Errors": f"{1 - row['Accuracy']:.1%}"} | _shares(row, _METHOD_COLUMNS)
            bench.record("language methods", {"Languages": choice, "Method": row["Method"]}, cells)
        for row in tables["calibration"]:
            excess = 100 * (row["Mean confidence"] - row["Accuracy"])
            cell = f"{excess:+.1f} ({row['Songs']:,})"
            column = choice + row["Method"].removeprefix("Default")
            bench.record("calibration", {"Confidence": row["Confidence"]}, {column: cell})
        everyone, *single = (
            row for row in tables["unseen"] if row["Trained on"] == "no" and row["Songs"] >= _LEAST_SONGS
        )
        worst = max(single, key=lambda row: row[_DEFAULT_LABELS])
        cells = _shares(everyone, _UNSEEN_COLUMNS)
        cells["The default's worst"] = f"`{worst['Language']}`, {worst[_DEFAULT_LABELS]:.0%}"
        bench.record("unseen languages", {"Languages": choice}, cells)
