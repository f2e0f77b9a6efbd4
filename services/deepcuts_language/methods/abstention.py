"""Decides between a song's likeliest language and "not sure"."""

from enum import IntEnum
from typing import NamedTuple

from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.text.tokenising import lyrics_words, title_words


class Abstention(IntEnum):
    """As in the contract."""

    NONE = 0
    LOW_CONFIDENCE = 1
    NO_EVIDENCE = 2
    OTHER_LANGUAGE = 3
    UNKNOWN_TRACK = 4


class Thresholds(NamedTuple):
    min_confidence: float
    max_strangeness: float = 1.0

    def abstention(self, song: Song, confidence: float, strangeness: float) -> Abstention:
        if not self.min_confidence:
            return Abstention.NONE
        if not has_evidence(song):
            return Abstention.NO_EVIDENCE
        if strangeness > self.max_strangeness:
            return Abstention.OTHER_LANGUAGE
        return Abstention.LOW_CONFIDENCE if confidence < self.min_confidence else Abstention.NONE


def has_evidence(song: Song) -> bool:
    """The look of an artist's name is not enough by itself."""
    has_words = (
        title_words(song.title) or title_words(song.album) or song.context or lyrics_words(song.lyrics)
    )
    return bool(has_words or song.genres or song.tags or song.regions) or song.listening is not None
