"""Fills a station's page in the order of playing: artists take turns, and the first seed's artist returns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, starmap
from typing import NamedTuple

import numpy as np

from deepcuts_core.catalogue.facets import ArtistKey
from deepcuts_core.catalogue.filtering import credited_rows
from deepcuts_core.kernels.arrays import Ints, distinct
from deepcuts_recommender.pipeline.filters import only
from deepcuts_recommender.pipeline.plays import TRACKS_FOLLOWED
from deepcuts_recommender.pipeline.rerank import Pick, Reranker
from deepcuts_recommender.pipeline.station import Artists, Station, artists_of, have_an_artist_in_common
from deepcuts_recommender.pipeline.view import View
from deepcuts_recommender.rankers.ranker import Allowed, Ranked, Ranker

# A return is to one of the artist's best-known tracks that may still play, found among their first so many.
_BEST_TRACKS, _TRACKS_SEARCHED = 8, 1000
# Each turn that an artist has had lowers their tracks, or a station would circle among a handful of artists.
_TURN_FACTOR, _MOST_TURNS = 0.75, 8
_EARLY_RETURN = 0.001


class _Candidate(NamedTuple):
    pick: Pick
    artists: Artists


class _Pool(NamedTuple):
    # Those that were looked at and not picked, and those that were not looked at yet. Both are best first.
    waiting: list[_Candidate]
    unseen: Iterator[Pick]


class Radio:
    """It stands in for a `Reranker`, whose randomness and caps it keeps."""

    def __init__(
        self,
        view: View,
        station: Station,
        served: Sequence[int],
        reranker: Reranker,
        ranker: Ranker,
        allowed: Allowed,
    ) -> None:
        self._view, self._station, self._ranker, self._allowed = view, station, ranker, allowed
        self._reranker, self._diversity = reranker, reranker.diversity
        latest = [*(row for row, _ in station.plays), *served][-TRACKS_FOLLOWED:]
        self._played = [artists_of(view, row) for row in latest]
        self._turns = Counter(artists[0] for artists in self._played)
        self._playing = tuple(chain(*(artists_of(view, row) for row in served[-1:] or station.playing)))
        self._dropped = station.dropped
        self._picked: set[int] = set()
        self._returns: list[_Candidate] | None = None
        # How many candidates each lead artist has had, and the artists who need no more.
        self._offered = Counter[ArtistKey]()
        self._enough: set[ArtistKey] = set()

    def refused_rows(self) -> list[Ints]:
        picked = np.fromiter(self._picked, np.int32)
        return [
            picked,
            *self._diversity.capped_rows(),
            *(credited_rows(self._view.catalogue, one) for one in self._enough),
        ]

    def fill(self, ranked: Iterable[Ranked], filler: Iterable[Ranked], size: int) -> tuple[list[Pick], bool]:
        """Up to `size` picks in the order of playing, and whether candidates were left over."""
        earned, popular = (
            _Pool([], starmap(Pick, chain.from_iterable(map(self._reranker.with_noise, batches))))
            for batches in (ranked, filler)
        )
        picks: list[Pick] = []
        while len(picks) < size:
            if best := self._due_return() or self._best(earned, size):
                picks.append(best.pick)
            elif best := self._best(popular, size):
                picks.append(best.pick.as_filler())
            elif self._dropped:
                # Nobody else is left, and skips must not end a station.
                self._dropped = ()
                continue
            else:
                return picks, False
            self._diversity.admit(best.pick.row)
            self._picked.add(best.pick.row)
            self._played.append(best.artists)
            self._playing = best.artists
            self._turns[best.artists[0]] += 1
        return picks, bool(self._best(earned, size) or self._best(popular, size))

    def _best(self, pool: _Pool, size: int) -> _Candidate | None:
        best, highest, spent = None, 0.0, []
        for candidate in chain(pool.waiting, self._arriving(pool, size)):
            if candidate.pick.score <= highest:
                break
            if not self._is_open(candidate.pick.row):
                spent.append(candidate)
            elif (score := candidate.pick.score * self._freshness(candidate.artists)) > highest:
                best, highest = candidate, score
        for candidate in spent:
            pool.waiting.remove(candidate)
        return best

    def _arriving(self, pool: _Pool, size: int) -> Iterator[_Candidate]:
        """No artist needs more candidates than the page has room for, however many they have."""
        for pick in pool.unseen:
            artists = artists_of(self._view, pick.row)
            if any(artists[0]) and self._offered[artists[0]] > _BEST_TRACKS + size:
                self._enough.add(artists[0])
            elif self._is_open(pick.row):
                self._offered[artists[0]] += 1
                pool.waiting.append(_Candidate(pick, artists))
                yield pool.waiting[-1]

    def _is_open(self, row: int) -> bool:
        return row not in self._picked and self._diversity.accepts(row)

    def _freshness(self, artists: Artists) -> float:
        turns = min(self._turns[artists[0]], _MOST_TURNS) if any(artists[0]) else 0
        rested, home = self._rested(artists), self._station.home
        # Coming early would use up the cap, and leave a long stretch without them.
        if rested < 1 and home and have_an_artist_in_common(artists, (home,)):
            rested *= _EARLY_RETURN
        return rested * _TURN_FACTOR**turns

    def _rested(self, artists: Artists) -> float:
        """0 for an artist who is playing or dropped, rising to 1 for one whose turn has come again."""
        if have_an_artist_in_common(artists, self._playing + self._dropped):
            return 0
        gap = self._station.gap
        for distance, others in enumerate(self._played[:-gap:-1], 1):
            if have_an_artist_in_common(artists, others):
                return (distance / gap) ** 2
        return 1

    def _due_return(self) -> _Candidate | None:
        home = self._station.home
        if home is None or self._rested((home,)) < 1:
            return None
        if self._returns is None:
            self._returns = self._best_tracks_of(home)
        rested = (one for one in self._returns if self._rested(one.artists))
        return next((one for one in rested if self._is_open(one.pick.row)), None)

    def _best_tracks_of(self, artist: ArtistKey) -> list[_Candidate]:
        rows = self._allowed.of(distinct(credited_rows(self._view.catalogue, artist)))
        known = self._view.corpus.most_popular(rows, _TRACKS_SEARCHED)
        best = np.fromiter(islice(filter(self._is_open, known), _BEST_TRACKS), np.int32)
        if not len(best):
            return []
        ranked = self._ranker.top(len(best), only(self._view, self._allowed, best))
        picks = starmap(Pick, self._reranker.with_noise(ranked))
        return [_Candidate(pick, artists_of(self._view, pick.row)) for pick in picks]
