"""Ranks the tracks that listeners have heard: alone for "on repeat", or among new ones for a familiar mix."""

from collections.abc import Sequence

import numpy as np

from deepcuts_core.kernels.arrays import Ints, TieKeys
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.rankers.popularity import DEFAULT_DISCOVERY, tilt
from deepcuts_recommender.rankers.ranker import Allowed, Ranked, Ranker, best_of
from deepcuts_recommender.rankers.reasons import Kind, Reason
from deepcuts_recommender.rankers.taste import Taste

PLAYED_A_LOT = Reason(Kind.HISTORY, 0.0, text="You play this a lot")
# The plays that it takes to say so.
A_LOT = 3
_SAVED = Reason(Kind.HISTORY, 0.0, text="You saved this")
_PLAYED = Reason(Kind.HISTORY, 0.0, text="You have played this")
_DISCOVERY_SLOPE = 3.0
# Each turn scores a little less than the one before, so that ties do not bunch the heard tracks together.
_TURN_FACTOR = 0.9999


class Replays:
    """Each listener counts by their weight, however much they play."""

    def __init__(self, corpus: Corpus, tastes: Sequence[tuple[Taste, float]], discovery: float) -> None:
        self._tie_keys, histories = corpus.tie_keys, [taste.history for taste, _ in tastes]
        self.rows, places = np.unique(np.concatenate([own.rows for own in histories]), return_inverse=True)
        shares = [weight * taste.replays / (taste.replays.sum() or 1) for taste, weight in tastes]
        self._plain, self._plays, self._saves = (
            np.bincount(places, np.concatenate(columns))
            for columns in (shares, [own.plays for own in histories], [own.saved for own in histories])
        )
        factors = tilt(discovery - DEFAULT_DISCOVERY, _DISCOVERY_SLOPE)
        self._scores = self._plain * factors[corpus.popularity.depth[self.rows]]

    def top(self, count: int, allowed: Allowed) -> Ranked:
        return best_of(self.rows, self._scores, count, allowed, self._tie_keys)

    def reasons(self, rows: Ints) -> list[list[Reason]]:
        places = self.rows.searchsorted(rows)
        columns = (own[places].tolist() for own in (self._plain, self._scores, self._plays, self._saves))
        return [
            [
                (PLAYED_A_LOT if plays >= A_LOT else _SAVED if saves else _PLAYED).worth(plain),
                Reason(Kind.DISCOVERY, score - plain),
            ]
            for plain, score, plays, saves in zip(*columns, strict=True)
        ]


class Familiar:
    """Heard and new tracks take turns. Scores are not comparable, so the heard take those of the new."""

    def __init__(self, replays: Replays, ranker: Ranker, tie_keys: TieKeys) -> None:
        self._replays, self._ranker, self._tie_keys = replays, ranker, tie_keys
        # By row: what its score was multiplied by.
        self._factors: dict[int, float] = {}

    def top(self, count: int, allowed: Allowed) -> Ranked:
        heard = self._replays.top(count, allowed)
        new = self._ranker.top(count, allowed.without(self._replays.rows))
        of_heard = heard.scores.copy()
        if pairs := min(len(heard.rows), len(new.rows)):
            of_heard = of_heard / of_heard[pairs - 1] * new.scores[pairs - 1]
            of_heard[:pairs] = new.scores[:pairs]
        turns = np.append(2 * np.arange(len(heard.rows)), 2 * np.arange(len(new.rows)) + 1)
        rows, scores = np.append(heard.rows, new.rows), np.append(of_heard, new.scores) * _TURN_FACTOR**turns
        factors = scores / np.append(heard.scores, new.scores)
        self._factors |= zip(rows.tolist(), factors.tolist(), strict=True)
        return best_of(rows, scores, count, allowed, self._tie_keys)

    def reasons(self, rows: Ints) -> list[list[Reason]]:
        are_heard = np.isin(rows, self._replays.rows)
        heard, new = (
            iter(self._replays.reasons(rows[are_heard])),
            iter(self._ranker.reasons(rows[~are_heard])),
        )
        return [
            [one.worth(one.contribution * self._factors[row]) for one in next(heard if is_heard else new)]
            for row, is_heard in zip(rows.tolist(), are_heard.tolist(), strict=True)
        ]
