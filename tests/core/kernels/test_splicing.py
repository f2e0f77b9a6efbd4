import numpy as np
import pytest

from deepcuts_core.kernels.splicing import rising_order


@pytest.mark.parametrize("size", [0, 1, 2, 3, 7, 8, 9, 1000])
def test_rising_order_is_a_stable_argsort(size):
    values = np.random.default_rng(size).integers(-20, 20, size)
    assert rising_order(values).tolist() == np.argsort(values, kind="stable").tolist()
