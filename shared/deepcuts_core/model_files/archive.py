"""A model as a ZIP file of JSON and Arrow streams. `docs/models.md` describes it."""

import json
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import pyarrow as pa

from deepcuts.errors import FailedPrecondition, InvalidArgument
from deepcuts_core.catalogue.ipc import from_bytes, to_bytes
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.catalogue.snapshot import MODEL_NAMES

FORMAT = 1
FINGERPRINTS = pa.schema({"track_id": pa.large_string(), "fingerprint": pa.uint32()})
_HEADER, _FINGERPRINTS = "deepcuts-model.json", "fingerprints.arrow"
# A store takes a model of 2 GiB, and the fingerprints come on top.
_MOST_BYTES = 3 * 2**30
# What zipfile, json and Arrow raise on bytes that they cannot read.
_UNREADABLE = (BadZipFile, EOFError, LookupError, OSError, RuntimeError, TypeError, ValueError, zlib.error)


@dataclass(frozen=True)
class ModelFile:
    name: str
    version: str
    # By PART, without the model's name.
    parts: Tables
    # Of the tracks that the model names, in the catalogue that it came from.
    fingerprints: pa.Table


def write_model_file(model: ModelFile, path: Path) -> None:
    """The file appears whole or not at all, and only its owner can read it."""
    if path.exists() and not _may_replace(path):
        raise FailedPrecondition(f"{path} exists and is no exported model. Choose another file")
    if not path.parent.is_dir():
        raise InvalidArgument(f"there is no folder {path.parent}")
    header = {"format": FORMAT, "name": model.name, "version": model.version, "parts": sorted(model.parts)}
    tables = {f"parts/{name}.arrow": part for name, part in model.parts.items()}
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        (draft := Path(folder, path.name)).touch(0o600)
        with ZipFile(draft, "w") as archive:
            archive.writestr(_HEADER, json.dumps(header, indent=2))
            for name, table in (tables | {_FINGERPRINTS: model.fingerprints}).items():
                archive.writestr(name, to_bytes(table, "zstd").to_pybytes())
        draft.replace(path)


def _may_replace(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with ZipFile(path) as archive:
            return _HEADER in archive.namelist()
    except BadZipFile:
        return not path.stat().st_size


def read_model_file(path: Path) -> ModelFile:
    with path.open("rb") as file:
        try:
            with ZipFile(file) as archive:
                return _read(archive, path)
        except (*_UNREADABLE, pa.ArrowException) as error:
            raise InvalidArgument(
                f"{path} is damaged, or is no file from `deepcuts models export`: {error!s:.200}"
            ) from None


def _read(archive: ZipFile, path: Path) -> ModelFile:
    def table(name: str) -> pa.Table:
        (found := from_bytes([archive.read(name)])).validate(full=True)
        return found

    if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
        raise ValueError("it unpacks to more than 3 GiB")
    header = json.loads(archive.read(_HEADER))
    if header["format"] > FORMAT:
        raise FailedPrecondition(
            f"{path} is a model file of format {header['format']}, and this deepcuts reads up to format "
            f"{FORMAT}. Upgrade deepcuts to import it"
        )
    if header["name"] not in MODEL_NAMES:
        raise ValueError(f"it holds an unknown kind of model, {header['name']!r}")
    parts = {name: table(f"parts/{name}.arrow") for name in header["parts"]}
    return ModelFile(header["name"], str(header["version"]), parts, table(_FINGERPRINTS).cast(FINGERPRINTS))
