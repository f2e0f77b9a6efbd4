"""Which traits are genres, artists' ids and artists' names."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.catalogue.names import Bytes, Names
from deepcuts_core.catalogue.traits import ARTIST, ARTIST_ID
from deepcuts_core.kernels.arrays import frozen, numbers, texts
from deepcuts_core.music.credits import MAY_JOIN

# A joint name, such as "Ann & Bob", may stand for several artists.
IS_GENRE, IS_ID, IS_NAME, IS_JOINT_NAME = range(4)


def trait_kinds(traits: Names, before: Bytes | None) -> Bytes:
    """By trait. `before` has those of the same snapshot with fewer of the edits."""
    known = _kinds(traits.stored.array) if before is None else before
    added = traits.added[len(known) - len(traits.stored) :]
    return frozen(np.concatenate([known, _kinds(texts(added))]) if added else known)


def _kinds(traits: pa.Array) -> Bytes:
    kinds, is_name = np.full(len(traits), IS_GENRE, np.uint8), numbers(pc.starts_with(traits, ARTIST))
    kinds[numbers(pc.starts_with(traits, ARTIST_ID))] = IS_ID
    kinds[is_name] = IS_NAME
    kinds[is_name & numbers(pc.match_substring_regex(traits, MAY_JOIN.pattern))] = IS_JOINT_NAME
    return kinds
