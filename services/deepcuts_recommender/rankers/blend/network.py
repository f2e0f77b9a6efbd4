"""Small neural networks as plain arrays."""

from dataclasses import dataclass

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

    def log_odds(self, inputs: Singles) -> Singles:
        signal = inputs.clip(self.lowest, self.highest)
        for layer, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            signal = (np.maximum(signal, 0, out=signal) if layer else signal) @ weights
            signal += biases
        mean: Singles = signal[:, :, 0].mean(axis=0)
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
