"""What listeners and playlists have just after, and around, the tracks of the history."""

import math
from dataclasses import dataclass, replace

import numpy as np

from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import Ints, Longs
from deepcuts_recommender.rankers.blend.run_index import RunIndex
from deepcuts_recommender.rankers.blend.source import (
    SEQUENCE,
    Context,
    Description,
    Query,
    Retrieval,
    Search,
    Source,
)
from deepcuts_recommender.rankers.blend.transitions import COUNTS, LONGEST_HISTORY, Sampling, count_features
from deepcuts_recommender.rankers.ranker import Intent
from deepcuts_recommender.rankers.reasons import Kind, Reason

# Candidates go by this sum of counts. It stands for several ways of finding them, so it gives more of them.
_RETRIEVED_BY = {"after": 1, "near": 1, "near_in_context": 1, "after_last": 0.5, "before_last": 0.5}
_WAYS = 2
# By place in the longest history: what a play adds to `heard_lately` and to `times_heard`.
_HEARD = np.array([(1 / age, 1) for age in range(LONGEST_HISTORY, 0, -1)], np.float32).T


@dataclass(frozen=True)
class SequenceSource(Source[RunIndex]):
    name, group, intents = "sequence", SEQUENCE, (Intent.NEXT,)
    features = (*count_features(COUNTS), "heard_lately", "times_heard")
    context_features = (
        *("plays", "last_support", "history_length", "repeat_share"),
        *("best_successor", "best_successor_share", "best_in_context"),
    )

    # How many of a track's plays are kept. The latest come first.
    plays_per_track: int = 1500
    # Of this many, the ten tracks on each side are read. Of the rest, only the two adjacent ones are.
    whole_plays: int = 500

    def load(self, tables: Tables, context: Context) -> RunIndex:
        return RunIndex.load(context.corpus, None, len(context.corpus.tie_keys), self.plays_per_track)

    def follow(self, index: RunIndex, context: Context) -> RunIndex:
        return index.following(context.corpus.catalogue, None)

    def search(self, index: RunIndex, context: Context, query: Query) -> Search:
        sampling = Sampling(self.plays_per_track, self.whole_plays)
        return _Search(index, query.history, sampling, len(context.corpus.tie_keys))


class _Search(Search):
    def __init__(self, index: RunIndex, history: Ints, sampling: Sampling, row_count: int) -> None:
        self._index, self._history = index, history
        self._transitions = transitions = index.around(history, sampling, row_count)
        support, best_successor = sum(transitions.support[-1:].tolist()), transitions.most("right_after_last")
        self._of_history = {
            "last_support": math.log1p(support),
            "history_length": math.log1p(len(history)),
            "repeat_share": 1 - len(set(history.tolist())) / max(len(history), 1),
            "best_successor": math.log1p(best_successor),
            "best_successor_share": best_successor / (support + 1),
            "best_in_context": math.log1p(30 * transitions.most("near_in_context")),
        }

    def retrieve(self, retrieval: Retrieval) -> list[Ints]:
        transitions, wider = self._transitions, replace(retrieval, count=_WAYS * retrieval.count)
        found = wider.best(transitions.items, transitions.relative_sum(_RETRIEVED_BY))
        return [found, retrieval.allowed.of(self._history)]

    def describe(self, rows: Ints) -> Description:
        transitions, history = self._transitions, self._history

        def reasons(places: Longs) -> list[list[Reason]]:
            last, after, near = transitions.of(rows[places], ("after_last", "after", "near")).tolist()
            return [
                _reasons(*own, int(history[-1])) if len(history) else []
                for own in zip(last, after, near, strict=True)
            ]

        lately, times = _HEARD[:, LONGEST_HISTORY - len(history) :] @ (history[:, None] == rows)
        own = {"heard_lately": lately, "times_heard": times, "plays": np.log1p(self._index.plays_of(rows))}
        return Description({**transitions.features(rows, COUNTS), **own, **self._of_history}, reasons)


def _reasons(after_last: float, after: float, near: float, playing: int) -> list[Reason]:
    if after_last:
        return [Reason(Kind.SEQUENCE, 1.0, seed=playing, text="Often played after {seed}")]
    if after or near:
        return [Reason(Kind.SEQUENCE, 1.0, text=f"Often played {'after' if after else 'around'} {{seed}}")]
    return []
