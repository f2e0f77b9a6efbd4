"""A page's predicted languages are looked up together."""

import numpy as np
import pytest

from deepcuts_core.catalogue.predictions import Predictions


@pytest.mark.parametrize("stored", [[], [3], [1, 3, 4, 8]])
def test_many_rows_get_what_each_would_alone(stored):
    rows = np.array(stored, np.int32)
    predictions = Predictions(["sv", "pt"], rows, rows % 2, 0.8 + rows / 100)
    page = [9, 3, 0, 8, 2, 1, 4]
    expected = [(at, predictions.of(row)) for at, row in enumerate(page) if row in stored]
    assert predictions.among(page) == expected
