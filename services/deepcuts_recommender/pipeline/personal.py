"""Adds what a request's listeners have heard to its ranker."""

from deepcuts_recommender.pipeline.filters import Heard
from deepcuts_recommender.pipeline.seeds import Resolved
from deepcuts_recommender.rankers.adjusted import Adjusted
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.rankers.habits import Habits
from deepcuts_recommender.rankers.ranker import Intent, Ranker
from deepcuts_recommender.rankers.replays import Familiar, Replays


def personalised(
    corpus: Corpus, ranker: Ranker, seeds: Resolved, intent: Intent, heard: Heard, discovery: float
) -> Ranker:
    """Where listeners are the only liked seeds, their own plays rank the tracks that they have heard."""
    tastes = [(taste, weight) for taste, weight in seeds.tastes if weight > 0]
    if not tastes:
        return ranker
    ranks_replays = heard is not Heard.EXCLUDE and intent is not Intent.NEXT and not any(seeds.first)
    if ranks_replays and heard is Heard.ONLY:
        return Replays(corpus, tastes, discovery)
    ranker = Adjusted(ranker, Habits(corpus, (taste for taste, _ in tastes)), corpus.tie_keys)
    return Familiar(Replays(corpus, tastes, discovery), ranker, corpus.tie_keys) if ranks_replays else ranker
