"""The latent variables behind every table: who recorded what, in which scene, and how well it did."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from deepcuts_cli.demo.fiction.arrays import Floats, Ints, owners, serials, share_out
from deepcuts_cli.demo.fiction.vocabulary import ENGLISH, LANGUAGES, SCENES

MSD_TRACKS = 1_000_000
MSD_ARTISTS = 45_000
# Below 1, so that a small catalogue still has several artists in each scene.
ARTIST_GROWTH = 0.85
ALBUMS_PER_TRACK = 0.22
CAREER_YEARS = 10
# The share of songs that artists of other languages sing in English.
CROSSOVER = 0.05
# Standard deviations of logarithms.
OUTPUT_SPREAD = 0.8
FAME_SPREAD = 1.4
HIT_SPREAD = 1.4


@dataclass(frozen=True)
class World:
    """One entry per track, ordered by scene, native language, artist and album: neighbours are alike."""

    scene: Ints
    native_language: Ints
    artist: Ints
    album: Ints
    year: Ints
    sung_language: Ints
    popularity: Floats
    # The number in the track's id. It is random, so ids give away nothing of the above.
    serial: Ints

    @property
    def size(self) -> int:
        return len(self.serial)

    @property
    def artists(self) -> int:
        return int(self.artist[-1]) + 1

    @property
    def albums(self) -> int:
        return int(self.album[-1]) + 1

    @cached_property
    def sorted_ids(self) -> pa.Array:
        return serials("fic-", self.size)

    def table(self, tracks: Ints, **columns: object) -> pa.Table:
        """Rows about `tracks`, in the order of their ids."""
        serial = self.serial[tracks]
        order = np.argsort(serial, kind="stable")
        return pa.table(columns).take(order).add_column(0, "track_id", self.sorted_ids.take(serial[order]))


def invent_world(tracks: int, rng: np.random.Generator) -> World:
    albums = max(1, round(tracks * ALBUMS_PER_TRACK))
    artists = min(albums, max(1, round(MSD_ARTISTS * (tracks / MSD_TRACKS) ** ARTIST_GROWTH)))
    scene, language = _scenes_and_languages(artists, rng)
    album_artist = owners(share_out(albums, rng.lognormal(0, OUTPUT_SPREAD, artists), 1, rng))
    album = owners(share_out(tracks, rng.lognormal(0, OUTPUT_SPREAD, albums), 1, rng))
    artist = album_artist[album]
    earliest, latest = np.array([each.years for each in SCENES])[scene].T
    debut = rng.integers(earliest, latest, artists, endpoint=True)
    return World(
        scene=scene[artist],
        native_language=language[artist],
        artist=artist,
        album=album,
        year=debut[artist] + rng.integers(CAREER_YEARS, size=albums)[album],
        sung_language=np.where(rng.random(tracks) < CROSSOVER, ENGLISH, language[artist]),
        popularity=rng.lognormal(0, FAME_SPREAD, artists)[artist] * rng.lognormal(0, HIT_SPREAD, tracks),
        serial=rng.permutation(tracks),
    )


def _scenes_and_languages(artists: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    weights = np.array(
        [[each.share * scene.languages.get(each.code, 1) for each in LANGUAGES] for scene in SCENES]
    )
    weights = weights / weights.sum(axis=1, keepdims=True) * [[scene.share] for scene in SCENES]
    return np.divmod(owners(share_out(artists, weights.ravel(), 0, rng)), len(LANGUAGES))
