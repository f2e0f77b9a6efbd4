"""Rivals that count what shares a basket with the seeds, or follows them in a run."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from deepcuts_core.kernels.arrays import Ints
from deepcuts_core.metrics.rivals.evidence import Evidence, strongest
from deepcuts_core.metrics.rivals.rival import BATCH, Choices, Rival, Scorer

_WINDOW = 10


@dataclass(frozen=True)
class TrackToTrack(Rival):
    """A track's score is the weighted sum of its similarity to each seed that has it as a neighbour."""

    neighbours: int = 200

    @abstractmethod
    def similarities(self, evidence: Evidence, seeds: Ints) -> sparse.csr_array:
        """A row for each seed."""

    def scorer(self, evidence: Evidence, seeds: Ints) -> Scorer:
        pieces = []
        for first in range(0, len(seeds), BATCH):
            similar = self.similarities(evidence, batch := seeds[first : first + BATCH])
            similar.data[similar.indices == np.repeat(batch, np.diff(similar.indptr))] = 0
            pieces.append(strongest(similar, self.neighbours))
        table = sparse.csr_array(sparse.vstack(pieces, format="csr"))
        return lambda weights: weights[:, seeds] @ table


@dataclass(frozen=True)
class ItemNeighbours(TrackToTrack):
    """Item kNN: the baskets that two tracks share, over an asymmetric cosine's norms plus shrinkage."""

    name: ClassVar[str] = "Item neighbours"
    choices: ClassVar[Choices] = {
        "damping": (0.0, 0.15, 0.3, 0.5, 0.7, 0.9),
        "shrinkage": (0, 5, 20, 100),
        "neighbours": (20, 50, 200, 1000, 3000),
    }

    # The power of the candidate's listeners in the norm. The seed's has the rest, and 0.5 is the cosine.
    damping: float = 0.3
    shrinkage: float = 5

    def similarities(self, evidence: Evidence, seeds: Ints) -> sparse.csr_array:
        shared: sparse.csr_array = evidence.holders[seeds] @ evidence.baskets
        listeners = evidence.listeners
        of_seeds = np.repeat(listeners[seeds] ** (1 - self.damping), np.diff(shared.indptr))
        shared.data /= of_seeds * (listeners**self.damping)[shared.indices] + self.shrinkage
        return shared


@dataclass(frozen=True)
class RP3beta(TrackToTrack):
    """A walk from seed to basket to track: its probability to the power alpha, over listeners^beta."""

    name: ClassVar[str] = "RP3beta"
    choices: ClassVar[Choices] = {
        "beta": (0.0, 0.15, 0.3, 0.5, 0.7, 0.9),
        "alpha": (0.0, 0.25, 0.5, 0.75, 1.0),
        "neighbours": (20, 50, 200, 1000, 3000),
    }

    alpha: float = 0.75
    beta: float = 0.15

    def similarities(self, evidence: Evidence, seeds: Ints) -> sparse.csr_array:
        steps, listeners = evidence.holders[seeds], evidence.listeners
        choices = np.repeat(listeners[seeds], np.diff(steps.indptr)) * evidence.sizes[steps.indices]
        steps.data /= choices**self.alpha
        walks: sparse.csr_array = steps @ evidence.baskets
        walks.data /= (listeners**self.beta)[walks.indices]
        return walks


@dataclass(frozen=True)
class SequentialRules(TrackToTrack):
    """What followed each track within ten places, by 1 / distance."""

    name: ClassVar[str] = "Sequential rules"
    choices: ClassVar[Choices] = {}

    neighbours: int = 1000

    def similarities(self, evidence: Evidence, seeds: Ints) -> sparse.csr_array:
        places, runs = evidence.places[seeds].tocoo(), evidence.runs
        ends = runs.starts[np.searchsorted(runs.starts, places.col, "right")]
        at, steps = np.nonzero(places.col[:, None] + np.arange(1, _WINDOW + 1) < ends[:, None])
        pairs = places.row[at], runs.rows[places.col[at] + steps + 1]
        weights = (places.data[at] / (steps + 1)).astype(np.float32)
        return sparse.csr_array((weights, pairs), shape=(len(seeds), evidence.track_count))


@dataclass(frozen=True)
class PlaylistNeighbours(Rival):
    """User kNN, or session kNN: the baskets with the highest cosine to the seeds vote for their tracks."""

    name: ClassVar[str] = "Playlist neighbours"
    choices: ClassVar[Choices] = {
        "neighbours": (10, 25, 50, 100, 200, 500, 1000),
        "sharpness": (0.5, 1, 2, 3, 5),
        "damping": (0.0, 0.15, 0.3, 0.5, 0.7),
        "rarity": (0.0, 0.25, 0.5),
    }

    neighbours: int = 200
    # The power of the cosine in a vote.
    sharpness: float = 2
    # A candidate's score, and a seed's weight, are divided by these powers of its listeners.
    damping: float = 0.15
    rarity: float = 0.25

    def scorer(self, evidence: Evidence, seeds: Ints) -> Scorer:
        listeners, holders = np.maximum(evidence.listeners, 1), evidence.holders[seeds]
        norms = np.repeat(listeners[seeds] ** self.rarity, np.diff(holders.indptr))
        holders.data = 1 / (norms * np.sqrt(evidence.sizes[holders.indices]))
        damping = listeners**self.damping

        def score(weights: sparse.csr_array) -> sparse.csr_array:
            nearest = strongest(weights[:, seeds] @ holders, self.neighbours)
            nearest.data **= self.sharpness
            votes: sparse.csr_array = nearest @ evidence.baskets
            votes.data /= damping[votes.indices]
            return votes

        return score
