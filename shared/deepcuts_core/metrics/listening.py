"""The listening that rankers learn from, and how some of it is held out to ask what plays next."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.runs import Runs, live_orders, runs_of, stored_runs
from deepcuts_core.kernels.arrays import Ints, Mask, owners
from deepcuts_core.metrics.baskets import BasketMatrix, drawn, selected
from deepcuts_core.metrics.holdout import eligible

HISTORY = 10


class NextCase(NamedTuple):
    # In order, the last one playing.
    history: Ints
    next_row: int


@dataclass(frozen=True)
class Listening:
    # A row for each listener and playlist, with a 1 for each of its tracks.
    baskets: sparse.csr_array
    # Their `baskets` are rows of that matrix.
    runs: Runs

    @classmethod
    def of(cls, catalogue: Catalogue) -> "Listening":
        """As the catalogue stands after its edits. The baskets are those of `basket_matrix`."""
        overlay, (matrix, numbers) = catalogue.overlay, BasketMatrix.of(catalogue)
        replaced = {"listeners": overlay.erased_listeners, "playlists": overlay.playlists}
        pieces, of_stored = [], []
        for kind, orders in live_orders(catalogue).items():
            baskets, stored_count = catalogue.baskets[kind], len(catalogue.baskets[kind].names.stored)
            edited = dict(zip(baskets.edited, numbers[kind][stored_count:].tolist(), strict=True))
            of_stored.append(numbers[kind][:stored_count].copy())
            for name in {*edited, *replaced[kind], *orders}:
                if (number := baskets.names.number(name)) is not None:
                    now = edited.setdefault(name, int(of_stored[-1][number]))
                    of_stored[-1][number] = -1 if name in replaced[kind] else now
            for name, own in zip(orders, map(runs_of, orders.values()), strict=True):
                pieces.append(own._replace(baskets=np.full_like(own.baskets, edited.get(name, -1))))
        stored = stored_runs(catalogue)
        runs = Runs.joined(stored._replace(baskets=np.concatenate(of_stored)[stored.baskets]), *pieces)
        runs = runs.with_rows(~np.isin(runs.rows, list(overlay.deleted_rows)))
        return cls(matrix, runs.where(runs.baskets >= 0))

    def sample(self, listens: int) -> "Listening":
        """Whole baskets at random, with about this many tracks between them."""
        if self.baskets.nnz <= listens:
            return self
        kept = drawn(self.baskets, listens)
        return self._keeping(kept, kept[self.runs.baskets], np.zeros(len(self.runs.baskets), np.bool_))

    def split(self, held_out: Sequence[int] | Ints, rng: np.random.Generator) -> tuple["Listening", Runs]:
        """What is left without these baskets, and the runs to test on, which it lacks too.

        Those runs are the held-out playlists, a like share of the playlists that are too short to be held
        out as baskets, and that share of the timed runs: the latest.
        """
        runs, count, long_enough = self.runs, self.baskets.shape[0], eligible(self.baskets)
        share, is_timed = len(held_out) / len(long_enough), runs.began_at > 0
        gone, is_short = np.zeros(count, np.bool_), np.ones(count, np.bool_)
        gone[held_out], is_short[long_enough] = True, False
        gone[runs.baskets[~is_timed & is_short[runs.baskets] & (rng.random(len(is_timed)) < share)]] = True
        is_late = np.zeros_like(is_timed)
        if is_timed.any():
            is_late = runs.began_at > np.quantile(runs.began_at[is_timed], 1 - share)
        is_seen = ~(gone[runs.baskets] | is_late)
        tested = runs.where(np.where(is_timed, is_late & ~gone[runs.baskets], gone[runs.baskets]))
        return self._keeping(~gone, is_seen, is_late), tested

    def _keeping(self, baskets: Mask, runs: Mask, is_late: Mask) -> "Listening":
        matrix, seen = self.baskets, self.runs.where(runs)
        if is_late.any():
            # A track that a listener first played in a late run leaves their basket.
            late, earlier = (self._as_matrix(own) for own in (self.runs.where(is_late), seen))
            matrix = (matrix > (late > earlier)).astype(np.float32)
        numbers = (np.cumsum(baskets) - 1).astype(np.int32)
        return Listening(selected(matrix, baskets), seen._replace(baskets=numbers[seen.baskets]))

    def _as_matrix(self, runs: Runs) -> sparse.csr_array:
        entries = np.ones(len(runs.rows), np.bool_), (np.repeat(runs.baskets, runs.sizes), runs.rows)
        return sparse.csr_array(entries, shape=self.baskets.shape)


def draw_next_cases(
    runs: Runs, most: int, rng: np.random.Generator, longest: int = HISTORY
) -> list[NextCase]:
    """Plays drawn at random, each with the plays before it in its run. None repeats the one before it."""
    firsts = runs.starts[owners(runs.sizes)]
    places = np.flatnonzero((np.arange(len(runs.rows)) > firsts) & (runs.rows != np.roll(runs.rows, 1)))
    return [
        NextCase(runs.rows[max(firsts[place], place - longest) : place], int(runs.rows[place]))
        for place in rng.permutation(places)[:most].tolist()
    ]
