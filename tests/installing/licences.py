"""What deepcuts installs, and what the manual says of it."""

import re
import tomllib
from importlib.metadata import distribution

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.deploy.tools import ROOT

PAGE = (ROOT / "docs/licences.md").read_text()
_SPELLINGS = {
    "Apache 2.0": "Apache-2.0",
    "Apache License v2.0": "Apache-2.0",
    "Apache Software License": "Apache",
    "BSD License": "BSD",
    "ISC License": "ISC",
    "MIT License": "MIT",
    "Python Software Foundation License": "PSF",
}


def dependencies():
    """Everything that the package needs at run time, directly or not, by name."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    found, waiting = {}, [(text, "") for text in project["dependencies"]]
    while waiting:
        text, extra = waiting.pop()
        wanted = Requirement(text)
        name = canonicalize_name(wanted.name)
        if wanted.marker and not wanted.marker.evaluate({"extra": extra}):
            continue
        if name not in found or wanted.extras:
            found[name] = distribution(name)
            waiting += [
                (text, extra) for text in found[name].requires or () for extra in ("", *wanted.extras)
            ]
    return found


def declared_licence(package):
    metadata = package.metadata
    name = metadata.get("License-Expression") or metadata.get("License")
    # Some put the whole text there.
    if not name or "\n" in name:
        classifiers = [one for one in metadata.get_all("Classifier", ()) if one.startswith("License ::")]
        name = ", ".join(one.rpartition(" :: ")[2] for one in classifiers)
    return _SPELLINGS.get(name, name)


def section(heading):
    return PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


def listed_licences():
    rows = re.findall(r"^\| (.*) \| (`.*`) \|$", section("Python packages"), re.MULTILINE)
    return {name: licence for licence, names in rows for name in re.findall("`(.*?)`", names)}
