"""What one listener's plays, saves, skips and dislikes say about each of their tracks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from deepcuts_core.catalogue.histories import Events, History
from deepcuts_core.catalogue.runs import GAP_SECONDS
from deepcuts_core.catalogue.snapshot import RECENT_EVENTS
from deepcuts_core.kernels.arrays import Floats, Ints, Longs, Mask
from deepcuts_recommender.rankers.corpus import Corpus

_DAY_SECONDS = 24 * 3600
# A play with no time counts as this old. A skip with none counts as new.
_UNDATED_DAYS = 60
# In plays.
_SAVE, _SKIP = 3, 2
# What a dislike counts against a style, where one new skip counts about 1.4.
_DISLIKE = 4.0
_MOST_LIKES, _MOST_DISLIKES = 200, 64
# Until this much speaks against a style, a skip is more likely the mood of the moment.
_DOUBT = 4.0
# Dislikes together count at most this share of the likes.
_MOST_AGAINST = 0.5
# Powers of the share of a track's plays that fall on distinct days, and of its plays over those of the tracks
# that were played around it. They were chosen on validation data.
_DAYS_POWER, _STANDING_POWER = 0.3, 0.15
_TRACKS_AROUND = 3
_TINY = np.finfo(float).tiny


def _lasting(days: Floats) -> Floats:
    """Taste fades slowly and never to nothing."""
    return 1 / np.square(1 + days / 30)


def _passing(days: Floats) -> Floats:
    """A track on repeat halves every two weeks."""
    return np.exp2(-days / 14)


def _above_neighbours(values: Floats, times: Longs) -> Floats:
    """For each play, how far its value is above the mean of the few around it in its run."""
    runs = np.cumsum(np.diff(times, prepend=0) >= GAP_SECONDS)
    totals, counts = np.zeros((2, len(values)))
    for step in range(1, _TRACKS_AROUND + 1):
        earlier = np.flatnonzero(runs[:-step] == runs[step:])
        for own, other in ((earlier, earlier + step), (earlier + step, earlier)):
            totals[own] += values[own] - values[other]
            counts[own] += 1
    above: Floats = (totals / counts.clip(1)).clip(-3, 3)
    return above


@dataclass(frozen=True)
class Taste:
    """Its arrays go by the places of `history.rows`."""

    corpus: Corpus
    user_id: str
    history: History
    # Ages count from this time.
    newest: int

    @classmethod
    def of(cls, corpus: Corpus, user_id: str) -> "Taste":
        """Without deleted tracks."""
        histories = corpus.catalogue.histories
        assert histories is not None
        history, living = histories.of(user_id), corpus.living
        if len(living):
            *columns, (rows, times, skipped) = history
            kept, events = living[history.rows], living[rows]
            history = History._make(
                [*(own[kept] for own in columns), Events(rows[events], times[events], skipped[events])]
            )
        return cls(corpus, user_id, history, histories.newest)

    @cached_property
    def is_unwanted(self) -> Mask:
        """Disliked, or only ever skipped."""
        unwanted: Mask = self.history.disliked | ((self.history.plays == 0) & ~self.history.saved)
        return unwanted

    @cached_property
    def opinions(self) -> Floats:
        """Above 0 for a like, which grows with the root of the plays, so that no one track decides."""
        plays, skips = self._faded(_lasting)
        total = (plays + skips).clip(_TINY)
        return np.where(
            self.history.disliked, -_DISLIKE, (plays * np.sqrt(plays) - skips * np.sqrt(skips)) / total
        )

    @cached_property
    def replays(self) -> Floats:
        """Grows with the chance that they play a track again soon."""
        plays, skips = self._faded(_passing)
        kept = plays / (plays + skips).clip(_TINY)
        replays: Floats = plays * kept * self._devotion(plays.clip(_TINY)) * ~self.is_unwanted
        return replays

    def favourites(self, count: int) -> Longs:
        return self._strongest(self.opinions, count)

    def as_seeds(self, *, with_dislikes: bool) -> tuple[list[int], Floats]:
        """Rows and their weights. Those of the likes add up to 1."""
        liked = self.favourites(_MOST_LIKES)
        disliked = self._strongest(-self.opinions, _MOST_DISLIKES) if with_dislikes else liked[:0]
        likes = self.opinions[liked] / (self.opinions[liked].sum() or 1)
        against = self._aversions(disliked, liked) * (likes.max(initial=0) or 1)
        against *= _MOST_AGAINST / max(against.sum(), _MOST_AGAINST)
        return self.history.rows[np.append(liked, disliked)].tolist(), np.append(likes, -against)

    def latest_run(self) -> Events:
        rows, times, skipped = self.history.events
        first = np.flatnonzero(np.diff(times, prepend=-GAP_SECONDS) >= GAP_SECONDS).max(initial=0)
        return Events(rows[first:], times[first:], skipped[first:] | self._is_disliked(rows[first:]))

    def _is_disliked(self, rows: Ints) -> Mask:
        return self.history.disliked[self.history.rows.searchsorted(rows)]

    def _strongest(self, strengths: Floats, count: int) -> Longs:
        """Ties go by a hash that differs by listener, and the order by the tracks' ids."""
        places = np.flatnonzero(strengths > 0)
        if len(places) > count:
            least = np.partition(strengths[places], -count)[-count]
            above, tied = places[strengths[places] > least], places[strengths[places] == least]
            keys, room = (
                self.corpus.sampling_keys(self.history.rows[tied], [self.user_id]),
                count - len(above),
            )
            places = np.append(above, tied[np.argpartition(keys, room - 1)[:room]])
        return places[np.argsort(self.corpus.tie_keys[self.history.rows[places]])]

    def _aversions(self, disliked: Longs, liked: Longs) -> Floats:
        """From 0 to 1: how much of what is known about the tracks like each of these speaks against them.

        Everyone skips now and then within the styles that they love, and that must not drive those away.
        """
        if not len(disliked):
            return np.empty(0)
        places, profiles = np.append(disliked, liked), self.corpus.profiles
        vectors = (profiles.vectors(self.history.rows[own]) for own in (disliked, places))
        alike = profiles.cosines(*vectors).astype(np.float64)
        np.fill_diagonal(alike, 1)
        opinions = self.opinions[places].clip(-_DISLIKE, 2)
        aversions: Floats = alike @ (-opinions).clip(0) / (alike @ np.abs(opinions) + _DOUBT)
        return aversions

    def _devotion(self, plays: Floats) -> Floats:
        """More for a track that they come back to and pick out, than for one binge or an album's filler."""
        rows, times, skipped = self.history.events
        places, times = self.history.rows.searchsorted(rows[~skipped]), times[~skipped]
        weights, is_repeat = _passing(self._days_since(times)), np.ones(len(places), np.bool_)
        is_repeat[np.unique(places << 32 | times // _DAY_SECONDS, return_index=True)[1]] = False
        on_distinct_days = 1 - np.bincount(places, weights * is_repeat, len(plays)) / plays
        standing = (
            np.bincount(places, weights * _above_neighbours(np.log(plays[places]), times), len(plays)) / plays
        )
        devotion: Floats = on_distinct_days.clip(0.01) ** _DAYS_POWER * np.exp(_STANDING_POWER * standing)
        return devotion

    def _faded(self, fade: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
        """Plays with saves, and skips, each counted by its age."""
        history, events = self.history, self.history.events
        places, of_events = history.rows.searchsorted(events.rows), fade(self._days_since(events.times))
        last = np.where(history.played_at > 0, self._days_since(history.played_at), _UNDATED_DAYS)
        # Plays that are only counted date from the last play, or from well before the oldest event kept.
        is_cut = len(events.rows) >= RECENT_EVENTS
        forgotten = 1.5 * float(self._days_since(events.times[:1])[0]) if is_cut else 0.0
        of_last = fade(last)
        of_counted = fade(np.maximum(last, forgotten)) if forgotten else of_last

        def total(counts: Ints, are_its: Mask, of_others: Floats) -> Floats:
            own = places[are_its]
            others = (counts - np.bincount(own, minlength=len(counts))).clip(0)
            faded: Floats = np.bincount(own, of_events[are_its], len(counts)) + others * of_others
            return faded

        plays = total(history.plays, ~events.skipped, of_counted) + _SAVE * history.saved * of_last
        return plays, _SKIP * total(history.skips, events.skipped, fade(np.array([forgotten])))

    def _days_since(self, times: Longs) -> Floats:
        days: Floats = (self.newest - times).clip(0) / _DAY_SECONDS
        return days
