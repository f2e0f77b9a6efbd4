"""Which tracks a request's filter lets through."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from deepcuts import limits
from deepcuts_core.catalogue import facets
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.facets import AlbumKey, ArtistKey
from deepcuts_core.catalogue.traits import ARTIST, GENRE
from deepcuts_core.kernels.arrays import Ints, frozen
from deepcuts_core.music.text import fold
from deepcuts_recommender.pipeline.view import View
from deepcuts_recommender.rankers.ranker import Allowed

_FILTERS_REMEMBERED = 16
_NARROW_SHARE = 0.2


@dataclass(frozen=True)
class Conditions:
    """Ways to pick out tracks. Tags and attribute names are in their identity form."""

    languages: tuple[str, ...] = ()
    attributes: tuple[tuple[str, str], ...] = ()
    tags: tuple[str, ...] = ()
    track_ids: tuple[str, ...] = ()
    artists: tuple[ArtistKey, ...] = ()
    albums: tuple[AlbumKey, ...] = ()
    # The first and the last, where 0 leaves an end open.
    years: tuple[int, int] = (0, 0)


class Heard(Enum):
    """The values are those of the protobuf enum."""

    EXCLUDE = 1
    ALLOW = 2
    ONLY = 3


@dataclass(frozen=True)
class Filter:
    include: Conditions = field(default_factory=Conditions)
    exclude: Conditions = field(default_factory=Conditions)
    exclude_seed_artists: bool = False
    # None leaves it to the algorithm.
    max_per_artist: int | None = None
    max_per_album: int = 0
    one_version: bool | None = None
    heard: Heard = Heard.EXCLUDE


_NO_CONDITIONS = (Conditions(), Conditions())


def allowed_by(view: View, filter_: Filter) -> Allowed:
    key = (filter_.include, filter_.exclude)
    if key == _NO_CONDITIONS:
        return Allowed.among(view.corpus.living)
    if (allowed := view.filtered.get(key)) is not None:
        return allowed
    row_count = len(view.catalogue.track_ids)
    mask = view.corpus.living.copy() if len(view.corpus.living) else np.ones(row_count, np.bool_)
    for alternatives in _matches(view, filter_.include):
        matching = np.zeros(row_count, np.bool_)
        for rows in alternatives:
            matching[rows] = True
        mask &= matching
    for alternatives in _matches(view, filter_.exclude):
        for rows in alternatives:
            mask[rows] = False
    if len(view.filtered) >= _FILTERS_REMEMBERED:
        view.filtered.clear()
    allowed = view.filtered[key] = Allowed.among(
        frozen(mask), narrow=bool(np.count_nonzero(mask) < _NARROW_SHARE * row_count)
    )
    return allowed


def with_heard(view: View, allowed: Allowed, rule: Heard, heard: Ints) -> Allowed:
    if rule is not Heard.ONLY:
        return allowed if rule is Heard.ALLOW else allowed.without(heard)
    return only(view, allowed, heard)


def only(view: View, allowed: Allowed, rows: Ints) -> Allowed:
    mask = np.zeros(len(view.catalogue.track_ids), np.bool_)
    mask[rows] = allowed.mask[rows] if len(allowed.mask) else True
    return allowed._replace(mask=frozen(mask), narrow=True)


def _matches(view: View, conditions: Conditions) -> Iterator[Iterable[Ints]]:
    """For each condition that is set, the rows of each of its alternatives."""
    catalogue, index = view.catalogue, view.catalogue.indexes["facets"]
    if conditions.languages:
        yield _language_rows(catalogue, conditions.languages)
    by_name = defaultdict(list)
    for name, value in conditions.attributes:
        by_name[name].append(facets.attribute_rows(index, name, value))
    yield from by_name.values()
    if conditions.tags:
        yield (
            rows
            for tag in conditions.tags
            for rows in (catalogue.graph.rows(tag), view.corpus.profiles.traits.rows(GENRE + tag))
        )
    if conditions.track_ids:
        yield [np.array(catalogue.rows(conditions.track_ids), np.int32)]
    if conditions.artists:
        yield (credited_rows(view, artist) for artist in conditions.artists)
    if conditions.albums:
        yield (facets.album_rows(index, album) for album in conditions.albums)
    if any(conditions.years):
        yield facets.year_rows(index, conditions.years[0], conditions.years[1] or limits.YEAR)


def _language_rows(catalogue: Catalogue, codes: Iterable[str]) -> Iterator[Ints]:
    """By the given label, or else by a confident prediction."""
    index, predictions = catalogue.indexes["facets"], catalogue.predictions
    yield from (rows for code in codes for rows in facets.language_rows(index, code))
    if predictions and len(predictions.rows):
        unlabelled = np.ones(len(catalogue.track_ids), np.bool_)
        for rows in facets.labelled_rows(index):
            unlabelled[rows] = False
        yield from (rows[unlabelled[rows]] for rows in map(predictions.rows_in, codes))


def credited_rows(view: View, artist: ArtistKey) -> Ints:
    """An id's own tracks, or every track that credits a name."""
    own = facets.artist_rows(view.catalogue.indexes["facets"], artist)
    return (
        own
        if artist.artist_id
        else np.concatenate([own, view.corpus.profiles.traits.rows(ARTIST + fold(artist.name))])
    )
