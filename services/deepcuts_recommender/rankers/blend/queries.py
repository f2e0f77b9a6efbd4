"""Reduces a request's seeds to the few liked and disliked tracks that the blend works with."""

from typing import NamedTuple

import numpy as np

from deepcuts_core.kernels.arrays import Floats, Ints, frozen
from deepcuts_recommender.rankers.blend.likeness import typical
from deepcuts_recommender.rankers.blend.source import MOST_SEEDS, Query
from deepcuts_recommender.rankers.blend.transitions import LONGEST_HISTORY
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.rankers.ranker import Intent, WeightedSeeds
from deepcuts_recommender.rankers.stand_ins import MOST_BORROWERS, with_stand_ins

# A tag stands for the most popular of the tracks that carry it most strongly.
_TRACKS_PER_TAG, _TAG_POOL = 10, 500
# An untagged seed with fewer listeners than this says too little by itself.
# A mix needs no likeness of tags, and there stand-ins crowd out what even a few listeners say.
_FEW_LISTENERS = {Intent.SIMILAR: 20, Intent.MIX: 3, Intent.NEXT: 20}
# A history's weights fall fast, so few of its tracks are worth finding stand-ins for.
_BORROWERS_AFTER_HISTORY = 3
# A play that has fallen below this share of the playing track's weight counts in sequences alone.
_FADED_SHARE = 0.1


class Dislikes(NamedTuple):
    rows: Ints
    # From 0 to 1, where 1 is the request's strongest opinion.
    strengths: Floats


def likes_and_dislikes(corpus: Corpus, intent: Intent, seeds: WeightedSeeds) -> tuple[Query, Dislikes]:
    borrowers = _BORROWERS_AFTER_HISTORY if seeds.history else MOST_BORROWERS
    weights = with_stand_ins(corpus, _without_faded_plays(seeds), _FEW_LISTENERS[intent], borrowers)
    for tag, weight in sorted(seeds.tags.items(), key=lambda pair: -abs(pair[1]))[:MOST_SEEDS]:
        tagged = corpus.most_popular(corpus.tagged(tag, _TAG_POOL), _TRACKS_PER_TAG)
        weights = dict.fromkeys(tagged, weight / len(tagged)) | weights

    rows, values = np.fromiter(weights, np.int32), np.fromiter(weights.values(), np.float64)
    sizes = np.abs(values)
    order = np.lexsort((corpus.sampling_keys(rows, seeds.listeners), -sizes))
    values, scale = values.take(order), sizes[order[0]] if len(order) else 0.0
    positive, negative = order[values > 0][:MOST_SEEDS], order[values < 0][:MOST_SEEDS]
    liked, likes = frozen(rows.take(positive)), sizes.take(positive)
    dislikes = Dislikes(frozen(rows.take(negative)), sizes.take(negative) / scale)
    if intent is Intent.SIMILAR:
        kept = typical(corpus, liked)
        liked, likes = frozen(liked[kept]), likes[kept]
    history = frozen(np.array(seeds.history[-LONGEST_HISTORY:], np.int32))
    return Query(liked, likes, seeds.listeners, history=history), dislikes


def _without_faded_plays(seeds: WeightedSeeds) -> dict[int, float]:
    if not seeds.history:
        return seeds.tracks
    played, least = set(seeds.history), _FADED_SHARE * seeds.tracks[seeds.history[-1]]
    return {row: weight for row, weight in seeds.tracks.items() if row not in played or weight >= least}
