"""Raises the tracks that listeners play a lot, and those of the artists whom they play a lot."""

from collections.abc import Iterable

import numpy as np

from deepcuts_core.kernels.arrays import AnyArray, Floats, Ints, Mask
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.rankers.reasons import Kind, Reason
from deepcuts_recommender.rankers.replays import A_LOT, PLAYED_A_LOT
from deepcuts_recommender.rankers.taste import Taste

_ARTIST_PLAYED_A_LOT = Reason(Kind.HISTORY, 0.0, text="You play this artist a lot")
# A track or an artist gains at most this share of a score, and half as much at this share of the taste.
_MOST_GAIN = 1.0
_HALFWAY_SHARE = 0.05
# What it takes for an artist to be played a lot.
_ARTIST_PLAYS, _ARTIST_SHARE = 5, 0.005
_TRACKS_READ = 2000


class Habits:
    def __init__(self, corpus: Corpus, tastes: Iterable[Taste]) -> None:
        self._corpus = corpus
        self._by_track: dict[int, float] = {}
        self._by_artist: dict[int, float] = {}
        for taste in tastes:
            places = taste.favourites(_TRACKS_READ)
            rows, plays = taste.history.rows[places], taste.history.plays[places]
            shares = taste.opinions[places] / (taste.opinions[places].sum() or 1)
            _note(self._by_track, rows, shares, plays >= A_LOT)
            artists, of_rows = np.unique(corpus.lead_artists(rows), return_inverse=True)
            played, shares = np.bincount(of_rows, plays), np.bincount(of_rows, shares)
            is_habit = (played >= _ARTIST_PLAYS) & (shares >= _ARTIST_SHARE) & (artists >= 0)
            _note(self._by_artist, artists, shares, is_habit)

    def factors(self, rows: Ints) -> Floats:
        if not (self._by_track or self._by_artist):
            return np.ones(len(rows))
        pairs = zip(rows.tolist(), self._corpus.lead_artists(rows).tolist(), strict=True)
        return np.array([1 + self._by_track.get(row, 0) + self._by_artist.get(one, 0) for row, one in pairs])

    def reason(self, row: int) -> Reason:
        return PLAYED_A_LOT if row in self._by_track else _ARTIST_PLAYED_A_LOT


def _note(gains: dict[int, float], keys: Ints, shares: AnyArray, kept: Mask) -> None:
    for key, share in zip(keys[kept].tolist(), shares[kept].tolist(), strict=True):
        gains[key] = max(gains.get(key, 0), _MOST_GAIN * share / (share + _HALFWAY_SHARE))
