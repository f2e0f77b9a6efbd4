"""Sets of tracks that one person might choose."""

import numpy as np

from deepcuts_cli.demo.fiction.arrays import Ints, owners, spans
from deepcuts_cli.demo.fiction.vocabulary import LANGUAGES
from deepcuts_cli.demo.fiction.world import World

# Each track holds tickets in proportion to its popularity, so a weighted draw is one array look-up.
TICKETS_PER_TRACK = 16
# Artists in a circle, which is a corner of a scene.
CIRCLE_ARTISTS = 12
# The probability that a choice shares a favourite's artist, circle, scene and language, scene, or nothing.
REACH_PROBABILITIES = (0.25, 0.27, 0.33, 0.07, 0.08)
# The probability that a person's further favourites are in the language of their first.
LOYALTY = 0.85
TOP_UPS = 6


class Tastes:
    """A taste is a few favourite tracks. Its owner chooses popular tracks that lie near them."""

    def __init__(self, world: World, rng: np.random.Generator) -> None:
        self._world, self._rng = world, rng
        due = world.popularity * TICKETS_PER_TRACK / world.popularity.mean()
        tickets = (due + rng.random(world.size)).astype(np.int64)
        self._holder = np.repeat(np.arange(world.size, dtype=np.int32), tickets)
        first_ticket = np.concatenate([[0], np.cumsum(tickets)])
        # Indexed by start or stop, then reach, then track.
        self._ticket_range = np.stack(
            [first_ticket[np.array(spans(each))] for each in _reaches(world)], axis=1
        )

    def choose(self, sizes: Ints, favourites: int) -> tuple[Ints, Ints]:
        """About `sizes[i]` distinct tracks for person i, as sorted pairs of person and track serial."""
        world, liked = self._world, self._favourites(len(sizes), favourites)
        pairs = np.empty(0, dtype=np.int64)
        for _ in range(TOP_UPS):
            person = owners(sizes - np.bincount(pairs // world.size, minlength=len(sizes)))
            track = self._near(liked[person, self._rng.integers(favourites, size=len(person))])
            pairs = np.sort(np.concatenate([pairs, person * world.size + world.serial[track]]))
            pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        return np.divmod(pairs, world.size)

    def _favourites(self, people: int, each: int) -> Ints:
        drawn = self._rng.choice(self._holder, (people, each)).astype(np.int64)
        language = self._world.native_language[drawn]
        loyal = self._rng.random(drawn.shape) < LOYALTY
        for index in range(len(LANGUAGES)):
            replaced = loyal & (language[:, :1] == index) & (language != index)
            drawn[replaced] = self._rng.choice(drawn[language == index], replaced.sum())
        return drawn

    def _near(self, tracks: Ints) -> Ints:
        reach = self._rng.choice(len(REACH_PROBABILITIES), len(tracks), p=REACH_PROBABILITIES)
        start, stop = self._ticket_range[:, reach, tracks]
        return np.asarray(self._holder[self._rng.integers(start, stop)], dtype=np.int64)


def _reaches(world: World) -> list[Ints]:
    """Ever wider groups of tracks, in the order of REACH_PROBABILITIES."""
    local_scene = world.scene * len(LANGUAGES) + world.native_language
    circle = local_scene + world.artist // CIRCLE_ARTISTS
    return [world.artist, circle, local_scene, world.scene, np.zeros_like(world.scene)]
