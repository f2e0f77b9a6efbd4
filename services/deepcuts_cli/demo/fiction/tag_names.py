"""What tags are called, and which tracks the common ones suit."""

from collections.abc import Iterator
from itertools import chain, count, product

import numpy as np
import pyarrow as pa

from deepcuts_cli.demo.fiction.arrays import Floats, Ints
from deepcuts_cli.demo.fiction.vocabulary import COLLECTIONS, LANGUAGES, OPINIONS, QUALIFIERS, SCENES, Scene
from deepcuts_cli.demo.fiction.world import World

# How well a word suits the tracks that it describes. An opinion describes every track.
FAMILY_FIT = 1.0
GENRE_FIT = 0.5
TRAIT_FIT = 0.4
DECADE_FIT = 0.15
LANGUAGE_FIT = 0.1
OPINION_FIT = 0.045
# Taggers also make mistakes.
STRAY_FIT = 0.0003
DECADES = range(1960, 2020, 10)
SYLLABLES = [consonant + vowel for consonant in "bdjklmnrstvz" for vowel in "aeiou"]


def common_tags(world: World, tracks: Ints) -> Iterator[tuple[str, Floats]]:
    """Each common word with its fit to `tracks`, starting with the word that suits the most."""
    # Tracks that agree on these three suit the same words, so fits are held once per kind of track.
    features = np.stack([world.scene[tracks], world.native_language[tracks], world.year[tracks] // 10])
    shape = features.max(axis=1) + 1
    kinds, kind = np.unique(np.ravel_multi_index(tuple(features), shape), return_inverse=True)
    fits = _fits(*np.unravel_index(kinds, shape))
    sizes = np.bincount(kind)
    for word in sorted(fits, key=lambda word: -(fits[word] * sizes).sum()):
        yield word, np.maximum(fits[word], STRAY_FIT)[kind]


def rare_tags(scenes: Ints, common: list[str]) -> pa.Array:
    """A new name for each tag, given its scene. When a scene's styles run out, private labels follow."""
    taken, private = set(common), _private_labels()
    unused = [chain(_untaken(_styles(scene), taken), private) for scene in SCENES]
    return pa.array((next(unused[scene]) for scene in scenes.tolist()), pa.string())


def _untaken(names: Iterator[str], taken: set[str]) -> Iterator[str]:
    for name in names:
        if name not in taken:
            taken.add(name)
            yield name


def _fits(scenes: Ints, languages: Ints, decades: Ints) -> dict[str, Floats]:
    fits = {word: np.full(len(scenes), OPINION_FIT) for word in OPINIONS}
    fits |= {f"{year % 100:02}s": DECADE_FIT * (decades == year // 10) for year in DECADES}
    fits |= {each.tag: LANGUAGE_FIT * (languages == index) for index, each in enumerate(LANGUAGES)}
    for index, scene in enumerate(SCENES):
        for words, fit in ([scene.family], FAMILY_FIT), (scene.genres, GENRE_FIT), (scene.traits, TRAIT_FIT):
            for word in words:
                fits.setdefault(word, np.zeros(len(scenes)))[scenes == index] = fit
    return fits


def _styles(scene: Scene) -> Iterator[str]:
    patterns = (
        product(scene.traits + QUALIFIERS, scene.genres),
        product(scene.genres, COLLECTIONS),
        product(QUALIFIERS, scene.traits, scene.genres),
        product(QUALIFIERS, scene.genres, COLLECTIONS),
    )
    return (" ".join(words) for words in chain(*patterns))


def _private_labels() -> Iterator[str]:
    for length in count(3):
        for *syllables, collection in product(*[SYLLABLES] * length, COLLECTIONS):
            yield f"{''.join(syllables[::-1])}s {collection}"
