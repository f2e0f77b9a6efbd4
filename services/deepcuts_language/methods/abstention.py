"""Decides between a song's likeliest language and "not sure"."""

from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.text.tokenising import lyrics_words, title_words

# What stored models and `deepcuts language train --json` call the thresholds.
_RECORD_KEYS = ("min_confidence", "max_strangeness")


class Abstention(IntEnum):
    """The values are those of the enum in `language.proto`."""

    NONE = 0
    LOW_CONFIDENCE = 1
    NO_EVIDENCE = 2
    OTHER_LANGUAGE = 3
    UNKNOWN_TRACK = 4


class Thresholds(NamedTuple):
    min_confidence: float
    # The highest out-of-distribution score at which a song still gets an answer.
    max_ood_score: float = 1.0

    @classmethod
    def from_record(cls, record: Mapping[str, float]) -> "Thresholds":
        return cls(*(record[key] for key in _RECORD_KEYS))

    def record(self) -> dict[str, float]:
        return dict(zip(_RECORD_KEYS, self, strict=True))

    def abstention(self, song: Song, confidence: float, ood_score: float) -> Abstention:
        if not self.min_confidence:
            return Abstention.NONE
        if not has_evidence(song):
            return Abstention.NO_EVIDENCE
        if ood_score > self.max_ood_score:
            return Abstention.OTHER_LANGUAGE
        return Abstention.LOW_CONFIDENCE if confidence < self.min_confidence else Abstention.NONE


def has_evidence(song: Song) -> bool:
    """An artist's name alone is not enough to answer from."""
    has_words = (
        title_words(song.title) or title_words(song.album) or song.context or lyrics_words(song.lyrics)
    )
    return bool(has_words or song.genres or song.tags or song.regions) or song.listening is not None
