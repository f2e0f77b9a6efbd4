"""A chart's remembered head gives what a pass over every track does."""

import numpy as np
import pytest

from deepcuts_core.kernels.accumulators import EVERY_ROW
from deepcuts_core.kernels.arrays import frozen
from deepcuts_recommender.rankers.popularity import HeadStarts, Popular, Popularity
from deepcuts_recommender.rankers.ranker import Allowed

TRACKS = 6000


@pytest.mark.parametrize("discovery", [0.5, 0.8])
@pytest.mark.parametrize("share", [1, 0.5, 0.01])
def test_the_top_is_that_of_sorting_every_allowed_track(discovery, share):
    rng, rows = np.random.default_rng(0), np.arange(TRACKS, dtype=np.int32)
    tie_keys = frozen(rng.integers(2**63, size=TRACKS, dtype=np.uint64))
    listeners, tag_counts = (frozen(rng.integers(most, size=TRACKS, dtype=np.int32)) for most in (9, 3))
    chart = Popular(Popularity.of(listeners, tag_counts), HeadStarts(tie_keys), discovery)
    mask = frozen(rng.random(TRACKS) < share) if share < 1 else EVERY_ROW
    allowed = Allowed.among(mask, narrow=share < 0.1).without(rows[::7])
    scores = np.array([sum(reason.contribution for reason in own) for own in chart.reasons(rows)])
    expected = allowed.of(np.lexsort((tie_keys, -scores)).astype(np.int32)).tolist()
    for count in (1, 30, 1500, TRACKS):
        assert chart.top(count, allowed).rows.tolist() == expected[:count]
