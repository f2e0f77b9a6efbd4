"""Turns what a request starts from into weighted tracks and tags."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from deepcuts import limits
from deepcuts.errors import InvalidArgument, NotFound
from deepcuts_core.catalogue.facets import AlbumKey, ArtistKey, album_rows, artist_rows
from deepcuts_core.kernels.arrays import Ints
from deepcuts_recommender.pipeline.filters import credited_rows
from deepcuts_recommender.pipeline.view import View
from deepcuts_recommender.rankers.ranker import WeightedSeeds

TRACKS_PER_QUERY = 10
# A band's name also finds tracks that are merely tagged with it, with about half the score.
_LEAST_MATCH = 0.75
_TRACKS_PER_ARTIST = 10
_TRACKS_PER_ALBUM = 100
_TRACKS_PER_LISTENER = 200


class Query(NamedTuple):
    text: str


class Tag(NamedTuple):
    identity: str


class Listener(NamedTuple):
    user_id: str


class Seed(NamedTuple):
    # A plain string is a track id.
    subject: str | Query | ArtistKey | AlbumKey | Tag | Listener
    weight: float = 1.0


# For each of `queries_to_search`: the ids and scores of its best matches, best first.
Matches: TypeAlias = Mapping[str, Sequence[tuple[str, float]]]


@dataclass
class Resolved(WeightedSeeds):
    """A seed that stands for several tracks shares its weight among them."""

    # For each listener, their tracks that are not in `tracks`. None may be returned.
    unsampled: list[Ints] = field(default_factory=list)
    listener_tracks: int = 0
    # The only tracks that a response may mention.
    named: set[int] = field(default_factory=set)
    # The rows that queries, artists and albums stood for.
    matched: dict[int, None] = field(default_factory=dict)
    # The places of the seeds that matched nothing.
    unknown: list[int] = field(default_factory=list)


def queries_to_search(view: View, seeds: Sequence[Seed]) -> list[str]:
    queries = dict.fromkeys(subject.text for subject, _ in seeds if isinstance(subject, Query))
    return [query for query in queries if not _names_an_artist(view, query)]


def _names_an_artist(view: View, query: str) -> bool:
    return len(artist_rows(view.catalogue.indexes["facets"], ArtistKey(query))) > 0


def resolve(view: View, seeds: Sequence[Seed], matches: Matches) -> Resolved:
    resolved, scale = Resolved(), max((abs(seed.weight) for seed in seeds), default=0) or 1
    for at, (subject, weight) in enumerate(seeds):
        if isinstance(subject, Tag) and view.corpus.profiles.named(subject.identity):
            resolved.tags.setdefault(subject.identity, weight / scale)
        elif rows := _rows(view, subject, matches, resolved):
            share = weight / scale / len(rows)
            for row in rows:
                # The strongest opinion holds, so a dislike is not lost among a listener's tracks.
                if row not in resolved.tracks or abs(share) > abs(resolved.tracks[row]):
                    resolved.tracks[row] = share
        else:
            resolved.unknown.append(at)
        if len(resolved.tracks) > limits.SEED_TRACKS:
            raise InvalidArgument(f"seeds stand for more than {limits.SEED_TRACKS:,} tracks")
        if len(resolved.listeners) > 1 and resolved.listener_tracks > limits.LISTENER_TRACKS:
            raise InvalidArgument(
                f"the listeners in seeds have more than {limits.LISTENER_TRACKS:,} tracks in all. Name fewer"
            )
    if seeds and len(resolved.unknown) == len(seeds):
        first = seeds[0].subject
        name = first if isinstance(first, str) else next(filter(None, first))
        raise NotFound(f"none of the seeds is in the catalogue; the first is {name!r}")
    return resolved


def _rows(view: View, subject: object, matches: Matches, resolved: Resolved) -> list[int]:
    catalogue = view.catalogue
    if isinstance(subject, Listener):
        return _listener_rows(view, subject.user_id, resolved)
    if isinstance(subject, Query) and _names_an_artist(view, subject.text):
        subject = ArtistKey(subject.text)
    if isinstance(subject, ArtistKey):
        alone = artist_rows(catalogue.indexes["facets"], subject)
        rows = view.corpus.most_popular(
            alone if len(alone) else credited_rows(view, subject), _TRACKS_PER_ARTIST
        )
    elif isinstance(subject, AlbumKey):
        rows = view.corpus.most_popular(album_rows(catalogue.indexes["facets"], subject), _TRACKS_PER_ALBUM)
    elif isinstance(subject, Query):
        found = matches[subject.text]
        rows = catalogue.rows(track_id for track_id, score in found if score >= _LEAST_MATCH * found[0][1])
    else:
        rows = catalogue.rows((subject,) if isinstance(subject, str) else ())
    resolved.named.update(rows)
    if not isinstance(subject, str):
        resolved.matched |= dict.fromkeys(rows)
    return rows


def _listener_rows(view: View, user_id: str, resolved: Resolved) -> list[int]:
    own = view.catalogue.baskets["listeners"].rows(user_id)
    own = own[view.corpus.living[own]] if len(view.corpus.living) else own
    resolved.listeners.append(user_id)
    resolved.listener_tracks += len(own)
    if len(own) > _TRACKS_PER_LISTENER:
        own = own[np.argpartition(view.corpus.sampling_keys(own, [user_id]), _TRACKS_PER_LISTENER)]
        resolved.unsampled.append(own[_TRACKS_PER_LISTENER:])
        own = own[:_TRACKS_PER_LISTENER]
    sample: list[int] = own[np.argsort(view.corpus.tie_keys[own])].tolist()
    return sample
