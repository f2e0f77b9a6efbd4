"""Lowers tracks that resemble a request's dislikes, for rankers that know nothing of seeds."""

import math

import numpy as np

from deepcuts_core.kernels.arrays import Floats, Ints
from deepcuts_recommender.rankers.adjusted import Adjusted
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.rankers.ranker import Ranker, WeightedSeeds
from deepcuts_recommender.rankers.reasons import Kind, Reason
from deepcuts_recommender.rankers.stand_ins import with_stand_ins

_MOST_DISLIKES = 64
# Nearly any two tracks with many tags have a cosine of this much.
_CHANCE_COSINE = 0.05
# This many tracks can take the places of those that are lowered.
_CANDIDATES = 1000


def avoiding_dislikes(corpus: Corpus, ranker: Ranker, seeds: WeightedSeeds, slope: float) -> Ranker:
    """A track just like the strongest dislike falls by a factor of about e to the power of `slope`."""
    # With no likes beside them, a station's skips are scaled to -0.0.
    tracks = {row: -weight or 1.0 for row, weight in seeds.tracks.items() if math.copysign(1, weight) < 0}
    tags = {tag: -weight for tag, weight in seeds.tags.items() if weight < 0}
    if not (tracks or tags) or not slope:
        return ranker
    return Adjusted(ranker, _Aversion(corpus, tracks, tags, slope), corpus.tie_keys, _CANDIDATES)


class _Aversion:
    def __init__(
        self, corpus: Corpus, tracks: dict[int, float], tags: dict[str, float], slope: float
    ) -> None:
        self._corpus, self._slope = corpus, slope
        rows = sorted(tracks, key=lambda row: (-tracks[row], corpus.tie_keys[row]))[:_MOST_DISLIKES]
        names = sorted(tags, key=lambda tag: -tags[tag])[:_MOST_DISLIKES]
        weights = with_stand_ins(corpus, {row: tracks[row] for row in rows})
        self._vectors = corpus.profiles.seed_vectors(list(weights), names)
        self._artists = corpus.lead_artists(np.fromiter(weights, np.int32))
        # An artist is several tracks that share a weight, so tracks and tags each have their own scale.
        of_tracks, of_tags = np.array(list(weights.values())), np.array([tags[name] for name in names])
        self._strengths = np.concatenate([own / own.max(initial=0) for own in (of_tracks, of_tags)])
        # By row. A factor can depend on the rows beside which it was found, and reasons must agree.
        self._factors: dict[int, float] = {}

    def factors(self, rows: Ints) -> Floats:
        found = np.exp(-self._slope * self._resemblance(rows)).tolist()
        return np.array(list(map(self._factors.setdefault, rows.tolist(), found)))

    def _resemblance(self, rows: Ints) -> Floats:
        profiles, split = self._corpus.profiles, len(self._artists)
        cosines = profiles.cosines(profiles.vectors(rows), self._vectors)
        artists = self._corpus.lead_artists(rows)
        same_artist = (artists[:, None] == self._artists) & (self._artists >= 0)
        of_tracks = np.where(same_artist, 1, (cosines[:, :split] - _CHANCE_COSINE).clip(0))
        own = (np.hstack([of_tracks, cosines[:, split:] > 0]) * self._strengths).max(axis=1)
        # An untagged track is judged by its artist's tagged ones.
        is_described, (_, groups) = profiles.are_described(rows), np.unique(artists, return_inverse=True)
        means = np.bincount(groups, own * is_described) / np.bincount(groups, is_described).clip(1)
        resemblance: Floats = np.where(is_described | (artists < 0), own, np.maximum(own, means[groups]))
        return resemblance

    def reason(self, row: int) -> Reason:
        return Reason(Kind.DISLIKE, 0.0)
