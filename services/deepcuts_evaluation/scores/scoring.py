"""Scores playlists."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple

import numpy as np

from deepcuts.errors import FailedPrecondition
from deepcuts_core.catalogue.baskets import TrackSets
from deepcuts_core.kernels.arrays import Floats, encode, owners, texts
from deepcuts_evaluation.scores.audience import Audience
from deepcuts_evaluation.scores.co_listen import co_listen_score, pair_counts
from deepcuts_evaluation.scores.coherence import tag_coherence
from deepcuts_evaluation.scores.view import View

# Coherence runs in parallel with the pair counts. They take about as long, and neither holds the GIL.
_coherence_pool = ThreadPoolExecutor(thread_name_prefix="coherence")


class Score(NamedTuple):
    co_listen_score: float
    pair_count: int
    track_count: int
    unknown_track_ids: list[str]
    novelty: float
    tail_share: float
    artist_variety: float
    tag_coherence: float


class GroundTruth(NamedTuple):
    """Whose listening playlists are scored against, and the play count above which it is a like."""

    audience: Audience
    threshold: float
    playlists_stand_in: bool


def choose_ground_truth(view: View, threshold: float | None) -> GroundTruth:
    listeners, playlists = view.audiences["listeners"], view.audiences["playlists"]
    if listeners.size:
        return GroundTruth(listeners, listeners.threshold if threshold is None else threshold, False)
    if playlists.size:
        return GroundTruth(playlists, 0.0, True)
    raise FailedPrecondition(
        "the catalogue has no listens or playlists to score against. Add them with `deepcuts import PATH`"
    )


def score(view: View, ground_truth: GroundTruth, playlists: Sequence[Sequence[str]]) -> list[Score]:
    ids = texts(list(chain.from_iterable(playlists)))
    codes, distinct = encode(ids)
    rows, owner = (
        view.catalogue.track_ids.numbers(distinct)[codes],
        owners(np.array(list(map(len, playlists)))),
    )
    is_known = (rows >= 0) & ~np.isin(rows, list(view.catalogue.overlay.deleted_rows))
    unknown: list[dict[str, None]] = [{} for _ in playlists]
    for playlist, track_id in zip(owner[~is_known].tolist(), ids.filter(~is_known).to_pylist(), strict=True):
        unknown[playlist][track_id] = None
    sets = TrackSets.of(owner[is_known], rows[is_known], len(playlists))
    coherence = _coherence_pool.submit(tag_coherence, view.catalogue.graph, view.idf, sets)
    pairs = pair_counts(ground_truth.audience, sets, ground_truth.threshold).tolist()
    sizes = np.diff(sets.starts)
    owner = owners(sizes)

    def mean(values: np.typing.NDArray[np.generic]) -> Floats:
        return np.bincount(owner, values, len(sizes)) / np.maximum(sizes, 1)

    artists = TrackSets.of(owner, view.artists[sets.rows], len(playlists))
    measures = (
        mean(view.novelty[sets.rows]),
        mean(view.tail[sets.rows]),
        np.diff(artists.starts) / np.maximum(sizes, 1),
        coherence.result(),
    )
    columns = (pairs, sizes.tolist(), unknown, np.stack(measures, axis=1).tolist())
    return [
        Score(co_listen_score(count, size, ground_truth.audience.size), count, size, list(missing), *own)
        for count, size, missing, own in zip(*columns, strict=True)
    ]
