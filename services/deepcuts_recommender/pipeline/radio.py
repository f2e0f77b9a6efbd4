"""Fills a station's page in the order of playing: artists take turns, and the first seed's artist returns."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from deepcuts_core.catalogue.facets import ArtistKey
from deepcuts_core.catalogue.filtering import credited_rows
from deepcuts_core.kernels.arrays import Ints, distinct
from deepcuts_recommender.pipeline.credits import Credited, marks_sought, owner_of
from deepcuts_recommender.pipeline.filters import listing
from deepcuts_recommender.pipeline.plays import TRACKS_FOLLOWED
from deepcuts_recommender.pipeline.rerank import Pick, Reranker
from deepcuts_recommender.pipeline.station import Station
from deepcuts_recommender.pipeline.turns import NOBODY, Lead, Turns
from deepcuts_recommender.pipeline.view import View
from deepcuts_recommender.rankers.ranker import Allowed, Ranked, Ranker

# A return is to one of the artist's best-known tracks that may still play, found among their first so many.
_BEST_TRACKS, _TRACKS_SEARCHED = 8, 1000
# So many of an artist's candidates wait without a check of the caps.
_UNCHECKED = 8


@dataclass(slots=True, eq=False)
class _Candidate:
    row: int
    score: float
    noise: float
    track: Credited
    lead: Lead
    marks: tuple[int, ...]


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
        self._credits = self._diversity.credits
        known = [credit for _, credit, _ in self._credits.of([*latest, *playing])]
        self._turns = Turns(self._credits, station, known[: len(latest)], known[len(latest) :])
        self._picked: set[int] = set()
        self._returns: list[_Candidate] | None = None
        # How many candidates each lead artist has had, and the artists who need no more.
        self._offered = defaultdict[Lead, int](int)
        self._enough: set[int] = set()
        # The lead artists who have reached their cap on this page.
        self._full: set[Lead] = set()

    def refused_rows(self) -> list[Ints]:
        picked = np.fromiter(self._picked, np.int32)
        return [
            picked,
            *self._diversity.capped_rows(),
            *(credited_rows(self._view.catalogue, self._credits.artist(one)) for one in self._enough),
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
                picks.append((best.row, best.score, best.noise))
            elif best := self._take(popular, size, admit):
                picks.append((best.row, 0.0, 0.0))
            elif self._turns.dropped:
                # Nobody else is left, and skips must not end a station.
                self._turns.dropped = set()
                continue
            else:
                return picks, False
            self._picked.add(best.row)
            self._turns.add(best.track[1])
            if self._diversity.has_a_full_artist((*best.lead, ())):
                self._full.add(best.lead)
        return picks, any(self._take(pool, size, self._diversity.accepts) for pool in (earned, popular))

    def _candidates(self, ranked: Ranked) -> Iterator[_Candidate]:
        rows, scores, noise = self._reranker.varied(ranked)
        for row, score, own, track in zip(rows, scores, noise, self._credits.of(rows), strict=True):
            yield _Candidate(row, score, own, track, track[1][:2], marks_sought(track[1]))

    def _take(self, pool: _Pool, size: int, passes: Callable[[Credited], bool]) -> _Candidate | None:
        """The best candidate that passes. That costs more to check than freshness, so it is checked last."""
        while best := self._best(pool, size):
            pool.waiting.remove(best)
            if best.row not in self._picked and passes(best.track):
                return best
            self._offered[best.lead] -= 1
        # Asking tells the caps whether they hold any of the rest back for a later page.
        pool.waiting[:] = [one for one in pool.waiting if self._is_open(one.track)]
        return None

    def _best(self, pool: _Pool, size: int) -> _Candidate | None:
        best, highest, capped, freshness = None, 0.0, [], self._turns.freshness
        by_turns = self._turns.factors
        for one in chain(pool.waiting, self._arriving(pool, size)):
            if one.score <= highest:
                break
            if one.lead in self._full and (self._diversity.held_back or not self._is_open(one.track)):
                capped.append(one)
            # Resting can only lower it further, and takes longer to work out.
            elif (
                one.score * (factor := by_turns.get(one.lead, 1.0)) > highest
                and (score := one.score * (freshness(one.marks) * factor)) > highest
            ):
                best, highest = one, score
        for one in capped:
            pool.waiting.remove(one)
        return best

    def _arriving(self, pool: _Pool, size: int) -> Iterator[_Candidate]:
        """No artist needs more candidates than the page has room for, however many they have."""
        for one in pool.unseen:
            offered = 0 if one.lead == NOBODY else self._offered[one.lead]
            if offered > _UNCHECKED + _BEST_TRACKS + size:
                self._enough.add(owner_of(one.track[1]))
            elif offered < _UNCHECKED or self._is_open(one.track):
                self._offered[one.lead] += 1
                pool.waiting.append(one)
                yield one

    def _is_open(self, track: Credited) -> bool:
        return track[0] not in self._picked and self._diversity.accepts(track)

    def _due_return(self) -> _Candidate | None:
        home = self._station.home
        if home is None or self._turns.rested(self._turns.home) < 1:
            return None
        if self._returns is None:
            self._returns = self._best_tracks_of(home)
        for one in list(self._returns):
            if self._turns.rested(one.marks):
                self._returns.remove(one)
                if one.row not in self._picked and self._diversity.admit(one.track):
                    return one
        return None

    def _best_tracks_of(self, artist: ArtistKey) -> list[_Candidate]:
        rows = self._allowed.of(distinct(credited_rows(self._view.catalogue, artist)))
        known = self._credits.of(self._view.corpus.most_popular(rows, _TRACKS_SEARCHED))
        if not (best := [row for row, _, _ in islice(filter(self._is_open, known), _BEST_TRACKS)]):
            return []
        with listing(self._view, self._allowed, np.array(best, np.int32)) as listed:
            return list(self._candidates(self._ranker.top(len(best), listed)))
