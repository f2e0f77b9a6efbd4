"""Scores described candidates: the head's probability, times the discovery and dislike factors."""

from typing import NamedTuple

import numpy as np

from deepcuts_core.kernels.arrays import Floats, Ints, Singles
from deepcuts_recommender.rankers.blend.dial import Dial
from deepcuts_recommender.rankers.blend.features import Described
from deepcuts_recommender.rankers.blend.model import Blend
from deepcuts_recommender.rankers.blend.queries import Dislikes
from deepcuts_recommender.rankers.ranker import Intent

_DISLIKE_SLOPE = 5.0


class Scored(NamedTuple):
    """Everything behind some candidates' scores, so that explaining them scores nothing again."""

    described: Described
    inputs: Singles
    # The head's, which `probabilities` follow except for tracks added since training.
    log_odds: Singles
    probabilities: Floats
    discovery_factors: Floats
    dislike_factors: Floats
    # The row of the dislike that each candidate resembles most. Empty if there are no dislikes.
    nearest_dislikes: Ints

    @property
    def scores(self) -> Floats:
        return self.probabilities * self.discovery_factors * self.dislike_factors


def score(blend: Blend, intent: Intent, described: Described, dial: Dial, dislikes: Dislikes) -> Scored:
    model, context, rows = blend.model, blend.sources.context, described.rows
    head, cold_start = model.heads[intent], model.cold_start
    inputs = described.matrix(head.features)
    log_odds = final = head.log_odds(inputs)
    if cold_start and head is not model.next and (is_new := context.model_rows.take(rows) < 0).any():
        # The network has learned that an unplayed track stays unplayed, which is unfair to a new one.
        by_content = cold_start.log_odds(described.matrix(cold_start.features)[is_new])
        by_network = model.heads[Intent.MIX].log_odds(inputs[is_new, : len(head.network_features)])
        final = log_odds.copy()
        final[is_new] += head.network_weight * np.maximum(by_content - by_network, 0)
    probabilities = 1 / (1 + np.exp(-final.astype(np.float64)))
    penalties, nearest = np.ones(len(rows)), dislikes.rows
    if len(dislikes.rows):
        resemblance = blend.sources.similarity(rows, dislikes.rows).astype(np.float64) * dislikes.strengths
        penalties = np.exp(-_DISLIKE_SLOPE * resemblance.max(axis=1))
        nearest = dislikes.rows[resemblance.argmax(axis=1)]
    return Scored(described, inputs, log_odds, probabilities, dial.factors(rows), penalties, nearest)
