"""The blend's numeric parts, against the libraries that they stand in for and against plain code."""

import math
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy import sparse
from threadpoolctl import threadpool_limits

from deepcuts_core.catalogue.baskets import TrackSets
from deepcuts_core.kernels.accumulators import EVERY_ROW
from deepcuts_core.kernels.arrays import frozen, starts_of
from deepcuts_recommender.rankers.blend.listening import Keys, Listening, Sets
from deepcuts_recommender.rankers.blend.network import Network
from deepcuts_recommender.rankers.blend.seed_profiles import SeedProfiles
from deepcuts_recommender.rankers.blend.source import Query, TrainingData
from deepcuts_recommender.rankers.blend.sources.als import AlsSource, Factors, fold_in
from deepcuts_recommender.rankers.blend.sources.neighbours import Neighbours, NeighbourSource
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.rankers.ranker import Allowed, best_of, shortlist
from deepcuts_recommender.rankers.shortlist import falling_order
from tests.harness.in_process import catalogue_from
from tests.reference.catalogue import BLANK_TRACK, Model


@pytest.mark.parametrize("seed_count", [1, 8])
def test_folding_in_a_listener_scores_tracks_as_implicit_does(seed_count):
    baskets = sparse.csr_array((np.random.default_rng(0).random((200, 60)) < 0.15).astype(np.float32))
    with threadpool_limits(1, "blas"):
        als = AlsSource(factors=16, regularisation=5).train(TrainingData.of(baskets)).model
    seeds, weights = np.arange(seed_count, dtype=np.int32) * 7, np.ones(seed_count)
    listener = sparse.csr_matrix((weights, seeds, [0, seed_count]), (1, 60), np.float32)
    expected = als.item_factors @ als.recalculate_user(0, listener)
    factors = Factors.whitened(als.item_factors, 5)
    cosines, lengths = factors.cosines(seeds, np.arange(60, dtype=np.int32))
    parts = fold_in(*factors.cosines(seeds, seeds), weights, AlsSource.confidence)
    # The factors are rounded to 8 bits.
    assert (parts * lengths[seeds]) @ cosines * lengths == pytest.approx(expected, abs=0.02)
    assert expected.max() > 0.5


