"""Chooses a track's windows, and turns what Whisper says of each into the track's scores."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from deepcuts_audio.sung.spectrogram import WINDOW

MAX_WINDOWS = 6
_MIN_WINDOWS = 3
# A score from which further windows are not worth their time.
_CERTAIN = 0.9
# Whisper names these, half-heartedly, for music with no words: Latin, Nynorsk, Khmer and Javanese.
_FALSE_ALARMS = ("la", "nn", "km", "jw")
# The evidence at which singing is as likely as none. It comes from the benchmark's tuning clips.
_EVEN_ODDS = 0.08


def window_starts(samples: int) -> list[int]:
    """Spread over the whole track. The middle comes first, since intros and endings are seldom sung."""
    count = min(max(round(samples / WINDOW), 1), MAX_WINDOWS)
    middles = (np.arange(count) + 0.5) * samples / count
    starts = np.clip(middles - WINDOW / 2, 0, max(samples - WINDOW, 0))
    return [int(start) for start in starts[np.argsort(np.abs(middles - samples / 2), kind="stable")]]


class Vote:
    def __init__(self, languages: Sequence[str]) -> None:
        # A power leaves a share near one as it is, so a song that really is in Latin still counts.
        self._powers = np.where(np.isin(languages, _FALSE_ALARMS), 4, 1)
        self._evidence: list[NDArray[np.float64]] = []

    def add(self, probabilities: NDArray[np.float32]) -> None:
        """One window's: of each language, and last of no speech.

        Music makes "no speech" likely even under a voice. What marks a voice is that one language stands out.
        """
        spoken = probabilities[:-1].astype(np.float64) + 1e-12
        self._evidence.append(spoken.sum() * (spoken / spoken.sum()) ** self._powers)

    def scores(self) -> NDArray[np.float64]:
        """Of each language, and last of an instrumental. They sum to one."""
        evidence = np.array(self._evidence)
        # The better half of the windows, so that neither a long solo nor one false alarm decides.
        voice = np.sort(evidence.max(axis=1))[len(evidence) // 2 :].mean()
        sung = voice**2 / (voice**2 + _EVEN_ODDS**2)
        # Squares let the windows with a clear voice choose the language.
        votes = (evidence**2).sum(axis=0)
        return np.append(sung * votes / votes.sum(), 1 - sung)

    @property
    def is_settled(self) -> bool:
        """Never for an instrumental, since the next window may be the sung one."""
        return len(self._evidence) >= _MIN_WINDOWS and bool(self.scores()[:-1].max() >= _CERTAIN)
