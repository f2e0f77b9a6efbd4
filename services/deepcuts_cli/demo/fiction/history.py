"""A timed log of some more listeners, who play albums in order and whose tastes move on."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from deepcuts_cli.demo.fiction.arrays import owners, places, serials, spans
from deepcuts_cli.demo.fiction.tastes import Tastes
from deepcuts_cli.demo.fiction.world import World

TRACKS_PER_LISTENER = 10
MOST_LISTENERS = 2_000
# A listener has one taste in each period, and plays a few runs in it.
PERIODS = 3
PERIOD_SECONDS = 60 * 86_400
RUNS_PER_PERIOD = 5
# A run is a few stretches of neighbouring tracks, which share an album or at least an artist.
STRETCHES_PER_RUN = 3
MEAN_STRETCH = 3
TRACK_SECONDS = 210
SKIP_SHARE = 0.06
# The start of 2024.
FIRST_SECOND = 1_704_067_200


def play_events(world: World, rng: np.random.Generator) -> Iterator[pa.Table]:
    ids = serials("fic-regular-", min(max(1, world.size // TRACKS_PER_LISTENER), MOST_LISTENERS))
    choices = np.full(len(ids) * PERIODS, RUNS_PER_PERIOD * STRETCHES_PER_RUN)
    taste, serial = Tastes(world, rng).choose(choices, favourites=1)
    first = np.argsort(world.serial)[serial[np.argsort(taste + rng.random(len(taste)))]]
    runs = taste * RUNS_PER_PERIOD + places(np.bincount(taste)) // STRETCHES_PER_RUN

    lengths = np.minimum(rng.geometric(1 / MEAN_STRETCH, len(first)), spans(world.artist)[1][first] - first)
    stretch = owners(lengths)
    track, run = first[stretch] + places(lengths), runs[stretch]
    listener, turn = np.divmod(run, PERIODS * RUNS_PER_PERIOD)
    turn_seconds = PERIOD_SECONDS // RUNS_PER_PERIOD
    began = FIRST_SECOND + turn * turn_seconds + rng.integers(turn_seconds // 2, size=run.max() + 1)[run]
    yield pa.table(
        {
            "user_id": ids.take(listener),
            "track_id": world.sorted_ids.take(world.serial[track]),
            "played_at": began + places(np.bincount(run)) * TRACK_SECONDS,
            "skipped": rng.random(len(track)) < SKIP_SHARE,
        }
    )