def test_a_bounded_fit_gives_factors_to_the_most_popular_tracks_and_says_so():
    # Listeners have either the even tracks or the odd ones, and the last 20 are the most popular.
    chances = np.where(np.arange(60) < 40, 0.1, 0.6) * (np.arange(400)[:, None] % 2 == np.arange(60) % 2)
    baskets = sparse.csr_array((np.random.default_rng(0).random(chances.shape) < chances).astype(np.float32))
    source = AlsSource(factors=2, regularisation=5, most_tracks=20, most_listens=baskets.nnz // 2)
    with threadpool_limits(1, "blas"):
        fitted = source.fit(TrainingData.of(baskets))
        ranked = fitted.baselines["ALS"](np.array([0, 40, 42], np.int32))
    assert len(fitted.tables["factors"]) == 20
    assert set(ranked[:8]) == set(range(44, 60, 2))
    assert fitted.caveats == [
        "ALS learned from a sample of 50% of the listens.",
        "ALS knows only the 20 most popular tracks.",
    ]


def test_a_track_with_no_factors_has_zeros():
    factors = Factors(frozen(np.array([[4, 3], [3, 4]], np.int8)), frozen(np.array([1, 0.5], np.float32)))
    cosines, lengths = factors.cosines(np.array([0, -1, 2], np.int32), np.array([1, -1, 2], np.int32))
    assert cosines == pytest.approx(np.array([[0.96, 0, 0], [0, 0, 0], [0, 0, 0]]))
    assert lengths.tolist() == [2.5, 0, 0]


@pytest.mark.parametrize(("hidden", "members"), [((8, 4), 3), ((), 1)])
def test_a_stored_ensemble_gives_the_mean_of_its_networks_odds(hidden, members):
    rng, widths = np.random.default_rng(0), (3, *hidden, 1)
    inputs = rng.normal(size=(300, 3)).astype(np.float32)
    weights = tuple(rng.normal(size=(members, *shape)).astype(np.float32) for shape in pairwise(widths))
    biases = tuple(rng.normal(size=(members, 1, width)).astype(np.float32) for width in widths[1:])
    stored = Network(inputs.min(axis=0), inputs.max(axis=0), weights, biases).arrays("mine")
    network, signal = Network.from_arrays(stored, "mine"), inputs
    for layer in range(len(weights)):
        signal = (signal.clip(0) if layer else signal) @ weights[layer] + biases[layer]
    assert network.log_odds(inputs) == pytest.approx(signal.mean(axis=0)[:, 0], abs=1e-3)
    assert network.log_odds(np.full((1, 3), 1e9, np.float32)) == network.log_odds(inputs.max(axis=0)[None])


@pytest.mark.parametrize("seed_count", [1, 9])
def test_the_seeds_table_gives_the_cosines_of_the_profiles(seed_count):
    rng, model = np.random.default_rng(seed_count), Model()
    for track in map(str, range(40)):
        model.tracks[track] = BLANK_TRACK | {"artist": str(rng.choice(["", "Nina", "Moon feat. Nina"]))}
        model.tags[track] = {f"tag {tag}": int(rng.choice([0, 5, 100])) for tag in range(rng.integers(8))}
        model.genres[track] = {f"tag {genre}": 1 for genre in rng.integers(12, size=rng.integers(3))}
    profiles, rows = Corpus.of(catalogue_from(model), None).profiles, rng.permutation(40)
    seeds = profiles.seed_vectors(rows[:seed_count].tolist(), ())
    expected = profiles.cosines(profiles.vectors(rows), seeds)
    cosines, first_traits = SeedProfiles.of(profiles, seeds).cosines(profiles, rows.astype(np.int32))
    assert pytest.approx(expected, rel=0.02) == cosines.T
    assert first_traits.tolist() == [[*profiles.traits.of_tracks([row]).tags, -1][0] for row in rows]
    assert len(np.unique(expected)) > 10


def track_sets(baskets):
    rows = np.array([row for basket in baskets for row in sorted(basket)], np.int32)
    return TrackSets(frozen(starts_of(np.array(list(map(len, baskets)), np.int64))), frozen(rows))


def plain_votes(baskets, listeners, seeds, left_out, most):
    """By row: the three votes, and for each seed the neighbours that hold both."""
    rarity = {seed: w * math.log((2 + len(baskets)) / (1 + listeners[seed])) for seed, w in seeds.items()}
    overlaps = [sum(rarity[seed] for seed in seeds.keys() & one) / sum(rarity.values()) for one in baskets]
    near = {
        at: overlap**2 / len(baskets[at])
        for at, overlap in enumerate(overlaps)
        if overlap and at not in left_out
    }
    near = dict(sorted(near.items(), key=lambda pair: -pair[1])[:most])
    total, total_of_squares = sum(near.values()), sum(closeness**2 for closeness in near.values())
    votes, together = np.zeros((len(listeners), 3)), np.zeros((len(listeners), len(seeds)))
    for at, closeness in near.items():
        basket = baskets[at]
        walk = sum(seeds[seed] / listeners[seed] for seed in seeds.keys() & basket) / sum(seeds.values())
        for row in basket:
            votes[row] += (walk / len(basket), closeness / total, closeness**2 / total_of_squares)
            together[row] += [seed in basket for seed in seeds]
    return votes, together


@pytest.mark.parametrize(("basket_count", "seed_count"), [(12, 1), (40, 5), (900, 64)])
def test_the_neighbours_votes_match_plain_code(basket_count, seed_count):
    rng = np.random.default_rng(seed_count)
    baskets = [set(rng.integers(80, size=rng.integers(1, 40)).tolist()) for _ in range(basket_count)]
    counts = Counter(row for basket in baskets for row in basket)
    listeners = np.array([counts[row] for row in range(80)], np.int32)
    seeds = {row: rng.uniform(0.1, 1) for row, _ in counts.most_common(seed_count)}
    own, hidden = [at for at, basket in enumerate(baskets) if seeds.keys() & basket][:2]

    keys = Keys(*(np.arange(count, dtype=np.uint64) for count in (7, basket_count - 7, 80)))
    listening = Listening.of(Sets(track_sets(baskets[:7]), track_sets(baskets[7:])), keys, 1500, 300)
    listening = replace(listening, sizes=frozen(listening.sizes * (listening.baskets != hidden)))
    rows, weights = frozen(np.array(list(seeds), np.int32)), np.array(list(seeds.values()))
    found = Neighbours(
        NeighbourSource(), listening, listeners, Query(rows, weights), frozen(listening.ranks[[own]])
    )
    votes, together = plain_votes(baskets, listeners, seeds, {own, hidden}, NeighbourSource.neighbours)

    asked = np.arange(79, 0, -2, dtype=np.int32)
    assert pytest.approx(votes[asked], rel=1e-4) == found.votes(asked)[0]
    assert found.votes(asked)[1].tolist() == together[asked].tolist()
    both, of_seeds, own_listeners = together[asked], listeners[rows], listeners[asked, None]
    cosines, shares = both / np.sqrt((own_listeners + 2) * (of_seeds + 2)), weights / weights.sum()
    features = found.describe(asked).features
    for name, expected in {
        "walk": np.log1p(1e6 * votes[asked, 0]),
        "near_votes": np.log1p(1e4 * votes[asked, 1]),
        "nearest_votes": np.log1p(1e4 * votes[asked, 2]),
        "max_cosine": cosines.max(axis=1),
        "mean_cosine": cosines @ shares,
        "squared_cosine": cosines**2 @ shares,
        "seeds_covered": (both > 0) @ shares,
        "mean_log_cosine": np.log1p(100 * cosines) @ shares,
        "max_share_of_seed": (both / (of_seeds + 3)).max(axis=1),
        "max_share_of_track": (both / (own_listeners + 3)).max(axis=1),
    }.items():
        assert features[name] == pytest.approx(expected, rel=1e-4), name
    held, by_walk, by_nearness = found.first_votes(40 * basket_count)
    assert sorted(held) == np.flatnonzero(votes[:, 0]).tolist() != []
    damping = (1 + listeners[held]) ** -NeighbourSource.walk_damping
    assert by_walk == pytest.approx(votes[held, 0] * damping, rel=1e-4)
    assert by_nearness == pytest.approx(votes[held, 1], rel=1e-4)
    of_the_nearest, _ = plain_votes(baskets, listeners, seeds, {own, hidden}, 1)
    assert sorted(found.first_votes(1)[0]) == np.flatnonzero(of_the_nearest[:, 0]).tolist()


@pytest.mark.parametrize("seed", range(40))
def test_a_shortlist_has_the_rows_that_a_full_sort_puts_first(seed):
    rng = np.random.default_rng(seed)
    size, count = rng.choice([0, 5, 300, 3000]), int(rng.choice([1, 20, 400]))
    rows, tie_keys = rng.permutation(3000)[:size].astype(np.int32), rng.permutation(3000).astype(np.uint64)
    # Few values make ties, and a wide range reaches the smallest floats.
    values = rng.normal(size=rng.choice([3, 3000])) * rng.choice([1, 1e-41, 1e30])
    scores = rng.choice([0, *values], size).astype(np.float32)
    if seed % 2:
        # These go beyond the range of single precision, or differ by less than it can tell.
        scores = scores * rng.choice([1e-200, 1, 1e200]) * (1 + rng.integers(3, size=size) * 1e-12)
    mask = rng.random(rng.choice([0, 3000])) < 0.6
    allowed = Allowed.among(frozen(mask)).without(rows[rng.random(size) < rng.choice([0, 0.5])])

    passing = np.flatnonzero(np.isin(rows, allowed.of(rows)) & (scores > 0))
    expected = sorted(passing, key=lambda at: (-scores[at], tie_keys[rows[at]]))[:count]
    assert sorted(shortlist(rows, scores, count, allowed, frozen(tie_keys))) == sorted(expected)
    best = best_of(rows, scores, count, allowed, tie_keys)
    assert (best.rows.tolist(), best.scores.tolist()) == (rows[expected].tolist(), scores[expected].tolist())


def test_a_shortlist_is_full_even_if_only_the_scores_that_it_samples_are_high():
    rows, scores = np.arange(800, dtype=np.int32), np.tile(np.arange(8, 0, -1, dtype=np.float32), 100)
    found = shortlist(rows, scores, 200, Allowed.among(EVERY_ROW), frozen(rows.astype(np.uint64)))
    assert sorted(scores[found]) == [7] * 100 + [8] * 100


def test_the_falling_order_breaks_ties_by_their_keys():
    scores, ties = np.array([0, 2, 1e-40, 2, 3e38], np.float32), np.array([0, 2**32 - 1, 5, 7, 2**32 - 1])
    assert falling_order(scores, ties).tolist() == [4, 3, 1, 2, 0]
