"""The tracks by the artists of some seeds, which may be all the tracks of a listener."""

import numpy as np

from deepcuts_core.catalogue.adjacency import Adjacency
from deepcuts_core.catalogue.joint_credits import joint_rows
from deepcuts_core.catalogue.traits import ARTIST, ARTIST_ID
from deepcuts_core.kernels.arrays import Ints, distinct, owners, starts_of
from deepcuts_recommender.pipeline.identity import artists_on
from deepcuts_recommender.pipeline.view import View
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.rankers.trait_kinds import IS_ID, IS_JOINT_NAME, IS_NAME


def artists_rows(view: View, rows: Ints) -> Ints:
    """The tracks of everyone who is credited on these.

    An artist with an id has that id's tracks and their name's credits, unless another id leads under it.
    """
    catalogue, traits = view.catalogue, view.corpus.profiles.traits
    ids, certain, beside_an_id = set[str](), set[str](), set[str]()
    for track in map(catalogue.metadata, _one_per_credit(view.corpus, rows).tolist()):
        lead, *guests = artists_on(catalogue, track)
        certain.update(guest.name for guest in guests)
        (beside_an_id if lead.artist_id else certain).add(lead.name)
        ids.add(lead.artist_id)

    def rows_crediting(names: set[str]) -> Ints:
        joint = [joint_rows(catalogue.indexes["facets"], name) for name in names]
        return distinct(np.concatenate([_rows_with(traits, {ARTIST + name for name in names}), *joint]))

    def is_theirs(row: int) -> bool:
        artists = artists_on(catalogue, catalogue.metadata(row))
        return any(name in beside_an_id and not artist_id for name, artist_id in artists)

    own = np.union1d(_rows_with(traits, {ARTIST_ID + one for one in ids}), rows_crediting(certain))
    others = np.setdiff1d(rows_crediting(beside_an_id - certain), own, assume_unique=True)
    return np.concatenate([own, np.fromiter(filter(is_theirs, others.tolist()), np.int32)])


def _one_per_credit(corpus: Corpus, rows: Ints) -> Ints:
    """Every row with several names, and of the others one for each pair of a name and an id."""
    starts, numbers, _ = corpus.profiles.traits.of_tracks(rows)
    owner = owners(np.diff(starts))
    kinds = corpus.trait_kinds[numbers]
    is_name, is_id = (kinds == IS_NAME) | (kinds == IS_JOINT_NAME), kinds == IS_ID
    pairs = np.zeros(len(rows), np.int64)
    pairs[owner[is_id]] = (numbers[is_id] + np.int64(1)) << 32
    pairs[owner[is_name]] |= numbers[is_name] + 1
    has_guests = np.bincount(owner[is_name], minlength=len(rows)) > 1
    _, firsts = np.unique(pairs[~has_guests], return_index=True)
    return np.concatenate([rows[has_guests], rows[~has_guests][firsts]])


def _rows_with(traits: Adjacency, names: set[str]) -> Ints:
    """The distinct rows that have any of these traits, without a call for each trait's rows."""
    wanted = np.array([number for number in map(traits.tags.number, names) if number is not None], np.int64)
    starts, edited = traits.tag_tracks.starts, traits.edited.rows
    in_snapshot = wanted[wanted < len(starts) - 1]
    counts = starts[in_snapshot + 1] - starts[in_snapshot]
    edges = np.arange(counts.sum()) + np.repeat(starts[in_snapshot] - starts_of(counts)[:-1], counts)
    stored = traits.tag_tracks.rows[edges]
    latest = traits.of_tracks(edited)
    since = np.repeat(edited, np.diff(latest.starts))[np.isin(latest.tags, wanted)]
    return distinct(np.concatenate([stored[~np.isin(stored, edited)], since]))
