"""Tests the paper's findings on the runs. Intervals are paired, and resample the inputs."""

from typing import NamedTuple

import numpy as np

from deepcuts_core.kernels.arrays import Floats
from deepcuts_core.metrics.ranking import Estimate, estimate
from deepcuts_core.reports.report import shown
from deepcuts_evaluation.experiment.paper import METRICS, SETTINGS
from deepcuts_evaluation.experiment.runs import PAPER_METHODS, Method, Runs

_LEAST_LISTENERS = 200
_LEAST_SCORED_SHARE = 0.25
_LEAST_INPUTS = 10


class Claim(NamedTuple):
    claim: str
    measure: str
    # Above 0 if the claim holds.
    difference: Estimate
    verdict: str

    def __str__(self) -> str:
        return f"{self.claim}: {self.verdict}. {self.measure} is {shown(self.difference)}."


def measured(runs: Runs, method: Method, measure: str = "co_listen_score") -> Floats:
    return np.array(
        [getattr(score, measure) for score in runs.scores[method]] or [np.nan] * len(runs.inputs), np.float64
    )


def overlaps(runs: Runs, setting: tuple[float, float]) -> Floats:
    """For each input, how many tracks the two metrics' playlists have in common."""
    one, other = (
        [{track.track_id for track in tracks} for tracks in runs.playlists[Method(metric, setting)]]
        for metric in METRICS
    )
    return np.array([len(first & second) for first, second in zip(one, other, strict=True)], np.float64)


def data_warning(runs: Runs) -> str:
    """Why the co-listen scores support no conclusion, or "" if they do."""
    listeners = runs.last_scoring.listener_count
    scored = np.mean([measured(runs, method) > 0 for method in PAPER_METHODS])
    if listeners >= _LEAST_LISTENERS and scored >= _LEAST_SCORED_SHARE:
        return ""
    return (
        f"There are too few listens to conclude anything from the co-listen scores: {listeners:,} listeners, "
        f"and {scored:.0%} of the playlists have a pair of tracks that one of them likes."
    )


def _claim(claim: str, measure: str, differences: Floats, *, testable: bool = True) -> Claim:
    difference = estimate(differences)
    if not testable or len(differences) < _LEAST_INPUTS:
        return Claim(claim, measure, difference, "too little data to say")
    verdict = (
        "holds"
        if difference.low > 0
        else "the opposite holds"
        if difference.high < 0
        else "no clear difference"
    )
    return Claim(claim, measure, difference, verdict)


def claims(runs: Runs) -> list[Claim]:
    def between_metrics(measure: str) -> Floats:
        tf, tf_idf = (
            np.mean([measured(runs, Method(metric, one), measure) for one in SETTINGS], axis=0)
            for metric in METRICS
        )
        return np.asarray(tf - tf_idf)

    return [
        _claim(
            "TF-IDF gets lower co-listen scores than TF",
            "TF minus TF-IDF, over all seven settings,",
            between_metrics("co_listen_score"),
            testable=not data_warning(runs),
        ),
        _claim(
            "TF-IDF finds less known tracks than TF",
            "Its novelty minus TF's, in bits,",
            -between_metrics("novelty"),
            testable=not data_warning(runs),
        ),
        _claim(
            "The metrics overlap more as α rises",
            "The overlap at 0.8/0.5 minus that at 0.2/0.5",
            overlaps(runs, (0.8, 0.5)) - overlaps(runs, (0.2, 0.5)),
        ),
        _claim(
            "The metrics overlap more as β rises",
            "The overlap at 0.5/0.8 minus that at 0.5/0.2",
            overlaps(runs, (0.5, 0.8)) - overlaps(runs, (0.5, 0.2)),
        ),
    ]
