import numpy as np
import pytest

from deepcuts_core.kernels.hashing import draws


def mixed(bits):
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ bits >> shift) * factor % 2**64
    return bits ^ bits >> 31


@pytest.mark.parametrize("seed", [0, 1, 2**63, 2**64 - 1])
def test_draws_equal_those_of_plain_integers(seed):
    tie_keys = np.random.default_rng(0).integers(2**64, size=200, dtype=np.uint64)
    expected = [((mixed(mixed(seed) ^ one) >> 12) + 0.5) / 2**52 for one in tie_keys.tolist()]
    assert draws(tie_keys, seed).tolist() == expected
