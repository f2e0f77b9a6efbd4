"""Judges whether a track is an instrumental, by adding up log odds. The weights are set, and not trained."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from deepcuts_core.music.text import fold
from deepcuts_language.methods import instrumental_words as words
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.methods.inputs.sound import INSTRUMENTAL

Weighted = Sequence[tuple[str, float]]

# The log odds of a track about which nothing is known, and of one that is plainly instrumental.
NO_EVIDENCE, CERTAIN = -2.5, 4.0
_UNSUNG_LABEL, _UNSUNG_STYLE, _SECOND_STYLE = 5.0, 3.2, 1.3
_VOCAL_LABEL, _SUNG_STYLE = -4.0, -2.0
_COMPOSER, _WORK = 3.2, 1.7
# An artist's other tracks count up to these log odds each. A singer may well record one instrumental.
_MOST_PER_TRACK, _ARTIST_FOR, _ARTIST_AGAINST = 2.5, 1.6, 0.4
# Audio outweighs the rest, which only tips a close call.
_BESIDE_AUDIO = 0.25
_LEAST_PROBABILITY = 0.02
_SURELY_HEARD = 0.8
_LONGEST_NOTICE = 60


class _Meaning(NamedTuple):
    unsung: float = 0
    vocal: float = 0
    unsung_style: float = 0
    sung_style: float = 0


def own_odds(song: Song, tags: Weighted, audio: Weighted) -> tuple[float, bool]:
    """The log odds, and whether the artist's other tracks can matter. The strongest tag comes first."""
    if _is_unsung_version(song.title) or _is_unsung_version(song.album):
        return CERTAIN, False
    if song.lyrics:
        is_notice = len(song.lyrics) <= _LONGEST_NOTICE and words.NO_LYRICS.fullmatch(fold(song.lyrics))
        return CERTAIN if is_notice else -CERTAIN, False
    odds = track_odds(song.title, song.artist, song.genres, tags, audio)
    return odds, _heard_odds(audio) is None and odds + _ARTIST_FOR * _MOST_PER_TRACK > 0


def probability_of(odds: float, others: Sequence[float]) -> float:
    """`others` gives the `track_odds` of the artist's other tracks."""
    return 1 / (1 + math.exp(-(odds + _artist_odds(others) if others else odds)))


def track_odds(title: str, artist: str, genres: Weighted, tags: Weighted, audio: Weighted) -> float:
    """By what also tells of an artist's other tracks, which a karaoke version does not."""
    odds = NO_EVIDENCE + _label_odds(tags, genres)
    odds += _COMPOSER * _is_composer(artist) + _WORK * bool(words.WORK.search(fold(title)))
    heard = _heard_odds(audio)
    return odds if heard is None else heard + _BESIDE_AUDIO * max(odds, 0)


def _is_unsung_version(name: str) -> bool:
    # Most names fail the first test, which is much quicker.
    if name.isascii() and not words.MAY_BE_VERSION.search(name.lower()):
        return False
    return bool(words.VERSION.search(folded := fold(name)) and not words.PARTLY_SUNG.search(folded))


@lru_cache(maxsize=2**16)
def _is_composer(artist: str) -> bool:
    return bool(words.COMPOSER.search(fold(artist)))


def _heard_odds(audio: Weighted) -> float | None:
    """A classifier may have no class for instrumentals, and then says little unless it is sure."""
    if not audio:
        return None
    scores = dict(audio)
    if INSTRUMENTAL not in scores and max(scores.values()) < _SURELY_HEARD:
        return None
    probability = min(max(scores.get(INSTRUMENTAL, 0), _LEAST_PROBABILITY), 1 - _LEAST_PROBABILITY)
    return math.log(probability / (1 - probability))


def _label_odds(tags: Weighted, genres: Weighted) -> float:
    """A tag counts by its share of the track's highest weight, and a genre by its nearness."""
    telling = [(meaning, weight) for tag, weight in tags if weight and (meaning := _meaning(tag))]
    # The top tag is often the artist's name, which should not halve what the others say.
    highest = max(telling[0][1], tags[0][1] / 2) if telling else 0
    labels = [(meaning, weight / highest) for meaning, weight in telling]
    labels += [(meaning, 1 / (1 + distance)) for genre, distance in genres if (meaning := _meaning(genre))]
    unsung = vocal = sung = 0.0
    styles = [0.0, 0.0]
    for meaning, share in labels:
        # A label has one meaning.
        if meaning.sung_style:
            sung = share if share > sung else sung
        elif meaning.unsung_style:
            styles.append(meaning.unsung_style * share)
        elif meaning.vocal:
            vocal = max(vocal, share)
        else:
            unsung = max(unsung, share)
    second, first = sorted(styles)[-2:]
    return (
        _UNSUNG_LABEL * unsung
        + _UNSUNG_STYLE * first
        + _SECOND_STYLE * second
        # Few people tag the obvious, so even a weak tag for a voice says much.
        + _VOCAL_LABEL * math.sqrt(vocal)
        # There is instrumental rock, too.
        + _SUNG_STYLE * sung * (1 - unsung)
    )


@lru_cache(maxsize=2**16)
def _meaning(label: str) -> _Meaning | None:
    label = fold(label)
    if words.UNSUNG_LABEL.search(label):
        return _Meaning(unsung=1)
    if words.VOCAL_LABEL.search(label):
        return _Meaning(vocal=1)
    if lean := next((lean for lean, pattern in words.UNSUNG_STYLES if pattern.search(label)), 0):
        return _Meaning(unsung_style=lean)
    return _Meaning(sung_style=1) if words.SUNG_STYLE.search(label) else None


def _artist_odds(others: Iterable[float]) -> float:
    """A track that is only jazz, or has no tags, may be either, and is left out."""
    known = [
        min(max(odds, -_MOST_PER_TRACK), _MOST_PER_TRACK) for odds in others if not NO_EVIDENCE <= odds <= 0
    ]
    mean = sum(known) / (len(known) + 1)
    return mean * (_ARTIST_FOR if mean > 0 else _ARTIST_AGAINST)
