"""The quantised index, against an exact scan."""

import numpy as np
import pytest

from deepcuts_core.vector_index import index
from deepcuts_core.vector_index.building import build_index
from deepcuts_core.vector_index.index import CODES, load_index, unit

COUNT = 4000
rng = np.random.default_rng(0)
SHAPES = {
    "isotropic": rng.normal(size=(COUNT, 65)),
    "tight clusters": rng.normal(size=(5, 40))[rng.integers(5, size=COUNT)]
    + rng.normal(0, 0.05, (COUNT, 40)),
    "narrow cone": 3 + rng.normal(size=(COUNT, 6)) @ rng.normal(size=(6, 40)),
    "three numbers, all huge": 1e30 * rng.normal(size=(COUNT, 3)),
}


@pytest.fixture(autouse=True)
def _quantise_small_catalogues(monkeypatch):
    monkeypatch.setattr(index, "MOST_EXACT", 100)
    monkeypatch.setattr(index, "_FEW", 100)


@pytest.mark.parametrize("shape", SHAPES)
def test_it_finds_the_nearest_whatever_the_shape_query_or_filter(shape):
    rng = np.random.default_rng(1)
    vectors, order = SHAPES[shape].astype(np.float32), rng.permutation(COUNT)
    loaded = load_index(build_index(vectors, order, {}), order.astype(np.int32))
    assert isinstance(loaded, index.Quantised)
    units = unit(vectors)
    far_side = units @ units[0] < np.quantile(units @ units[0], 0.2)
    for mixed, mask in ((1, np.ones(COUNT, bool)), (3, np.ones(COUNT, bool)), (1, far_side)):
        recalls = []
        for seeds in rng.integers(COUNT, size=(30, mixed)):
            exact = np.where(mask, units @ unit(units[seeds].sum(axis=0)), -2)
            rows, cosines = loaded.search(unit(loaded.vectors(seeds).sum(axis=0)), 30, mask, is_mix=mixed > 1)
            assert cosines == pytest.approx(exact[rows], abs=0.01)
            recalls.append(np.isin(np.argsort(-exact)[:30], rows[np.argsort(-cosines)[:30]]).mean())
        assert np.mean(recalls) > 0.95


def test_vectors_that_are_all_the_same_still_fill_a_list():
    rows = np.arange(300, dtype=np.int32)
    loaded = load_index(build_index(np.ones((300, 8), np.float32), rows, {}), rows)
    found, cosines = loaded.search(loaded.vectors(rows[:1])[0], 30, np.ones(300, bool), is_mix=False)
    assert len(set(found)) >= 30
    assert cosines == pytest.approx(1, abs=1e-5)


def test_parts_are_reused_only_for_the_same_vectors_in_the_same_order():
    vectors, order = SHAPES["isotropic"][:50].astype(np.float32), np.arange(50)
    parts = build_index(vectors, order, {})
    assert build_index(vectors[::-1], order[::-1], parts)[CODES] is parts[CODES]
    assert build_index(vectors, order[::-1], parts)[CODES] != parts[CODES]
