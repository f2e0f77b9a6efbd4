"""A catalogue with all that the rankers derive from it. Like the catalogue, it never changes."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from deepcuts_core.catalogue import snapshot
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.listener_counts import count_listeners
from deepcuts_core.kernels.accumulators import EVERY_ROW
from deepcuts_core.kernels.arrays import Ints, Mask, frozen
from deepcuts_recommender.rankers.blend.model import Blend, load_blend
from deepcuts_recommender.rankers.cosine.profiles import Profiles
from deepcuts_recommender.rankers.popularity import Popularity
from deepcuts_recommender.rankers.ranker import Allowed

PARTS = snapshot.GRAPH_PARTS | snapshot.TRAIT_PARTS | snapshot.FACET_PARTS | snapshot.BASKET_PARTS
# An edit that leaves a track's genres and attributes alone is indexed with those that it had.
PARTS |= {"genres", "attributes"}


@dataclass(frozen=True)
class View:
    catalogue: Catalogue
    profiles: Profiles
    popularity: Popularity
    # The rows that are not deleted, as a mask for `Allowed`.
    living: Mask
    # Deleted rows are counted here too, which is what the next view starts from.
    basket_counts: Ints
    blend: Blend | None
    # What recent filters allowed.
    filtered: dict[Hashable, Allowed] = field(default_factory=dict)


def prepare(catalogue: Catalogue, before: View | None) -> View:
    """`before` is a view from which edits alone lead to this catalogue. Its work is reused."""
    assert catalogue.traits is not None
    row_count, deleted = len(catalogue.track_ids), catalogue.overlay.deleted_rows
    if before and before.catalogue.graph is catalogue.graph:
        profiles, tag_counts = before.profiles, before.popularity.tag_counts
    else:
        earlier = before.profiles if before else None
        profiles = Profiles.of(catalogue.graph, catalogue.traits, row_count, catalogue.track_count, earlier)
        tag_counts = catalogue.graph.tag_counts(row_count)
    counts = count_listeners(catalogue, (before.catalogue, before.basket_counts) if before else None)
    living, listeners = _without(np.fromiter(deleted, np.int32), counts) if deleted else (EVERY_ROW, counts)
    popularity = Popularity.of(listeners, tag_counts)
    blend = before.blend if before else load_blend(catalogue)
    return View(catalogue, profiles, popularity, frozen(living), counts, blend and blend.following(catalogue))


def _without(deleted: Ints, counts: Ints) -> tuple[Mask, Ints]:
    """Which rows are not deleted, and the counts of those alone."""
    living, kept = np.ones(len(counts), np.bool_), counts.copy()
    living[deleted], kept[deleted] = False, 0
    return living, kept
