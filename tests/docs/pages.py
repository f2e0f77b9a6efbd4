"""Reads the examples of the manual."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
COOKBOOK = ROOT / "docs/cookbook.md"


def blocks(text, kind):
    return re.findall(rf"^```{kind}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def commands(text):
    lines = "".join(blocks(text, "sh")).replace("\\\n", "").splitlines()
    return [re.split(" [>&]", line)[0] for line in lines if line.startswith("deepcuts ")]
