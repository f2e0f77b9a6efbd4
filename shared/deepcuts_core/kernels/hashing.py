"""Randomness that depends only on a track's id and a seed, so that every replica agrees on it."""

import numpy as np

from deepcuts_core.kernels.arrays import Floats, TieKeys, frozen
from deepcuts_core.kernels.jit import inlined, kernel


def draws(tie_keys: TieKeys, seed: int) -> Floats:
    """A number between 0 and 1 for each track."""
    return _draws(frozen(tie_keys.view()), np.uint64(seed))


@kernel
def _draws(tie_keys: TieKeys, seed: np.uint64) -> Floats:
    found, salt = np.empty(len(tie_keys), np.float64), _mixed(seed)
    for at in range(len(tie_keys)):
        found[at] = (np.int64(_mixed(salt ^ tie_keys[at]) >> np.uint64(12)) + 0.5) / 2**52
    return found


@inlined
def _mixed(bits: np.uint64) -> np.uint64:
    """SplitMix64's finaliser."""
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)
