"""Small neural networks as plain arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from deepcuts_core.kernels.arrays import Singles


@dataclass(frozen=True)
class Network:
    """Several networks of one shape, whose log-odds are averaged. One layer makes a logistic regression."""

    # By input: the range seen in training. Nothing is extrapolated beyond it.
    lowest: Singles
    highest: Singles
    # By layer, each with a leading axis over the networks.
    weights: tuple[Singles, ...]
    biases: tuple[Singles, ...]

    @cached_property
    def _layers(self) -> list[tuple[Singles, Singles]]:
        """Transposed weights, and negated biases with those of earlier layers carried into them.

        Since relu(x + b) = max(x, -b) + b, a layer then takes one pass over its outputs and not two.
        """
        layers, carried = [], np.zeros((1, 1, len(self.lowest)))
        for weights, biases in zip(self.weights, self.biases, strict=True):
            carried = carried @ weights + biases
            layers.append((weights.mT.copy(), -carried.mT.astype(np.float32)))
        return layers

    def log_odds(self, inputs: Singles) -> Singles:
        *hidden, (last_weights, last_floors) = self._layers
        signal = np.maximum(inputs.T, self.lowest[:, None])
        np.minimum(signal, self.highest[:, None], out=signal)
        for weights, floors in hidden:
            signal = weights @ signal
            np.maximum(signal, floors, out=signal)
        mean: Singles = (last_weights @ signal - last_floors).sum(axis=(0, 1)) / len(last_weights)
        return mean

    def arrays(self, name: str) -> dict[str, Singles]:
        layers = {
            f"{name}.{kind}.{at}": array
            for kind in ("weights", "biases")
            for at, array in enumerate(getattr(self, kind))
        }
        return {f"{name}.lowest": self.lowest, f"{name}.highest": self.highest, **layers}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Singles], name: str) -> "Network":
        layers = range(sum(key.startswith(f"{name}.weights.") for key in arrays))
        weights, biases = (
            tuple(arrays[f"{name}.{kind}.{at}"] for at in layers) for kind in ("weights", "biases")
        )
        return cls(arrays[f"{name}.lowest"], arrays[f"{name}.highest"], weights, biases)
