"""Scores a track by the chance that someone with the seeds has it too, tilted by the discovery dial."""

import math
from typing import NamedTuple

import numpy as np

from deepcuts_core.catalogue.traits import GENRE
from deepcuts_core.kernels.arrays import Floats, Ints, frozen
from deepcuts_recommender.pipeline.seeds import Resolved, most_popular, sampling_keys
from deepcuts_recommender.pipeline.view import View
from deepcuts_recommender.rankers.blend.evidence import CANDIDATES_PER_SOURCE, Evidence, Facts
from deepcuts_recommender.rankers.blend.factors import directions
from deepcuts_recommender.rankers.blend.model import CONTENT, LISTENING, Blend
from deepcuts_recommender.rankers.blend.neighbours import MOST_SEEDS
from deepcuts_recommender.rankers.popularity import DEFAULT_DISCOVERY, DEPTHS
from deepcuts_recommender.rankers.ranker import Allowed, Ranked, best_of
from deepcuts_recommender.rankers.reasons import Kind, Reason

# At the default setting, a track in the long tail counts this many times as much. Chosen on validation data.
_TAIL_FACTOR = 1.9
_TAIL_RAMP = 0.04
# Past the default, the dial also favours the deeper end of the tail.
_DEEP_SLOPE = 2.5
_DISLIKE_SLOPE = 5.0
# A tag stands for the most popular of the tracks that carry it most strongly.
_STAND_INS, _STAND_IN_POOL = 10, 500
_MOST_TAGS = MOST_SEEDS


def discovery_factors(discovery: float) -> Floats:
    in_tail = np.clip((DEPTHS - 0.5) / _TAIL_RAMP + 0.5, 0, 1)
    beyond = max(2 * discovery - 1, 0)
    return np.exp(2 * discovery * math.log(_TAIL_FACTOR) * in_tail + _DEEP_SLOPE * beyond**2 * DEPTHS)


class Scoring(NamedTuple):
    """The score is the product of the first three."""

    chances: Floats
    tilts: Floats
    penalties: Floats
    facts: Facts
    # The place of the dislike that each row resembles most.
    culprits: Ints


def _strongest(view: View, weights: dict[int, float], listeners: list[str]) -> tuple[Ints, Floats]:
    rows, values = np.fromiter(weights.keys(), np.int32), np.fromiter(weights.values(), np.float64)
    kept = np.lexsort((sampling_keys(view, rows, listeners), -values))[:MOST_SEEDS]
    return frozen(rows[kept]), values[kept]


def _stand_ins(view: View, tag: str) -> list[int]:
    rows = (
        view.catalogue.graph.rows(tag, _STAND_IN_POOL),
        view.profiles.traits.rows(GENRE + tag, _STAND_IN_POOL),
    )
    return most_popular(view, np.unique(np.concatenate(rows)), _STAND_INS)


