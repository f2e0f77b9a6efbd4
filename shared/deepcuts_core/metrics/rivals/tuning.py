"""Picks each rival's settings on validation cases of its own, and fits it for each intent."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from deepcuts_core.metrics.holdout import Case, Contender, Lineup, draw_case, eligible
from deepcuts_core.metrics.intents import NEXT, Judge, merit, split_by_intent
from deepcuts_core.metrics.listening import Listening
from deepcuts_core.metrics.rivals.ease import Ease
from deepcuts_core.metrics.rivals.evidence import Evidence
from deepcuts_core.metrics.rivals.neighbours import (
    ItemNeighbours,
    PlaylistNeighbours,
    RP3beta,
    SequentialRules,
)
from deepcuts_core.metrics.rivals.rival import Choices, Rival

RIVAL_NAMES = tuple(
    kind.name for kind in (ItemNeighbours, PlaylistNeighbours, RP3beta, Ease, SequentialRules)
)
_VALIDATION_CASES = 1000
# With more listens than this, tuning takes a fifth of those cases, and quick rivals are not tuned at all.
_MANY_LISTENS = 2_000_000
# Quick rivals learn from a sample of about this many.
_MOST_QUICK_LISTENS = 60_000_000
_ORDER_CHOICES: Choices = {
    "repeats": (False, True),
    "decay": (0.02, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 1.0),
}
# At this size EASE takes under a second, so it is tuned at it, and a quick one stays at it.
_QUICK_SIDE = 3000


def fit_rivals(
    seen: Listening,
    intents: Collection[str],
    judge: Judge,
    *,
    quick: bool = False,
    progress: Callable[[str], None] = lambda _: None,
) -> Lineup:
    """They are tuned on a part of `seen`, and then learn from all of it.

    Quick ones have fixed settings, but for how they read a history, on which data sets differ most.
    """
    caveats = []
    if quick and (listens := seen.baskets.nnz) > _MOST_QUICK_LISTENS:
        seen = seen.sample(_MOST_QUICK_LISTENS)
        caveats.append(
            f"The rivals learned from a sample of {seen.baskets.nnz / listens:.0%} of the listens."
        )
    to_tune = {NEXT} & set(intents) if quick else set(intents)
    if quick and seen.baskets.nnz > _MANY_LISTENS:
        to_tune = set()
    rest, cases = _validation(seen) if to_tune else (seen, {})
    evidence, held_back = _evidence(seen, intents), _evidence(rest, to_tune & cases.keys())
    fitted: dict[str, dict[str, Contender]] = {intent: {} for intent in intents}
    for intent in intents:
        for start in _starting_points(intent):
            rival, in_order = start, _ORDER_CHOICES if intent == NEXT else {}
            choices, side = {**in_order, **start.choices}, _QUICK_SIDE if quick else Ease.side
            whole = _with_side(start, side)
            caveats.append(whole.caveat(evidence[intent]))
            if not whole.fits(evidence[intent]):
                continue
            if intent in held_back:
                progress(f"Tuning for {intent}: {start.name}")
                merit_of = cache(partial(_merit, held_back[intent], intent, cases[intent], judge))
                rival = _ascend(start, in_order if quick else choices, merit_of)
            settings = ", ".join(f"{name} {getattr(rival, name)}" for name in choices).lower()
            rank = partial(_with_side(rival, side).rank, evidence[intent])
            fitted[intent][rival.name] = Contender(rank, settings=settings)
    return Lineup(fitted, list(filter(None, dict.fromkeys(caveats))))


def _merit(evidence: Evidence, intent: str, cases: Sequence[Case], judge: Judge, rival: Rival) -> float:
    return merit(intent, judge.scores(intent, cases, rival.rank(evidence, [case.seeds for case in cases])))


def _ascend(rival: Rival, choices: Choices, merit_of: Callable[[Rival], float]) -> Rival:
    """Coordinate ascent, twice round: each setting moves along its choices while that helps."""
    for setting, values in 2 * list(choices.items()):
        before = None
        while rival != before:
            before, at = rival, values.index(getattr(rival, setting))
            changes: list[dict[str, Any]] = [{setting: one} for one in values[max(at - 1, 0) : at + 2]]
            rival = max([rival, *(replace(rival, **change) for change in changes)], key=merit_of)
    return rival


def _starting_points(intent: str) -> list[Rival]:
    rivals = [ItemNeighbours(), PlaylistNeighbours(), RP3beta(), Ease(side=_QUICK_SIDE)]
    return [replace(one, decay=0.7) for one in (*rivals, SequentialRules())] if intent == NEXT else rivals


def _with_side(rival: Rival, side: int) -> Rival:
    return replace(rival, side=side) if isinstance(rival, Ease) else rival


def _evidence(listening: Listening, intents: Collection[str]) -> dict[str, Evidence]:
    plain = Evidence(listening.baskets, listening.runs)
    # Where no listener has runs, the runs are the baskets already.
    by_run = NEXT in intents and listening.runs.began_at.any()
    return {intent: Evidence.by_run(listening) if by_run and intent == NEXT else plain for intent in intents}


def _validation(seen: Listening) -> tuple[Listening, dict[str, list[Case]]]:
    rng = np.random.default_rng(2)
    most = _VALIDATION_CASES // (5 if seen.baskets.nnz > _MANY_LISTENS else 1)
    candidates = rng.permutation(eligible(seen.baskets))
    held_out = candidates[: min(len(candidates) // 5, most)].tolist()
    # Where baskets are few, each gives several cases.
    draws = min(most // max(len(held_out), 1), 5)
    cases = [draw_case(seen.baskets, basket, rng) for basket in held_out * draws]
    return split_by_intent(seen, cases, 2 * most, rng) if cases else (seen, {})
