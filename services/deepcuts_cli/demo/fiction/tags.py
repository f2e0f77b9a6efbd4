"""The tags table.

What a traversal costs depends on how many tags each track has and how many tracks each tag has. Both are
fixed first, from curves measured on the MSD's Last.fm tags. Then tags go to tracks that they suit.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from deepcuts_cli.demo.fiction.arrays import Floats, Ints, owners, repeats, share_out
from deepcuts_cli.demo.fiction.tag_names import STRAY_FIT, common_tags, rare_tags
from deepcuts_cli.demo.fiction.tag_weights import tag_weights
from deepcuts_cli.demo.fiction.world import MSD_TRACKS, World

TAGGED_SHARE = 0.5
MSD_TAGS = 522_000
VOCABULARY_GROWTH = 0.7
# Quantile of tagged tracks: number of tags.
TAGS_PER_TRACK = {0: 1, 0.17: 2, 0.35: 4, 0.5: 6.6, 0.6: 10, 0.7: 15, 0.8: 25, 0.9: 48, 0.959: 100, 1: 100}
# Rank of a tag: tracks that carry it, per million. A rare tag gets these on top of its first two.
TRACKS_PER_TAG = {
    1: 101_000, 2: 71_000, 3: 56_000, 5: 48_000, 10: 34_000, 20: 24_700, 50: 15_700, 100: 8_900,
    300: 2_900, 1_000: 900, 3_000: 310, 10_000: 85, 30_000: 21, 100_000: 3.5, 10_000_000: 0.001,
}  # fmt: skip
# How loosely the number of tags follows popularity, as the standard deviation of a logarithm.
ATTENTION_SPREAD = 1.2
# How much common tags favour tracks with free slots. It sets the cost of heavily tagged seeds.
ROOM_POWER = 2.1
# How much artists of one scene differ in the words used for them.
ARTIST_SPREAD = 1.0
# A rare tag's uses lie around its home, about this many slots apart. The widest grows with the vocabulary.
DENSEST, MSD_SPARSEST = 20, 8_000
# How well a rare tag suits the tracks of its home scene.
RARE_FIT = 0.15
# A tag that landed twice on a track swaps with another such tag, within these growing shares of all slots.
SWAP_REACHES = (0.005, 0.01, 0.05, 1)


class Uses(NamedTuple):
    """Some tags' names, and for each use its track, its place in `names` and how well the two fit."""

    names: pa.Array
    track: Ints
    tag: Ints
    fit: Floats


def tags(world: World, rng: np.random.Generator) -> Iterator[pa.Table]:
    room = _tag_counts(world, rng)
    common = _common_uses(world, room, rng)
    slots = owners(room - np.bincount(common.track, minlength=world.size))
    rare = _rare_uses(world, slots, common.names.to_pylist(), rng)
    track, tag, weight = tag_weights(
        np.concatenate([common.track, rare.track]),
        np.concatenate([common.tag, len(common.names) + rare.tag]),
        np.concatenate([common.fit, rare.fit]),
        rng,
    )
    names = pa.concat_arrays([common.names, rare.names])
    yield world.table(track, tag=pa.DictionaryArray.from_arrays(tag, names), weight=weight)


def _tag_counts(world: World, rng: np.random.Generator) -> Ints:
    attention = world.popularity * rng.lognormal(0, ATTENTION_SPREAD, world.size)
    tagged = np.argsort(attention)[int(world.size * (1 - TAGGED_SHARE)) :]
    counts = np.zeros(world.size, dtype=np.int64)
    quantiles = np.linspace(0, 1, len(tagged))
    counts[tagged] = np.interp(quantiles, list(TAGS_PER_TRACK), list(TAGS_PER_TRACK.values()))
    return counts


def _share_of_tracks(ranks: Ints | int) -> Floats:
    known_ranks, sizes = np.log(list(TRACKS_PER_TAG.items())).T
    return np.asarray(np.exp(np.interp(np.log(ranks), known_ranks, sizes)) / MSD_TRACKS)


def _common_uses(world: World, room: Ints, rng: np.random.Generator) -> Uses:
    tagged = np.flatnonzero(room)
    room, artist = room[tagged], world.artist[tagged]
    words, tracks, fits = [], [], []
    for rank, (word, fit) in enumerate(common_tags(world, tagged), start=1):
        size = min(round(world.size * float(_share_of_tracks(rank))), int(np.count_nonzero(room)))
        weights = fit * room**ROOM_POWER * rng.lognormal(0, ARTIST_SPREAD, world.artists)[artist]
        # The winners of an exponential race are a weighted sample without replacement.
        chosen = np.sort(np.argpartition(-weights / rng.exponential(size=len(weights)), size - 1)[:size])
        room[chosen] -= 1
        words.append(word)
        tracks.append(tagged[chosen])
        fits.append(fit[chosen])
    tag = owners(np.array([len(each) for each in tracks]))
    return Uses(pa.array(words), np.concatenate(tracks), tag, np.concatenate(fits))


def _rare_uses(world: World, slots: Ints, common: list[str], rng: np.random.Generator) -> Uses:
    """Fills each free slot with a tag whose home is near, so that a tag keeps to an artist or a scene."""
    growth = (world.size / MSD_TRACKS) ** VOCABULARY_GROWTH
    sizes = _rare_sizes(round(MSD_TAGS * growth), len(slots), len(common), rng)
    homes = _homes(sizes, rng)
    spacing = DENSEST * (MSD_SPARSEST * growth / DENSEST) ** rng.random(len(sizes))
    tag = owners(sizes)
    tag = tag[_jitter(homes[tag], (sizes * spacing)[tag], len(slots), rng)]
    track, tag = _without_duplicates(slots, tag, rng)
    scene = world.scene[slots[homes]]
    fit = np.where(scene[tag] == world.scene[track], RARE_FIT, STRAY_FIT)
    return Uses(rare_tags(scene, common), track, tag, fit)


def _rare_sizes(vocabulary: int, slots: int, common: int, rng: np.random.Generator) -> Ints:
    """How many slots each rare tag fills. Half of the tags fill one."""
    half = min(vocabulary // 2, slots // 4)
    if half == 0:
        return np.ones(slots, dtype=np.int64)
    reused = share_out(slots - half, _share_of_tracks(common + 1 + np.arange(half)), 2, rng)
    return np.concatenate([reused, np.ones(half, dtype=np.int64)])


def _homes(sizes: Ints, rng: np.random.Generator) -> Ints:
    """The middle slot of each tag when they lie end to end in random order, which crowds no scene."""
    order = rng.permutation(len(sizes))
    return (np.cumsum(sizes[order]) - (sizes[order] + 1) // 2)[np.argsort(order)]


def _jitter(slots: Ints, reach: Floats | float, count: int, rng: np.random.Generator) -> Ints:
    """The order of `slots` once each has moved by about `reach`, on a ring of `count`."""
    return np.argsort(rng.laplace(slots, reach) % count)


def _without_duplicates(track: Ints, tag: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    count = len(track)
    for reach in SWAP_REACHES:
        duplicates = np.sort(repeats(track * count + tag))
        tag[duplicates] = tag[duplicates][_jitter(duplicates, reach * count, count, rng)]
    duplicates = repeats(track * count + tag)
    return np.delete(track, duplicates), np.delete(tag, duplicates)
