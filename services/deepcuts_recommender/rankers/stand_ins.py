"""Lends an untagged seed the tagged tracks that are closest to it: of its album, its artist or its guests."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from deepcuts_core.catalogue.facets import AlbumKey, ArtistKey, album_rows
from deepcuts_core.catalogue.traits import ARTIST, ARTIST_ID, GENRE
from deepcuts_core.kernels.arrays import Ints, Mask, distinct
from deepcuts_recommender.rankers.corpus import Corpus

# Only the strongest untagged seeds borrow, which bounds the work.
MOST_BORROWERS = 10
_STAND_INS = 5
_NEGLIGIBLE_SHARE = 0.02
# Of an artist's tracks, this many are read, and the best known few of those are checked for tags.
_POOL, _CHECKED = 500, 20
# "Bill Evans Trio" and "Chet Baker & Bill Evans" both lead to Bill Evans.
_BETWEEN_MEMBERS = re.compile(r" (?:&|and|with|y|et|und) |[,/_;] ?")
_ENSEMBLE = re.compile(
    r"^the | (?:trio|quartet|quintet|sextet|septet|(?:big )?band|group|orchestra|ensemble)$"
)


def with_stand_ins(
    corpus: Corpus, weights: Mapping[int, float], few_listeners: int | None = None, most: int = MOST_BORROWERS
) -> dict[int, float]:
    """A seed's stand-ins share as much weight again as it has.

    A ranker that reads listening sets `few_listeners`. Seeds with that many need none, and others need less.
    """
    if not corpus.profiles.descriptive.any():
        return dict(weights)
    rows, listeners = np.fromiter(weights, np.int32), corpus.popularity.listeners
    sizes = np.abs(np.fromiter(weights.values(), np.float64))
    borrows = (sizes > 0) & (listeners[rows] < (few_listeners or np.inf))
    if borrows.any():
        borrows[borrows] = ~corpus.profiles.are_described(rows[borrows])
    if not borrows.any() or (few_listeners and _are_negligible(weights, borrows, listeners[rows])):
        return dict(weights)
    rows = rows[borrows]
    borrowed: dict[int, float] = {}
    for row in rows[np.lexsort((corpus.tie_keys[rows], -sizes[borrows]))[:most]].tolist():
        weight = weights[row] / (max(int(listeners[row]), 1) if few_listeners else 1)
        for lender in (lenders := _stand_ins(corpus, row)):
            borrowed[lender] = borrowed.get(lender, 0) + weight / len(lenders)
    # A stand-in that is a seed itself keeps its own sign.
    return borrowed | {
        row: weight + (more if (more := borrowed.get(row, 0)) * weight > 0 else 0)
        for row, weight in weights.items()
    }


def _are_negligible(weights: Mapping[int, float], borrows: Mask, listeners: Ints) -> bool:
    """Whether stand-ins would add next to nothing to the likes. Those of a dislike always count."""
    values = np.fromiter(weights.values(), np.float64)
    lent = values[borrows] / np.maximum(listeners[borrows], 1)
    return bool(lent.min() > 0 and lent.sum() < _NEGLIGIBLE_SHARE * values[values > 0].sum())


def _stand_ins(corpus: Corpus, row: int) -> list[int]:
    for rows in relatives(corpus, row):
        if len(rows):
            has_tags = corpus.popularity.tag_counts[rows] > 0
            known = np.array(corpus.most_popular(rows[has_tags] if has_tags.any() else rows, _CHECKED))
            if lenders := known[corpus.profiles.are_described(known)][:_STAND_INS].tolist():
                return list(lenders)
    return []


def relatives(corpus: Corpus, row: int) -> Iterator[Ints]:
    """Groups of tracks, the closest first."""
    catalogue, traits = corpus.catalogue, corpus.profiles.traits
    track = catalogue.metadata(row)
    credited = [trait for trait, _ in traits.named_tags(row) if not trait.startswith(GENRE)]
    if track.album and credited:
        album = AlbumKey(track.album, ArtistKey(track.artist, track.artist_id))
        yield album_rows(catalogue.indexes["facets"], album)
    for trait in credited:
        rows = traits.rows(trait, _POOL)
        if trait.startswith(ARTIST) and credited[0].startswith(ARTIST_ID):
            rows = _without_namesakes(corpus, rows, track.artist)
        yield rows
    names = [trait.removeprefix(ARTIST) for trait in credited if trait.startswith(ARTIST)]
    # One word, such as the "Earth" of "Earth, Wind & Fire", is too often somebody else's name.
    members = [
        name
        for whole in names
        for part in _BETWEEN_MEMBERS.split(whole)
        if " " in (name := _ENSEMBLE.sub("", part))
    ]
    for name in members:
        forms = (ARTIST + name, f"{ARTIST}the {name}")
        bands = [
            band
            for form in forms
            for band in map(traits.tags.__getitem__, traits.tags.with_prefix(f"{form} ")[:_CHECKED].tolist())
            if _ENSEMBLE.sub("", _BETWEEN_MEMBERS.split(band.removeprefix(ARTIST))[0]) == name
        ]
        rows = distinct(np.concatenate([traits.rows(trait, _POOL) for trait in (*forms, *bands)]))
        yield _without_namesakes(corpus, rows, track.artist) if track.artist_id else rows
    # A compilation's other tracks say less than the artist's own.
    if track.album and track.album_artist:
        yield album_rows(catalogue.indexes["facets"], AlbumKey(track.album, ArtistKey(track.album_artist)))


def _without_namesakes(corpus: Corpus, rows: Ints, artist: str) -> Ints:
    """Two ids of one name are two artists."""
    tracks = map(corpus.catalogue.metadata, rows.tolist())
    return rows[np.array([not (one.artist_id and one.artist == artist) for one in tracks], np.bool_)]
