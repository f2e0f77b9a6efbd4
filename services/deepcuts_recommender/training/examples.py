"""The networks' training examples: the features of retrieved candidates, and whether each was played."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from deepcuts_core.kernels.arrays import Ints, Mask, Singles
from deepcuts_core.metrics.holdout import Case
from deepcuts_core.metrics.listening import NextCase
from deepcuts_recommender.rankers.blend.features import (
    CANDIDATES_PER_SOURCE,
    Feature,
    LoadedSources,
    Searches,
    all_features,
)
from deepcuts_recommender.rankers.blend.heads import Head
from deepcuts_recommender.rankers.blend.queries import likes_and_dislikes
from deepcuts_recommender.rankers.blend.source import Query, Retrieval, Source
from deepcuts_recommender.rankers.ranker import Allowed, Intent, WeightedSeeds, recency_weights
from deepcuts_recommender.training.networks import fit_network

# In this share of the mixes the seeds count as unplayed, as new tracks are.
_UNPLAYED_SHARE = 0.08
# This share of the histories is cut short, since a station starts from one track.
_SHORTENED_SHARE = 0.3


@dataclass(frozen=True)
class Examples:
    features: tuple[Feature, ...]
    inputs: Singles
    labels: Mask
    # The share of the negative examples that was kept.
    negatives_kept: float

    @property
    def has_both_labels(self) -> bool:
        return bool(self.labels.any() and not self.labels.all())

    def only(self, features: Sequence[Feature]) -> "Examples":
        columns = list(map(self.features.index, features))
        return replace(self, features=tuple(features), inputs=self.inputs[:, columns])

    def head(self, hidden_layers: tuple[int, ...]) -> Head:
        network = fit_network(self.inputs, self.labels, self.negatives_kept, hidden_layers)
        return Head(self.features, network)


class _Gathering:
    intent: ClassVar[Intent]
    negatives_kept: ClassVar[float]

    def __init__(self, sources: Sequence[Source[Any]]) -> None:
        own = [source for source in sources if self.intent in source.intents]
        self._names, self._features = {source.name for source in own}, all_features(own)
        self._inputs, self._labels = [np.empty((0, len(self._features)), np.float32)], [np.empty(0, np.bool_)]

    def _add(
        self, sources: LoadedSources, query: Query, excluded: Ints, relevant: Ints, rng: np.random.Generator
    ) -> None:
        corpus, searches = sources.context.corpus, Searches(sources, query, self._names)
        allowed = Allowed.among(corpus.living).without(excluded)
        rows = searches.retrieve(Retrieval(corpus, CANDIDATES_PER_SOURCE[self.intent], allowed))
        labels = np.isin(rows, relevant)
        # Where no source found the one next track, there is no order among the candidates to learn.
        if labels.any() or self.intent is not Intent.NEXT:
            kept = labels | (rng.random(len(rows)) < self.negatives_kept)
            self._inputs.append(searches.describe(rows[kept]).matrix(self._features))
            self._labels.append(labels[kept])

    def gathered(self) -> Examples:
        inputs, labels = np.concatenate(self._inputs), np.concatenate(self._labels)
        del self._inputs[1:], self._labels[1:]
        return Examples(self._features, inputs, labels, self.negatives_kept)


class MixExamples(_Gathering):
    intent, negatives_kept = Intent.MIX, 0.3

    def add(self, sources: LoadedSources, case: Case, rng: np.random.Generator) -> None:
        # With its stand-ins, as in serving. They look like perfect matches to a network that has met none.
        seeds = WeightedSeeds(dict.fromkeys(case.seeds.tolist(), 1.0))
        query, _ = likes_and_dislikes(sources.context.corpus, Intent.MIX, seeds)
        query = query._replace(unplayed=rng.random() < _UNPLAYED_SHARE)
        self._add(sources, query, case.seeds, case.relevant, rng)


class NextExamples(_Gathering):
    intent, negatives_kept = Intent.NEXT, 0.12

    def add(self, sources: LoadedSources, case: NextCase, rng: np.random.Generator) -> None:
        history = case.history[-rng.integers(1, 11) :] if rng.random() < _SHORTENED_SHARE else case.history
        seeds = WeightedSeeds(recency_weights(history.tolist()), history=history.tolist())
        query, _ = likes_and_dislikes(sources.context.corpus, Intent.NEXT, seeds)
        self._add(sources, query, history[-1:], np.array([case.next_row], np.int32), rng)
