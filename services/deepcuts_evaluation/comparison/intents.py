"""The comparison's sections on similar tracks, the next track, replays, and each source left out."""

from collections.abc import Callable, Mapping

import numpy as np

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.metrics import replays
from deepcuts_core.metrics.holdout import Lineup, Lists
from deepcuts_core.metrics.intents import LIKENESS, MIX, MRR, NDCG, NEXT, SIMILAR, Judge, Values, merit
from deepcuts_core.metrics.listening import HISTORY
from deepcuts_core.metrics.ranking import CUTOFF, NEXT_CUTOFF, estimate, top_share
from deepcuts_core.metrics.rivals.tuning import RIVAL_NAMES
from deepcuts_core.reports.report import Cell, Section, Table, shown
from deepcuts_evaluation.comparison.split import Split
from deepcuts_evaluation.comparison.terms import explained
from deepcuts_evaluation.comparison.winners import Verdict, judge_winner

_BLEND = "Blend"
_DECIDING = {SIMILAR: (NDCG, LIKENESS), MIX: (NDCG,), NEXT: (MRR,)}
_METHODS = {
    SIMILAR: f"One track of each held-out listener or playlist is the seed, and the top {CUTOFF} are scored "
    "against the rest, which are hidden. NDCG times likeness decides the winner, or NDCG alone without tags.",
    NEXT: f"Up to {HISTORY} tracks of a held-out run are the seeds, and the one that followed is sought in "
    f"the top {NEXT_CUTOFF}. Discovery is 0, and any track but the playing one may come again. "
    "MRR decides the winner.",
}


def report_intents(
    catalogue: Catalogue,
    split: Split,
    lineup: Lineup,
    mix: Mapping[str, Values],
    progress: Callable[[str], None],
) -> tuple[dict[str, Verdict], list[str], list[Section]]:
    """Each intent's verdict, further findings, and sections. The mix has been scored already."""
    verdicts = {MIX: judge_winner(MIX, mix, lineup.contenders[MIX])}
    judge, scores, sections = Judge.of(catalogue, split.seen), {MIX: mix}, []
    for intent in (intent for intent in _METHODS if intent in lineup.contenders):
        progress(f"Ranking for {intent}")
        cases = split.by_intent[intent]
        lists = {name: contender.lists(cases) for name, contender in lineup.contenders[intent].items()}
        scores[intent] = {name: judge.scores(intent, cases, own) for name, own in lists.items()}
        header = ["Ranker", *scores[intent][_BLEND]]
        rows: list[list[Cell]] = [
            [name, *map(estimate, own.values())] for name, own in scores[intent].items()
        ]
        if intent == SIMILAR:
            header.append("Top 20's share")
            rows = [[*row, top_share(own)] for row, own in zip(rows, lists.values(), strict=True)]
        method = [_METHODS[intent], f"There are {len(cases):,} cases."]
        if intent == NEXT and split.replays:
            method.append("Of timed listens, the latest runs are held out.")
        verdicts[intent] = judge_winner(intent, scores[intent], lineup.contenders[intent])
        table = Table(intent, header, rows, marks=verdicts[intent].marks)
        sections.append(
            Section(intent.capitalize(), [" ".join(method)], table=table, terms=explained(header))
        )

    findings = [line for intent, own in scores.items() for line in _against_best_rival(intent, own)]
    if NEXT not in split.by_intent:
        findings.append("Nothing held out has an order, so the next track could not be tested.")
    if split.replays and lineup.replay:
        progress("Ranking replays")
        sections.append(_replays(split, [lineup.replay(*pair) for pair in split.replays.items()]))
    if lineup.left_out:
        progress("Ranking with each source left out")
        sections.append(_left_out(split, lineup, judge, scores))
    rankers = Section("The rankers", terms=explained(name for own in scores.values() for name in own))
    return verdicts, [*findings, *lineup.caveats], [*sections, rankers, *_settings(lineup)]


def _against_best_rival(intent: str, scores: Mapping[str, Values]) -> list[str]:
    if not (rivals := [name for name in RIVAL_NAMES if name in scores]):
        return []
    best = max(rivals, key=lambda name: merit(intent, scores[name]))
    differences = {one: estimate(scores[_BLEND][one] - scores[best][one]) for one in _DECIDING[intent]}
    listed = ", ".join(f"{name} {shown(one)}" for name, one in differences.items() if not np.isnan(one.value))
    return [f"For {intent}, the blend minus its strongest rival, {best}: {listed}."]


def _replays(split: Split, lists: Lists) -> Section:
    cases = list(split.replays.values())
    scores = replays.score_replays(cases, {"deepcuts": lists})
    rows = [(name, estimate(own), estimate(own - scores[replays.HALVED])) for name, own in scores.items()]
    method = (
        f"At the time of the split, each of {len(cases):,} listeners is given {CUTOFF} tracks that they have "
        f"played before. These are scored against those that they played again within {replays.DAYS} days. "
        "The last column is the lead in NDCG over a ranking by play counts that fade with time."
    )
    return Section("Replays", [method], table=Table("replays", ("Ranker", NDCG, "Minus halved counts"), rows))


def _left_out(
    split: Split, lineup: Lineup, judge: Judge, scores: Mapping[str, Mapping[str, Values]]
) -> Section:
    rows: list[tuple[Cell, ...]] = []
    for intent, contenders in lineup.left_out.items():
        cases, whole = split.by_intent[intent], scores[intent][_BLEND]
        for source, contender in contenders.items():
            own = judge.scores(intent, cases, contender.lists(cases))
            rows += [
                (intent, source, metric, estimate(own[metric]), estimate(own[metric] - whole[metric]))
                for metric in _DECIDING[intent]
            ]
    method = (
        "The blend's networks are trained again without one source. A change below 0 means that it helps."
    )
    header = ("Intent", "Without", "Metric", "Value", "Change")
    return Section("Each source left out", [method], table=Table("sources", header, rows))


def _settings(lineup: Lineup) -> list[Section]:
    rows = [
        (intent, name, contender.settings)
        for intent, contenders in lineup.contenders.items()
        for name, contender in contenders.items()
        if contender.settings
    ]
    method = "They were chosen on a part of the listening that rankers may learn from, and not on the cases."
    table = Table("rival_settings", ("Intent", "Rival", "Settings"), rows, folded=True)
    return [Section("The rivals' settings", [method], table=table)] if rows else []
