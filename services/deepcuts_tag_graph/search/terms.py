"""Looks a query up in the index: its words, what they may have been meant as, and whole names."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from deepcuts_core.catalogue.index import Index
from deepcuts_core.catalogue.words import NAME_COLUMNS, NAME_START, name_key, name_label
from deepcuts_core.kernels.arrays import Ints, Longs, frozen, texts
from deepcuts_core.music.text import fold

NO_LABEL = -1
# Shorter words are one typo away from too many others.
_TYPO_LENGTHS = range(4, 31)
# Unicode keeps an alphabet within a block of this many characters.
_BLOCK = 128
# This bounds the ways to split a long query into an artist and a title.
_MOST_ARTIST_WORDS = 16
_NO_VARIANTS = frozen(np.empty(0, np.int64))


class Term(NamedTuple):
    """One word of a query, as numbers of the index's labels. A track may have a variant in its place."""

    label: int
    variants: Longs = _NO_VARIANTS

    def with_variants(self, labels: list[int]) -> "Term":
        return Term(self.label, np.concatenate([self.variants, labels])) if labels else self


def in_any_form(index: Index, word: str, *other_forms: str) -> Term:
    label, others = index.labels.number(word), map(index.labels.number, other_forms)
    return Term(NO_LABEL if label is None else label).with_variants(
        [one for one in others if one is not None]
    )


def with_completions(index: Index, word: str, term: Term) -> Term:
    completions = index.labels.with_prefix(word)
    return Term(term.label, completions[completions != term.label])


def as_start_of_name(index: Index, key: str) -> Term:
    """Matches the tracks whose title or artist starts with this `name_key`."""
    return Term(NO_LABEL, index.labels.with_prefix(NAME_START + key))


def name_labels(index: Index, key: str) -> list[int]:
    """The labels of the title and the artist that have this `name_key`."""
    labels = (index.labels.number(name_label(column, key)) for column in NAME_COLUMNS)
    return [label for label in labels if label is not None]


def named_rows(index: Index, query: str) -> Ints:
    """The tracks whose title or artist is the whole query, or that it names by both, in either order."""
    whole, tokens = name_key(query), query.split()
    found = [index.rows(name_label(column, whole)) for column in NAME_COLUMNS]
    for at in range(1, len(tokens)):
        if min(at, len(tokens) - at) > _MOST_ARTIST_WORDS:
            continue
        keys = name_key(" ".join(tokens[:at])), name_key(" ".join(tokens[at:]))
        for artist_key, title_key in (keys, keys[::-1]):
            artist = name_label("artist", artist_key)
            if index.labels.number(artist) is not None:
                titled = index.rows(name_label("title", title_key))
                found.append(np.intersect1d(titled, index.rows(artist), assume_unique=True))
    return frozen(np.concatenate(found))


def one_typo_away(index: Index, word: str) -> list[int]:
    """The labels that differ by one wrong, missing or extra letter, or by two neighbours swapped."""
    if len(word) not in _TYPO_LENGTHS or not word.isalpha():
        return []
    spellings = _typo_patterns(len(word), ord(max(word)) // _BLOCK).translate(word).split(" ")
    labels = index.labels.numbers(texts(spellings))
    return sorted(set(labels[labels >= 0].tolist()) - {index.labels.number(word)})


@lru_cache(maxsize=256)
def _typo_patterns(length: int, block: int) -> str:
    """Every typo in a word of this length, with spaces between. `chr(i)` stands for the word's letter i."""
    characters = map(chr, range(block * _BLOCK, (block + 1) * _BLOCK))
    letters = [c for c in characters if c.isalpha() and fold(c) == c]
    word, patterns = "".join(map(chr, range(length))), []
    for at in range(length + 1):
        before, rest, after = word[:at], word[at:], word[at + 1 :]
        patterns += [before + letter + end for letter in letters for end in (rest, after)]
        patterns += [before + after, before + after[:1] + rest[:1] + after[1:]]
    return " ".join(dict.fromkeys(patterns))
