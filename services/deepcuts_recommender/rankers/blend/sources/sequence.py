"""What listeners and playlists have just after, and around, the tracks of the history."""

from dataclasses import dataclass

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
from deepcuts_recommender.rankers.blend.transitions import COUNTS, count_features
from deepcuts_recommender.rankers.ranker import Intent
from deepcuts_recommender.rankers.reasons import Kind, Reason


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

    def load(self, tables: Tables, context: Context) -> RunIndex:
        return RunIndex.load(context.corpus, None, len(context.corpus.tie_keys), self.plays_per_track)

    def follow(self, index: RunIndex, context: Context) -> RunIndex:
        return index.following(context.corpus.catalogue, None)

    def search(self, index: RunIndex, context: Context, query: Query) -> Search:
        return _Search(index, query.history, len(context.corpus.tie_keys))


class _Search(Search):
    def __init__(self, index: RunIndex, history: Ints, row_count: int) -> None:
        self._index, self._history = index, history
        self._transitions = index.around(history, row_count)

    def retrieve(self, retrieval: Retrieval) -> list[Ints]:
        rows, column = self._transitions.items, self._transitions.column
        ways = (
            column("after"),
            column("near"),
            column("near_in_context"),
            column("after_last") + column("before_last"),
        )
        heard = np.unique(self._history)
        return [
            *(retrieval.best(rows, scores) for scores in ways),
            retrieval.best(heard, np.ones(len(heard))),
        ]

    def describe(self, rows: Ints) -> Description:
        transitions, history = self._transitions, self._history
        counts, is_heard = transitions.of(rows), rows[:, None] == history
        support, successors = int(transitions.support[-1:].sum()), transitions.column("right_after_last")

        def reasons(places: Longs) -> list[list[Reason]]:
            names = ("after_last", "after", "near")
            last, after, near = (counts[places, COUNTS.index(name)].tolist() for name in names)
            return [
                _reasons(*own, int(history[-1])) if len(history) else []
                for own in zip(last, after, near, strict=True)
            ]

        features = transitions.features(counts, COUNTS) | {
            "heard_lately": is_heard @ (1 / np.arange(len(history), 0, -1)),
            "times_heard": is_heard.sum(axis=1),
            "plays": np.log1p(self._index.plays_of(rows)),
            "last_support": np.log1p(support),
            "history_length": np.log1p(len(history)),
            "repeat_share": 1 - len(set(history.tolist())) / max(len(history), 1),
            "best_successor": np.log1p(successors.max(initial=0)),
            "best_successor_share": successors.max(initial=0) / (support + 1),
            "best_in_context": np.log1p(30 * transitions.column("near_in_context").max(initial=0)),
        }
        return Description(features, reasons)


def _reasons(after_last: float, after: float, near: float, playing: int) -> list[Reason]:
    if after_last:
        return [Reason(Kind.SEQUENCE, 1.0, seed=playing, text="Often played after {seed}")]
    if after or near:
        return [Reason(Kind.SEQUENCE, 1.0, text=f"Often played {'after' if after else 'around'} {{seed}}")]
    return []
