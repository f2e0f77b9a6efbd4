"""Why a track was recommended, as parts of its score and in words."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from deepcuts_core.catalogue.track import Track

_MOST_SHOWN = 6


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


class Reason(NamedTuple):
    kind: Kind
    contribution: float
    label: str = ""
    # The row of the seed that it mostly comes from.
    seed: int | None = None
    listeners: int = 0

    def worth(self, contribution: float) -> "Reason":
        """Several times as fast as `_replace`."""
        return Reason(self.kind, contribution, self.label, self.seed, self.listeners)


_TOLD_APART_BY_LABEL = (Kind.TAG, Kind.GENRE)


def _merged(reasons: list[Reason]) -> Iterable[Reason]:
    """Reasons that would read the same become one, with the details of the largest."""
    merged: dict[tuple[Kind, int | None, str], Reason] = {}
    for reason in sorted(reasons, key=lambda reason: -abs(reason.contribution)):
        key = (reason.kind, reason.seed, reason.label if reason.kind in _TOLD_APART_BY_LABEL else "")
        if larger := merged.get(key):
            reason = larger.worth(larger.contribution + reason.contribution)
        merged[key] = reason
    return merged.values()


def tidied(reasons: list[Reason], score: float) -> list[Reason]:
    """The largest few, and the rest as one. The last takes rounding errors, so they add up exactly."""
    kept = sorted((r for r in _merged(reasons) if r.contribution), key=lambda r: -abs(r.contribution))
    rest = [Reason(Kind.OTHER, 0.0)] if len(kept) > _MOST_SHOWN else []
    shown = sorted(kept[: _MOST_SHOWN - len(rest)], key=lambda reason: -reason.contribution)
    *exact, last = shown + rest or [Reason(Kind.POPULARITY, 0.0)]
    return [*exact, last.worth(score - sum(reason.contribution for reason in exact))]


def in_words(reason: Reason, track: Track | None) -> str:
    """`track` is the reason's seed."""
    seed = f"“{track.title or track.track_id}”" if track else "your seeds"
    like = f", like {seed}" if track else ""
    match reason.kind:
        case Kind.TAG:
            return f"Tagged “{reason.label}”{like}"
        case Kind.GENRE:
            return f"In the genre “{reason.label}”{like}"
        case Kind.ARTIST:
            return f"Shares an artist with {seed}"
        case Kind.CO_LISTENING if reason.listeners > 1:
            return f"At least {reason.listeners} listeners or playlists have both this and {seed}"
        case Kind.CO_LISTENING:
            return f"Played by people who like {seed}"
        case Kind.POPULARITY:
            return "Popular in this catalogue"
        case Kind.DISCOVERY:
            return f"{'Raised' if reason.contribution > 0 else 'Lowered'} by the discovery setting"
        case Kind.DISLIKE:
            return f"Resembles {f'the disliked {seed}' if track else 'a dislike'}"
        case Kind.VARIETY:
            return "Varied at random"
    return "Smaller reasons together"
