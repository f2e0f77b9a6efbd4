"""The listeners and playlists that were edited since the snapshot, laid over the stored ones.

A basket that only grew keeps its rank, and only its new tracks are indexed. One that lost a track is hidden,
and what is left of it gets a new rank.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from deepcuts_core.catalogue.baskets import Baskets
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.names import CHECKSUM_SHIFT
from deepcuts_core.kernels.arrays import Ints, TieKeys, distinct, frozen
from deepcuts_core.music.text import checksum
from deepcuts_recommender.rankers.blend.listening import (
    EDITED,
    KINDS,
    Listening,
    LiveHolders,
    Name,
    holder_keys,
    odd_hashes,
    sample_of,
)
from deepcuts_recommender.rankers.changes import changed_keys


class _Change(NamedTuple):
    name: Name
    before: Ints
    after: Ints


def following(listening: Listening, catalogue: Catalogue, tracks_per_basket: int) -> Listening:
    """For the same snapshot after more edits. It reads only the baskets that these edits touched."""
    changes = list(_changes(listening.followed, catalogue.baskets))
    if not changes:
        return replace(listening, followed=catalogue.baskets)
    ranks, added, gone, new_names = [], [], [], list[Name]()
    for name, before, after in changes:
        rank, new_rows = listening.rank(catalogue, name), np.setdiff1d(after, before, assume_unique=True)
        if rank is None or len(before) + len(new_rows) > len(after):
            gone += [] if rank is None else [rank]
            rank, new_rows = len(listening.hashes) + len(new_names), after
            new_names.append(name)
        ranks.append(rank)
        added.append(new_rows)

    hashes = frozen(np.concatenate([listening.hashes, _hashes(new_names)])) if new_names else listening.hashes
    baskets, sizes = (np.pad(own, (0, len(new_names))) for own in (listening.baskets, listening.sizes))
    baskets[ranks], sizes[ranks], sizes[gone] = EDITED, [len(change.after) for change in changes], 0
    votes = dict(listening.live_votes)
    for rank, change in zip(ranks, changes, strict=True):
        votes[rank] = sample_of(change.after, hashes[rank], catalogue.track_ids.tie_keys, tracks_per_basket)
    for rank in gone:
        votes.pop(rank, None)
    holders = _without_hidden(listening.live_holders, sizes) if gone else listening.live_holders
    return replace(
        listening,
        hashes=hashes,
        baskets=frozen(baskets),
        sizes=frozen(sizes),
        live_holders=_with(holders, ranks, added, hashes),
        live_votes=votes,
        live_ranks={**listening.live_ranks, **dict(zip([one.name for one in changes], ranks, strict=True))},
        followed=catalogue.baskets,
    )


def _changes(before: Mapping[str, Baskets], after: Mapping[str, Baskets]) -> Iterator[_Change]:
    for kind in KINDS:
        earlier, now = before.get(kind) or after[kind].unedited(), after[kind]
        for name in changed_keys(earlier.edited, now.edited):
            old, new = distinct(earlier.rows(name)), distinct(now.rows(name))
            if not np.array_equal(old, new):
                yield _Change((kind, name), old, new)


def _hashes(names: list[Name]) -> TieKeys:
    """Those that they will have in the next snapshot."""
    keys = np.array([checksum(name) << CHECKSUM_SHIFT for _, name in names], np.uint64)
    kinds = [KINDS.index(kind) for kind, _ in names]
    return np.choose(kinds, [odd_hashes(keys, seed) for seed in range(len(KINDS))])


def _without_hidden(holders: LiveHolders, sizes: Ints) -> LiveHolders:
    kept = sizes[holders.ranks] > 0
    return LiveHolders(holders.keys[kept], holders.ranks[kept])


def _with(holders: LiveHolders, ranks: list[int], rows: list[Ints], hashes: TieKeys) -> LiveHolders:
    owners = np.repeat(np.array(ranks, np.int32), list(map(len, rows)))
    keys = holder_keys(np.concatenate(rows), hashes[owners])
    order = np.argsort(keys)
    places = holders.keys.searchsorted(keys[order])
    return LiveHolders(
        frozen(np.insert(holders.keys, places, keys[order])),
        frozen(np.insert(holders.ranks, places, owners[order])),
    )
