"""wordfreq's word frequencies, with a character n-gram model of each language for unlisted words."""

from collections.abc import Callable
from functools import cache
from itertools import chain

import numpy as np
import wordfreq

from deepcuts_core.music.text import without_accents
from deepcuts_language.text.char_ngrams import ngram_entries
from deepcuts_language.text.lookup import Entries, Lookup, letters_of, word_entries
from deepcuts_language.text.scripts import in_cyrillic, in_traditional
from deepcuts_language.text.tokenising import spaced

WORD_SEED, NGRAM_SEED = 1, 2
# The share of words in titles that no list has.
UNLISTED = 0.1

_FILES = dict(sorted(wordfreq.available_languages("small").items()))
_LISTED_AS = {"no": "nb", "nn": "nb", "tl": "fil", "hr": "sh", "sr": "sh", "bs": "sh"}
# The code that is answered for each list.
LANGUAGES = tuple({"nb": "no", "fil": "tl"}.get(code, code) for code in _FILES)
# wordfreq has these languages in one script. Each gets a further list, in both.
_SECOND_SCRIPTS = {"sh": in_cyrillic, "zh": in_traditional}
_COLUMNS = {code: at for at, code in enumerate(_FILES)}
_IN_BOTH_SCRIPTS = _COLUMNS | {code: at for at, code in enumerate(_SECOND_SCRIPTS, len(_FILES))}
LISTS = len(_FILES) + len(_SECOND_SCRIPTS)
_NGRAM_TRAINING_WORDS = 10_000
# Catalogues often lose their accents.
_UNACCENTED = 0.2
# `spaced` would take a line break for a space. This rare letter is in no list.
_BETWEEN = "\U00010450"


def column(language: str, both_scripts: bool = True) -> int:
    """The list that covers a language, or -1."""
    return (_IN_BOTH_SCRIPTS if both_scripts else _COLUMNS).get(_LISTED_AS.get(language, language), -1)


@cache
def lexicon() -> Lookup:
    lists = [_entries(path, _COLUMNS[code]) for code, path in _FILES.items()]
    lists += [_entries(_FILES[code], column(code), rewrite) for code, rewrite in _SECOND_SCRIPTS.items()]
    return Lookup.of([piece for pieces in lists for piece in pieces])


def _entries(path: str, language: int, rewrite: Callable[[str], str] | None = None) -> list[Entries]:
    # Words come in bands, each a hundredth of a power of ten rarer than the last.
    bands = wordfreq.read_cBpack(path)
    frequencies = np.repeat(10 ** (np.arange(len(bands)) / -100), list(map(len, bands)))
    written = spaced(_BETWEEN.join(chain.from_iterable(bands)))
    forms = [written.split(_BETWEEN), without_accents(written).split(_BETWEEN)]
    shares = np.array([[1 - _UNACCENTED], [_UNACCENTED]])
    if rewrite:
        pairs = zip(forms[0], rewrite(written).split(_BETWEEN), strict=True)
        # What both scripts write alike is counted already.
        forms.append([" ".join([word for word in new.split() if word not in old]) for old, new in pairs])
        shares = np.vstack([shares, [1]])
    spelled = list(chain.from_iterable(form[:_NGRAM_TRAINING_WORDS] for form in forms))
    listed = list(chain.from_iterable(forms))
    return [
        word_entries(WORD_SEED, letters_of(listed), (shares * frequencies).ravel(), language),
        ngram_entries(NGRAM_SEED, letters_of(spelled), shares.repeat(len(spelled) // len(forms)), language),
    ]
