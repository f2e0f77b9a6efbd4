"""What is known of how a song sounds. No classifier is trained on it, so it serves every model."""

from typing import NamedTuple

INSTRUMENTAL = "zxx"


class Sound(NamedTuple):
    # Its rows of `audio_languages`.
    audio: tuple[tuple[str, float], ...] = ()
    # The probability that nobody sings.
    instrumental: float = 0.0
