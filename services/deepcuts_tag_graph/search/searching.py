"""Finds tracks by a query as people type it."""

import weakref
from collections.abc import Iterator
from itertools import islice

import numpy as np

from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.filtering import EVERY_TRACK, FILTERS_REMEMBERED, Selection, passing
from deepcuts_core.catalogue.words import has_every_word, name_key, required_words, words
from deepcuts_core.kernels.accumulators import EVERY_ROW
from deepcuts_core.kernels.arrays import Floats, Ints, Mask, numbers
from deepcuts_tag_graph.search import bm25, terms
from deepcuts_tag_graph.search.terms import Term

# One letter starts a word of most tracks, so completing it reads much of the index.
MOST_TRACKS_FOR_ONE_LETTER = 200_000
# A longer query was pasted, not typed, and correcting it would take long.
_MOST_WORDS_CORRECTED = 16
# Tags hold typos too. A word on this few tracks may mean a neighbour that has so many times more.
RARE_WORD_TRACKS = 20
LIKELIER_RATIO = 10
# With `every_word`, the results end after this many tracks whose lyrics have the words by chance.
MOST_CHANCE_MATCHES = 200

# What recent filters allowed, by the id of the index. Any change to a track makes a new index.
_masks: dict[int, dict[Selection, Mask]] = {}


def search(
    catalogue: Catalogue,
    query: str,
    count: int,
    selection: Selection = EVERY_TRACK,
    *,
    every_word: bool = False,
) -> tuple[Ints, Floats]:
    """The rows and scores of the best matches, best first. A higher count only adds to the end."""
    if not words(query):
        return np.empty(0, np.int32), np.empty(0)
    find = _with_every_word if every_word else _as_typed
    named = terms.named_rows(catalogue.indexes["words"], query)
    return find(catalogue, query, named, _allowed(catalogue, selection), count)


def _with_every_word(
    catalogue: Catalogue, query: str, named: Ints, allowed: Mask, count: int
) -> tuple[Ints, Floats]:
    index = catalogue.indexes["words"]
    weighted = bm25.weigh(catalogue, [terms.in_any_form(index, *forms) for forms in required_words(query)])
    rows, scores = bm25.best(
        catalogue, weighted, named, allowed, count + MOST_CHANCE_MATCHES, every_term=True
    )
    kept = list(islice(_true_matches(catalogue, query, rows), count))
    return rows[kept], scores[kept]


def _as_typed(
    catalogue: Catalogue, query: str, named: Ints, allowed: Mask, count: int
) -> tuple[Ints, Floats]:
    index, asked = catalogue.indexes["words"], words(query)
    # The last word comes first, where its many completions are cheapest to score.
    by_word = {word: terms.in_any_form(index, word) for word in reversed(asked)}
    if not query[-1].isspace() and (
        len(asked[-1]) > 1 or catalogue.track_count <= MOST_TRACKS_FOR_ONE_LETTER
    ):
        by_word[asked[-1]] = terms.with_completions(index, asked[-1], by_word[asked[-1]])
    # Words that start a name, in this order, count for more than the same words scattered.
    key = name_key(query) if len(query.split()) > 1 else ""
    name_start = terms.as_start_of_name(index, key) if key else Term(terms.NO_LABEL)
    weighted = bm25.weigh(catalogue, [*by_word.values(), name_start])
    if len(named) or len(by_word) > _MOST_WORDS_CORRECTED:
        return bm25.best(catalogue, weighted, named, allowed, count)

    track_counts = np.maximum.reduceat(weighted.counts, weighted.term_starts[:-1])[:-1].tolist()
    # Any word may be a typo if all are known, and yet the best match lacks one. Otherwise only rare ones are.
    found, doubts_all = None, False
    if all(track_counts):
        found = rows, _ = bm25.best(catalogue, weighted, named, allowed, count)
        doubts_all = not len(rows) or not bm25.has_terms(index, weighted, int(rows[0]), len(by_word))
    meant = {
        word: terms.one_typo_away(index, word) if doubts_all else _likelier(catalogue, word, track_count)
        for word, track_count in zip(by_word, track_counts, strict=True)
    }
    if found and not any(meant.values()):
        return found
    names = [
        name
        for word, labels in meant.items()
        for label in (labels if key else ())
        for name in terms.name_labels(index, key.replace(word, index.labels[label], 1))
    ]
    corrected = [term.with_variants(meant[word]) for word, term in by_word.items()]
    weighted = bm25.weigh(catalogue, [*corrected, name_start.with_variants(names)])
    return bm25.best(catalogue, weighted, named, allowed, count)


def _likelier(catalogue: Catalogue, word: str, track_count: int) -> list[int]:
    """The labels that a rare or unknown word is probably a typo of."""
    near = terms.one_typo_away(catalogue.indexes["words"], word) if track_count <= RARE_WORD_TRACKS else []
    if not (near and track_count):
        return near
    counts = bm25.weigh(catalogue, [Term(label) for label in near]).counts.tolist()
    return [label for label, count in zip(near, counts, strict=True) if count >= LIKELIER_RATIO * track_count]


def _true_matches(catalogue: Catalogue, query: str, rows: Ints) -> Iterator[int]:
    """Places in `rows`. The index does not say which field has a word, so tracks with lyrics are read."""
    with_lyrics = numbers(catalogue.snapshot.parts[schema.LYRICS.name]["track"])
    has_lyrics = with_lyrics.searchsorted(rows, "right") > with_lyrics.searchsorted(rows)
    chance_matches = 0
    for at, row in enumerate(rows.tolist()):
        edited = catalogue.overlay.tracks.get(row)
        if (
            not (edited.lyrics if edited else has_lyrics[at])
            or has_every_word(catalogue.metadata(row), query)
            or has_every_word(catalogue.track(row), query)
        ):
            yield at
        elif (chance_matches := chance_matches + 1) == MOST_CHANCE_MATCHES:
            return


def _allowed(catalogue: Catalogue, selection: Selection) -> Mask:
    if selection == EVERY_TRACK:
        return EVERY_ROW
    index = catalogue.indexes["words"]
    if (masks := _masks.get(id(index))) is None:
        masks = _masks[id(index)] = {}
        weakref.finalize(index, _masks.pop, id(index), None)
    if (mask := masks.get(selection)) is None:
        if len(masks) >= FILTERS_REMEMBERED:
            masks.clear()
        mask = masks[selection] = passing(catalogue, selection)
    return mask
