"""Shares a candidate's score out among the sources' reasons, from the numbers that it was scored with."""

from collections import defaultdict
from itertools import chain

import numpy as np

from deepcuts_core.kernels.arrays import Floats, Longs
from deepcuts_recommender.rankers.blend.features import group_features
from deepcuts_recommender.rankers.blend.heads import Head
from deepcuts_recommender.rankers.blend.model import Model
from deepcuts_recommender.rankers.blend.scoring import Scored
from deepcuts_recommender.rankers.reasons import Kind, Reason, merged


def attribute(model: Model, head: Head, scored: Scored, places: Longs) -> list[list[Reason]]:
    """For the candidates at these places, reasons that add up to their scores."""
    by_group = defaultdict(list)
    for source in model.sources:
        if source.features and source.name in head.sources:
            by_group[source.group].append(scored.described.by_source[source.name].reasons(places))
    gains = np.stack([_gain(model, head, scored, places, group) for group in by_group], axis=1)
    explained = []
    for at, place in enumerate(places.tolist()):
        groups = [
            list(merged(chain.from_iterable(one[at] for one in own))) if len(own) > 1 else own[0][at]
            for own in by_group.values()
        ]
        probability = float(scored.probabilities[place])
        tilted = probability * float(scored.discovery_factors[place])
        disliked = int(scored.nearest_dislikes[place]) if len(scored.nearest_dislikes) else None
        explained.append(
            [
                *_shared_out(probability, gains[at], groups),
                Reason(Kind.DISCOVERY, tilted - probability),
                Reason(Kind.DISLIKE, tilted * (float(scored.dislike_factors[place]) - 1), "", disliked),
            ]
        )
    return explained


def _gain(model: Model, head: Head, scored: Scored, places: Longs, group: str) -> Floats:
    """How far each candidate's log-odds would fall without one group's features."""
    own, without = set(group_features(model.sources, group)), scored.inputs[places]
    without[:, [column for column, feature in enumerate(head.features) if feature in own]] = 0
    gain: Floats = (scored.log_odds[places] - head.log_odds(without)).clip(0).astype(np.float64)
    return gain


def _shared_out(probability: float, gains: Floats, groups: list[list[Reason]]) -> list[Reason]:
    """Splits a probability among groups by their gains, and within a group by the reasons' sizes."""
    totals = [sum(reason.contribution for reason in group) for group in groups]
    gains = gains * (np.array(totals) > 0)
    if not gains.any():
        return [Reason(Kind.POPULARITY, probability)]
    return [
        reason.worth(probability * gain * reason.contribution / total)
        for group, gain, total in zip(groups, (gains / gains.sum()).tolist(), totals, strict=True)
        for reason in (group if gain else ())
    ]
