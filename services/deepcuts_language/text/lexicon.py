"""wordfreq's word frequencies, with a character n-gram model of each language for unlisted words."""

from functools import cache

import numpy as np
import wordfreq

from deepcuts_core.music.text import without_accents
from deepcuts_language.text.char_ngrams import ngram_entries
from deepcuts_language.text.lookup import Entries, Lookup, letters_of, word_entries
from deepcuts_language.text.tokenising import spaced

WORD_SEED, NGRAM_SEED = 1, 2
# The share of words in titles that no list has.
UNLISTED = 0.1

_FILES = dict(sorted(wordfreq.available_languages("small").items()))
_LISTED_AS = {"no": "nb", "nn": "nb", "tl": "fil", "hr": "sh", "sr": "sh", "bs": "sh"}
# The code that is answered for each list.
LANGUAGES = tuple({"nb": "no", "fil": "tl"}.get(code, code) for code in _FILES)
_NGRAM_TRAINING_WORDS = 10_000
# Catalogues often lose their accents.
_UNACCENTED = 0.2
# `spaced` would take a line break for a space. This rare letter is in no list.
_BETWEEN = "\U00010450"


def column(language: str) -> int:
    """The list that covers a language, or -1."""
    code = _LISTED_AS.get(language, language)
    return list(_FILES).index(code) if code in _FILES else -1


@cache
def lexicon() -> Lookup:
    return Lookup.of([piece for at, path in enumerate(_FILES.values()) for piece in _entries(path, at)])


def _entries(path: str, language: int) -> list[Entries]:
    # Words come in bands, each a hundredth of a power of ten rarer than the last.
    bands = wordfreq.read_cBpack(path)
    frequencies = np.repeat(10 ** (np.arange(len(bands)) / -100), list(map(len, bands)))
    written = spaced(_BETWEEN.join(word for band in bands for word in band))
    forms = [written.split(_BETWEEN), without_accents(written).split(_BETWEEN)]
    shares = np.array([[1 - _UNACCENTED], [_UNACCENTED]])
    spelled = [word for form in forms for word in form[:_NGRAM_TRAINING_WORDS]]
    return [
        word_entries(WORD_SEED, letters_of(forms[0] + forms[1]), (shares * frequencies).ravel(), language),
        ngram_entries(NGRAM_SEED, letters_of(spelled), shares.repeat(len(spelled) // 2), language),
    ]
