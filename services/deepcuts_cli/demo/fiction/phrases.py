"""Names and lines of lyrics, put together from each language's patterns."""

from collections.abc import Callable
from string import Formatter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_cli.demo.fiction.arrays import Ints, join, pick, repeats
from deepcuts_cli.demo.fiction.vocabulary import LANGUAGES, Language

REDRAWS = 4


def phrases(kind: str, languages: Ints, rng: np.random.Generator) -> pa.Array:
    """One phrase of a kind, such as "title", for each entry of `languages`."""
    return _by_group(languages, lambda language, count: _draw(LANGUAGES[language], kind, count, rng))


def names(kind: str, languages: Ints, scopes: Ints, rng: np.random.Generator) -> pa.Array:
    """Phrases that seldom repeat within a scope, such as the titles of one artist."""
    drawn = phrases(kind, languages, rng)
    for _ in range(REDRAWS):
        taken = np.zeros(len(drawn), dtype=bool)
        taken[repeats(scopes * len(drawn) + drawn.dictionary_encode().indices.to_numpy())] = True
        drawn = pc.replace_with_mask(drawn, taken, phrases(kind, languages[taken], rng))
    return drawn


def _draw(language: Language, kind: str, count: int, rng: np.random.Generator) -> pa.Array:
    choices = language.choices(kind)
    if "{" not in language.words[kind]:
        return pick(choices, count, rng)
    chosen = rng.integers(len(choices), size=count)
    return _by_group(chosen, lambda choice, size: _fill(language, choices[choice], size, rng))


def _fill(language: Language, pattern: str, count: int, rng: np.random.Generator) -> pa.Array:
    parts = []
    for text, kind, _, _ in Formatter().parse(pattern):
        parts += [text, _draw(language, kind, count, rng) if kind else ""]
    return join(*parts)


def _by_group(groups: Ints, make: Callable[[int, int], pa.Array]) -> pa.Array:
    """Calls `make(group, size)` once per group, and puts the texts where the group's members are."""
    texts = [make(group, size) for group, size in enumerate(np.bincount(groups).tolist()) if size]
    ranks = np.argsort(np.argsort(groups, kind="stable"))
    return pa.chunked_array(texts, pa.string()).combine_chunks().take(ranks)
