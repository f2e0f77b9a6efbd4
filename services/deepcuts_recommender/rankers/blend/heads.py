"""How each intent turns a candidate's features into a score."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from deepcuts_core.kernels.arrays import Singles
from deepcuts_recommender.rankers.blend.features import Feature
from deepcuts_recommender.rankers.blend.network import Network

# Chosen on validation data, but for the embedding's, which copies that of ALS. Resemblance comes first.
# The dial then divides by a higher power of the listeners,
# so that at its default a track gains nothing from being everyone's hit.
_SIMILAR_TERMS = {
    "content.log_cosine": 1.4,
    "als.mean_cosine": 0.7,
    "embedding.mean_closeness": 0.7,
    "popularity.listeners": 0.5,
    # Only listening that nearly always has the two together outweighs tags that differ.
    "neighbours.squared_cosine": 8.0,
}
_SIMILAR_NETWORK_WEIGHT, _SIMILAR_BIAS = 0.6, -10.0
# For a model that has learned no order, and for no model at all.
_RULE_TERMS = {
    "sequence.after": 0.2,
    "sequence.relative_after": 1.2,
    "sequence.right_after_last": 0.6,
    "sequence.relative_near": 1.2,
    "artists.relative_near": 0.3,
}
_RULE_NETWORK_WEIGHT, _RULE_BIAS = 0.5, -6.0
_UNTRAINED_TERMS, _UNTRAINED_BIAS = {"content.log_cosine": 0.4, "popularity.listeners": 0.1}, -9.0


@dataclass(frozen=True)
class Head:
    """Log-odds: a trained network's, times a weight, plus a weighted sum of some features."""

    network_features: tuple[Feature, ...] = ()
    network: Network | None = None
    network_weight: float = 1.0
    terms: Mapping[str, float] = field(default_factory=dict)
    bias: float = 0.0

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        """The columns that `log_odds` takes."""
        return (*self.network_features, *map(Feature.parse, self.terms))

    @cached_property
    def sources(self) -> frozenset[str]:
        return frozenset(feature.source for feature in self.features)

    def log_odds(self, inputs: Singles) -> Singles:
        split = len(self.network_features)
        if self.network and not self.terms:
            return self.network.log_odds(inputs)
        total: Singles = inputs[:, split:] @ np.array(list(self.terms.values()), np.float32) + self.bias
        return (
            total + self.network_weight * self.network.log_odds(inputs[:, :split]) if self.network else total
        )


def similar_head(mix: Head) -> Head:
    terms = {
        name: weight for name, weight in _SIMILAR_TERMS.items() if Feature.parse(name).source in mix.sources
    }
    return replace(mix, network_weight=_SIMILAR_NETWORK_WEIGHT, terms=terms, bias=_SIMILAR_BIAS)


def rule_head(mix: Head | None) -> Head:
    """Where no network has learned the next track: sequential rules on top of the mix, or of the cosine."""
    if mix is None:
        return Head(terms=_RULE_TERMS | _UNTRAINED_TERMS, bias=_UNTRAINED_BIAS)
    return replace(mix, network_weight=_RULE_NETWORK_WEIGHT, terms=_RULE_TERMS, bias=_RULE_BIAS)
