"""The language of lyrics, where two detectors agree on it."""

from collections.abc import Collection, Sequence

from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.methods.untrained import by_script, text_classifier
from deepcuts_language.text import lexicon
from deepcuts_language.text.detector import detect
from deepcuts_language.text.tokenising import lyrics_words

_LEAST_WORDS = 8
_SURE = 0.95
# What many catalogues call the languages that the detector names otherwise.
_SYNONYMS = {"no": "nb", "tl": "fil"}


def lyrics_languages(lyrics: Sequence[str], in_use: Collection[str] = ()) -> list[tuple[str, float] | None]:
    """Each text's language and the confidence in it, or None. Codes that are `in_use` are preferred."""
    renamed = {code: other for code, other in _SYNONYMS.items() if other in in_use and code not in in_use}
    confidences = text_classifier().classify([Song(lyrics=text) for text in lyrics]).confidences
    found: list[tuple[str, float] | None] = []
    for words, own in zip(map(lyrics_words, lyrics), confidences, strict=True):
        best, detected = int(own.argmax()), detect(words)[:1]
        agree = bool(detected) and lexicon.column(detected[0][0]) == best
        is_sure = agree and own[best] >= _SURE and words.count(" ") + 1 >= _LEAST_WORDS
        found.append((detected[0][0], float(own[best])) if is_sure else by_script(words))
    return [one and (renamed.get(one[0], one[0]), one[1]) for one in found]
