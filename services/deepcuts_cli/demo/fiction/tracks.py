"""The tracks table: titles, credits, albums and language labels."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_cli.demo.fiction.arrays import Ints, join, pick, serials, spans
from deepcuts_cli.demo.fiction.phrases import names
from deepcuts_cli.demo.fiction.vocabulary import LANGUAGES
from deepcuts_cli.demo.fiction.world import World

LABELLED_SHARE = 0.7
VERSION_SHARE = 0.03
VERSIONS = (" (Live)", " - Live", " (Remastered)", " - Remastered", " (Acoustic)", " (Radio Edit)")
GUEST_SHARE = 0.025


def tracks(world: World, rng: np.random.Generator) -> Iterator[pa.Table]:
    codes = pa.array([language.code for language in LANGUAGES])
    unlabelled = rng.random(world.size) >= LABELLED_SHARE
    yield world.table(
        np.arange(world.size),
        title=_titles(world, rng),
        artist=_credits(world, rng),
        artist_id=serials("fic-artist-", world.artists).take(rng.permutation(world.artists)[world.artist]),
        album=_albums(world, rng),
        year=world.year,
        language=codes.take(pa.array(world.sung_language, mask=unlabelled)),
    )


def _titles(world: World, rng: np.random.Generator) -> pa.Array:
    titles = names("title", world.sung_language, world.artist, rng)
    original = rng.integers(*spans(world.artist))
    chosen = rng.random(world.size) < VERSION_SHARE
    is_version = chosen & ~chosen[original] & (world.sung_language == world.sung_language[original])
    return pc.if_else(is_version, join(titles.take(original), pick(VERSIONS, world.size, rng)), titles)


def _credits(world: World, rng: np.random.Generator) -> pa.Array:
    languages = world.native_language[_first_tracks(world.artist)]
    artists = names("artist", languages, languages, rng)
    guest = world.artist[rng.integers(*spans(world.scene))]
    has_guest = (rng.random(world.size) < GUEST_SHARE) & (guest != world.artist)
    lead = artists.take(world.artist)
    return pc.if_else(has_guest, join(lead, " feat. ", artists.take(guest)), lead)


def _albums(world: World, rng: np.random.Generator) -> pa.Array:
    first = _first_tracks(world.album)
    return names("album", world.native_language[first], world.artist[first], rng).take(world.album)


def _first_tracks(groups: Ints) -> Ints:
    return np.flatnonzero(np.diff(groups, prepend=-1))
