"""A track's scores for each language."""

from pathlib import Path

import numpy as np

from deepcuts.errors import InvalidArgument
from deepcuts_audio.decoding import Samples
from deepcuts_audio.sung.checkpoint import Checkpoint
from deepcuts_audio.sung.network import Whisper
from deepcuts_audio.sung.spectrogram import WINDOW
from deepcuts_audio.sung.voting import Vote, window_starts
from deepcuts_core.music.codes import usual_code

_INSTRUMENTAL = "zxx"
_LEAST_SCORE = 0.01


class SungLanguages:
    def __init__(self, folder: Path) -> None:
        try:
            self._whisper = Whisper(Checkpoint(folder))
        # Any of three files can be wrong in any way, and ONNX Runtime's errors have no base of their own.
        except Exception as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            raise InvalidArgument(f"{folder} does not hold a multilingual Whisper model: {cause}") from error
        # Whisper's codes are BCP 47's, but for a withdrawn one for Javanese.
        self.codes = [*map(usual_code, self._whisper.languages), _INSTRUMENTAL]

    def scores(self, samples: Samples) -> dict[str, float]:
        """By BCP 47 code, highest first. They are shares of one, with the smallest left out."""
        vote = Vote(self._whisper.languages)
        for start in window_starts(len(samples)):
            # A short track is looped. Followed by silence, any sound seems spoken to Whisper.
            vote.add(self._whisper.probabilities(np.resize(samples[start : start + WINDOW], WINDOW)))
            if vote.is_settled:
                break
        ranked = sorted(zip(self.codes, vote.scores().tolist(), strict=True), key=lambda pair: -pair[1])
        # Rounded down, so that they never add up to more than one.
        return {code: int(score * 1e4) / 1e4 for code, score in ranked if score >= _LEAST_SCORE}
