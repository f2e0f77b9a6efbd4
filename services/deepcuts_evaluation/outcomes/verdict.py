"""Decides whether one arm of a test has won."""

from collections.abc import Sequence
from math import comb
from typing import NamedTuple

from deepcuts_evaluation.outcomes.arms import Arm
from deepcuts_evaluation.outcomes.rates import ALPHA, p_value

_LEAST_LISTENERS = 5
_RATES = 2


class Verdict(NamedTuple):
    winner: str | None
    text: str


def judge(arms: Sequence[Arm]) -> Verdict:
    """An arm with a handful of listeners, such as someone's trial, does not hold up the others."""
    compared = [arm for arm in arms if arm.listeners >= _LEAST_LISTENERS]
    if len(compared) < 2:
        return Verdict(
            None, f"No winner yet: a test needs two variants with at least {_LEAST_LISTENERS} listeners each."
        )
    winner, text = _compare(compared)
    if small := [f'"{arm.variant}"' for arm in arms if arm.listeners < _LEAST_LISTENERS]:
        text += f" Not compared, with fewer than {_LEAST_LISTENERS} listeners: {', '.join(small)}."
    return Verdict(winner, text)


def _compare(arms: Sequence[Arm]) -> Verdict:
    # Bonferroni's correction, for every pair of arms and both rates.
    level = ALPHA / (comb(len(arms), 2) * _RATES)
    for arm in arms:
        others = [other for other in arms if other is not arm]
        if all(_leads(arm, other, level) and not _leads(other, arm, level) for other in others):
            reasons = ", and ".join(_lead_in_words(arm, other, level) for other in others)
            return Verdict(arm.variant, f'"{arm.variant}" wins: it has {reasons}.')
    for arm in sorted(arms, key=lambda arm: arm.skip_rate.value - arm.save_rate.value):
        if beaten := [other for other in arms if _leads(arm, other, level)]:
            lead = f'"{arm.variant}" has {_lead_in_words(arm, beaten[0], level)}'
            if _leads(beaten[0], arm, level):
                lead += f', but "{beaten[0].variant}" has {" and ".join(_leads(beaten[0], arm, level))}'
            else:
                lead += ", but it is not ahead of every variant"
            return Verdict(None, f"No winner yet: {lead}.")
    return Verdict(None, "No winner yet: the differences could be chance.")


def _leads(arm: Arm, other: Arm, level: float) -> list[str]:
    """The ways in which `arm` is significantly better."""
    rates = {"fewer skips": (arm.skip_rate, other.skip_rate), "more saves": (other.save_rate, arm.save_rate)}
    return [
        way for way, (low, high) in rates.items() if low.value < high.value and p_value(low, high) < level
    ]


def _lead_in_words(arm: Arm, other: Arm, level: float) -> str:
    return f'{" and ".join(_leads(arm, other, level))} than "{other.variant}"'
