"""Listeners and playlists as the rows of a sparse matrix, with a 1 for each of their tracks."""

from collections.abc import Mapping
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy import sparse

from deepcuts_core.catalogue.baskets import TrackSets, holder_counts
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.kernels.arrays import Ints, Longs, Mask, frozen, starts_of


class BasketMatrix(NamedTuple):
    """A row for each listener and playlist that has any tracks, as the catalogue stands after its edits."""

    matrix: sparse.csr_array
    # By kind: the row of each stored basket and then of each edited one, or -1 if it is outdated or empty.
    numbers: Mapping[str, Ints]

    @classmethod
    def of(cls, catalogue: Catalogue) -> "BasketMatrix":
        sizes, pieces, row_count = [], [], len(catalogue.track_ids)
        for baskets in catalogue.baskets.values():
            (starts, stored), edited = baskets.as_sets(), list(map(np.unique, baskets.edited.values()))
            outdated = sorted(one for one in map(baskets.names.number, baskets.edited) if one is not None)
            cuts = [starts[number + side] for number in outdated for side in (0, 1)]
            pieces += [*np.split(stored, cuts)[::2], *edited]
            sizes.append(np.append(np.diff(starts), np.fromiter(map(len, edited), np.int64)))
            sizes[-1][outdated] = 0
        starts, rows = starts_of(np.concatenate(sizes)), np.concatenate(pieces)
        if deleted := list(catalogue.overlay.deleted_rows):
            is_deleted = np.zeros(row_count, np.bool_)
            is_deleted[deleted] = True
            gone = np.flatnonzero(is_deleted[rows])
            starts, rows = starts - gone.searchsorted(starts), np.delete(rows, gone)
        has_tracks = np.diff(starts) > 0
        numbers = np.where(has_tracks, np.cumsum(has_tracks) - 1, -1).astype(np.int32)
        by_kind = np.split(numbers, np.cumsum(list(map(len, sizes)))[:-1])
        matrix = _matrix(np.diff(starts)[has_tracks], rows, row_count)
        return cls(matrix, dict(zip(catalogue.baskets, by_kind, strict=True)))


def basket_matrix(catalogue: Catalogue) -> sparse.csr_array:
    return BasketMatrix.of(catalogue).matrix


def basket_names(catalogue: Catalogue) -> list[str]:
    """For each row of `basket_matrix`, `listeners/ID` or `playlists/ID`."""
    numbers = BasketMatrix.of(catalogue).numbers
    return [
        f"{kind}/{name}"
        for kind, baskets in catalogue.baskets.items()
        for name in compress((*baskets.names.stored.array.to_pylist(), *baskets.edited), numbers[kind] >= 0)
    ]


def selected(baskets: sparse.csr_array, kept: Mask) -> sparse.csr_array:
    sizes = np.diff(baskets.indptr)
    return _matrix(sizes[kept], baskets.indices[np.repeat(kept, sizes)], baskets.shape[1])


def drawn(baskets: sparse.csr_array, listens: int) -> Mask:
    """Baskets at random that have about this many tracks between them, or all if they have no more."""
    kept: Mask = np.random.default_rng(0).random(baskets.shape[0]) * baskets.nnz < listens
    return kept


def track_sets(baskets: sparse.csr_array) -> TrackSets:
    """It shares the matrix's tracks."""
    rows = baskets.indices.astype(np.int32, copy=False).view()
    return TrackSets(frozen(baskets.indptr.astype(np.int64)), frozen(rows))


def listener_counts(baskets: sparse.csr_array) -> Ints:
    """By track."""
    return holder_counts(track_sets(baskets).rows, baskets.shape[1])


def _matrix(sizes: Longs, rows: Ints, width: int) -> sparse.csr_array:
    # One value stands for all the ones, which halves the memory. SciPy expands it for each product.
    ones = np.broadcast_to(np.float32(1), len(rows))
    return sparse.csr_array((ones, rows, starts_of(sizes).astype(np.int32)), shape=(len(sizes), width))
