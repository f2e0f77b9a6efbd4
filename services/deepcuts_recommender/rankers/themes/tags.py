"""The tags and genres that a text speaks of."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from deepcuts_core.catalogue.adjacency import Adjacency
from deepcuts_core.catalogue.traits import GENRE
from deepcuts_recommender.rankers.cosine.profiles import Profiles
from deepcuts_recommender.rankers.themes.terms import stems

_MOST_WORDS = 12
# Of the tags that begin like a word, this many of the most used are read.
_READ = 60
# "hard rock" stands for "hard" and "rock" too, if it has this share of the tracks of the rarer one.
_PHRASE_SHARE = 0.1
# A spelling, or a part of the text, is dropped if it has less than this share of the tracks of the commonest.
_SPELLING_SHARE, _PART_SHARE = 0.1, 0.002

_tag_stems = lru_cache(2**14)(stems)


def tags_in(profiles: Profiles, text: str) -> dict[str, float]:
    """Each one's share of the text. "Music for sleeping" gives "sleep", "sleeping" and "sleep music"."""
    own = stems(text)[:_MOST_WORDS]
    # By the words that they stand for: tags, and their numbers of tracks.
    parts: dict[frozenset[str], dict[str, int]] = defaultdict(dict)
    for tag, count in _candidates(profiles, own).items():
        if covered := _covered(_tag_stems(tag), own):
            parts[covered][tag] = count
    sizes = {covered: sum(tags.values()) for covered, tags in parts.items()}
    phrases = [
        covered
        for covered, size in sizes.items()
        if size >= _PHRASE_SHARE * min((n for other, n in sizes.items() if other < covered), default=0)
    ]
    kept = [covered for covered in sizes if not any(covered < phrase for phrase in phrases)]
    weights = {}
    for covered in kept:
        if sizes[covered] >= _PART_SHARE * max(map(sizes.__getitem__, kept)):
            least = _SPELLING_SHARE * max(parts[covered].values())
            for tag, count in parts[covered].items():
                if count >= least:
                    weights[tag] = math.log1p(sizes[covered]) * count / sizes[covered]
    total = sum(weights.values())
    return {tag: weight / total for tag, weight in weights.items()}


def _covered(tag: tuple[str, ...], text: tuple[str, ...]) -> frozenset[str]:
    """The words of the text that make up the tag, however either is spaced."""
    if set(tag) <= set(text):
        return frozenset(tag)
    runs = (text[start : start + length] for start in range(len(text)) for length in (1, 2, 3))
    return frozenset(next((run for run in runs if "".join(run) == "".join(tag)), ()))


def _candidates(profiles: Profiles, own: tuple[str, ...]) -> dict[str, int]:
    counts: dict[str, int] = defaultdict(int)
    # The last letter of a stem such as "happi" is not in its word. Shorter starts find "hip hop" and "r&b".
    starts = {
        start for stem in own for start in (stem, stem[: max(len(stem) - 1, 2)], stem[:3], stem[:1] + "&")
    }
    for graph, kind in ((profiles.tags, ""), (profiles.traits, GENRE)):
        numbers = {number for start in starts for number in _most_used(graph, kind + start)}
        for number in sorted(numbers, key=graph.tags.__getitem__):
            if kind or not profiles.personal[number]:
                counts[graph.tags[number].removeprefix(kind)] += graph.document_count(number)
    return counts


def _most_used(graph: Adjacency, prefix: str) -> Iterator[int]:
    numbers = graph.tags.with_prefix(prefix)
    numbers = numbers[graph.document_counts[numbers] > 0]
    yield from numbers[
        np.lexsort((graph.tags.tie_keys[numbers], -graph.document_counts[numbers]))[:_READ]
    ].tolist()
