"""Fills a station's page in the order of playing: artists take turns, and the first seed's artist returns."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, starmap
from typing import NamedTuple

import numpy as np

from deepcuts_core.catalogue.facets import ArtistKey
from deepcuts_core.catalogue.filtering import credited_rows
from deepcuts_core.kernels.arrays import Ints, distinct, frozen
from deepcuts_recommender.pipeline.filters import only
from deepcuts_recommender.pipeline.plays import TRACKS_FOLLOWED
from deepcuts_recommender.pipeline.rerank import Pick, Reranker
from deepcuts_recommender.pipeline.station import Station, artists_of
from deepcuts_recommender.pipeline.turns import Credits, Turns, credits_of
from deepcuts_recommender.pipeline.view import View
from deepcuts_recommender.rankers.ranker import Allowed, Ranked, Ranker

# A return is to one of the artist's best-known tracks that may still play, found among their first so many.
_BEST_TRACKS, _TRACKS_SEARCHED = 8, 1000
# So many of an artist's candidates wait without a check of the caps.
_UNCHECKED = 8


class _Candidate(NamedTuple):
    pick: Pick
    credits: Credits


class _Pool(NamedTuple):
    # Those that were looked at and not picked, and those that were not looked at yet. Both are best first.
    waiting: list[_Candidate]
    unseen: Iterator[_Candidate]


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
        playing = served[-1:] or station.playing
        self._turns = Turns(station, self._credits(latest), self._credits(playing))
        self._picked: set[int] = set()
        self._returns: list[_Candidate] | None = None
        # How many candidates each lead artist has had, and the artists who need no more.
        self._offered = defaultdict[ArtistKey, int](int)
        self._enough: set[ArtistKey] = set()
        # The lead artists who have reached their cap on this page.
        self._full: set[ArtistKey] = set()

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
            _Pool([], chain.from_iterable(map(self._candidates, batches))) for batches in (ranked, filler)
        )
        picks: list[Pick] = []
        admit = self._diversity.admit
        while len(picks) < size:
            if best := self._due_return() or self._take(earned, size, admit):
                picks.append(best.pick)
            elif best := self._take(popular, size, admit):
                picks.append(best.pick.as_filler())
            elif self._turns.dropped:
                # Nobody else is left, and skips must not end a station.
                self._turns.dropped = frozenset()
                continue
            else:
                return picks, False
            self._picked.add(best.pick.row)
            self._turns.add(best.credits)
            if self._diversity.has_a_full_artist((best.credits.lead,)):
                self._full.add(best.credits.lead)
        return picks, any(self._take(pool, size, self._diversity.accepts) for pool in (earned, popular))

    def _credits(self, rows: Sequence[int]) -> Iterator[Credits]:
        return map(credits_of, artists_of(self._view, rows))

    def _candidates(self, ranked: Ranked) -> Iterator[_Candidate]:
        picks = list(starmap(Pick, self._reranker.with_noise(ranked)))
        return map(_Candidate, picks, self._credits([pick.row for pick in picks]))

    def _take(self, pool: _Pool, size: int, passes: Callable[[int], bool]) -> _Candidate | None:
        """The best candidate that passes. That costs more to check than freshness, so it is checked last."""
        while best := self._best(pool, size):
            pool.waiting.remove(best)
            if best.pick.row not in self._picked and passes(best.pick.row):
                return best
            self._offered[best.credits.lead] -= 1
        # Asking tells the caps whether they hold any of the rest back for a later page.
        pool.waiting[:] = [one for one in pool.waiting if self._is_open(one.pick.row)]
        return None

    def _best(self, pool: _Pool, size: int) -> _Candidate | None:
        best, highest, capped, freshness = None, 0.0, [], self._turns.freshness
        for candidate in chain(pool.waiting, self._arriving(pool, size)):
            (row, score, _), credits = candidate
            if score <= highest:
                break
            if credits.lead in self._full and (self._diversity.held_back or not self._is_open(row)):
                capped.append(candidate)
            elif (score := score * freshness(credits)) > highest:
                best, highest = candidate, score
        for candidate in capped:
            pool.waiting.remove(candidate)
        return best

    def _arriving(self, pool: _Pool, size: int) -> Iterator[_Candidate]:
        """No artist needs more candidates than the page has room for, however many they have."""
        for candidate in pool.unseen:
            lead = candidate.credits.lead
            offered = self._offered[lead] if any(lead) else 0
            if offered > _UNCHECKED + _BEST_TRACKS + size:
                self._enough.add(lead)
            elif offered < _UNCHECKED or self._is_open(candidate.pick.row):
                self._offered[lead] += 1
                pool.waiting.append(candidate)
                yield candidate

    def _is_open(self, row: int) -> bool:
        return row not in self._picked and self._diversity.accepts(row)

    def _due_return(self) -> _Candidate | None:
        home = self._station.home
        if home is None or self._turns.rested(credits_of((home,))) < 1:
            return None
        if self._returns is None:
            self._returns = self._best_tracks_of(home)
        for candidate in list(self._returns):
            if self._turns.rested(candidate.credits):
                self._returns.remove(candidate)
                if candidate.pick.row not in self._picked and self._diversity.admit(candidate.pick.row):
                    return candidate
        return None

    def _best_tracks_of(self, artist: ArtistKey) -> list[_Candidate]:
        rows = self._allowed.of(distinct(credited_rows(self._view.catalogue, artist)))
        known = self._view.corpus.most_popular(rows, _TRACKS_SEARCHED)
        best = np.fromiter(islice(filter(self._is_open, known), _BEST_TRACKS), np.int32)
        if not len(best):
            return []
        listed = only(self._view, self._allowed, best)._replace(listed=frozen(np.sort(best)))
        return list(self._candidates(self._ranker.top(len(best), listed)))
