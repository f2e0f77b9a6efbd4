"""The fitting of networks, against calculus and against known odds."""

import math

import numpy as np
import pytest
from scipy.special import expit

from deepcuts_recommender.rankers.blend.network import Network
from deepcuts_recommender.training import networks


def test_the_gradient_is_the_slope_of_the_loss():
    rng, widths = np.random.default_rng(0), (3, 5, 4, 1)
    layers, gradient = networks.Layers(widths), networks.Layers(widths)
    layers.values[:] = rng.normal(0, 0.6, len(layers.values))
    inputs, labels = rng.normal(size=(6, 3)).astype(np.float32), np.array([0, 1, 1, 0, 0, 1], np.float32)

    def loss():
        signal = inputs.astype(np.float64)
        for layer, (weights, biases) in enumerate(zip(layers.weights, layers.biases, strict=True)):
            signal = (signal.clip(0) if layer else signal) @ weights + biases
        decay = 0.01 / 2 * sum(np.square(one, dtype=np.float64).sum() for one in layers.weights)
        return (np.logaddexp(0, signal).sum() - signal[:, 0] @ labels + decay) / len(labels)

    layers.write_gradient(inputs, labels, gradient)
    slopes, before = [], loss()
    for at, value in enumerate(layers.values.tolist()):
        layers.values[at] = value + 1e-5
        slopes.append((loss() - before) / (float(layers.values[at]) - value))
        layers.values[at] = value
    assert gradient.values == pytest.approx(slopes, abs=1e-4)
    assert np.abs(slopes).max() > 0.05


@pytest.mark.parametrize(("hidden", "shape"), [((16, 8), np.abs), ((), np.negative)])
def test_a_stored_network_gives_the_odds_from_before_the_negatives_were_sampled(hidden, shape):
    rng = np.random.default_rng(0)
    inputs = rng.normal([0, 50, -3], [1, 20, 0.1], (20_000, 3)).astype(np.float32)
    odds = shape(inputs[:, 0]) + (inputs[:, 1] - 70) / 20
    fitted = networks.fit_network(inputs, rng.random(len(odds)) < expit(odds), 0.25, hidden)
    network = Network.from_arrays(fitted.arrays("mine"), "mine")
    assert np.abs(network.log_odds(inputs) - odds - math.log(0.25)).mean() < 0.12
    assert network.log_odds(np.full((1, 3), 1e9, np.float32)) == network.log_odds(inputs.max(axis=0)[None])
