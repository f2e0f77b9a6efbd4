"""Why a track was recommended, as parts of its score."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple


class Kind(IntEnum):
    """The values are those of the protobuf enum."""

    TAG = 1
    GENRE = 2
    ARTIST = 3
    CO_LISTENING = 4
    POPULARITY = 5
    DISCOVERY = 6
    DISLIKE = 7
    VARIETY = 8
    OTHER = 9
    SEQUENCE = 10
    HISTORY = 11
    PLAYLIST_TITLE = 12
    NEW_RELEASE = 13
    EMBEDDING = 14


class Reason(NamedTuple):
    kind: Kind
    contribution: float
    label: str = ""
    # The row of the seed that it mostly comes from.
    seed: int | None = None
    listeners: int = 0
    # A source's own words, in which {seed} and {label} are filled in. Without them, the kind has its own.
    text: str = ""

    def worth(self, contribution: float) -> "Reason":
        """Several times as fast as `_replace`."""
        return Reason(self.kind, contribution, self.label, self.seed, self.listeners, self.text)


_TOLD_APART_BY_LABEL = (Kind.TAG, Kind.GENRE)


def merged(reasons: Iterable[Reason]) -> Iterable[Reason]:
    """Reasons that would read the same become one, with the label of the largest."""
    found: dict[tuple[Kind, int | None, str, str], Reason] = {}
    for reason in sorted(reasons, key=lambda reason: -abs(reason.contribution)):
        kind, contribution, label, seed, listeners, text = reason
        key = (kind, seed, label if text or kind in _TOLD_APART_BY_LABEL else "", text)
        if larger := found.get(key):
            total, listeners = larger.contribution + contribution, larger.listeners or listeners
            reason = Reason(kind, total, larger.label, seed, listeners, text)
        found[key] = reason
    return found.values()
