"""The words of a title or a mood, in one form however they were typed."""

from functools import lru_cache

import regex
import snowballstemmer

from deepcuts_core.catalogue.words import words
from deepcuts_core.music.text import fold

# In this order.
_RESPELLINGS = [
    (regex.compile(pattern), replacement)
    for pattern, replacement in (
        (r"<3+|[♥♡]", "❤"),
        # An emoji is a word. Its skin tone and style are not.
        (r"[\p{Emoji_Modifier}\p{Variation_Selector}\p{Cf}]", ""),
        (r"\p{So}", r" \g<0> "),
        (r"\b2k(?=\d\d\b)|(?<!\w)'(?=[0-2]\d\b)", "20"),
        (r"'|(?<=\b\w) ?& ?(?=\w\b)", ""),
        (r"[^\p{L}\p{N}\p{M}\p{So}]+", " "),
        # "summer2016", "summer 16", "c h i l l" and "chillll".
        (r"(?<=\p{L}{3})(?=\d)|(?<=\d)(?=\p{L}{3})", " "),
        (r"(?<=\p{L} )(?=[12]\d\b)", "20"),
        (r"(?<=\b\p{L}) (?=\p{L}\b)", ""),
        (r"(\p{L})\1{2,}", r"\1\1"),
        (r"\b19(?=\d0s\b)", ""),
    )
]
# They come with any title, and say nothing of it.
_STOP_WORDS = frozenset(
    """a an and at by during for i im in is it me mix mixes music my of on play playlist playlists some
    something song songs stuff that the to track tracks tunes when while with""".split()  # noqa: SIM905
)
_ENGLISH = regex.compile("[a-z]+")


def stems(text: str) -> tuple[str, ...]:
    """Without the words that say nothing, unless there are no others."""
    text = fold(text)
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    found = words(text)
    return tuple(map(_stem, [word for word in found if word not in _STOP_WORDS] or found))


@lru_cache(maxsize=2**16)
def _stem(word: str) -> str:
    # A stemmer keeps state, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word)) if _ENGLISH.fullmatch(word) else word


def grams(own: tuple[str, ...]) -> set[str]:
    """Whole words and their character trigrams, also run together, so that "road trip" finds "roadtrip"."""
    found = set()
    for word in {*own, "".join(own)} - {""}:
        padded = f" {word} "
        found |= {padded, *(padded[at : at + 3] for at in range(len(word)))}
    return found
