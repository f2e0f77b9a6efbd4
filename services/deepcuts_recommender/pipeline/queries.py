"""What a query seed stands for: the tracks that have all of its words, or else an artist whom it names."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias

from deepcuts import limits
from deepcuts_core.catalogue.facets import ArtistKey, artist_rows
from deepcuts_core.catalogue.words import has_every_word, words
from deepcuts_recommender.pipeline.view import View

# By query: the ids of its tracks, or its artist. An unknown query has no tracks.
Matches: TypeAlias = Mapping[str, Sequence[str] | ArtistKey]
# Takes a query and a number of results, and gives the ids and scores of those with every word, best first.
Search: TypeAlias = Callable[[str, int], Sequence[tuple[str, float]]]

_TRACKS_PER_QUERY = 10
# A band's name also finds tracks that are merely tagged with it, with about half the score.
_LEAST_MATCH = 0.75
_MOST_NAME_WORDS = 8
# A name such as Love is just words if over this many titles have it for each track of the artist's.
# People mostly type the artist first, so a last word is more doubtful.
_TITLES_AT_START, _TITLES_AT_END = 10, 1
# The artist's own tracks, and tags, take up places among the results.
_RESULTS_PER_TITLE = 4
_BETWEEN_ARTIST_AND_TITLE = re.compile(r"\s[-–—/]\s|:\s|\sby\s", re.IGNORECASE)


def match_query(view: View, query: str, search: Search) -> Sequence[str] | ArtistKey:
    if _track_count(view, query):
        return ArtistKey(query)
    if found := search(query, _TRACKS_PER_QUERY):
        return [track_id for track_id, score in found if score >= _LEAST_MATCH * found[0][1]]
    return next(map(ArtistKey, _artists_named(view, query, search)), ())


def is_true_match(view: View, track_id: str, query: str) -> bool:
    """For the results of a tag-graph that is too old to look for every word."""
    row = view.catalogue.row(track_id)
    return row is not None and has_every_word(view.catalogue.track(row), query)


def _track_count(view: View, artist: str) -> int:
    return len(artist_rows(view.catalogue.indexes["facets"], ArtistKey(artist)))


def _known(view: View, name: str) -> list[str]:
    """Its forms that are artists, the one with most tracks first. People leave out a band's "The"."""
    counts = {form: _track_count(view, form) for form in (name, f"the {name}")}
    return sorted(filter(counts.get, counts), key=lambda form: -counts[form])


def _artists_named(view: View, query: str, search: Search) -> Iterator[str]:
    """A name that is set apart, and then those that begin or end the query, the longest first."""
    first, *rest = _BETWEEN_ARTIST_AND_TITLE.split(query)
    if rest:
        sides = [rest[-1], first] if " by " in query.lower() else [first, rest[-1]]
        yield from (name for side in sides for name in _known(view, side))
    tokens = query.split()
    for length in range(min(len(tokens), _MOST_NAME_WORDS), 0, -1):
        for own, longer, ratio in (
            (tokens[:length], tokens[: length + 1], _TITLES_AT_START),
            (tokens[-length:], tokens[-length - 1 :], _TITLES_AT_END),
        ):
            typed = " ".join(own).strip(',;"“”')
            for name in _known(view, typed):
                # The Kiss of "kiss from a rose" runs on into a title.
                runs_on = words(" ".join(longer)) != words(typed) and _is_in_titles(
                    view, " ".join(longer), 1, search
                )
                if not (runs_on or _is_in_titles(view, typed, ratio * _track_count(view, name) + 1, search)):
                    yield name


def _is_in_titles(view: View, phrase: str, count: int, search: Search) -> bool:
    """Whether this many titles have the phrase."""
    if count > limits.PAGE_SIZE:
        return False
    catalogue, spaced = view.catalogue, f" {' '.join(words(phrase))} "
    found = search(phrase, min(_RESULTS_PER_TITLE * count, limits.PAGE_SIZE))
    tracks = map(catalogue.metadata, catalogue.rows(track_id for track_id, _ in found))
    return sum(spaced in f" {' '.join(words(track.title))} " for track in tracks) >= count
