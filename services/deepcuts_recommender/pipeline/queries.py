"""What a query seed stands for: the tracks that have all of its words, or else an artist whom it names."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias

from deepcuts import limits
from deepcuts_core.catalogue.facets import ArtistKey, artist_rows
from deepcuts_core.catalogue.words import words
from deepcuts_recommender.pipeline.view import View

# By query: the ids of its tracks, or its artist. An unknown query has no tracks.
Matches: TypeAlias = Mapping[str, Sequence[str] | ArtistKey]
# Takes a query and a number of results, and gives the ids and scores of those with every word, best first.
Search: TypeAlias = Callable[[str, int], Sequence[tuple[str, float]]]

_TRACKS_PER_QUERY = 10
# A band's name also finds tracks that are merely tagged with it, with about half the score.
_LEAST_MATCH = 0.75
_MOST_NAME_WORDS = 8
# A one-word name, such as Love, is just a word if this many times as many tracks have it as the artist has.
_COMMON_WORD = 20
_BETWEEN_ARTIST_AND_TITLE = re.compile(r"\s[-–—/]\s|:\s|\sby\s", re.IGNORECASE)


def match_query(view: View, query: str, search: Search) -> Sequence[str] | ArtistKey:
    if _track_count(view, query):
        return ArtistKey(query)
    if found := search(query, _TRACKS_PER_QUERY):
        return [track_id for track_id, score in found if score >= _LEAST_MATCH * found[0][1]]
    return next(map(ArtistKey, _artists_named(view, query, search)), ())


def has_every_word(view: View, track_id: str, query: str) -> bool:
    """For the results of a tag-graph that is too old to check this."""
    if (row := view.catalogue.row(track_id)) is None:
        return False
    track, tags = view.catalogue.metadata(row), view.catalogue.graph.named_tags(row)
    text = " ".join([track.title, track.artist, track.album, *(tag for tag, _ in tags)])
    return set(words(query)) <= set(words(text, indexing=True))


def _track_count(view: View, artist: str) -> int:
    return len(artist_rows(view.catalogue.indexes["facets"], ArtistKey(artist)))


def _known(view: View, names: Sequence[str]) -> list[str]:
    """Those that are artists, the one with most tracks first. People leave out a band's "The"."""
    counts = {form: _track_count(view, form) for name in names for form in (name, f"the {name}")}
    return sorted(filter(counts.get, counts), key=lambda name: -counts[name])


def _artists_named(view: View, query: str, search: Search) -> Iterator[str]:
    """A name that is set apart, and then those that begin or end the query, the longest first."""
    first, *rest = _BETWEEN_ARTIST_AND_TITLE.split(query)
    if rest:
        sides = [rest[-1], first] if " by " in query.lower() else [first, rest[-1]]
        yield from (name for side in sides for name in _known(view, [side]))
    tokens = query.split()
    for length in range(min(len(tokens), _MOST_NAME_WORDS), 0, -1):
        ends = [" ".join(own).strip(',;"“”') for own in (tokens[:length], tokens[-length:])]
        for name in _known(view, ends):
            word, many = name.lower().removeprefix("the "), _COMMON_WORD * _track_count(view, name)
            if " " in word or many > limits.PAGE_SIZE or len(search(word, many)) < many:
                yield name
