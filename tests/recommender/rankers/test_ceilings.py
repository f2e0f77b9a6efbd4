"""The cosine's short cuts lose nothing, on a catalogue large enough to take all of them."""

import random

import numpy as np
import pytest

from deepcuts_core.kernels.accumulators import EVERY_ROW
from deepcuts_recommender.pipeline.view import prepare
from deepcuts_recommender.rankers.cosine.common_tags import BLOCK
from deepcuts_recommender.rankers.cosine.norms import MOST_EXCESS
from deepcuts_recommender.rankers.cosine.ranker import Cosine
from deepcuts_recommender.rankers.popularity import tilt, tilt_ceiling
from deepcuts_recommender.rankers.ranker import Allowed
from tests.harness.in_process import catalogue_from
from tests.recommender.rankers.test_cosine import applied, put
from tests.reference.catalogue import Model

TRACKS = BLOCK + 3000


def some_track(rng):
    """Tag 1 is on most tracks, and tag 500 on hardly any."""
    numbers = [int(rng.paretovariate(0.5)) for _ in range(rng.choice([1, 1, 2, 3, 9]))]
    tags = {f"tag {number}": rng.choice([100, 100, 37.3, 0.4]) for number in numbers}
    return {"artist": f"artist {rng.randrange(4000)}", "tags": tags, "genres": {rng.choice("abcde"): 0}}


@pytest.fixture(scope="module")
def views():
    """As imported, and after each batch of edits."""
    rng = random.Random(0)
    model = put(Model(), {str(number): some_track(rng) for number in range(TRACKS)})
    views = [prepare(catalogue_from(model), None)]
    for size in (1, 40, 3000):
        tracks = {str(rng.randrange(TRACKS + 9000)): some_track(rng) for _ in range(size)}
        edits = [applied(model, {key: track}) for key, track in tracks.items()]
        edits.append(applied(model, {"a": some_track(rng)}) if size == 1 else applied(model, "a"))
        views.append(prepare(views[-1].catalogue.apply(edits), views[-1]))
    return views


def test_rough_norms_are_close_and_do_not_depend_on_the_edits_that_led_to_a_catalogue(views):
    for view in views:
        rough = view.corpus.profiles.rough_inverse_norms
        exact = view.corpus.profiles.inverse_norms(np.arange(len(rough), dtype=np.int32))
        assert np.all((exact <= rough) & (rough <= exact * MOST_EXCESS))
        assert np.array_equal(rough, prepare(view.catalogue, None).corpus.profiles.rough_inverse_norms)


@pytest.mark.parametrize("discovery", [0, 0.5, 1])
@pytest.mark.parametrize("weights", [[1], [1] * 10, [1, -0.7, 0.5, -1]])
def test_the_top_is_that_of_scoring_every_track(views, weights, discovery):
    rng = random.Random(len(weights))
    for view in views:
        tie_keys = view.catalogue.track_ids.tie_keys
        seeds = rng.sample(range(TRACKS), len(weights))
        vectors = view.corpus.profiles.seed_vectors(seeds, ())
        ranker = Cosine(
            view.corpus.profiles,
            view.corpus.popularity,
            tie_keys,
            vectors,
            np.array(weights),
            seeds,
            discovery,
        )
        every_row = np.arange(len(tie_keys), dtype=np.int32)
        for mask in (EVERY_ROW, every_row % 50 == 0):
            allowed = Allowed(mask, every_row[:0]).without(np.array(seeds, np.int32))
            for count in (1, 30, 5000):
                found, expected = ranker.top(count, allowed), ranker._best_of(every_row, count, allowed)
                assert found.rows.tolist() == expected.rows.tolist()
                assert found.scores.tolist() == expected.scores.tolist()


def test_the_cosines_with_one_vector_are_those_with_any_number(views):
    profiles, rows = views[-1].corpus.profiles, np.arange(0, TRACKS, 97, dtype=np.int32)
    seed = profiles.vectors([0])
    expected = profiles.cosines(profiles.vectors(rows), seed)[:, 0]
    assert expected.any()
    assert profiles.cosines_with(rows, seed.features, seed.values).tolist() == expected.tolist()


@pytest.mark.parametrize("growth", [-4, -0.75, 0, 2.25, 4])
def test_the_ceiling_of_a_tilt_is_just_above_it(growth):
    ceilings = [tilt_ceiling(np.float32(growth), np.uint8(depth)) for depth in range(256)]
    ratios = ceilings / tilt(growth / 2, 1)
    assert 1 <= ratios.min() <= ratios.max() < 1.003
