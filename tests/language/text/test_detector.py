"""The kernel that runs fastText's model, against fastText itself."""

import random
import re

import fasttext
import pytest
import wordfreq

from deepcuts_language.text import detector
from deepcuts_language.text.lookup import letters_of
from deepcuts_language.text.tokenising import words

LIBRARY = fasttext.load_model(str(detector.MODEL_FILE))
RENAMED = {"als": "gsw", "bh": "bho", "eml": "egl", "nn": "no"}


def by_library(text):
    joined = re.sub(r"(?<=[\u3040-\ud7a3]) (?=[\u3040-\ud7a3])", "", text)
    labels, confidences = LIBRARY.predict(joined, detector.TOP_LANGUAGES, detector.LEAST_CONFIDENCE)
    codes = [label.removeprefix("__label__") for label in labels]
    return [RENAMED.get(code, code) for code in codes], [min(one, 1) for one in confidences]


def sample_texts():
    rng = random.Random(0)
    lists = [
        wordfreq.top_n_list(code, 2000, "small") for code in ("en", "pt", "nb", "ru", "ar", "hi", "ja", "ko")
    ]
    lists += [["𐐨𐐩", "ความรัก", "ყველა", "x" * 300, "夜", "é", "q"], [word for own in lists for word in own]]
    texts = (" ".join(rng.choices(own, k=rng.choice([1, 2, 5, 40]))) for own in lists for _ in range(60))
    # An artist's other titles may be cut off after a space.
    return [*filter(None, map(words, texts)), "la nuit ", "夜 の "]


def test_each_text_gets_the_librarys_languages_and_confidences():
    for text in sample_texts():
        found, (languages, confidences) = detector.detect(text), by_library(text)
        assert [language for language, _ in found] == languages
        assert [confidence for _, confidence in found] == pytest.approx(confidences, abs=1e-5)


def test_a_text_is_detected_alike_in_a_batch_and_a_blank_one_not_at_all():
    texts = [one for text in sample_texts() for one in (text, "")]
    for text, *found in zip(texts, *detector.detections(letters_of(texts), len(texts)), strict=True):
        listed = [(detector.LANGUAGES[at], share) for at, share in zip(*found, strict=True) if share]
        assert listed == (list(detector.detect(text)) if text else [])
