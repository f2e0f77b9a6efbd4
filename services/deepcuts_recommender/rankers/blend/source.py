"""What a source of the blend provides. `sources/` has one file for each, and lists them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import Floats, Ints, Longs, Singles, frozen
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.rankers.ranker import Allowed, Intent, shortlist
from deepcuts_recommender.rankers.reasons import Reason

if TYPE_CHECKING:
    from scipy import sparse

# What a source keeps in memory for one catalogue.
Index = TypeVar("Index")

# The neighbours' kernel has one bit of a 64-bit word for each.
MOST_SEEDS = 64
# Groups of sources. Explanations share a score out among groups, and new tracks are scored by CONTENT alone.
LISTENING, CONTENT, SEQUENCE = "listening", "content", "sequence"
_NO_HISTORY = frozen(np.empty(0, np.int32))


class TrainingData(NamedTuple):
    # A row for each listener and playlist, and a column for each of the catalogue's rows.
    baskets: "sparse.csr_array"
    # The catalogue's rows in the model's order, which is the most popular first, and the reverse mapping.
    catalogue_rows: Ints
    model_rows: Ints

    @classmethod
    def of(cls, baskets: "sparse.csr_array") -> "TrainingData":
        from deepcuts_core.metrics.baskets import listener_counts

        rows = np.argsort(-listener_counts(baskets), kind="stable").astype(np.int32)
        model_rows = np.empty_like(rows)
        model_rows[rows] = np.arange(len(rows))
        return cls(baskets, rows, model_rows)


@dataclass(frozen=True)
class Fitted:
    # Stored with the model. Each name is lower-case letters, and tracks are numbered in the model's order.
    tables: Tables = field(default_factory=dict)
    # Rankers that come with the fit, from seed rows to rows. Validation compares the blend with them.
    baselines: Mapping[str, Callable[[Ints], Sequence[int]]] = field(default_factory=dict)
    # Sentences on any of those that was cut down.
    caveats: Sequence[str] = ()


class Context(NamedTuple):
    corpus: Corpus
    # By catalogue row: its row in the model, or -1 for a track that was added since training.
    model_rows: Ints


class Query(NamedTuple):
    """At most MOST_SEEDS liked tracks, with weights above 0."""

    seeds: Ints
    weights: Floats
    # The listeners whose tracks these are, if any.
    listeners: Sequence[str] = ()
    # Training sometimes hides who has played the seeds, so that the network learns to handle new tracks.
    unplayed: bool = False
    # Under `Intent.NEXT`: the latest plays in order, the last one playing.
    history: Ints = _NO_HISTORY

    @property
    def shares(self) -> Floats:
        shares: Floats = self.weights / self.weights.sum()
        return shares


@dataclass(frozen=True)
class Retrieval:
    """What is asked of each source: about `count` candidates for each way in which it can find them."""

    corpus: Corpus
    count: int
    allowed: Allowed
    # A factor for each depth of popularity, if the discovery dial is turned far enough to affect retrieval.
    tilt: Floats | None = None

    def best(self, rows: Ints, scores: NDArray[np.floating[Any]]) -> Ints:
        """In no order."""
        if self.tilt is not None:
            scores = scores * self.tilt[self.corpus.popularity.depth[rows]]
        rows, plain = np.ascontiguousarray(rows, np.int32), np.ascontiguousarray(scores, np.float32)
        return rows.take(shortlist(rows, plain, self.count, self.allowed, self.corpus.tie_keys))


class Description(NamedTuple):
    # By name: a value for each candidate, or one for them all.
    features: Mapping[str, NDArray[Any] | float]
    # For the candidates at these places. Only the ratios of the contributions matter.
    reasons: Callable[[Longs], list[list[Reason]]] = lambda places: [[] for _ in places]


class Search(ABC):
    """One source's work on one query."""

    def retrieve(self, retrieval: Retrieval) -> list[Ints]:
        return []

    @abstractmethod
    def describe(self, rows: Ints) -> Description:
        """For every candidate, whichever source found it."""


@dataclass(frozen=True)
class Source(ABC, Generic[Index]):
    """Its fields are its settings. They are stored with a model, so that serving uses those of training."""

    name: ClassVar[str]
    group: ClassVar[str]
    # The networks that learn from it. `Intent.SIMILAR` builds on the mix's.
    intents: ClassVar[tuple[Intent, ...]] = (Intent.MIX, Intent.NEXT)
    # Its signs that a candidate fits the seeds. Each is 0 where there is no such sign.
    features: ClassVar[tuple[str, ...]] = ()
    # These only tell the network how far to trust the others, and earn no part of an explanation.
    context_features: ClassVar[tuple[str, ...]] = ()

    def suits(self, corpus: Corpus) -> bool:
        """Training leaves out a source for which the catalogue has no data."""
        return True

    def fit(self, data: TrainingData) -> Fitted:
        """Only training calls this, so import what it needs in here."""
        return Fitted()

    @abstractmethod
    def load(self, tables: Tables, context: Context) -> Index:
        """Once for each snapshot. `tables` holds those that `fit` gave."""

    def follow(self, index: Index, context: Context) -> Index:
        """The index for the same snapshot after more edits."""
        return index

    @abstractmethod
    def search(self, index: Index, context: Context, query: Query) -> Search: ...

    def similarity(self, index: Index, context: Context, rows: Ints, others: Ints) -> Singles | None:
        """A cosine for each pair, if the source has one. It decides what resembles a dislike."""
        return None
