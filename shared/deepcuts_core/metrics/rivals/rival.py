"""What every rival provides, and how its scores become lists."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

import numpy as np
from scipy import sparse

from deepcuts_core.kernels.arrays import Ints, owners
from deepcuts_core.metrics.ranking import CUTOFF
from deepcuts_core.metrics.rivals.evidence import Evidence

Choices: TypeAlias = Mapping[str, Sequence[float]]
# From a row of seed weights for each case to a row of scores for each.
Scorer: TypeAlias = Callable[[sparse.csr_array], sparse.csr_array]

# This many rows are multiplied at a time, which bounds memory.
BATCH = 256


@dataclass(frozen=True)
class Rival(ABC):
    """Its fields are its settings."""

    name: ClassVar[str]
    # The values that tuning tries for each setting.
    choices: ClassVar[Choices]

    # Each step back in a history counts this many times as much.
    decay: float = 1.0
    # Whether a seed may come again. The last one, which is playing, never does.
    repeats: bool = False

    @abstractmethod
    def scorer(self, evidence: Evidence, seeds: Ints) -> Scorer:
        """It will be asked about these tracks only, which are in rising order."""

    def fits(self, evidence: Evidence) -> bool:
        return True

    def caveat(self, evidence: Evidence) -> str:
        """A sentence if it is left out or cut down."""
        return ""

    def rank(self, evidence: Evidence, seed_lists: Sequence[Ints]) -> list[list[int]]:
        """Popular tracks fill a list that is short."""
        sizes = np.array(list(map(len, seed_lists)))
        cases, seeds = owners(sizes), np.concatenate(seed_lists)
        ages = np.cumsum(sizes)[cases] - 1 - np.arange(len(seeds))
        weights = sparse.csr_array(
            ((self.decay**ages).astype(np.float32), (cases, seeds)), shape=(len(sizes), evidence.track_count)
        )
        score, lists = self.scorer(evidence, np.unique(seeds)), []
        for first in range(0, len(sizes), BATCH):
            scores = score(weights[first : first + BATCH])
            for at, own in enumerate(seed_lists[first : first + BATCH]):
                span = slice(scores.indptr[at], scores.indptr[at + 1])
                rows, values = scores.indices[span], scores.data[span]
                barred = set((own[-1:] if self.repeats else own).tolist())
                count = CUTOFF + len(barred)
                kept = values >= (np.partition(values, -count)[-count] if len(values) > count else -np.inf)
                rows, values = rows[kept & (values > 0)], values[kept & (values > 0)]
                best = rows[np.lexsort((rows, -evidence.listeners[rows], -values))[:count]]
                padded = dict.fromkeys([*best.tolist(), *evidence.by_popularity[:count].tolist()])
                lists.append([row for row in padded if row not in barred][:CUTOFF])
        return lists
