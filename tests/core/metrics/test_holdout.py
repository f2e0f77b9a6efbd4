"""Which listeners and playlists are held out, and what a ranker is told of them."""

import numpy as np
import pytest
from scipy import sparse

from deepcuts.tag_graph.v1.sync_pb2 import Edit
from deepcuts_core.metrics.baskets import basket_matrix, basket_names
from deepcuts_core.metrics.holdout import draw_case, eligible
from deepcuts_core.metrics.listening import Listening
from tests.harness.in_process import catalogue_from
from tests.reference.catalogue import BLANK_TRACK, Model


def baskets_of(sizes):
    return sparse.csr_array(np.arange(max(sizes)) < np.array(sizes)[:, None])


def test_baskets_are_sets_that_follow_edits():
    model = Model()
    model.tracks = dict.fromkeys("abcd", BLANK_TRACK)
    plays = [("ann", "a"), ("ann", "b"), ("bob", "c"), ("cy", "d")]
    model.add_listens((*play, 3, None, None, None) for play in plays)
    model.upsert_playlists({"kept": ["c", "a", "c", "d"], "replaced": ["a"]})
    edits = [
        Edit(delete_tracks={"track_ids": ["d"]}),
        Edit(erase_listener={"user_id": "bob"}),
        Edit(add_listens={"listens": [{"user_id": "ann", "track_id": "c", "plays": 1}]}),
        Edit(upsert_playlists={"playlists": [{"playlist_id": "replaced", "track_ids": ["b", "b"]}]}),
    ]
    catalogue = catalogue_from(model).apply(edits)
    matrix = basket_matrix(catalogue).toarray()
    assert sorted(sorted(catalogue.track_ids[row] for row in np.flatnonzero(one)) for one in matrix) == [
        ["a", "b", "c"],
        ["a", "c"],
        ["b"],
    ]
    assert matrix.max() == 1
    names, runs = basket_names(catalogue), Listening.of(catalogue).runs
    assert sorted(names) == ["listeners/ann", "playlists/kept", "playlists/replaced"]
    orders = {
        names[basket]: "".join(map(catalogue.track_ids.__getitem__, runs.run(at).tolist()))
        for at, basket in enumerate(runs.baskets)
    }
    assert (len(runs.baskets), orders) == (2, {"playlists/kept": "cac", "playlists/replaced": "bb"})


def test_a_sample_keeps_whole_baskets_with_their_runs():
    model = Model()
    model.tracks = dict.fromkeys(map(str, range(404)), BLANK_TRACK)
    model.upsert_playlists({f"p{first}": [str(first + step) for step in range(5)] for first in range(400)})
    listening = Listening.of(catalogue_from(model))
    sample = listening.sample(1000)
    assert 850 < sample.baskets.nnz == len(sample.runs.rows) < 1150
    for at, basket in enumerate(sample.runs.baskets):
        assert sample.baskets[[basket]].indices.tolist() == sorted(sample.runs.run(at))
    assert listening.sample(2000) is listening


@pytest.mark.parametrize(("long_ones", "first"), [(249, 1), (250, 3)])
def test_short_baskets_take_part_only_where_long_ones_are_few(long_ones, first):
    sizes = [3, 4, 14, *[15] * long_ones]
    assert eligible(baskets_of(sizes)).tolist() == list(range(first, len(sizes)))


@pytest.mark.parametrize(("size", "seeds"), [(4, 2), (14, 7), (15, 10), (100, 10)])
def test_a_basket_is_split_into_seeds_and_wanted_tracks(size, seeds):
    case = draw_case(baskets_of([1, size]), 1, np.random.default_rng(0))
    assert (len(case.seeds), sorted([*case.seeds, *case.relevant])) == (seeds, list(range(size)))
