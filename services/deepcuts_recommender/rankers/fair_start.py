"""Raises a few new releases into another ranker's list, since no listening speaks for them yet."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from deepcuts_core.kernels.arrays import Floats, Ints, TieKeys
from deepcuts_recommender.rankers.adjusted import LEAST_CANDIDATES
from deepcuts_recommender.rankers.ranker import Allowed, Ranked, Ranker, best_of
from deepcuts_recommender.rankers.reasons import Kind, Reason

_NEW = Reason(Kind.NEW_RELEASE, 0.0, text="New from an artist you play")
# Enough to pass a track, and to keep raised tracks in their order.
_MARGIN = 1e-4


class Release(NamedTuple):
    """What one artist has that is new."""

    # Best first, as far as that is known without the ranker.
    rows: Ints
    # All the tracks that count toward the artist's cap.
    artist_rows: Ints


class FairStart:
    """One track of each release takes the next of `places`, which count from 0, unless it ranks higher."""

    def __init__(
        self, ranker: Ranker, releases: Iterable[Release], places: Iterable[int], cap: int, tie_keys: TieKeys
    ) -> None:
        self._ranker, self._cap, self._tie_keys = ranker, cap, tie_keys
        # The first call of `top` uses these up, so that a page's further batches raise nothing more.
        self._releases, self._places = iter(releases), iter(places)
        self._raised: dict[int, float] = {}
        # The ranker's own scores of raised tracks, if it has returned them.
        self._own: dict[int, float] = {}

    def top(self, count: int, allowed: Allowed) -> Ranked:
        ranked = self._ranker.top(max(count, LEAST_CANDIDATES), allowed)
        offered = (one._replace(rows=rows) for one in self._releases if len(rows := allowed.of(one.rows)))
        for turn, (place, release) in enumerate(zip(self._places, offered, strict=False)):
            self._raise(release, place, 1 + _MARGIN / (1 + turn), ranked)
        raised = np.fromiter(self._raised, np.int32)
        kept = ~np.isin(ranked.rows, raised)
        rows, scores = (
            np.append(ranked.rows[kept], raised),
            np.append(ranked.scores[kept], [*self._raised.values()]),
        )
        return best_of(rows, scores, count, allowed, self._tie_keys)

    def _raise(self, release: Release, place: int, margin: float, ranked: Ranked) -> None:
        rows, scores = ranked
        found = np.flatnonzero(np.isin(rows, release.rows))
        row, own = (int(rows[found[0]]), float(scores[found[0]])) if len(found) else (int(release.rows[0]), 0)
        # It must also pass the last of the artist's tracks that the cap lets in.
        rivals = scores[np.isin(rows, release.artist_rows)][: self._cap]
        to_pass = max(_score_at(scores, place), rivals[-1] if 0 < self._cap == len(rivals) else 0)
        if own < to_pass:
            self._raised[row], self._own[row] = float(to_pass * margin), own

    def reasons(self, rows: Ints) -> list[list[Reason]]:
        scored = np.array([row for row in rows.tolist() if self._own.get(row) != 0], np.int32)
        reasons = dict(zip(scored.tolist(), self._ranker.reasons(scored), strict=True))
        for row, score in self._raised.items():
            reasons[row] = [*reasons.get(row, ()), _NEW.worth(score - self._own[row])]
        return [reasons[row] for row in rows.tolist()]


def _score_at(scores: Floats, place: int) -> float:
    if place < len(scores):
        return float(scores[place])
    return float(scores[-1]) / 2 if len(scores) else 1.0
