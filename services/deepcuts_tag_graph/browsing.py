"""Listings of tags, albums and tracks, and samples of tracks."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from deepcuts.catalogue.catalogue import Catalogue
from deepcuts.catalogue.facets import AlbumKey, ArtistKey, album_rows, artist_rows
from deepcuts.catalogue.tag_tracks import inverse_document_frequency, rows_between
from deepcuts.catalogue.track import Track
from deepcuts.chance import draws
from deepcuts.errors import NotFound
from deepcuts.text import fold, tag_identity

_SPARE_FACTOR = 4


class TagStatistics(NamedTuple):
    tag: str
    document_count: int
    idf: float


class Album(NamedTuple):
    title: str
    year: int
    track_count: int


def find_tag(catalogue: Catalogue, tag: str) -> int:
    number = catalogue.graph.number(tag_identity(tag))
    if number is None:
        raise NotFound(f"no track has the tag {tag!r}")
    return number


def tag_statistics(catalogue: Catalogue, tag: int) -> TagStatistics:
    count = catalogue.graph.document_count(tag)
    return TagStatistics(
        catalogue.graph.tags[tag], count, inverse_document_frequency(catalogue.track_count, count)
    )


def tags_by_use(catalogue: Catalogue, prefix: str, start: int, stop: int) -> list[TagStatistics]:
    """Tags with as many tracks come in the order of their CRC, which edits and imports agree on."""
    graph = catalogue.graph
    # "rock " must not find "rockabilly".
    tags = graph.tags.with_prefix(
        tag_identity(prefix) + (" " if prefix.strip() and prefix[-1].isspace() else "")
    )
    tags = tags[graph.document_counts[tags] > 0]
    counts = graph.document_counts[tags]
    if stop < len(tags):
        tags = tags[counts >= np.partition(counts, -stop)[-stop]]
    order = np.lexsort((graph.tags.precedence[tags], -graph.document_counts[tags]))
    return [tag_statistics(catalogue, tag) for tag in tags[order[start:stop]].tolist()]


def tag_tracks(catalogue: Catalogue, tag: str, start: int, stop: int) -> list[Track]:
    rows = rows_between(catalogue.graph.tag_tracks, find_tag(catalogue, tag), start, stop)
    return [catalogue.metadata(row) for row in rows.tolist()]


def artist_tracks(catalogue: Catalogue, artist: ArtistKey, album: str = "") -> list[Track]:
    facets = catalogue.indexes["facets"]
    rows = artist_rows(facets, artist)
    if not len(rows):
        raise NotFound(f"no track is by the artist {artist.artist_id or artist.name!r}")
    tracks = map(
        catalogue.metadata, (album_rows(facets, AlbumKey(album, artist)) if album else rows).tolist()
    )
    return sorted(tracks, key=lambda t: (not t.year, t.year, fold(t.album), fold(t.title), t.track_id))


def artist_albums(catalogue: Catalogue, artist: ArtistKey) -> list[Album]:
    albums = defaultdict(list)
    for track in artist_tracks(catalogue, artist):
        albums[fold(track.album)].append(track)
    return [Album(tracks[0].album, tracks[0].year, len(tracks)) for title, tracks in albums.items() if title]


def tag_distribution(catalogue: Catalogue) -> tuple[list[int], list[int]]:
    counts = catalogue.graph.document_counts
    sizes, tags = np.unique(counts[counts > 0], return_counts=True)
    return sizes.tolist(), tags.tolist()


def sample(catalogue: Catalogue, count: int, random_seed: int, least_tags: int) -> list[str]:
    keys = draws(catalogue.track_ids.precedence, random_seed)
    eligible = catalogue.graph.tag_counts(len(keys)) >= least_tags
    eligible[list(catalogue.overlay.deleted_rows)] = False
    # Keys are uniform, so the first bound nearly always lets enough through, and only those are sorted.
    bound = _SPARE_FACTOR * count / max(int(np.count_nonzero(eligible)), 1)
    while len(rows := np.flatnonzero(eligible & (keys < bound))) < count and bound < 1:
        bound *= _SPARE_FACTOR
    return [catalogue.track_ids[row] for row in rows[np.argsort(keys[rows])[:count]].tolist()]
