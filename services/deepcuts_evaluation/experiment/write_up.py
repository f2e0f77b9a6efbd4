"""The experiment's report."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter

from deepcuts.tag_graph.v1.browse_pb2 import GetTagDistributionResponse
from deepcuts_core.metrics.ranking import estimate
from deepcuts_core.reports.plots import ACCENT, INK, svg
from deepcuts_core.reports.report import Cell, Report, Section, Table
from deepcuts_evaluation.experiment.findings import claims, data_warning, measured, overlaps
from deepcuts_evaluation.experiment.paper import METRICS, SETTINGS, TABLE_3
from deepcuts_evaluation.experiment.runs import BLEND, COSINE, PAPER_METHODS, POPULAR, RANDOM, Method, Runs

_MEASURES = {
    "co_listen_score": "Co-listen score",
    "novelty": "Novelty",
    "tail_share": "Tail share",
    "artist_variety": "Artist diversity",
    "tag_coherence": "Tag coherence",
}


def _label(setting: tuple[float, float]) -> str:
    return f"{setting[0]}/{setting[1]}"


def _table_3(runs: Runs) -> Section:
    header, rows = ["α/β"], []
    for metric in METRICS:
        header += [
            f"{metric} mean",
            f"{metric} std. dev.",
            f"Paper's {metric} mean",
            f"Paper's {metric} std. dev.",
        ]
    for setting in SETTINGS:
        row: list[Cell] = [_label(setting)]
        for metric, papers in zip(METRICS, TABLE_3[setting], strict=True):
            scores = measured(runs, Method(metric, setting))
            row += [estimate(scores), float(scores.std(ddof=1)) if len(scores) > 1 else None, *papers]
        rows.append(row)
    about = (
        "The columns marked as the paper's are from Devezas, Coelho, Nunes and Ribeiro, on the Million "
        "Song Dataset with its whole Taste Profile. The others were measured here, with 95% intervals. "
        "Scores from different catalogues differ in scale, so compare the metrics within each."
    )
    return Section("Co-listen scores (the paper's Table 3)", [about], table=Table("table3", header, rows))


def _methods(runs: Runs) -> Section:
    rows: list[Sequence[Cell]] = [
        (str(method), "run", *(estimate(measured(runs, method, measure)) for measure in _MEASURES))
        if method in runs.scores
        else (str(method), "not run", *[None] * len(_MEASURES))
        for method in (*PAPER_METHODS, COSINE, BLEND, POPULAR, RANDOM)
    ]
    about = (
        "Means over the inputs, with 95% intervals. The co-listen score rewards popular tracks, so read it "
        "beside novelty and the share of tail tracks. The cosine and the blend have their default "
        "settings, and the blend was trained on the listening that it is scored on: `deepcuts evaluate` "
        "compares on held-out listeners."
    )
    return Section(
        "All methods", [about], table=Table("methods", ["Method", "Status", *_MEASURES.values()], rows)
    )


def _log_ticks(counts: Sequence[int]) -> list[int]:
    """Whole powers of ten on both sides of the counts, with 2 and 5 between them where there is room."""
    low = math.floor(math.log10(min(counts)))
    high = max(math.ceil(math.log10(max(counts))), low + 1)
    steps = (1, 2, 5) if high - low <= 3 else (1,)
    return [*(step * 10**power for power in range(low, high) for step in steps), 10**high]


def _distribution(tags: GetTagDistributionResponse) -> Section:
    def draw(axes: Axes) -> None:
        axes.loglog(tags.document_counts, tags.tag_counts, ".", color=INK, alpha=0.6)
        for axis, counts in ((axes.xaxis, tags.document_counts), (axes.yaxis, tags.tag_counts)):
            ticks = _log_ticks(counts)
            axis.set_ticks(ticks, [f"{tick:,}" for tick in ticks])
            axis.set_minor_formatter(NullFormatter())

    rows = list(zip(tags.document_counts, tags.tag_counts, strict=True))
    return Section(
        "Tag distribution (the paper's Figure 2)",
        ["On these logarithmic axes, a power law is a straight line."],
        svg(draw, "Tracks that have the tag", "Tags") if rows else "",
        Table("tag_distribution", ("Tracks", "Tags"), rows, folded=True),
    )


def _overlap(runs: Runs) -> Section:
    counts = [overlaps(runs, setting) for setting in SETTINGS]

    def draw(axes: Axes) -> None:
        means = {"marker": "o", "markerfacecolor": ACCENT, "markeredgecolor": ACCENT}
        axes.boxplot(
            counts,
            tick_labels=list(map(_label, SETTINGS)),
            showmeans=True,
            meanprops=means,
            medianprops={"color": INK},
        )

    rows = [(_label(setting), estimate(own)) for setting, own in zip(SETTINGS, counts, strict=True)]
    return Section(
        "Overlap between the metrics (the paper's Figure 3)",
        ["How many of the 30 tracks the TF and the TF-IDF playlists of one input share. Dots are means."],
        svg(draw, "α/β", "Tracks in common"),
        Table("overlap", ("α/β", "Mean tracks in common"), rows, folded=True),
    )


def _details(runs: Runs) -> list[Section]:
    inputs = [(name, track_id) for name, track_ids in runs.inputs for track_id in track_ids]
    scores: list[Sequence[Cell]] = [
        (
            name,
            str(method),
            score.track_count,
            score.pair_count,
            *(getattr(score, measure) for measure in _MEASURES),
        )
        for method, own in runs.scores.items()
        for (name, _), score in zip(runs.inputs, own, strict=False)
    ]
    tracks = [
        (name, str(method), rank, track.track_id, track.artist, track.title)
        for method, playlists in runs.playlists.items()
        for (name, _), playlist in zip(runs.inputs, playlists, strict=True)
        for rank, track in enumerate(playlist, 1)
    ]
    return [
        Section("The inputs", table=Table("inputs", ("Input", "Track id"), inputs, folded=True)),
        Section(
            "Each playlist's scores",
            table=Table(
                "scores", ("Input", "Method", "Tracks", "Pairs", *_MEASURES.values()), scores, folded=True
            ),
        ),
        Section(
            "The playlists",
            table=Table(
                "playlists", ("Input", "Method", "Rank", "Track id", "Artist", "Title"), tracks, folded=True
            ),
        ),
    ]


def write_up(runs: Runs, tags: GetTagDistributionResponse, source: str, random_seed: int) -> Report:
    tested, last_scoring = claims(runs), runs.last_scoring
    findings = [data_warning(runs), *map(str, tested)]
    if runs.skipped:
        findings.append(f"Left out, because they match no track: {'; '.join(runs.skipped)}.")
    if BLEND not in runs.scores:
        findings.append("The blend was not run, because no ranker is trained. `deepcuts train` trains one.")
    if len(runs.revisions) > 1:
        findings.append(f"The catalogue changed during the run, from revision {min(runs.revisions)}.")
    settings: dict[str, str | int | float] = {
        "Revision": max(runs.revisions),
        "Source of the inputs": source,
        "Inputs": len(runs.inputs),
        "Random seed": random_seed,
        "Listeners (u)": last_scoring.listener_count,
        "Playlists stand in for listeners": last_scoring.playlists_stand_in,
        "Play threshold": last_scoring.play_threshold,
    }
    rows = [(claim.claim, claim.verdict, claim.measure.rstrip(","), claim.difference) for claim in tested]
    table = Table("claims", ("Claim", "Verdict", "Measure", "Value"), rows, folded=True)
    sections = [
        _table_3(runs),
        _methods(runs),
        _distribution(tags),
        _overlap(runs),
        Section("The claims", table=table),
        *_details(runs),
    ]
    return Report(
        "TF against TF-IDF: the experiment of Devezas et al.",
        settings,
        list(filter(None, findings)),
        sections,
    )
