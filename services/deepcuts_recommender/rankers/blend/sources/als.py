"""Matrix factorisation by alternating least squares. The seeds are folded in as one new listener."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import threadpoolctl
from numpy.typing import NDArray

from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import Floats, Ints, Longs, Singles, frozen, numbers, whole
from deepcuts_core.kernels.jit import inlined, kernel
from deepcuts_core.kernels.prefetching import prefetch, prefetch_run
from deepcuts_recommender.rankers.blend.source import (
    LISTENING,
    Context,
    Description,
    Fitted,
    Query,
    Retrieval,
    Search,
    Source,
    TrainingData,
)
from deepcuts_recommender.rankers.ranker import Intent
from deepcuts_recommender.rankers.reasons import Kind, Reason

BASELINE = "ALS"
# In an explanation, the factors mostly speak for seeds that share no neighbour with the track.
_REASON_WEIGHT = 0.01
# The scan rounds the listener's factors to this many steps. Its sums fit in 32 bits for 2,048 factors.
_LISTENER_STEPS = 2**13
_TINY = 1e-9
# While one track's factors are read, those of a track this much later are fetched.
_AHEAD = 12


class Factors(NamedTuple):
    """By model row, in 8 bits. They are whitened, so folding in a listener takes only a small system."""

    values: NDArray[np.int8]
    scales: Singles

    @classmethod
    def whitened(cls, factors: Singles, regularisation: float) -> "Factors":
        gram = (factors.T @ factors).astype(np.float64) + regularisation * np.eye(factors.shape[1])
        whitened = factors @ np.linalg.inv(np.linalg.cholesky(gram)).T.astype(np.float32)
        scales = np.maximum(np.abs(whitened).max(axis=1) / 127, np.finfo(np.float32).tiny)
        return cls(np.rint(whitened / scales[:, None]).astype(np.int8), scales)

    def cosines(self, some: Ints, others: Ints) -> tuple[Singles, Singles]:
        """A row for each of `some` and a column for each of `others`, and the lengths of the others' factors.

        These are model rows. A track that has no factors gets zeros.
        """
        return _cosines(*self, some, others)


class AlsIndex(NamedTuple):
    factors: Factors
    # The catalogue rows of the most popular tracks, or -1.
    head_rows: Ints
    row_count: int


class TrainedAls(NamedTuple):
    """The `implicit` library's model. Its items are the first model rows, which have the most listeners."""

    model: Any
    data: TrainingData

    def listens(self, seeds: Ints) -> Any:
        """The seeds that the model knows, as the sparse row of an unseen listener."""
        from scipy import sparse

        items, known = len(self.model.item_factors), self.data.model_rows[seeds]
        known = known[known < items]
        return sparse.csr_matrix(
            (np.ones(len(known), np.float32), known, np.array([0, len(known)], np.int32)), (1, items)
        )

    def recommend(self, seeds: Ints) -> list[int]:
        """The library's own exact ranking for an unseen listener."""
        from deepcuts_core.metrics.ranking import CUTOFF

        listener = self.listens(seeds)
        count = min(CUTOFF, len(self.model.item_factors) - listener.nnz) or 1
        found, _ = self.model.recommend(0, listener, N=count, recalculate_user=True)
        rows: list[int] = self.data.catalogue_rows[found].tolist()
        return rows


