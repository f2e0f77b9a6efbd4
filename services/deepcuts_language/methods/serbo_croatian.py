"""Tells Bosnian, Croatian and Serbian apart, which share one word list."""

import re

import numpy as np

from deepcuts_core.kernels.arrays import Floats
from deepcuts_language.text.detector import detect

STANDARDS = ("bs", "hr", "sr")
_PRIORS = (0.15, 0.45, 0.4)
# Spellings that the standards disagree on, and how readily each standard uses them.
_MARKERS = {
    r"[а-џ]": (0.01, 0.001, 1),
    # The old vowel yat is "ije" or "je" in Bosnia and Croatia, and "e" in Serbia.
    r"(?<!\bn)ije[cčćdghklnprsvz]|ijet(?!e\b)|vrijeme|dijete|\b(?:poslije|prije|dvije)\b"
    r"|(?<!\bo)(?<!\bpo)[bcdmpstv]je|lje(?:l[aio]|t[aio]|po)": (1, 1, 0.05),
    # Serbian prefers "da" and the present tense to an infinitive.
    r"\b(?:mogu|možeš|moram|želim|hoću|neću|ću|ćeš) (?:[mt]e |se )?\w{2,}[tć]i\b": (0.7, 1, 0.3),
    r"\b(?:lep[aeiou]\w*|pesm\w+|pev\w+|(?:ne|ni)?gde|ovde|uvek|vreme|svetl\w+|cveće|reč|reči|dete|dec[aeou]"
    r"|devoj\w+|veruj\w*|vet(?:ar|r\w+)|mes(?:t|ec)\w*|zvezd\w+|sneg\w*|bel[aeiou]|ce[ol][aeiou]?|tel[aou]"
    r"|o?seća\w*|(?:vol|žel|ht|vid)e(?:o|l[aio]|ti)|posle|čovek\w*)\b": (0.02, 0.02, 1),
    r"\b(?:(?:ne|ni|sva|i)?tko|tisuć\w+|kruh\w*|glazb\w+|vlak\w*|tjed\w+|otok\w*|točn\w+|sret(?:an|n\w+)|uopće"
    r"|obitelj\w*|kav[aeiu]|\w+t ć[eu]\w*)\b": (0.2, 1, 0.02),
    r"\b(?:(?:ne|ni|sva)ko|šta|hiljad\w+|hlj?eb\w*|voz|kaf[aeiu]\w*|tačn\w+|sreć(?:an|n\w+)|uopšte|porodic\w+"
    r"|(?:ću|ćeš|mogu|moram|hoću|želim) da)\b": (1, 0.05, 1),
}
_PATTERNS = [(re.compile(pattern), odds) for pattern, odds in _MARKERS.items()]
_MOST_MATCHES = 2
# The detector's confidence in a standard that it does not list.
_UNLISTED = 0.03
_DETECTOR_WEIGHT = 2


def shares(words: str) -> Floats:
    """The probability of each standard, given that the words are in one of them."""
    detected = dict(detect(words))
    odds: Floats = np.array([detected.get(code, 0) + _UNLISTED for code in STANDARDS]) ** _DETECTOR_WEIGHT
    odds *= _PRIORS
    for pattern, own in _PATTERNS:
        odds *= np.power(own, min(len(pattern.findall(words)), _MOST_MATCHES))
    return odds / float(odds.sum())
