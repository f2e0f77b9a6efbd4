"""EASE (Steck, 2019): a ridge regression of each track on all the others, in closed form."""

from dataclasses import dataclass
from typing import ClassVar
from weakref import WeakKeyDictionary

import numpy as np
from scipy import linalg, sparse

from deepcuts_core.kernels.arrays import Ints, Singles
from deepcuts_core.metrics.rivals.evidence import Evidence
from deepcuts_core.metrics.rivals.rival import BATCH, Choices, Rival, Scorer

# Scores are dense, so even with few baskets the tracks are limited.
_MOST_TRACKS = 60_000
# It is left out if the tracks that fit hold less of the listening, or take more products to pair up.
_LEAST_SHARE = 0.5
_MOST_PRODUCTS = 1e9

# Inverting takes most of the time, and serves every decay and intent. An entry goes with its evidence.
_inverses: WeakKeyDictionary[Evidence, dict[tuple[float, int], Singles]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Ease(Rival):
    name: ClassVar[str] = "EASE"
    choices: ClassVar[Choices] = {"regularisation": (3, 10, 30, 100, 300, 1000, 3000)}

    regularisation: float = 100
    # The side of the largest matrix that it inverts. That is the tracks or the baskets, whichever are fewer.
    side: int = 10_000

    def _tracks(self, evidence: Evidence) -> Ints:
        return evidence.by_popularity[: _MOST_TRACKS if len(evidence.sizes) <= self.side else self.side]

    def fits(self, evidence: Evidence) -> bool:
        tracks, kept = self._tracks(evidence), np.zeros(evidence.track_count, np.float32)
        kept[tracks] = 1
        sizes, listeners = evidence.baskets @ kept, evidence.listeners[tracks]
        paired = listeners if len(sizes) < len(tracks) else sizes
        return bool(sizes.sum() >= _LEAST_SHARE * evidence.sizes.sum() and paired @ paired <= _MOST_PRODUCTS)

    def caveat(self, evidence: Evidence) -> str:
        kept, played = len(self._tracks(evidence)), len(evidence.by_popularity)
        if not self.fits(evidence):
            return "EASE is left out, since the listening is too large for it."
        return f"EASE knows only the {kept:,} most popular of {played:,} played tracks." * (kept < played)

    def scorer(self, evidence: Evidence, seeds: Ints) -> Scorer:
        tracks = self._tracks(evidence)
        baskets = evidence.baskets[:, tracks]
        by_track, few_baskets = sparse.csr_array(baskets.T), baskets.shape[0] < len(tracks)
        known, key = _inverses.setdefault(evidence, {}), (self.regularisation, self.side)
        if key not in known:
            gram = baskets @ by_track if few_baskets else by_track @ baskets
            known[key] = _inverse(gram.toarray(), self.regularisation)
        inverse = known[key]
        if few_baskets:
            # By the Woodbury identity, the tracks' inverse is a multiple of I - X' (XX' + λI)⁻¹ X.
            batches = (by_track[first : first + BATCH] for first in range(0, len(tracks), BATCH))
            diagonal = 1 - np.concatenate([own.multiply(own @ inverse).sum(axis=1) for own in batches])
        else:
            diagonal = inverse.diagonal()

        def score(weights: sparse.csr_array) -> sparse.csr_array:
            own = weights[:, tracks]
            dense = own.toarray()
            products = dense - (own @ by_track @ inverse) @ baskets if few_baskets else own @ inverse
            scores = dense - products / diagonal
            starts = np.arange(len(scores) + 1) * len(tracks)
            return sparse.csr_array(
                (scores.ravel(), np.tile(tracks, len(scores)), starts), shape=weights.shape
            )

        return score


def _inverse(gram: Singles, regularisation: float) -> Singles:
    gram[np.diag_indices_from(gram)] += regularisation
    # Cholesky takes half the time of a general inverse. It fills one triangle, and the other is 0.
    factor = linalg.cholesky(gram.T, overwrite_a=True, check_finite=False)
    half: Singles = linalg.lapack.spotri(factor, overwrite_c=True)[0].T
    half += np.tril(half, -1).T
    return half
