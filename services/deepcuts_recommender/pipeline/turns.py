"""When each artist last had a turn on a station, and how much that holds their tracks back."""

from collections.abc import Iterable

from deepcuts_recommender.pipeline.credits import BLANK, Credit, Credits, marks_left, marks_sought
from deepcuts_recommender.pipeline.station import Station

# The numbers of an id and a name.
Lead = tuple[int, int]
NOBODY: Lead = (BLANK, BLANK)

# Each turn that an artist has had lowers their tracks, or a station would circle among a handful of artists.
_TURN_FACTOR, _MOST_TURNS = 0.75, 8
_EARLY_RETURN = 0.001


class Turns:
    """Artists are given by the marks that their tracks seek."""

    def __init__(
        self, credits: Credits, station: Station, played: Iterable[Credit], playing: Iterable[Credit]
    ) -> None:
        self._gap, self._count = station.gap, 0
        # By mark: how many tracks had played before its latest.
        self._latest: dict[int, int] = {}
        # What each lead's turns so far leave of a score.
        self.factors: dict[Lead, float] = {}
        self._by_lead: dict[Lead, int] = {}
        for credit in played:
            self.add(credit)
        self._playing = tuple([mark for credit in playing for mark in marks_left(credit)])
        home = credits.numbered(station.home) if station.home else None
        self.home = marks_sought(home) if home else ()
        self._left_by_home = frozenset(marks_left(home) if home else ())
        self.dropped = {mark for one in station.dropped for mark in marks_left(credits.numbered(one))}

    def add(self, credit: Credit) -> None:
        self._playing = marks_left(credit)
        for mark in self._playing:
            self._latest[mark] = self._count
        self._count += 1
        if (lead := credit[:2]) != NOBODY and (turns := self._by_lead.get(lead, 0)) < _MOST_TURNS:
            self._by_lead[lead] = turns + 1
            self.factors[lead] = _TURN_FACTOR ** (turns + 1)

    def rested(self, marks: tuple[int, ...]) -> float:
        """0 for an artist who is playing or dropped, rising to 1 for one whose turn has come again."""
        distance = gap = self._gap
        for mark in marks:
            if mark in self._playing or mark in self.dropped:
                return 0
            if mark in self._latest and (since := self._count - self._latest[mark]) < distance:
                distance = since
        return 1.0 if distance == gap else (distance / gap) ** 2

    def freshness(self, marks: tuple[int, ...]) -> float:
        rested = self.rested(marks)
        # Coming early would use up the cap, and leave a long stretch without the first seed's artist.
        if rested < 1 and not self._left_by_home.isdisjoint(marks):
            rested *= _EARLY_RETURN
        return rested