@dataclass(frozen=True)
class AlsSource(Source[AlsIndex]):
    name, group, intents = "als", LISTENING, (Intent.MIX,)
    features = ("score", "max_cosine", "mean_cosine")

    factors: int = 128
    regularisation: float = 30.0
    # How much more a listen counts than its absence.
    confidence: float = 20.0
    # Held-out listening is ranked no better after more iterations than these.
    iterations: int = 8
    # Only this many of the most popular tracks are scanned. Another source must find the others.
    head: int = 16_384
    # Of conjugate gradients, for each row in each iteration.
    solver_steps: int = 2
    # These bound the fit's time and the model's size. Only this many of the most popular tracks get factors,
    most_tracks: int = 250_000
    # which are fitted to a sample of the listeners and playlists that has about this many listens.
    most_listens: int = 16_000_000

    def train(self, data: TrainingData) -> TrainedAls:
        from implicit.cpu.als import AlternatingLeastSquares
        from scipy import sparse

        from deepcuts_core.metrics.baskets import drawn, selected

        # implicit runs threads of its own, and BLAS threads under them slow it down.
        threadpoolctl.threadpool_limits(1, "blas")
        model = AlternatingLeastSquares(
            self.factors, self.regularisation, self.confidence, iterations=self.iterations, random_state=0
        )
        model.cg_steps = self.solver_steps
        baskets = selected(data.baskets, drawn(data.baskets, self.most_listens))
        items = data.model_rows[baskets.indices]
        shape = (baskets.shape[0], int(items.max(initial=-1)) + 1)
        listens = sparse.csr_matrix((baskets.data, items, baskets.indptr), shape)[:, : self.most_tracks]
        model.fit(listens, show_progress=False)
        # Nothing is kept of the listeners.
        model.user_factors = model.user_factors[:1].copy()
        return TrainedAls(model, data._replace(baskets=sparse.csr_array(listens[:0])))

    def fit(self, data: TrainingData) -> Fitted:
        trained = self.train(data)
        values, scales = Factors.whitened(trained.model.item_factors, self.regularisation)
        vectors = pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
        caveats = []
        if (share := self.most_listens / data.baskets.nnz) < 1:
            caveats.append(f"{BASELINE} learned from a sample of {share:.0%} of the listens.")
        if len(scales) == self.most_tracks:
            caveats.append(f"{BASELINE} knows only the {self.most_tracks:,} most popular tracks.")
        tables = {"factors": pa.table({"scale": scales, "values": vectors})}
        return Fitted(tables, {BASELINE: trained.recommend}, caveats)

    def load(self, tables: Tables, context: Context) -> AlsIndex:
        table = tables["factors"]
        values, scales = numbers(whole(table["values"]).flatten()), numbers(table["scale"])
        factors = Factors(values.reshape(len(table), -1), scales)
        head_rows = frozen(np.full(min(self.head, len(table)), -1, np.int32))
        return self.follow(AlsIndex(factors, head_rows, 0), context)

    def follow(self, index: AlsIndex, context: Context) -> AlsIndex:
        added = context.model_rows[index.row_count :]
        if not len(added):
            return index
        head_rows, in_head = (
            index.head_rows.copy(),
            np.flatnonzero((added >= 0) & (added < len(index.head_rows))),
        )
        head_rows[added[in_head]] = index.row_count + in_head
        return index._replace(head_rows=frozen(head_rows), row_count=len(context.model_rows))

    def search(self, index: AlsIndex, context: Context, query: Query) -> Search:
        return _Search(index, context.model_rows, query, self.confidence)

    def similarity(self, index: AlsIndex, context: Context, rows: Ints, others: Ints) -> Singles:
        return index.factors.cosines(context.model_rows[others], context.model_rows[rows])[0].T


