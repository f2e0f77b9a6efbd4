"""A song's categorical values, as hashes: its labels, and the words, spelling and shape of its names."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deepcuts_core.kernels.arrays import Ints, Longs
from deepcuts_core.kernels.jit import inlined, kernel
from deepcuts_core.music.text import checksum
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.text.lookup import END, SPACE, Keys, Letters, extended, letters_of, word_end, word_key
from deepcuts_language.text.shapes import shapes
from deepcuts_language.text.tokenising import artist_key, artist_words, title_words

# A model of format 1 has only these kinds.
LABEL_KINDS = ("artist", "genres", "tags", "regions", "listening")
KINDS = (
    *LABEL_KINDS,
    "genre set",
    "title words",
    "artist words",
    "5-grams",
    "shapes",
    "patterns",
    "readings",
)
# The title, album and artist.
NAMES = 3
MOST_VALUES = 20
_FIRST_SEED = 16
_REGIONS = 3
_KINDS, _LABEL_KINDS = len(KINDS), len(LABEL_KINDS)
_TITLE_WORDS, _GRAMS, _SHAPES, _PATTERNS = map(KINDS.index, ("title words", "5-grams", "shapes", "patterns"))
_GRAM_LETTERS = 5
_MOST_GRAMS = 48
# `extended` takes no more of a number than a letter has.
_LETTER_BITS = 2**21 - 1


class Values(NamedTuple):
    keys: Keys
    # Where the keys of each song's each kind start, and then where the last stop.
    starts: Longs


def top_values(values: Sequence[tuple[str, float]]) -> list[str]:
    """The MOST_VALUES with the lowest numbers. Ties go by hash, so that the alphabet does not choose."""
    if len(values) > MOST_VALUES:
        last = sorted([number for _, number in values])[MOST_VALUES - 1]
        best = sorted([(number, checksum(value), value) for value, number in values if number <= last])
        return [value for _, _, value in best[:MOST_VALUES]]
    return [value for value, _ in values]


def categorical_texts(song: Song) -> list[str]:
    """For each kind before the 5-grams, the song's values, separated by spaces. Then its names' shapes."""
    genres = ["_".join(genre.split()) for genre in top_values(song.genres)]
    tags = regions = clusters = ""
    if song.tags:
        tags = " ".join(["_".join(tag.split()) for tag in song.tags[:MOST_VALUES]])
    if song.regions:
        countries = sorted(song.regions, key=lambda region: (-region[1], region[0]))[:_REGIONS]
        regions = " ".join([f"{country}{rank}" for rank, (country, _) in enumerate(countries)])
    if song.listening is not None:
        clusters = " ".join([str(cell) for cell in song.listening.tolist() if cell >= 0])
    return [
        "_".join(artist_key(song.artist).split()),
        " ".join(genres),
        tags,
        regions,
        clusters,
        "+".join(sorted(genres)),
        title_words(song.title),
        artist_words(song.artist),
        *shapes(song.title, song.artist, song.album),
    ]


def values_of(songs: Sequence[Song], readings: Ints) -> Values:
    """`readings` has, by song and name, the language that the word lists take it for, or -1 if it is blank.

    Counting them shows how often, say, a Japanese song has an English title.
    """
    return _hashed(letters_of([text for song in songs for text in categorical_texts(song)]), readings)


@kernel
def _hashed(letters: Letters, readings: Ints) -> Values:
    keys = np.empty(2 * len(letters) + 2 * readings.size, np.uint32)
    starts, patterns = np.zeros(len(readings) * _KINDS + 1, np.int64), np.empty(NAMES, np.int64)
    count = start = title = title_stop = 0
    for song in range(len(readings)):
        for kind in range(_KINDS):
            seed, first = _FIRST_SEED + kind, count
            if kind < _GRAMS:
                text = start
                while True:
                    stop = word_end(letters, start)
                    if stop > start and (kind < _LABEL_KINDS or count - first < MOST_VALUES):
                        keys[count] = word_key(seed, letters, start, stop)
                        count += 1
                    start = stop + 1
                    if letters[stop] == END:
                        break
                if kind == _TITLE_WORDS:
                    title, title_stop = text, stop
            elif kind == _GRAMS:
                # The title has a space at either end.
                for at in range(title - 1, min(title_stop + 2 - _GRAM_LETTERS, title + _MOST_GRAMS)):
                    key = seed
                    for place in range(at, at + _GRAM_LETTERS):
                        key = extended(key, letters[place] if title <= place < title_stop else SPACE)
                    count = _added(keys, first, count, key)
            elif kind == _SHAPES:
                for name in range(NAMES):
                    count, start, patterns[name] = _shape_keys(keys, count, letters, start, seed, name)
            else:
                for name in range(NAMES):
                    value = patterns[name] if kind == _PATTERNS else readings[song, name]
                    if value >= 0:
                        count = _added(
                            keys, first, count, extended(extended(seed, name), value & _LETTER_BITS)
                        )
            starts[song * _KINDS + kind + 1] = count
    return Values(keys[:count], starts)


@inlined
def _shape_keys(
    keys: Keys, count: int, letters: Letters, start: int, seed: int, name: int
) -> tuple[int, int, int]:
    """Adds the shape of each word of a name. Returns the count, the next name's start, and a hash or -1.

    The hash is of the whole name's pattern. A run of one shape, of letters or of words, counts as one.
    """
    first, pattern, last = count, -1, -1
    while True:
        stop, key = word_end(letters, start), extended(seed, name)
        for at in range(start, stop):
            if at == start or letters[at] != letters[at - 1]:
                key = extended(key, letters[at])
        if stop > start and key != last:
            pattern = extended(max(pattern, 0), key & _LETTER_BITS)
        if stop > start:
            # A first word has its capital in any language.
            count, last = _added(keys, first, count, key if last >= 0 else extended(key, END)), key
        start = stop + 1
        if letters[stop] == END:
            return count, start, pattern


@inlined
def _added(keys: Keys, first: int, count: int, key: int) -> int:
    """Appends a key unless it is among those from `first` on, and returns the new count."""
    keys[count] = key
    while keys[first] != key:
        first += 1
    return count + (first == count)
