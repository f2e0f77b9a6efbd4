"""The listens and playlists tables, in pieces that each hold whole listeners or playlists."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from deepcuts_cli.demo.fiction.arrays import Ints, places, serials
from deepcuts_cli.demo.fiction.playlist_titles import playlist_titles
from deepcuts_cli.demo.fiction.tastes import Tastes
from deepcuts_cli.demo.fiction.world import World

PEOPLE_PER_PIECE = 20_000
# Like the MSD's Taste Profile: a listener per track, with 10 tracks or more, and 48 on average.
FEWEST_LISTENS = 10
MEAN_LISTENS = 48.6
# A catalogue grows faster than its audience. This many make 200 million listens.
MOST_LISTENERS = 4_150_000
LENGTH_SPREAD = 1.2
LONGEST = 4_400
FAVOURITES_PER_LISTENER = 3
LISTENER_ID_BYTES = 18
# Rounded up, this log-normal gives a mean of 2.9 plays, and a single play for 59% of listens.
PLAYS_LOG_MEAN = -0.35
PLAYS_SPREAD = 1.55
TRACKS_PER_PLAYLIST = 5
SHORTEST_PLAYLIST = 8
MEAN_PLAYLIST = 22


def listens(world: World, rng: np.random.Generator) -> Iterator[pa.Table]:
    tastes = Tastes(world, rng)
    for sizes in _lengths(min(world.size, MOST_LISTENERS), FEWEST_LISTENS, MEAN_LISTENS, rng):
        listener, serial = tastes.choose(sizes, FAVOURITES_PER_LISTENER)
        ids = rng.bytes(LISTENER_ID_BYTES * len(sizes)).hex(" ", LISTENER_ID_BYTES).split()
        yield pa.table(
            {
                "user_id": pa.array([f"fic-{each}" for each in ids]).take(listener),
                "track_id": world.sorted_ids.take(serial),
                "plays": np.ceil(rng.lognormal(PLAYS_LOG_MEAN, PLAYS_SPREAD, len(serial))),
            }
        )


def playlists(world: World, rng: np.random.Generator) -> Iterator[pa.Table]:
    tastes = Tastes(world, rng)
    scene_by_serial, (title_rng,) = world.scene[np.argsort(world.serial)], rng.spawn(1)
    ids = serials("fic-playlist-", max(1, world.size // TRACKS_PER_PLAYLIST))
    for piece, sizes in enumerate(_lengths(len(ids), SHORTEST_PLAYLIST, MEAN_PLAYLIST, rng)):
        playlist, serial = tastes.choose(sizes, favourites=1)
        shuffled = np.argsort(playlist + rng.random(len(playlist)))
        # A playlist is named after the scene of its first track.
        first = serial[shuffled][playlist.searchsorted(np.arange(len(sizes)))]
        yield pa.table(
            {
                "playlist_id": ids.take(piece * PEOPLE_PER_PIECE + playlist),
                "track_id": world.sorted_ids.take(serial[shuffled]),
                "position": places(np.bincount(playlist)),
                "playlist_title": playlist_titles(scene_by_serial[first], title_rng).take(playlist),
            }
        )


def _lengths(people: int, least: int, mean: float, rng: np.random.Generator) -> list[Ints]:
    """How many tracks each person chooses, piece by piece."""
    extra = (mean - least) * rng.lognormal(-(LENGTH_SPREAD**2) / 2, LENGTH_SPREAD, people)
    lengths = np.minimum(least + np.rint(extra).astype(np.int64), LONGEST)
    return np.split(lengths, range(PEOPLE_PER_PIECE, people, PEOPLE_PER_PIECE))
