"""When each artist last had a turn on a station, and how much that holds their tracks back."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from deepcuts_core.catalogue.facets import ArtistKey
from deepcuts_recommender.pipeline.station import Artists, Station

# Each turn that an artist has had lowers their tracks, or a station would circle among a handful of artists.
_TURN_FACTOR, _MOST_TURNS = 0.75, 8
_EARLY_RETURN = 0.001


class Credits(NamedTuple):
    """A track's artists as keys. Two tracks share an artist if one `seeks` what the other `leaves`."""

    lead: ArtistKey
    leaves: frozenset[str]
    seeks: tuple[str, ...]


@lru_cache(maxsize=2**13)
def credits_of(artists: Artists) -> Credits:
    """Two ids of one name are two artists. A bare name may be either."""
    leaves, seeks = [], []
    for name, artist_id in artists:
        if artist_id:
            leaves += ["id:" + artist_id, "name:" + name]
            seeks += ["id:" + artist_id, "bare:" + name]
        elif name:
            leaves += ["name:" + name, "bare:" + name]
            seeks += ["name:" + name]
    return Credits(artists[0], frozenset(leaves), tuple(seeks))


class Turns:
    def __init__(self, station: Station, played: Iterable[Credits], playing: Iterable[Credits]) -> None:
        self._gap, self._count = station.gap, 0
        # By key: how many tracks had played before its latest.
        self._latest: dict[str, int] = {}
        self._by_lead = defaultdict[ArtistKey, int](int)
        for credits in played:
            self.add(credits)
        self._playing = frozenset[str]().union(*(credits.leaves for credits in playing))
        self._home = credits_of((station.home,)).leaves if station.home else frozenset()
        self.dropped = credits_of(station.dropped).leaves if station.dropped else frozenset()

    def add(self, credits: Credits) -> None:
        for key in credits.leaves:
            self._latest[key] = self._count
        self._count += 1
        self._by_lead[credits.lead] += any(credits.lead)
        self._playing = credits.leaves

    def rested(self, credits: Credits) -> float:
        """0 for an artist who is playing or dropped, rising to 1 for one whose turn has come again."""
        distance = gap = self._gap
        for key in credits.seeks:
            if key in self._playing or key in self.dropped:
                return 0
            if key in self._latest:
                distance = min(distance, self._count - self._latest[key])
        return (distance / gap) ** 2

    def freshness(self, credits: Credits) -> float:
        rested = self.rested(credits)
        # Coming early would use up the cap, and leave a long stretch without the first seed's artist.
        if rested < 1 and not self._home.isdisjoint(credits.seeks):
            rested *= _EARLY_RETURN
        return rested * _TURN_FACTOR ** min(self._by_lead[credits.lead], _MOST_TURNS)
