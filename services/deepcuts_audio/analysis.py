"""Everything that a scan learns from one file."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from deepcuts_audio.decoding import decode
from deepcuts_audio.file_tags import Details, read_details
from deepcuts_audio.musicnn.tagger import Tagger
from deepcuts_audio.sung.checkpoint import CheckpointFiles

# Raise it when a change gives other results for the same file, so that earlier ones are not kept.
_VERSION = 1
_LANGUAGES_VERSION = 1


@dataclass(frozen=True)
class Models:
    """What each worker loads. It is fetched before they start."""

    musicnn: Path
    whisper: CheckpointFiles | None = None

    @property
    def recipe(self) -> str:
        """A file is scanned again if its result came from another recipe."""
        return f"{_VERSION} {hashlib.sha256(self.musicnn.read_bytes()).hexdigest()[:16]}"

    @property
    def languages_recipe(self) -> str:
        """Apart from the other, so that a scan without languages keeps those of an earlier one."""
        return f"{_LANGUAGES_VERSION} {self.whisper.digest[:16]}" if self.whisper else ""


class Analysis(NamedTuple):
    details: Details
    duration_ms: int
    # As float32. It is empty for a silent file, and so are the tags.
    embedding: bytes
    tags: dict[str, float]
    # Each language's probability.
    languages: dict[str, float]
    # Empty if they were not asked for.
    languages_recipe: str = ""


class Analyser:
    def __init__(self, models: Models) -> None:
        self._tagger = Tagger(models.musicnn)
        self._sung = None
        if models.whisper:
            # Importing it is slow, and each worker would pay.
            from deepcuts_audio.sung.languages import SungLanguages

            self._sung = SungLanguages(models.whisper.folder)
        self._languages_recipe = models.languages_recipe

    def analyse(self, folder: Path, track_id: str) -> Analysis:
        """Raises BrokenFile."""
        audio = decode(folder / track_id)
        sound = self._tagger.hear(audio.samples)
        return Analysis(
            details=read_details(folder / track_id, track_id),
            duration_ms=min(round(1000 * audio.seconds), 2**31 - 1),
            embedding=sound.embedding.astype("<f4").tobytes() if sound else b"",
            tags=sound.tags if sound else {},
            languages=self._sung.scores(audio.samples) if self._sung and sound else {},
            languages_recipe=self._languages_recipe,
        )
