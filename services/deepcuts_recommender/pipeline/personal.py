"""Adds what a request's listeners have heard to its ranker."""

from deepcuts_recommender.pipeline.filters import Filter, Heard
from deepcuts_recommender.pipeline.new_releases import with_fair_start
from deepcuts_recommender.pipeline.seeds import Resolved
from deepcuts_recommender.rankers.adjusted import Adjusted
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.rankers.habits import Habits
from deepcuts_recommender.rankers.ranker import Intent, Ranker
from deepcuts_recommender.rankers.replays import Familiar, Replays


def personalised(
    corpus: Corpus,
    ranker: Ranker,
    seeds: Resolved,
    intent: Intent,
    filter_: Filter,
    discovery: float,
    page_size: int,
) -> Ranker:
    """Where listeners are the only liked seeds, their plays rank heard tracks and raise new releases."""
    tastes = [(taste, weight) for taste, weight in seeds.tastes if weight > 0]
    if not tastes:
        return ranker
    is_own_mix = intent is not Intent.NEXT and not any(seeds.first)
    ranks_replays = is_own_mix and filter_.heard is not Heard.EXCLUDE
    if ranks_replays and filter_.heard is Heard.ONLY:
        return Replays(corpus, tastes, discovery)
    ranker = Adjusted(ranker, Habits(corpus, (taste for taste, _ in tastes)), corpus.tie_keys)
    if is_own_mix:
        ranker = with_fair_start(corpus, ranker, seeds, filter_, page_size)
    return Familiar(Replays(corpus, tastes, discovery), ranker, corpus.tie_keys) if ranks_replays else ranker
