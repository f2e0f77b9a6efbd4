"""Each track as a TF-IDF vector over its tags, genres and artists."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from deepcuts_core.catalogue.adjacency import Adjacency, TagLists, gathered, write_idf
from deepcuts_core.catalogue.traits import GENRE
from deepcuts_core.kernels.accumulators import Totals, zeroed_totals
from deepcuts_core.kernels.arrays import (
    Floats,
    Ints,
    Longs,
    Mask,
    Singles,
    TieKeys,
    frozen,
    texts,
)
from deepcuts_core.kernels.jit import kernel
from deepcuts_core.kernels.splicing import all_frozen
from deepcuts_recommender.rankers.cosine.common_tags import CommonTags
from deepcuts_recommender.rankers.cosine.norms import (
    Graphs,
    Weighted,
    exact_inverse_norms,
    rough_inverse_norms,
)
from deepcuts_recommender.rankers.cosine.personal_tags import are_personal
from deepcuts_recommender.rankers.reasons import Kind

# What a track's artist or nearest genre counts for, beside its strongest tag.
_TRAIT_SHARE = 0.5
# What a personal tag counts for in a track's vector: too little to matter, but a tag seed can still find it.
PERSONAL_SHARE = 0.05
# So many tracks' vectors fit in the CPU's cache.
_PIECE = 64
_SLOTS_PER_FEATURE, _SCATTER = 8, 2_654_435_761


class Vectors(NamedTuple):
    """Sparse vectors, end to end."""

    starts: Longs
    features: Ints
    values: Floats


@dataclass(frozen=True)
class Profiles:
    """Features are numbered with the tags first, and then the traits."""

    tags: Adjacency
    traits: Adjacency
    idf: Floats
    # By row, and up to 3% too high. It is 0 for a track with no features.
    rough_inverse_norms: Singles
    # By feature: the genre of the same name as a tag, and the other way round, or -1.
    twins: Ints
    # By feature: the tags that say nothing of the music.
    personal: Mask
    # By feature: the other tags that tracks share, or the genres in a catalogue that has no such tags.
    descriptive: Mask
    common_tags: CommonTags
    common_traits: CommonTags

    @classmethod
    def of(
        cls, tags: Adjacency, traits: Adjacency, row_count: int, track_count: int, before: "Profiles | None"
    ) -> "Profiles":
        """`before` has the profiles of the same snapshot with fewer of the edits."""
        known = before.personal[: before.first_trait] if before else are_personal(tags.tags.stored.array)
        added = tags.tags.added[len(known) - len(tags.tags.stored) :]
        personal = np.concatenate(
            [known, *([are_personal(texts(added))] if added else []), np.zeros(len(traits.tags), np.bool_)]
        )
        idf = _idf(tags.document_counts, traits.document_counts, track_count)
        idf[personal] *= PERSONAL_SHARE
        frozen(idf)
        if before:
            common = before.common_tags, before.common_traits
            norms, edited = before.rough_inverse_norms, tags.edited_since(before.tags)
            earlier = before.idf[: before.first_trait], before.idf[before.first_trait :]
        else:
            common = CommonTags.of(tags.tag_tracks, row_count), CommonTags.of(traits.tag_tracks, row_count)
            norms, edited, earlier = frozen(np.empty(0, np.float32)), tags.edited.rows, (idf[:0], idf[:0])
        norms = rough_inverse_norms(_weighted(tags, traits, idf), row_count, norms, earlier, edited)
        descriptive = _descriptive(tags, traits, personal)
        return cls(tags, traits, idf, frozen(norms), _twins(tags, traits), personal, descriptive, *common)

    @property
    def first_trait(self) -> int:
        return len(self.tags.tags)

    def tie_keys(self, features: Ints) -> TieKeys:
        """For features in rising order."""
        split = features.searchsorted(np.int32(self.first_trait))
        of_tags, of_traits = self.tags.tags.tie_keys, self.traits.tags.tie_keys
        return np.concatenate([of_tags[features[:split]], of_traits[features[split:] - self.first_trait]])

    def inverse_norms(self, rows: Ints) -> Singles:
        return exact_inverse_norms(_weighted(self.tags, self.traits, self.idf), rows)

    def named(self, tag: str) -> list[int]:
        """The features of the tag and of the genre that have this name."""
        as_tag, as_genre = self.tags.number(tag), self.traits.number(GENRE + tag)
        return (
            []
            + ([] if as_tag is None else [as_tag])
            + ([] if as_genre is None else [self.first_trait + as_genre])
        )

    def describe(self, feature: int) -> tuple[Kind, str]:
        if feature < self.first_trait:
            return Kind.TAG, self.tags.tags[feature]
        trait = self.traits.tags[feature - self.first_trait]
        return Kind.GENRE if trait.startswith(GENRE) else Kind.ARTIST, trait.partition(":")[2]

    def vectors(self, rows: Sequence[int] | Ints) -> Vectors:
        """Of length 1, or empty."""
        vectors = _joined(
            self.tags.lists, self.traits.lists, np.array(rows, np.int32), self.idf, self.first_trait
        )
        return Vectors(*all_frozen(vectors))

    def are_described(self, rows: Ints) -> Mask:
        """Which tracks have something that says what their music is like."""
        return _have_any(self.vectors(rows), self.descriptive)

    def seed_vectors(self, rows: Sequence[int], tags: Sequence[str]) -> Vectors:
        """The tracks' vectors, without their personal tags, and then the tags'.

        A name can be both a tag and a genre. A track that lacks tags, or lacks such genres, takes both forms.
        """
        starts, features, values = _as_seeds(self.vectors(rows), self.personal, self.twins, self.first_trait)
        if tags:
            named = [self.named(tag) for tag in tags]
            sizes = np.array(list(map(len, named)), np.int64)
            starts = np.append(starts, starts[-1] + np.cumsum(sizes))
            features = np.concatenate([features, *named]).astype(np.int32)
            values = np.append(values, 1 / np.sqrt(np.repeat(sizes, sizes)))
        return all_frozen(Vectors(starts, features, values))

    def cosines(self, some: Vectors, others: Vectors) -> Singles:
        """A row for each of `some`, and a column for each of `others`."""
        with zeroed_totals(len(self.idf), 2**31) as heads:
            return _cosines(some, others, heads)

    def cosines_with(self, rows: Ints, features: Ints, values: Floats) -> Singles:
        """What `cosines` gives for the rows and one vector, whose features are distinct, in less time."""
        lists, own = (self.tags.lists, self.traits.lists), np.array(rows, np.int32)
        return _cosines_with(lists, own, self.idf, self.first_trait, frozen(features), frozen(values))


def _weighted(tags: Adjacency, traits: Adjacency, idf: Floats) -> Graphs:
    split = len(tags.tags)
    return Weighted(tags.lists, tags.tag_tracks, idf[:split]), Weighted(
        traits.lists, traits.tag_tracks, idf[split:]
    )


def _twins(tags: Adjacency, traits: Adjacency) -> Ints:
    twins = np.full(len(tags.tags) + len(traits.tags), -1, np.int32)
    genres = traits.tags.with_prefix(GENRE)
    for genre in genres[traits.document_counts[genres] > 0].tolist():
        tag = tags.tags.number(traits.tags[genre].removeprefix(GENRE))
        if tag is not None and tags.document_counts[tag]:
            twins[tag], twins[len(tags.tags) + genre] = len(tags.tags) + genre, tag
    return twins


def _descriptive(tags: Adjacency, traits: Adjacency, personal: Mask) -> Mask:
    descriptive, split = np.zeros(len(personal), np.bool_), len(tags.tags)
    descriptive[:split] = (tags.document_counts > 1) & ~personal[:split]
    if not descriptive.any():
        descriptive[split + traits.tags.with_prefix(GENRE)] = True
    return descriptive


@kernel
def _idf(tag_counts: Ints, trait_counts: Ints, track_count: int) -> Floats:
    idf = np.empty(len(tag_counts) + len(trait_counts))
    write_idf(idf[: len(tag_counts)], tag_counts, track_count, 1.0)
    write_idf(idf[len(tag_counts) :], trait_counts, track_count, _TRAIT_SHARE)
    return idf


@kernel
def _joined(
    all_tags: TagLists, all_traits: TagLists, rows: Ints, idf: Floats, first_trait: int
) -> tuple[Longs, Ints, Floats]:
    tags, traits = gathered(all_tags, rows), gathered(all_traits, rows)
    starts = tags.starts + traits.starts
    features, values = np.empty(starts[-1], np.int32), np.zeros(starts[-1])
    for own, first, before in ((tags, 0, traits.starts[:-1]), (traits, first_trait, tags.starts[1:])):
        for track, shift in enumerate(before):
            # Unsigned indexes skip the check for negative ones.
            start, stop = np.uint64(own.starts[track]), np.uint64(own.starts[track + 1])
            for edge in range(start, stop):
                at, feature, highest = edge + np.uint64(shift), first + own.tags[edge], own.weights[start]
                features[at] = feature
                if highest > 0:
                    values[at] = own.weights[edge] / highest * idf[np.uint64(feature)]
    return starts, features, _normalised(starts, values)


@kernel
def _have_any(vectors: Vectors, wanted: Mask) -> Mask:
    starts, features, values = vectors
    found = np.zeros(len(starts) - 1, np.bool_)
    for vector in range(len(found)):
        for at in range(starts[vector], starts[vector + 1]):
            if values[at] > 0 and wanted[features[at]]:
                found[vector] = True
                break
    return found


@kernel
def _as_seeds(vectors: Vectors, personal: Mask, twins: Ints, first_trait: int) -> tuple[Longs, Ints, Floats]:
    """Each vector without its personal features, and then the twins that it borrows."""
    starts, room = np.zeros(len(vectors.starts), np.int64), 2 * len(vectors.features)
    features, values, size = np.empty(room, np.int32), np.empty(room), 0
    for seed in range(len(starts) - 1):
        has_tags = has_genres = False
        for at in range(vectors.starts[seed], vectors.starts[seed + 1]):
            feature = vectors.features[at]
            if not personal[feature]:
                features[size], values[size] = feature, vectors.values[at]
                size += 1
                has_tags |= feature < first_trait
                has_genres |= (feature >= first_trait) & (twins[feature] >= 0)
        if not (has_tags and has_genres):
            for at in range(starts[seed], size):
                twin = twins[features[at]]
                if twin >= 0 and not personal[twin]:
                    features[size], values[size] = twin, values[at]
                    size += 1
        starts[seed + 1] = size
    return starts, features[:size], _normalised(starts, values[:size])


@kernel
def _normalised(starts: Longs, values: Floats) -> Floats:
    for vector in range(len(starts) - 1):
        own, square = values[starts[vector] : starts[vector + 1]], 0.0
        for value in own:
            square += value**2
        if square > 0:
            own /= math.sqrt(square)
    return values


@kernel
def _cosines_with(
    lists: tuple[TagLists, TagLists],
    rows: Ints,
    idf: Floats,
    first_trait: int,
    features: Ints,
    values: Floats,
) -> Singles:
    # The vector goes in a hash table, which stays in the CPU's cache.
    last = 63
    while last < _SLOTS_PER_FEATURE * len(features):
        last = 2 * last + 1
    keys, by_slot = np.full(last + 1, -1, np.int32), np.zeros(last + 1)
    for at, feature in enumerate(features):
        slot = _slot(keys, np.int64(feature))
        keys[slot], by_slot[slot] = feature, values[at]
    cosines = np.zeros(len(rows), np.float32)
    for first in range(0, len(rows), _PIECE):
        piece = rows[first : first + _PIECE]
        both = gathered(lists[0], piece), gathered(lists[1], piece)
        # In a loop of their own, these scattered reads overlap.
        idfs = np.empty(len(both[0].tags)), np.empty(len(both[1].tags))
        for kind in range(2):
            own_idfs, tags = idfs[kind], both[kind].tags
            for edge in range(len(tags)):
                own_idfs[edge] = idf[np.uint64(tags[edge] + kind * first_trait)]
        shared = np.empty((len(idfs[0]) + len(idfs[1]) + 1, 2))
        for track in range(len(piece)):
            square, count = 0.0, 0
            for kind in range(2):
                (starts, tags, weights), own_idfs = both[kind], idfs[kind]
                start, stop = np.uint64(starts[track]), np.uint64(starts[track + 1])
                if start < stop and weights[start] > 0:
                    for edge in range(start, stop):
                        value = weights[edge] / weights[start] * own_idfs[edge]
                        other = by_slot[_slot(keys, tags[edge] + kind * first_trait)]
                        shared[count, 0], shared[count, 1] = value, other
                        square, count = square + value**2, count + (other != 0)
            if square > 0:
                cosine, norm = np.float32(0), math.sqrt(square)
                for at in range(count):
                    cosine = np.float32(cosine + shared[at, 0] / norm * shared[at, 1])
                cosines[first + track] = cosine
    return cosines


@kernel
def _slot(keys: Ints, feature: np.int64) -> np.uint64:
    """The one that holds the feature, or else the free one where it belongs."""
    last = np.uint64(len(keys) - 1)
    slot = np.uint64(feature * _SCATTER >> 16) & last
    # One branch for both tests, which is seldom taken.
    while (keys[slot] != feature) & (keys[slot] >= 0):
        slot = (slot + np.uint64(1)) & last
    return slot


@kernel
def _cosines(some: Vectors, others: Vectors, heads: Totals) -> Singles:
    # For each feature, a chain through the entries of `others` that have it. 0 ends a chain.
    links, columns = np.empty(len(others.features), np.int64), np.empty(len(others.features), np.int64)
    for column in range(len(others.starts) - 1):
        for at in range(others.starts[column], others.starts[column + 1]):
            links[at], columns[at] = heads[others.features[at]], column
            heads[others.features[at]] = at + 1
    cosines = np.zeros((len(some.starts) - 1, len(others.starts) - 1), np.float32)
    for row in range(len(some.starts) - 1):
        for at in range(some.starts[row], some.starts[row + 1]):
            link = np.int64(heads[some.features[at]])
            while link:
                cosines[row, columns[link - 1]] += some.values[at] * others.values[link - 1]
                link = links[link - 1]
    for feature in others.features:
        heads[feature] = 0
    return cosines
