"""The comparison's report."""

from collections.abc import Mapping, Sequence
from itertools import cycle

from matplotlib.axes import Axes

from deepcuts_core.metrics.intents import MIX
from deepcuts_core.metrics.ranking import CUTOFF, Estimate, estimate
from deepcuts_core.reports.plots import INK, svg
from deepcuts_core.reports.report import Cell, Report, Section, Table
from deepcuts_evaluation.comparison.measuring import Measured
from deepcuts_evaluation.comparison.terms import explained
from deepcuts_evaluation.comparison.winners import Verdict

_FEW_CASES = 100


def _bars(value: Estimate) -> list[list[float]]:
    return [[max(value.value - value.low, 0)], [max(value.high - value.value, 0)]]


def _discovery_plot(results: Mapping[str, Measured]) -> str:
    def draw(axes: Axes) -> None:
        points = {
            name: (estimate(one.values["Tail recall"]), estimate(one.values["NDCG"]))
            for name, one in results.items()
        }
        by_discovery = sorted(
            (one.discovery, name) for name, one in results.items() if one.discovery is not None
        )
        axes.plot(
            [points[name][0].value for _, name in by_discovery],
            [points[name][1].value for _, name in by_discovery],
            color=INK,
            label="Blend, by discovery",
        )
        markers = cycle("sD^v*PX<>")
        for name, (across, up) in points.items():
            point, discovery = (across.value, up.value), results[name].discovery
            if discovery is None:
                axes.errorbar(*point, _bars(up), _bars(across), next(markers), elinewidth=0.7, label=name)
            else:
                axes.errorbar(*point, _bars(up), _bars(across), "o", color=INK, elinewidth=0.7)
                axes.annotate(f"{discovery:g}", point, xytext=(6, 6), textcoords="offset points", color=INK)
        axes.margins(0.1)
        axes.figure.legend(frameon=False, loc="outside lower center", ncols=2)

    return svg(draw, "Tail recall", "NDCG", height=5.2)


def write_up(
    results: Mapping[str, Measured],
    baseline: str,
    case_count: int,
    settings: Mapping[str, str | int],
    verdicts: Mapping[str, Verdict],
    notes: Sequence[str],
    more: Sequence[Section],
) -> Report:
    metrics, base = list(results[baseline].values), results[baseline].values
    means: list[Sequence[Cell]] = [
        (name, *(estimate(one.values[metric]) for metric in metrics), one.coverage_estimate())
        for name, one in results.items()
    ]
    differences = {
        name: {metric: estimate(one.values[metric] - base[metric]) for metric in metrics}
        for name, one in results.items()
        if name != baseline
    }
    cases: list[Sequence[Cell]] = [
        (at + 1, name, *(float(one.values[metric][at]) for metric in metrics))
        for name, one in results.items()
        for at in range(case_count)
    ]
    findings = [verdict.finding for verdict in verdicts.values()]
    if case_count < _FEW_CASES:
        findings.insert(
            0, f"Only {case_count} listeners and playlists could be held out, so trust no small difference."
        )
    method = (
        f"Each held-out listener or playlist gives up to 10 tracks as seeds, and the top {CUTOFF} are "
        "scored against the rest, which are hidden. No ranker saw them in training, and no artist cap "
        "applies. NDCG decides the winner."
    )
    reading = (
        "Each test hides some real listening, and asks every ranker to predict it. The range in brackets is "
        "a 95% bootstrap interval: how far a figure could move with other listeners. Compare rankers within "
        "a table, since figures from other catalogues differ in scale. These tests replay the past, so "
        "confirm a close result with your own listeners."
    )
    header = ("Ranker", *metrics, "Coverage")
    paired: list[Sequence[Cell]] = [
        (name, *own.values(), results[name].coverage_estimate(results[baseline]))
        for name, own in differences.items()
    ]
    sections = [
        Section("How to use this", [*(verdict.advice for verdict in verdicts.values()), reading]),
        Section(
            "Mix",
            [method],
            table=Table("rankers", header, means, marks=verdicts[MIX].marks),
            terms=explained(header),
        ),
        Section(
            "Accuracy against discovery",
            [
                "Higher is more accurate, and further right finds more of the less known tracks. "
                "The line follows the blend as its discovery turns from 0 to 1."
            ],
            _discovery_plot(results),
        ),
        Section(
            f"Differences from {baseline}",
            ["These intervals are paired, case by case. One that leaves out 0 is a clear difference."],
            table=Table("differences", header, paired),
        ),
        *more,
        Section(
            "Each case",
            ["Cases are numbered, so that a report names no listener."],
            table=Table("cases", ("Case", "Ranker", *metrics), cases, folded=True),
        ),
    ]
    return Report("Rankers on held-out listeners and playlists", settings, [*findings, *notes], sections)