class BlendRanker:
    def __init__(self, view: View, blend: Blend, seeds: Resolved, discovery: float) -> None:
        self._view, self._blend, self._discovery = view, blend, discovery
        self._factors = discovery_factors(discovery)
        weights = dict(seeds.tracks)
        for tag, weight in sorted(seeds.tags.items(), key=lambda pair: -abs(pair[1]))[:_MOST_TAGS]:
            stand_ins = _stand_ins(view, tag)
            weights = dict.fromkeys(stand_ins, weight / len(stand_ins)) | weights
        liked = _strongest(
            view, {row: weight for row, weight in weights.items() if weight > 0}, seeds.listeners
        )
        self._disliked, dislikes = _strongest(
            view, {row: -weight for row, weight in weights.items() if weight < 0}, seeds.listeners
        )
        self._dislikes = dislikes / max(liked[1].max(initial=0), dislikes.max(initial=0))
        names = view.catalogue.baskets["listeners"].names
        own = np.array(
            [number for number in map(names.number, seeds.listeners) if number is not None], np.int32
        )
        self._evidence = Evidence(view, blend, *liked, frozen(own)) if len(liked[0]) else None

    def top(self, count: int, allowed: Allowed) -> Ranked:
        if self._evidence is None:
            return Ranked(np.empty(0, np.int32), np.empty(0))
        deep = self._factors if self._discovery > DEFAULT_DISCOVERY else None
        rows = self._evidence.candidates(max(count, CANDIDATES_PER_SOURCE), allowed, deep)
        chances, tilts, penalties, _, _ = self._scoring(self._evidence, rows)
        return best_of(
            rows, chances * tilts * penalties, count, allowed, self._view.catalogue.track_ids.tie_keys
        )

    def _scoring(self, evidence: Evidence, rows: Ints) -> Scoring:
        model, facts = self._blend.model, evidence.facts(rows)
        log_odds, is_new = model.network.log_odds(facts.inputs), self._blend.places[rows] < 0
        if is_new.any():
            # The network has learned that an unplayed track stays unplayed, which is unfair to a new one.
            log_odds[is_new] = np.maximum(
                log_odds[is_new], model.newcomers.log_odds(facts.inputs[is_new, CONTENT])
            )
        chances = 1 / (1 + np.exp(-log_odds.astype(np.float64)))
        tilts = self._factors[self._view.popularity.depth[rows]]
        if not len(self._disliked):
            return Scoring(chances, tilts, np.ones(len(rows)), facts, np.zeros(len(rows), np.int32))
        likeness = self._likeness(rows, self._disliked) * self._dislikes
        return Scoring(
            chances, tilts, np.exp(-_DISLIKE_SLOPE * likeness.max(axis=1)), facts, likeness.argmax(axis=1)
        )

    def _likeness(self, rows: Ints, others: Ints) -> Floats:
        profiles, factors, places = self._view.profiles, self._blend.model.factors, self._blend.places
        by_listening = directions(factors.at(places[rows])) @ directions(factors.at(places[others])).T
        by_content = profiles.cosines(profiles.vectors(rows), profiles.vectors(others))
        return np.asarray(np.maximum(by_listening, by_content), np.float64)

    def reasons(self, rows: Ints) -> list[list[Reason]]:
        if self._evidence is None:
            return []
        chances, tilts, penalties, facts, culprits = self._scoring(self._evidence, rows)
        by_content, seeds = self._evidence.cosine.shared(rows), self._evidence.seeds.tolist()
        by_seed = facts.co_listening + 0.01 * np.maximum(facts.factor_cosines, 0)
        gains = np.stack([self._gain(facts, LISTENING), self._gain(facts, CONTENT)], axis=1)
        explained = []
        for at, chance in enumerate(chances.tolist()):
            pairs = zip(by_seed[at].tolist(), seeds, facts.together[at].tolist(), strict=True)
            by_listening = [Reason(Kind.CO_LISTENING, part, "", seed, count) for part, seed, count in pairs]
            tilted = chance * float(tilts[at])
            disliked = int(self._disliked[culprits[at]]) if len(self._disliked) else None
            explained.append(
                [
                    *_shared_out(chance, gains[at], (by_listening, by_content[at])),
                    Reason(Kind.DISCOVERY, tilted - chance),
                    Reason(Kind.DISLIKE, tilted * (float(penalties[at]) - 1), "", disliked),
                ]
            )
        return explained

    def _gain(self, facts: Facts, columns: slice) -> Floats:
        """How far each row's log-odds would fall without one kind of evidence."""
        network, without = self._blend.model.network, facts.inputs.copy()
        without[:, columns] = 0
        return (network.log_odds(facts.inputs) - network.log_odds(without)).clip(0).astype(np.float64)


def _shared_out(chance: float, gains: Floats, groups: tuple[list[Reason], ...]) -> list[Reason]:
    """Splits a chance among groups of reasons by their gains, and within a group by the reasons' sizes."""
    totals = [sum(reason.contribution for reason in group) for group in groups]
    gains = gains * (np.array(totals) > 0)
    if not gains.any():
        return [Reason(Kind.POPULARITY, chance)]
    return [
        reason.worth(chance * gain * reason.contribution / total)
        for group, gain, total in zip(groups, (gains / gains.sum()).tolist(), totals, strict=True)
        for reason in (group if gain else ())
    ]
