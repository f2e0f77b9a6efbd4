"""Gets Whisper from its makers' repository on Hugging Face, into that client's cache."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.utils import disable_progress_bars

from deepcuts.errors import FailedPrecondition, InvalidArgument
from deepcuts_audio.sung.checkpoint import CheckpointFiles

REPOSITORY, REVISION = "openai/whisper-base", "e37978b90ca9030d5170a5c07aadb050351a65bb"
_SHA256 = {
    "config.json": "a153c53883a6799b6f056b4a8d1a515c9926d03994682ba88a7616618d7da0c1",
    "generation_config.json": "444b3f636d2fff89dd9ecf549e2a085b61f7ff0fa0246d4628bac6a3b8cc9ba4",
    "model.safetensors": "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
}


def provide_whisper(local: Path | None, show: Callable[[str], None] = lambda _: None) -> CheckpointFiles:
    if local:
        if missing := [name for name in _SHA256 if not (local / name).is_file()]:
            raise InvalidArgument(
                f"--whisper-model takes a folder of Whisper's files, and {local} has no {', '.join(missing)}"
            )
        return CheckpointFiles(local.absolute(), _digest(local / "model.safetensors"))
    paths = [_cached(name) or _downloaded(name, show) for name in _SHA256]
    return CheckpointFiles(paths[0].parent, _SHA256["model.safetensors"])


def _cached(name: str) -> Path | None:
    path = try_to_load_from_cache(REPOSITORY, name, revision=REVISION)
    return Path(path) if isinstance(path, str) and _digest(Path(path)) == _SHA256[name] else None


def _downloaded(name: str, show: Callable[[str], None]) -> Path:
    show(f"Fetching {REPOSITORY} (290 MB), which happens only once")
    try:
        with disable_progress_bars():
            # Forced, to replace a damaged copy in the cache.
            path = Path(hf_hub_download(REPOSITORY, name, revision=REVISION, force_download=True))
    # The client passes on the errors of whichever HTTP library its version uses.
    except Exception as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0].removesuffix(".")
        raise FailedPrecondition(
            f"{REPOSITORY} could not be fetched: {cause}. On a machine that reaches Hugging Face, run "
            f"`hf download {REPOSITORY} {' '.join(_SHA256)} --local-dir whisper`, "
            "and pass that folder as --whisper-model"
        ) from error
    if (digest := _digest(path)) != _SHA256[name]:
        raise FailedPrecondition(
            f"the {name} that was fetched is not that of {REPOSITORY}: "
            f"its SHA-256 is {digest}, and not {_SHA256[name]}"
        )
    return path


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
