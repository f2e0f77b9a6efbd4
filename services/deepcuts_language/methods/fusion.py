"""Combines an audio classifier's scores with those from metadata (the thesis's 7.6)."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from deepcuts_core.music.codes import code_among

Probabilities = Mapping[str, float]

# Each side leaves a little to every language that it does not list, and more when it is in doubt.
# A title often differs in language from its song, so metadata rules out less than audio does.
_METADATA_FLOOR, _METADATA_DOUBT = 0.005, 0.25
_AUDIO_FLOOR, _AUDIO_DOUBT = 0.002, 0.02


def in_codes(scores: Iterable[tuple[str, float]], codes: Collection[str]) -> dict[str, float]:
    """The scores without regions, and under these codes where they are equivalent."""
    found: dict[str, float] = defaultdict(float)
    for language, probability in scores:
        found[code_among(language.partition("-")[0], codes)] += probability
    return dict(found)


def fused(metadata: Probabilities, audio: Probabilities) -> Probabilities:
    """The product of the two, normalised."""
    metadata_floor = _METADATA_FLOOR + _METADATA_DOUBT * max(1 - max(metadata.values(), default=0), 0)
    audio_floor = _AUDIO_FLOOR + _AUDIO_DOUBT * max(1 - sum(audio.values()), 0)
    products = {
        name: (metadata.get(name, 0) + metadata_floor) * (audio.get(name, 0) + audio_floor)
        for name in sorted({*metadata, *audio})
    }
    # The languages that neither side lists keep a share, or two weak guesses would make a sure one.
    total = sum(products.values()) + metadata_floor * max(1 - sum(audio.values()), 0) / 2
    return {name: product / total for name, product in products.items()}