class _Search(Search):
    def __init__(self, index: AlsIndex, model_rows: Ints, query: Query, confidence: float) -> None:
        self._index, self._model_rows, self._query = index, model_rows, query
        self._seeds = np.full_like(query.seeds, -1) if query.unplayed else model_rows.take(query.seeds)
        cosines, self._lengths = index.factors.cosines(self._seeds, self._seeds)
        self._parts = fold_in(cosines, self._lengths, query.weights / query.weights.max(), confidence)

    def retrieve(self, retrieval: Retrieval) -> list[Ints]:
        rows = self._index.head_rows
        scores = _scan(*self._index.factors, rows, self._seeds, self._parts)
        # The neighbours find most of the same hits, whose many tags make them the slowest to describe.
        return [replace(retrieval, count=retrieval.count // 2).best(rows, scores)]

    def describe(self, rows: Ints) -> Description:
        cosines, lengths = self._index.factors.cosines(self._seeds, self._model_rows.take(rows))

        def reasons(places: Longs) -> list[list[Reason]]:
            seeds = self._query.seeds.tolist()
            return [
                [
                    Reason(Kind.CO_LISTENING, part, "", seed)
                    for part, seed in zip(own, seeds, strict=True)
                    if part > 0
                ]
                for own in (_REASON_WEIGHT * cosines.T[places]).tolist()
            ]

        features = {
            "score": (self._parts * self._lengths) @ cosines * lengths,
            "max_cosine": cosines.max(axis=0),
            "mean_cosine": self._query.shares @ cosines,
        }
        return Description(features, reasons)


@kernel
def fold_in(cosines: Singles, lengths: Singles, weights: Floats, confidence: float) -> Floats:
    """How much of each seed's factors the least-squares listener has, by the Woodbury identity.

    The system is positive definite but for the scale of its rows, so elimination needs no pivots.
    """
    count = len(weights)
    system, parts = np.empty((count, count)), np.empty(count)
    for seed in range(count):
        extra = (confidence - 1) * weights[seed]
        parts[seed] = extra + weights[seed]
        for other in range(count):
            system[seed, other] = extra * cosines[seed, other] * lengths[seed] * lengths[other]
        system[seed, seed] += 1
    for seed in range(count):
        for other in range(seed + 1, count):
            factor = system[other, seed] / system[seed, seed]
            parts[other] -= factor * parts[seed]
            for column in range(np.uint64(seed), np.uint64(count)):
                system[other, column] -= factor * system[seed, column]
    for seed in range(count - 1, -1, -1):
        for other in range(seed + 1, count):
            parts[seed] -= system[seed, other] * parts[other]
        parts[seed] /= system[seed, seed]
    return parts


@inlined
def _product(values: NDArray[np.int8], row: int, vectors: NDArray[np.integer[Any]], vector: int) -> np.int32:
    total = np.int32(0)
    for factor in range(values.shape[1]):
        # Numba would widen the sum to 64 bits, which halves the speed.
        total = np.int32(total + values[np.uint64(row), factor] * vectors[np.uint64(vector), factor])
    return total


@kernel
def _cosines(values: NDArray[np.int8], scales: Singles, some: Ints, others: Ints) -> tuple[Singles, Singles]:
    cosines, lengths = np.zeros((len(some), len(others)), np.float32), np.zeros(len(others), np.float32)
    width, inverses = values.shape[1], np.zeros(len(some))
    # CPUs multiply and add pairs of 16-bit numbers in one step.
    wide = np.zeros((len(some), width), np.int16)
    for place, row in enumerate(some):
        if 0 <= row < len(scales):
            for factor in range(width):
                wide[place, factor] = values[row, factor]
            length = scales[row] * math.sqrt(_product(values, row, wide, place))
            inverses[place] = scales[row] / (length + _TINY)
    for at, row in enumerate(others):
        later = others[min(at + _AHEAD, len(others) - 1)]
        if 0 <= later < len(scales):
            prefetch(scales, later)
            prefetch_run(values, later * width, (later + 1) * width)
        if 0 <= row < len(scales):
            lengths[at] = scales[row] * math.sqrt(_product(values, row, values, row))
            inverse = scales[row] / (lengths[at] + _TINY)
            for place in range(len(some)):
                cosines[place, at] = _product(values, row, wide, place) * inverse * inverses[place]
    return cosines, lengths


@kernel
def _scan(values: NDArray[np.int8], scales: Singles, rows: Ints, seeds: Ints, parts: Floats) -> Singles:
    """In proportion to each track's score. Whole numbers take a quarter of the memory that floats would."""
    exact, listener, highest = np.zeros(values.shape[1]), np.empty(values.shape[1], np.int16), 0.0
    for at, seed in enumerate(seeds):
        if 0 <= seed < len(scales):
            part = parts[at] * scales[seed]
            for factor in range(len(exact)):
                exact[factor] += part * values[seed, factor]
    for value in exact:
        highest = max(highest, abs(value))
    for factor, value in enumerate(exact):
        listener[factor] = round(value / highest * _LISTENER_STEPS) if highest else 0
    scores = np.empty(len(rows), np.float32)
    for track in range(len(rows)):
        total = np.int32(0)
        for factor in range(len(listener)):
            total = np.int32(total + values[track, factor] * listener[factor])
        scores[track] = np.float32(total) * scales[track] if rows[track] >= 0 else 0
    return scores
