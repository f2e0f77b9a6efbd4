"""Works out from one request where a radio station began, and what it has played."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deepcuts_core.catalogue.facets import ArtistKey
from deepcuts_core.kernels.arrays import Floats, Ints
from deepcuts_recommender.pipeline.credits import Credit, Credits, marks_left, marks_sought
from deepcuts_recommender.pipeline.identity import artists_on
from deepcuts_recommender.pipeline.plays import TRACKS_FOLLOWED, Play
from deepcuts_recommender.pipeline.seeds import Resolved
from deepcuts_recommender.pipeline.view import View
from deepcuts_recommender.rankers.adjusted import Adjusted
from deepcuts_recommender.rankers.cosine.profiles import Profiles, Vectors
from deepcuts_recommender.rankers.ranker import Ranker
from deepcuts_recommender.rankers.reasons import Kind

# The caps look at this many of the latest tracks.
CAP_WINDOW = 10
# The first seed counts this many times as much as all that has played since.
_FIRST_SEED_WEIGHT = 1.0
# A track's score falls by this power of its cosine with the first seed, between these two cosines.
_CLOSENESS_POWER = 4
_FAR, _NEAR = 0.02, 0.5
# An artist is dropped with this many more skips than plays, among this many of the latest tracks.
_SKIPS_TO_DROP, _SKIP_WINDOW = 2, 200


@dataclass(frozen=True)
class Station:
    # Plays and skips, in order.
    plays: Sequence[Play]
    # The rows whose artists must not come first. A request can leave some doubt about which is playing.
    playing: Sequence[int]
    # The first seed's artist, if it has one.
    home: ArtistKey | None
    # An artist who comes once in this many tracks stays within the cap.
    gap: int
    # The artists whom the listener keeps skipping.
    dropped: Sequence[ArtistKey]

    @classmethod
    def of(cls, view: View, seeds: Resolved, recent: Sequence[int], per_artist: int) -> "Station":
        gap = max(math.ceil((CAP_WINDOW + 1) / per_artist), 2)
        home = seeds.first.artist
        weights, is_recent = dict(seeds.plays), set(recent)
        earlier = [Play(row, weights.get(row, 1.0)) for row in recent[-TRACKS_FOLLOWED:]]
        others = [play for play in seeds.plays if play.row not in is_recent]
        liked = [row for row, weight in seeds.plays if weight > 0]

        # A lone seed is the station's start if the recent tracks look like its station. Else it is playing.
        is_start = len(liked) == 1 and (
            len(recent) < gap
            or (home is not None and _is_on_any(view, home, recent[-max(CAP_WINDOW, gap) :]))
        )
        if recent and (not liked or liked[-1] in is_recent or is_start):
            plays = [*others, *earlier]
        else:
            plays = [*(play for play in earlier if play.row not in weights), *seeds.plays]
        last_played = [row for row, weight in plays if weight > 0][-1:]
        playing = [*last_played, *(row for row, _ in plays[-1:]), *recent[-1:]]
        return cls(plays, playing, home, gap, _dropped_artists(view, seeds, recent))

    def steer(self, seeds: Resolved) -> None:
        """Makes the seeds follow what has played, and hold on to the first of them."""
        seeds.named.update({row for row, _ in self.plays} - {row for row, _ in seeds.plays})
        seeds.follow(self.plays, _FIRST_SEED_WEIGHT)


def _is_on_any(view: View, artist: ArtistKey, rows: Sequence[int]) -> bool:
    credits = Credits(view.corpus)
    return bool(_appearances(credits.numbered(artist), [credit for _, credit, _ in credits.of(rows)]))


def _appearances(artist: Credit, tracks: Sequence[Credit]) -> int:
    sought = frozenset(marks_sought(artist))
    return sum(not sought.isdisjoint(marks_left(credit)) for credit in tracks)


def _dropped_artists(view: View, seeds: Resolved, recent: Sequence[int]) -> list[ArtistKey]:
    """Plays count against skips, so that a favourite outlasts the odd skip."""
    weights = dict.fromkeys(recent[-_SKIP_WINDOW:], 1.0) | dict(seeds.plays[-_SKIP_WINDOW:])
    if len(rows := [row for row, weight in weights.items() if weight < 0]) < _SKIPS_TO_DROP:
        return []
    skips = Counter(
        one for track in map(view.catalogue.metadata, rows) for one in artists_on(view.catalogue, track)
    )
    if not (skipped := [artist for artist, count in skips.items() if count >= _SKIPS_TO_DROP]):
        return []
    # The track that a station starts from is no answer to what it chose.
    rows = [row for row, weight in weights.items() if weight > 0 and [row] != seeds.first.rows]
    credits = Credits(view.corpus)
    played = [credit for _, credit, _ in credits.of(rows)]
    return [
        one for one in skipped if skips[one] - _appearances(credits.numbered(one), played) >= _SKIPS_TO_DROP
    ]


def near_first_seed(view: View, ranker: Ranker, seeds: Resolved) -> Ranker:
    """Lowers what is unlike the first seed. Each track may suit the last one, and the station still drift."""
    profiles = view.corpus.profiles
    first = profiles.seed_vectors(seeds.first.rows, seeds.first.tags)
    # With no tag or genre, only the seed's own artist would count as close.
    if all(profiles.describe(feature)[0] is Kind.ARTIST for feature in first.features.tolist()):
        return ranker
    return Adjusted(ranker, _Closeness(profiles, *_mean(first)), view.corpus.tie_keys)


def _mean(vectors: Vectors) -> tuple[Ints, Floats]:
    if (count := len(vectors.starts) - 1) == 1:
        return vectors.features, vectors.values
    features, places = np.unique(vectors.features, return_inverse=True)
    return features, np.bincount(places, vectors.values).astype(np.float64) / count


@dataclass(frozen=True)
class _Closeness:
    profiles: Profiles
    features: Ints
    values: Floats

    def factors(self, rows: Ints) -> Floats:
        cosines = self.profiles.cosines_with(rows, self.features, self.values).astype(np.float64)
        factors: Floats = (cosines.clip(_FAR, _NEAR) / _NEAR) ** _CLOSENESS_POWER
        return factors

    def reason(self, row: int) -> None:
        pass
