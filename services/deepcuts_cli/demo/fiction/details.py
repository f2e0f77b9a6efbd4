"""The tables that only describe a track: genres, attributes, regions and lyrics."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_cli.demo.fiction.phrases import phrases
from deepcuts_cli.demo.fiction.vocabulary import LANGUAGES, SCENES
from deepcuts_cli.demo.fiction.world import World

# The share of artists who have a genre.
GENRE_SHARE = 0.85
TERRITORIES = ("BR", "DE", "JP", "SE", "US")
# The probability that an album is licensed in a territory.
LICENSED_SHARE = 0.85
EXPLICIT_SHARE = 0.03
EXPLICIT_SHARE_BY_FAMILY = {"hip hop": 0.5, "punk": 0.2, "metal": 0.15}
COUNTRIES = [country for language in LANGUAGES for country in language.countries]
# A track's popularity where its language is spoken and elsewhere. A country lists it from 1 up.
HOME_APPEAL = 1.0
FOREIGN_APPEAL = 0.02
COUNTRY_SPREAD = 0.8
LYRICS_SHARE = 0.04
LYRICS_LINES = 8


def genres(world: World, rng: np.random.Generator) -> Iterator[pa.Table]:
    """Each artist's own genre at distance 0, and its family at distance 1."""
    tracks = np.flatnonzero((rng.random(world.artists) < GENRE_SHARE)[world.artist])
    scene = world.scene[tracks]
    sizes = np.array([len(each.genres) for each in SCENES])
    choice = (rng.random(world.artists)[world.artist[tracks]] * sizes[scene]).astype(np.int64)
    own = pa.array([genre for each in SCENES for genre in each.genres])
    family = pa.array([each.family for each in SCENES])
    yield world.table(
        np.tile(tracks, 2),
        genre=pa.concat_arrays([own.take((np.cumsum(sizes) - sizes)[scene] + choice), family.take(scene)]),
        distance=np.repeat([0, 1], len(tracks)),
    )


def attributes(world: World, rng: np.random.Generator) -> Iterator[pa.Table]:
    licensed = (rng.random((world.albums, len(TERRITORIES))) < LICENSED_SHARE)[world.album]
    probabilities = np.array([EXPLICIT_SHARE_BY_FAMILY.get(scene.family, EXPLICIT_SHARE) for scene in SCENES])
    explicit = rng.random(world.size) < probabilities[world.scene]
    tracks, held = np.nonzero(np.column_stack([licensed, explicit, ~explicit]))
    yield world.table(
        tracks,
        name=pa.array(["territory"] * len(TERRITORIES) + ["explicit"] * 2).take(held),
        value=pa.array([*TERRITORIES, "true", "false"]).take(held),
    )


def regions(world: World, rng: np.random.Generator) -> Iterator[pa.Table]:
    at_home = np.array([[country in each.countries for country in COUNTRIES] for each in LANGUAGES])
    popularity = np.where(at_home, HOME_APPEAL, FOREIGN_APPEAL)[world.sung_language]
    popularity *= world.popularity[:, None]
    popularity *= rng.lognormal(0, COUNTRY_SPREAD, popularity.shape)
    tracks, country = np.nonzero(popularity >= 1)
    yield world.table(
        tracks, country=pa.array(COUNTRIES).take(country), popularity=popularity[tracks, country].round()
    )


def lyrics(world: World, rng: np.random.Generator) -> Iterator[pa.Table]:
    tracks = np.flatnonzero(rng.random(world.size) < LYRICS_SHARE)
    lines = phrases("line", np.repeat(world.sung_language[tracks], LYRICS_LINES), rng)
    songs = pa.ListArray.from_arrays(np.arange(len(tracks) + 1) * LYRICS_LINES, lines)
    yield world.table(tracks, text=pc.binary_join(songs, "\n"))
