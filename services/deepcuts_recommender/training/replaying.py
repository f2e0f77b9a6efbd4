"""Asks for a listener's replays as a server would have answered at an earlier time."""

from dataclasses import dataclass, replace

import numpy as np

from deepcuts_core.catalogue.histories import Events, Histories, History
from deepcuts_core.catalogue.snapshot import RECENT_EVENTS
from deepcuts_core.metrics.ranking import CUTOFF
from deepcuts_core.metrics.replays import Replay
from deepcuts_recommender.pipeline.algorithms import Algorithm, Settings
from deepcuts_recommender.pipeline.filters import Filter, Heard
from deepcuts_recommender.pipeline.recommend import Request, recommend
from deepcuts_recommender.pipeline.seeds import Listener, Seed
from deepcuts_recommender.pipeline.view import View


@dataclass(frozen=True, kw_only=True)
class _Earlier(Histories):
    """Knows only one listener's earlier plays. Saves and dislikes have no time, so they are left out."""

    case: Replay

    def of(self, user_id: str) -> History:
        rows, at, plays = np.unique(self.case.rows, return_inverse=True, return_counts=True)
        latest, none = np.zeros(len(rows), np.int64), np.zeros(len(rows), np.bool_)
        np.maximum.at(latest, at, self.case.times)
        played, times = self.case.rows[-RECENT_EVENTS:], self.case.times[-RECENT_EVENTS:]
        events = Events(played, times, np.zeros(len(played), np.bool_))
        return History(rows, plays.astype(np.int32), none.astype(np.int32), none, none, latest, events)


def replay(view: View, user_id: str, case: Replay) -> list[int]:
    assert view.catalogue.histories is not None
    histories = replace(_Earlier(**vars(view.catalogue.histories), case=case), newest=case.asked_at)
    corpus = replace(view.corpus, catalogue=replace(view.catalogue, histories=histories))
    filter_ = Filter(max_per_artist=0, one_version=False, heard=Heard.ONLY)
    # Replays go by the listener's own plays under either algorithm, and this one reads nobody else's.
    request = Request([Seed(Listener(user_id))], Settings(Algorithm.TAG_COSINE), filter_, CUTOFF)
    return list(recommend(replace(view, corpus=corpus), request).rows)
