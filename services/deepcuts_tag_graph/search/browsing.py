"""Listings of tags, albums and tracks, and samples of tracks."""

from typing import NamedTuple

import numpy as np

from deepcuts.errors import NotFound
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.facets import ArtistKey
from deepcuts_core.catalogue.names import CHECKSUM_SHIFT
from deepcuts_core.catalogue.tag_tracks import inverse_document_frequency, rows_between
from deepcuts_core.catalogue.track import Track
from deepcuts_core.kernels.hashing import draws
from deepcuts_core.music.text import tag_identity
from deepcuts_tag_graph.search.discography import discography
from deepcuts_tag_graph.search.listing import Listing

_OVERSAMPLING = 4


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
    """Ties are broken by the tag's CRC, so the order is the same after an edit as after an import."""
    graph = catalogue.graph
    # "rock " must not find "rockabilly".
    tags = graph.tags.with_prefix(
        tag_identity(prefix) + (" " if prefix.strip() and prefix[-1].isspace() else "")
    )
    tags = tags[graph.document_counts[tags] > 0]
    if start >= len(tags):
        return []
    checksums = (graph.tags.tie_keys[tags] >> np.uint64(CHECKSUM_SHIFT)).astype(np.int64)
    keys = checksums - (graph.document_counts[tags].astype(np.int64) << CHECKSUM_SHIFT)
    # Only the page is sorted, however deep it lies.
    first, last = (np.partition(keys, place)[place] for place in (start, min(stop, len(tags)) - 1))
    tags, before = tags[(first <= keys) & (keys <= last)], np.count_nonzero(keys < first)
    order = np.lexsort((graph.tags.tie_keys[tags], -graph.document_counts[tags]))
    return [tag_statistics(catalogue, tag) for tag in tags[order[start - before : stop - before]].tolist()]


def tag_tracks(catalogue: Catalogue, tag: str, start: int, stop: int) -> list[Track]:
    rows = rows_between(catalogue.graph.tag_tracks, find_tag(catalogue, tag), start, stop)
    return [catalogue.metadata(row) for row in rows.tolist()]


def artist_tracks(catalogue: Catalogue, artist: ArtistKey, album: str = "") -> Listing[Track]:
    rows = discography(catalogue, artist, album).rows
    return Listing(len(rows), lambda at: catalogue.metadata(int(rows[at])))


def artist_albums(catalogue: Catalogue, artist: ArtistKey) -> Listing[Album]:
    albums = discography(catalogue, artist).albums

    def album_at(at: int) -> Album:
        row, track_count = albums[at]
        first = catalogue.metadata(row)
        return Album(first.album, first.year, track_count)

    return Listing(len(albums), album_at)


def tag_distribution(catalogue: Catalogue) -> tuple[list[int], list[int]]:
    counts = catalogue.graph.document_counts
    sizes, tags = np.unique(counts[counts > 0], return_counts=True)
    return sizes.tolist(), tags.tolist()


def sample(catalogue: Catalogue, count: int, random_seed: int, least_tags: int) -> list[str]:
    keys = draws(catalogue.track_ids.tie_keys, random_seed)
    eligible = catalogue.graph.tag_counts(len(keys)) >= least_tags
    eligible[list(catalogue.overlay.deleted_rows)] = False
    # Keys are uniform, so the first bound nearly always lets enough through, and only those are sorted.
    bound = _OVERSAMPLING * count / max(int(np.count_nonzero(eligible)), 1)
    while len(rows := np.flatnonzero(eligible & (keys < bound))) < count and bound < 1:
        bound *= _OVERSAMPLING
    return [catalogue.track_ids[row] for row in rows[np.argsort(keys[rows])[:count]].tolist()]
