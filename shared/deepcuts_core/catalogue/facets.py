"""The exact labels by which tracks are looked up and filtered."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from deepcuts import limits
from deepcuts_core.catalogue.index import Entries, Index, spread
from deepcuts_core.catalogue.joint_credits import artist_labels, main_rows
from deepcuts_core.catalogue.release_dates import first_day, year_of
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import LONG_TEXT, Ints, coded, encode, numbers, texts, whole
from deepcuts_core.music.codes import UNDETERMINED
from deepcuts_core.music.text import fold, tag_identity


class ArtistKey(NamedTuple):
    name: str = ""
    artist_id: str = ""


class AlbumKey(NamedTuple):
    title: str
    # A blank artist matches any.
    artist: ArtistKey


_NORMALISERS: dict[str, Callable[[str], str]] = {
    "artist_id": str,
    "album": fold,
    "album_artist": fold,
    "language": str.lower,
    "year": lambda year: year.lstrip("0"),
    "release_date": str,
}


def _label(kind: str, value: str) -> str:
    """Blank for a blank value, which no track is indexed under."""
    form = _NORMALISERS[kind](value)
    return form and f"{kind}:{form}"


def _attribute_label(name: str, value: str) -> str:
    # Names have single spaces only, so the tab cannot be part of one.
    return f"attribute:{tag_identity(name)}\t{fold(value)}"


def _labelled(tables: Tables) -> Iterator[tuple[list[str], Ints, Ints]]:
    """Labels, and the label and the track of each entry."""
    tracks, attributes = tables["tracks"], tables["attributes"]
    for kind in _NORMALISERS:
        codes, values = encode(tracks[kind].cast(LONG_TEXT))
        labels = [_label(kind, value) for value in values.to_pylist()]
        rows = np.flatnonzero(np.array(list(map(bool, labels)), np.bool_)[codes]).astype(np.int32)
        yield labels, codes[rows], rows
    codes, artists = encode(tracks["artist"])
    by_artist = list(map(artist_labels, artists.to_pylist()))
    yield list(chain.from_iterable(by_artist)), *spread(np.array(list(map(len, by_artist)), np.int64), codes)
    (name_codes, names), (value_codes, values) = encode(attributes["name"]), encode(attributes["value"])
    pairs = pa.array(name_codes * np.int64(len(values)) + value_codes).dictionary_encode()
    name_of, value_of = np.divmod(numbers(pairs.dictionary), max(len(values), 1))
    labels = list(map(_attribute_label, names.take(name_of).to_pylist(), values.take(value_of).to_pylist()))
    yield labels, numbers(pairs.indices), numbers(whole(attributes["track_id"]).indices)


def facet_entries(tables: Tables) -> Entries:
    """The labels of every track. Other tables name a track by its row in `tracks`."""
    labels: list[str] = []
    codes, tracks = [], []
    for own_labels, own_codes, own_tracks in _labelled(tables):
        codes.append(own_codes + len(labels))
        tracks.append(own_tracks)
        labels += own_labels
    rows = np.concatenate(tracks)
    return Entries(coded(np.concatenate(codes), texts(labels)), rows, np.ones(len(rows), np.uint8))


def artist_rows(facets: Index, artist: ArtistKey) -> Ints:
    """An id's tracks, or those on which a name is a main artist."""
    if artist.artist_id:
        return facets.rows(_label("artist_id", artist.artist_id))
    return main_rows(facets, fold(artist.name))


def album_rows(facets: Index, album: AlbumKey) -> Ints:
    rows = facets.rows(_label("album", album.title))
    if not any(album.artist):
        return rows
    as_album_artist = facets.rows("" if album.artist.artist_id else _label("album_artist", album.artist.name))
    return np.intersect1d(rows, np.concatenate([artist_rows(facets, album.artist), as_album_artist]))


def attribute_rows(facets: Index, name: str, value: str) -> Ints:
    return facets.rows(_attribute_label(name, value))


def has_attribute(facets: Index, name: str) -> bool:
    """Whether any track has one of this name. A label outlives its last track."""
    labels = facets.labels.with_prefix(_attribute_label(name, ""))
    return any(len(facets.rows(facets.labels[int(number)])) for number in labels)


def _with_prefix(facets: Index, prefix: str) -> list[str]:
    return [facets.labels[number] for number in facets.labels.with_prefix(prefix).tolist()]


def language_rows(facets: Index, language: str) -> list[Ints]:
    """`pt` matches `pt-BR`."""
    label = _label("language", language)
    return [facets.rows(one) for one in (label, *_with_prefix(facets, f"{label}-"))]


def labelled_rows(facets: Index) -> list[Ints]:
    """The tracks whose language is given."""
    labels = _with_prefix(facets, "language:")
    return [facets.rows(label) for label in labels if label != _label("language", UNDETERMINED)]


def year_rows(facets: Index, first: int, last: int) -> list[Ints]:
    labels = _with_prefix(facets, "year:")
    return [facets.rows(label) for label in labels if first <= int(label.removeprefix("year:")) <= last]


def released_rows(facets: Index, since: str) -> list[Ints]:
    """The tracks that are known to have come out on or after the first day of `since`."""
    year, day = year_of(since), first_day(since)
    if day.endswith("-01-01"):
        return year_rows(facets, year, limits.YEAR)
    in_that_year = _dated_rows(facets, day[:4], lambda date: first_day(date) >= day)
    return in_that_year + year_rows(facets, year + 1, limits.YEAR)


def older_rows(facets: Index, day: str) -> list[Ints]:
    """The tracks that are known to have come out before that day."""
    in_that_year = _dated_rows(facets, day[:4], lambda date: date < day[: len(date)])
    return in_that_year + year_rows(facets, 1, year_of(day) - 1)


def _dated_rows(facets: Index, year: str, passes: Callable[[str], bool]) -> list[Ints]:
    labels = _with_prefix(facets, _label("release_date", year))
    return [facets.rows(label) for label in labels if passes(label.removeprefix("release_date:"))]
