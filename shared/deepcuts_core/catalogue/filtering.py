"""Which tracks pass a filter's conditions. The catalogue needs its facets, traits and predictions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from deepcuts import limits
from deepcuts_core.catalogue import facets
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.facets import AlbumKey, ArtistKey
from deepcuts_core.catalogue.traits import ARTIST, GENRE
from deepcuts_core.kernels.arrays import Ints, Mask, frozen
from deepcuts_core.music.codes import equivalent_codes
from deepcuts_core.music.text import fold

# How many filters' results a service keeps for each revision.
FILTERS_REMEMBERED = 16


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
    released_since: str = ""


class Selection(NamedTuple):
    """A track must meet every condition in `include`, and none in `exclude`."""

    include: Conditions = Conditions()
    exclude: Conditions = Conditions()


EVERY_TRACK = Selection()


def passing(catalogue: Catalogue, selection: Selection) -> Mask:
    """By row. Deleted rows do not pass."""
    mask = np.ones(len(catalogue.track_ids), np.bool_)
    mask[list(catalogue.overlay.deleted_rows)] = False
    for alternatives in _matches(catalogue, selection.include):
        matching = np.zeros(len(mask), np.bool_)
        for rows in alternatives:
            matching[rows] = True
        mask &= matching
    for alternatives in _matches(catalogue, selection.exclude):
        for rows in alternatives:
            mask[rows] = False
    return frozen(mask)


def unknown_attributes(catalogue: Catalogue, selection: Selection) -> list[str]:
    """The selection's attribute names that no track has. Most are misspelt."""
    names = dict.fromkeys(name for conditions in selection for name, _ in conditions.attributes)
    return [name for name in names if not facets.has_attribute(catalogue.indexes["facets"], name)]


def credited_rows(catalogue: Catalogue, artist: ArtistKey) -> Ints:
    """An id's own tracks, or every track that credits a name."""
    own = facets.artist_rows(catalogue.indexes["facets"], artist)
    if artist.artist_id:
        return own
    return np.concatenate([own, _trait_rows(catalogue, ARTIST + fold(artist.name))])


def _trait_rows(catalogue: Catalogue, trait: str) -> Ints:
    assert catalogue.traits is not None
    return catalogue.traits.rows(trait)


def _matches(catalogue: Catalogue, conditions: Conditions) -> Iterator[Iterable[Ints]]:
    """For each condition that is set, the rows of each of its alternatives."""
    index = catalogue.indexes["facets"]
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
            for rows in (catalogue.graph.rows(tag), _trait_rows(catalogue, GENRE + tag))
        )
    if conditions.track_ids:
        yield [np.array(catalogue.rows(conditions.track_ids), np.int32)]
    if conditions.artists:
        yield (credited_rows(catalogue, artist) for artist in conditions.artists)
    if conditions.albums:
        yield (facets.album_rows(index, album) for album in conditions.albums)
    if any(conditions.years):
        yield facets.year_rows(index, conditions.years[0], conditions.years[1] or limits.YEAR)
    if conditions.released_since:
        yield facets.released_rows(index, conditions.released_since)


def _language_rows(catalogue: Catalogue, languages: Iterable[str]) -> Iterator[Ints]:
    """By the given label, or else by a confident prediction."""
    codes = {code for language in set(languages) for code in equivalent_codes(language)}
    index, predictions = catalogue.indexes["facets"], catalogue.predictions
    yield from (rows for code in codes for rows in facets.language_rows(index, code))
    if predictions and len(predictions.rows):
        unlabelled = np.ones(len(catalogue.track_ids), np.bool_)
        for rows in facets.labelled_rows(index):
            unlabelled[rows] = False
        yield from (rows[unlabelled[rows]] for rows in map(predictions.rows_in, codes))
