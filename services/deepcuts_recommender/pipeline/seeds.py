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
from deepcuts_recommender.rankers.ranker import HISTORY_DECAY, Intent, WeightedSeeds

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

    # The rows that `filter.heard` is about, and those that may never be returned.
    heard: set[int] = field(default_factory=set)
    barred: set[int] = field(default_factory=set)
    # For each listener, their tracks that are not in `tracks`. These are heard too.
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


def default_intent(seeds: Sequence[Seed]) -> Intent:
    liked = {(type(subject), subject) for subject, weight in seeds if weight > 0}
    return Intent.SIMILAR if len(liked) == 1 and liked.pop()[0] not in (Tag, Listener) else Intent.MIX


class _Found(NamedTuple):
    rows: list[int]
    weight: float
    # It is one track, which has a place in the order of playing.
    is_play: bool


def resolve(view: View, seeds: Sequence[Seed], matches: Matches, intent: Intent | None = None) -> Resolved:
    resolved, scale = Resolved(), max((abs(seed.weight) for seed in seeds), default=0) or 1
    found, every_row = [], set[int]()
    for at, (subject, weight) in enumerate(seeds):
        if isinstance(subject, Tag) and view.corpus.profiles.named(subject.identity):
            resolved.tags.setdefault(subject.identity, weight / scale)
        elif rows := _rows(view, subject, matches, resolved):
            found.append(_Found(rows, weight / scale, isinstance(subject, str)))
            every_row.update(rows)
            if intent is not Intent.NEXT or isinstance(subject, str | Listener):
                resolved.heard.update(rows)
        else:
            resolved.unknown.append(at)
        if len(every_row) > limits.SEED_TRACKS:
            raise InvalidArgument(f"seeds stand for more than {limits.SEED_TRACKS:,} tracks")
        if len(resolved.listeners) > 1 and resolved.listener_tracks > limits.LISTENER_TRACKS:
            raise InvalidArgument(
                f"the listeners in seeds have more than {limits.LISTENER_TRACKS:,} tracks in all. Name fewer"
            )
    if seeds and len(resolved.unknown) == len(seeds):
        first = seeds[0].subject
        name = first if isinstance(first, str) else next(filter(None, first))
        raise NotFound(f"none of the seeds is in the catalogue; the first is {name!r}")
    plays = [one for one in found if one.is_play and intent is Intent.NEXT]
    _weigh_as_set([one for one in found if not (one.is_play and intent is Intent.NEXT)], resolved)
    _weigh_in_order(plays, resolved)
    return resolved


def _weigh_as_set(found: list[_Found], resolved: Resolved) -> None:
    for rows, weight, _ in found:
        share = weight / len(rows)
        for row in rows:
            # The strongest opinion holds, so a dislike is not lost among a listener's tracks.
            if row not in resolved.tracks or abs(share) > abs(resolved.tracks[row]):
                resolved.tracks[row] = share
        if not weight:
            resolved.barred.update(rows)
    resolved.barred.update(row for row, share in resolved.tracks.items() if share < 0)


def _weigh_in_order(plays: list[_Found], resolved: Resolved) -> None:
    """The last word on a track holds, so one that was skipped and then played counts as played."""
    latest = {row: weight for (row,), weight, _ in plays}
    weights = dict.fromkeys(latest, 0.0)
    for (row,), weight, _ in reversed(plays):
        if weight * latest[row] > 0:
            weights[row] += weight * HISTORY_DECAY ** len(resolved.history)
            resolved.history += [row] * (weight > 0)
    resolved.history.reverse()
    resolved.tracks |= weights
    resolved.barred.update(resolved.history[-1:], (row for row, weight in latest.items() if weight <= 0))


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
