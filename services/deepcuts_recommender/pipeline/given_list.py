"""Orders a caller's list with the ranker that would recommend for the same seeds. Nothing is dropped."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from deepcuts_core.kernels.arrays import Ints
from deepcuts_recommender.pipeline.explain import explain
from deepcuts_recommender.pipeline.filters import listing
from deepcuts_recommender.pipeline.recommend import Page, Request, as_filler, scoring_for
from deepcuts_recommender.pipeline.rerank import Pick
from deepcuts_recommender.pipeline.view import View
from deepcuts_recommender.rankers.ranker import Allowed, Ranked, Ranker
from deepcuts_recommender.rankers.reasons import Kind, Reason

_UNRELATED = Reason(Kind.OTHER, 0.0, text="Nothing speaks for this track")
_UNWANTED = Reason(Kind.DISLIKE, 0.0, text="Disliked, skipped or already playing")


class _Even(NamedTuple):
    """Scores all of its rows alike."""

    rows: Ints

    def top(self, count: int, allowed: Allowed) -> Ranked:
        rows = allowed.of(self.rows)[:count]
        return Ranked(rows, np.ones(len(rows)))

    def reasons(self, rows: Ints) -> list[list[Reason]]:
        return [[] for _ in rows]


def rank_tracks(view: View, request: Request, track_ids: Sequence[str]) -> tuple[Page, list[str]]:
    """The page, and the ids that are not in the catalogue."""
    algorithm, intent, seeds, _, ranker = scoring_for(view, replace(request, may_be_radio=False))
    found = {track_id: view.catalogue.row(track_id) for track_id in track_ids}
    given = np.array([row for row in found.values() if row is not None], np.int32)
    is_unwanted = np.isin(given, seeds.unwanted_rows)

    picks = _best_first(view, ranker, given[~is_unwanted])
    rest = np.array([row for row, score, _ in picks if not score], np.int32)
    picks = [(row, score, noise) for row, score, noise in picks if score]
    unrelated = [row for row, _, _ in _best_first(view, as_filler(view, _Even(rest), seeds), rest)]
    unwanted, reasons = given[is_unwanted].tolist(), list[list[Reason]]()
    if request.explain:
        reasons = explain(view, ranker, picks, seeds)
        reasons += [[_UNRELATED]] * len(unrelated) + [[_UNWANTED]] * len(unwanted)
    rows = [row for row, _, _ in picks] + unrelated + unwanted
    scores = [score for _, score, _ in picks] + [0.0] * (len(rows) - len(picks))
    unknown = [track_id for track_id, row in found.items() if row is None]
    return Page(algorithm, intent, seeds, rows, scores, [False] * len(rows), reasons), unknown


def _best_first(view: View, ranker: Ranker, rows: Ints) -> list[Pick]:
    """All of the rows, with ties in their order. Those that the ranker does not return score 0."""
    if not len(rows):
        return []
    scores = dict.fromkeys(rows.tolist(), 0.0)
    with listing(view, Allowed.among(view.corpus.living), rows) as allowed:
        scores.update(zip(*(column.tolist() for column in ranker.top(len(rows), allowed)), strict=True))
    return [(row, score, 0.0) for row, score in sorted(scores.items(), key=lambda pair: -pair[1])]
