"""Scores described candidates: the network's probability, times the discovery and dislike factors."""

import math
from typing import NamedTuple

import numpy as np

from deepcuts_core.kernels.arrays import Floats, Ints, Singles
from deepcuts_recommender.rankers.blend.features import Described
from deepcuts_recommender.rankers.blend.model import Blend
from deepcuts_recommender.rankers.blend.queries import Dislikes
from deepcuts_recommender.rankers.popularity import DEPTHS

# At the default setting, a track in the long tail counts this many times as much. Chosen on validation data.
_TAIL_FACTOR = 1.9
_TAIL_RAMP = 0.04
# Past the default, the dial also favours the deeper end of the tail.
_DEEP_SLOPE = 2.5
_DISLIKE_SLOPE = 5.0


def discovery_factors(discovery: float) -> Floats:
    """A factor for each depth of popularity."""
    in_tail = np.clip((DEPTHS - 0.5) / _TAIL_RAMP + 0.5, 0, 1)
    beyond = max(2 * discovery - 1, 0)
    return np.exp(2 * discovery * math.log(_TAIL_FACTOR) * in_tail + _DEEP_SLOPE * beyond**2 * DEPTHS)


class Scored(NamedTuple):
    """Everything behind some candidates' scores, so that explaining them scores nothing again."""

    described: Described
    inputs: Singles
    # The main network's, which `probabilities` follow except for tracks added since training.
    log_odds: Singles
    probabilities: Floats
    discovery_factors: Floats
    dislike_factors: Floats
    # The row of the dislike that each candidate resembles most. Empty if there are no dislikes.
    nearest_dislikes: Ints

    @property
    def scores(self) -> Floats:
        return self.probabilities * self.discovery_factors * self.dislike_factors


def score(blend: Blend, described: Described, tilt: Floats, dislikes: Dislikes) -> Scored:
    model, context, rows = blend.model, blend.sources.context, described.rows
    inputs = described.matrix(model.features)
    log_odds = final = model.network.log_odds(inputs)
    if (is_new := context.model_rows[rows] < 0).any():
        # The network has learned that an unplayed track stays unplayed, which is unfair to a new one.
        final, by_content = log_odds.copy(), described.matrix(model.cold_start_features)[is_new]
        final[is_new] = np.maximum(log_odds[is_new], model.cold_start.log_odds(by_content))
    probabilities = 1 / (1 + np.exp(-final.astype(np.float64)))
    penalties, nearest = np.ones(len(rows)), dislikes.rows
    if len(dislikes.rows):
        resemblance = blend.sources.similarity(rows, dislikes.rows).astype(np.float64) * dislikes.strengths
        penalties = np.exp(-_DISLIKE_SLOPE * resemblance.max(axis=1))
        nearest = dislikes.rows[resemblance.argmax(axis=1)]
    tilts = tilt[context.corpus.popularity.depth[rows]]
    return Scored(described, inputs, log_odds, probabilities, tilts, penalties, nearest)
