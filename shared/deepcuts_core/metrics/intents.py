"""The cases that each intent is asked, and how its answers are scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.runs import Runs
from deepcuts_core.kernels.arrays import Floats, Mask
from deepcuts_core.metrics.baskets import listener_counts
from deepcuts_core.metrics.holdout import Case, Lists, score_lists
from deepcuts_core.metrics.likeness import likeness
from deepcuts_core.metrics.listening import Listening, draw_next_cases
from deepcuts_core.metrics.ranking import long_tail, reciprocal_rank

SIMILAR, MIX, NEXT = "similar", "mix", "next"
NDCG, RECALL, TAIL_RECALL = "NDCG", "Recall", "Tail recall"
LIKENESS, HITS, MRR = "Likeness", "Hits", "MRR"

# By metric, a value for each case.
Values: TypeAlias = Mapping[str, Floats]


def split_by_intent(
    listening: Listening, held_out: Sequence[Case], most: int, rng: np.random.Generator
) -> tuple[Listening, dict[str, list[Case]]]:
    """What rankers may learn from, and each intent's cases. Timed runs are split by time."""
    seen, tested = listening.split(np.unique([case.basket for case in held_out]), rng)
    return seen, cases_by_intent(held_out, tested, most, rng)


def cases_by_intent(
    held_out: Sequence[Case], tested: Runs, most: int, rng: np.random.Generator
) -> dict[str, list[Case]]:
    """The held-out cases are the mix's, and the others have at most `most`. Next needs runs."""
    cases = {
        SIMILAR: [
            Case(basket, seeds[:1], np.concatenate([seeds[1:], relevant]))
            for basket, seeds, relevant in held_out[:most]
        ],
        MIX: list(held_out),
        NEXT: next_cases(tested, most, rng),
    }
    return {intent: own for intent, own in cases.items() if own}


def next_cases(runs: Runs, most: int, rng: np.random.Generator, basket: int = -1) -> list[Case]:
    """The seeds are in order, and the one relevant track is the next."""
    drawn = draw_next_cases(runs, most, rng)
    return [Case(basket, case.history, np.array([case.next_row], np.int32)) for case in drawn]


@dataclass(frozen=True)
class Judge:
    catalogue: Catalogue
    tail: Mask

    @classmethod
    def of(cls, catalogue: Catalogue, seen: Listening) -> "Judge":
        return cls(catalogue, long_tail(listener_counts(seen.baskets)))

    def scores(self, intent: str, cases: Sequence[Case], lists: Lists) -> Values:
        if intent == NEXT:
            pairs = zip(lists, cases, strict=True)
            ranks = np.array([reciprocal_rank(ranked, case.relevant.tolist()) for ranked, case in pairs])
            return {MRR: ranks, HITS: np.sign(ranks)}
        ndcg, recall, tail_recall = score_lists(lists, cases, self.tail)
        if intent == SIMILAR:
            return {NDCG: ndcg, LIKENESS: likeness(self.catalogue, [case.seeds[0] for case in cases], lists)}
        return {NDCG: ndcg, RECALL: recall} | ({TAIL_RECALL: tail_recall} if intent == MIX else {})


def merit(intent: str, values: Values) -> float:
    """What decides between rankers: MRR for next, and otherwise NDCG, times likeness where that is known."""
    if intent == SIMILAR and np.any(values[LIKENESS] > 0):
        return float(values[NDCG].mean() * np.nanmean(values[LIKENESS]))
    return float(values[MRR if intent == NEXT else NDCG].mean())
