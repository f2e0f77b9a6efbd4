"""Which ranker won each test, whether its lead is clear, and how to get its lists."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from deepcuts_core.metrics.holdout import Contender
from deepcuts_core.metrics.intents import MIX, NEXT, SIMILAR, Values, merit

_RESAMPLES = 1000
_TESTS = {MIX: "a mix", SIMILAR: "similar tracks", NEXT: "the next track"}
# The blend is known by its discovery, since it has a name for each setting.
_UNTRAINED = {"Tag cosine": "tag-cosine", "TF traversal": "tf", "TF-IDF traversal": "tf-idf"}


@dataclass(frozen=True)
class Verdict:
    # The label of the leader's row in its table.
    marks: Mapping[str, str]
    finding: str
    advice: str


def judge_winner(intent: str, scores: Mapping[str, Values], contenders: Mapping[str, Contender]) -> Verdict:
    """`scores` may also have other systems. The runner-up is never the same ranker at another setting."""
    best, *rest = ranking = sorted(scores, key=lambda name: -merit(intent, scores[name]))
    dials = {name: one.discovery for name, one in contenders.items() if one.discovery is not None}
    second = next((name for name in rest if not {best, name} <= dials.keys()), None)
    if second is None:
        marks, finding = {}, f"For {_TESTS[intent]}, {best} had no rival."
    elif _leads_clearly(intent, scores[best], scores[second]):
        marks = {best: "winner"}
        finding = f"For {_TESTS[intent]}, the winner is {best}. It is clearly ahead of {second}."
    else:
        marks = {best: "narrow lead"}
        finding = (
            f"For {_TESTS[intent]}, there is no clear winner. {best} comes first, but its lead over {second} "
            "could be chance."
        )
    return Verdict(marks, finding, _advice(intent, ranking, dials))


def _leads_clearly(intent: str, first: Values, second: Values) -> bool:
    """By a paired 95% bootstrap interval of the difference in merit."""
    count, rng = len(next(iter(first.values()))), np.random.default_rng(0)

    def lead() -> float:
        cases = rng.integers(count, size=count)
        one, other = (merit(intent, {name: own[cases] for name, own in v.items()}) for v in (first, second))
        return one - other

    return bool(np.quantile([lead() for _ in range(_RESAMPLES)], 0.025) > 0)


def _advice(intent: str, ranking: list[str], dials: Mapping[str, float]) -> str:
    if not (served := next((name for name in ranking if name in dials or name in _UNTRAINED), None)):
        return f"For {_TESTS[intent]}, deepcuts serves none of these rankers."
    ask = f"deepcuts recommend SEED --intent {intent} --algorithm"
    how = (
        f"run `deepcuts train` once, and then `{ask} blend --discovery {dials[served]:g}`"
        if served in dials
        else f"run `{ask} {_UNTRAINED[served]}`"
    )
    if served == ranking[0]:
        return f"For {_TESTS[intent]}, use {served}: {how}."
    return (
        f"For {_TESTS[intent]}, {ranking[0]} is only here for comparison. The best that you can ask deepcuts "
        f"for is {served}: {how}."
    )
