"""Finds candidates for some seeds, and describes each by the numbers that the network reads.

Training and serving both go through here.
"""

from typing import NamedTuple

import numpy as np

from deepcuts_core.kernels.arrays import AnyArray, Floats, Ints, Singles, distinct, frozen
from deepcuts_recommender.pipeline.view import View
from deepcuts_recommender.rankers.blend.factors import directions, fold_in
from deepcuts_recommender.rankers.blend.model import INPUTS, Blend
from deepcuts_recommender.rankers.blend.neighbours import Neighbours
from deepcuts_recommender.rankers.cosine.ranker import Cosine
from deepcuts_recommender.rankers.ranker import Allowed, best_of

CANDIDATES_PER_SOURCE = 150

# RP3beta's damping of popular tracks.
_WALK_DAMPING = 0.4
_NO_BASKETS = frozen(np.empty(0, np.int32))


class Facts(NamedTuple):
    """A row for each candidate."""

    inputs: Singles
    # These three have a column for each seed.
    together: Ints
    co_listening: Floats
    factor_cosines: Singles


class Evidence:
    """For at most MOST_SEEDS seeds with weights above 0. `unplayed` hides who has played them."""

    def __init__(
        self,
        view: View,
        blend: Blend,
        seeds: Ints,
        weights: Floats,
        own: Ints = _NO_BASKETS,
        *,
        unplayed: bool = False,
    ) -> None:
        self._view, self._blend, self._tie_keys = view, blend, view.catalogue.track_ids.tie_keys
        self.seeds, self._shares = seeds, weights / weights.sum()
        listeners, played = view.popularity.listeners, 0 if unplayed else len(seeds)
        self._seed_listeners = listeners[seeds] * (not unplayed)
        self._neighbours = Neighbours(
            blend.listening, listeners, frozen(seeds[:played]), weights[:played], own
        )
        self._seed_factors = blend.model.factors.at(blend.places[seeds]) * (not unplayed)
        self._listener = fold_in(self._seed_factors, weights / weights.max())
        self._vectors = view.profiles.seed_vectors(seeds.tolist(), ())
        self.cosine = Cosine(
            view.profiles, view.popularity, self._tie_keys, self._vectors, weights, seeds.tolist()
        )
        self._lead_traits = self._leads(seeds)

    def candidates(self, count: int, allowed: Allowed, factors: Floats | None = None) -> Ints:
        """The best by ALS, by a random walk, by near neighbours and by cosine. `factors` go by depth."""
        popularity, head_rows = self._view.popularity, self._blend.head_rows
        held, votes = self._neighbours.candidates()
        sources = (
            (head_rows, (self._blend.model.factors.head @ self._listener) * (head_rows >= 0)),
            (held, votes[:, 0] * (1 + popularity.listeners[held]).astype(np.float32) ** -_WALK_DAMPING),
            (held, votes[:, 1]),
        )
        is_rough = not allowed.narrow and count <= 4 * CANDIDATES_PER_SOURCE
        found = [(self.cosine.rough_top if is_rough else self.cosine.top)(count, allowed).rows]
        for rows, scores in sources:
            tilted = scores if factors is None else scores * factors[popularity.depth[rows]]
            found.append(best_of(rows, tilted, count, allowed, self._tie_keys).rows)
        return distinct(np.concatenate(found))

    def facts(self, rows: Ints) -> Facts:
        profiles, popularity, shares = self._view.profiles, self._view.popularity, self._shares
        votes, together = self._neighbours.votes(rows)
        together = together if together.shape[1] else np.zeros((len(rows), len(shares)), np.int32)
        listeners, of_seeds = popularity.listeners[rows], self._seed_listeners
        co_listening = together / np.sqrt((listeners[:, None] + 2.0) * (of_seeds + 2))
        factors = self._blend.model.factors.at(self._blend.places[rows])
        factor_cosines = directions(factors) @ directions(self._seed_factors).T
        cosines, leads = profiles.cosines(profiles.vectors(rows), self._vectors), self._leads(rows)[:, None]
        columns = (
            factors @ self._listener,
            _row_maxima(factor_cosines),
            factor_cosines @ shares,
            np.log1p(votes[:, 0] * 1e6),
            np.log1p(votes[:, 1] * 1e4),
            np.log1p(votes[:, 2] * 1e4),
            _row_maxima(co_listening),
            co_listening @ shares,
            (together > 0) @ shares,
            np.log1p(co_listening * 100) @ shares,
            _row_maxima(together / (of_seeds + 3)),
            _row_maxima(together) / (listeners + 3),
            cosines @ shares,
            _row_maxima(cosines),
            ((leads == self._lead_traits) & (leads >= 0)) @ shares,
            np.log1p(popularity.tag_counts[rows]),
            np.log1p(listeners),
            *self._about_the_seeds(),
        )
        inputs = np.empty((len(rows), INPUTS), np.float32)
        for at, column in zip(range(INPUTS), columns, strict=True):
            inputs[:, at] = column
        return Facts(inputs, together, co_listening, factor_cosines)

    def _about_the_seeds(self) -> tuple[float, ...]:
        """These tell the network how far to trust each kind of evidence."""
        fame, shares, neighbours = np.log1p(self._seed_listeners), self._shares, self._neighbours
        coherence = shares @ self._view.profiles.cosines(self._vectors, self._vectors) @ shares
        return (
            fame @ shares,
            fame.min(),
            coherence,
            -np.log(shares @ shares),
            neighbours.best_overlap,
            np.log(neighbours.effective_count),
            neighbours.mean_log_size,
        )

    def _leads(self, rows: Ints) -> Ints:
        """A track's first trait is its lead artist, if it has one."""
        starts, traits, _ = self._view.profiles.traits.of_tracks(rows)
        return np.where(np.diff(starts) > 0, np.append(traits, -1)[starts[:-1]], -1)


def _row_maxima(matrix: AnyArray) -> AnyArray:
    """NumPy is slow along short rows, so this turns them into columns."""
    maxima: AnyArray = matrix.T.copy().max(axis=0)
    return maxima
