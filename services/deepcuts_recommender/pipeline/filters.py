"""Which tracks a request's filter lets through."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum

import numpy as np

from deepcuts_core.catalogue.filtering import EVERY_TRACK, FILTERS_REMEMBERED, Selection, passing
from deepcuts_core.kernels.accumulators import zeroed_totals
from deepcuts_core.kernels.arrays import Ints, Mask, frozen
from deepcuts_recommender.pipeline.view import View
from deepcuts_recommender.rankers.ranker import Allowed

DEFAULT_PER_ARTIST = 3
_NARROW_SHARE = 0.2


class Heard(Enum):
    """The values are those of the protobuf enum."""

    EXCLUDE = 1
    ALLOW = 2
    ONLY = 3


@dataclass(frozen=True)
class Filter:
    selection: Selection = EVERY_TRACK
    exclude_seed_artists: bool = False
    # None leaves it to the algorithm.
    max_per_artist: int | None = None
    max_per_album: int = 0
    one_version: bool | None = None
    heard: Heard = Heard.EXCLUDE


def allowed_by(view: View, filter_: Filter) -> Allowed:
    if filter_.selection == EVERY_TRACK:
        return Allowed.among(view.corpus.living)
    if (allowed := view.filtered.get(filter_.selection)) is not None:
        return allowed
    mask = passing(view.catalogue, filter_.selection)
    if len(view.filtered) >= FILTERS_REMEMBERED:
        view.filtered.clear()
        view.unplayed.clear()
    is_narrow = bool(np.count_nonzero(mask) < _NARROW_SHARE * len(mask))
    allowed = view.filtered[filter_.selection] = Allowed.among(mask, narrow=is_narrow)
    return allowed


def only(view: View, allowed: Allowed, rows: Ints) -> Allowed:
    return _within(allowed, rows, np.zeros(len(view.catalogue.track_ids), np.bool_))


@contextmanager
def listing(view: View, allowed: Allowed, rows: Ints) -> Iterator[Allowed]:
    """Like `only` for distinct rows that are all to be scored. The mask is borrowed, so its size is free."""
    size = len(view.catalogue.track_ids)
    with zeroed_totals(size, 1) as memory:
        yield _within(allowed, rows, memory[:size].view(np.bool_))._replace(listed=frozen(np.sort(rows)))
        memory[rows] = 0


def _within(allowed: Allowed, rows: Ints, mask: Mask) -> Allowed:
    mask[rows] = allowed.mask[rows] if len(allowed.mask) else True
    return allowed._replace(mask=frozen(mask), narrow=True)
