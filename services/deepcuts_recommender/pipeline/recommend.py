"""One request, from seeds to a ranked page: resolve, score, filter, cut, explain."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from deepcuts import limits
from deepcuts.errors import FailedPrecondition
from deepcuts_core.catalogue.facets import ArtistKey
from deepcuts_core.catalogue.names import CHECKSUM_SHIFT
from deepcuts_core.kernels.arrays import distinct
from deepcuts_recommender.pipeline.algorithms import Algorithm, Settings, best_algorithm, make_ranker
from deepcuts_recommender.pipeline.diversity import Diversity, identity_of
from deepcuts_recommender.pipeline.filters import Filter, allowed_by
from deepcuts_recommender.pipeline.rerank import Pick, cut
from deepcuts_recommender.pipeline.seed_artists import artists_rows
from deepcuts_recommender.pipeline.seeds import Resolved, Search, Seed, resolve
from deepcuts_recommender.pipeline.transitions import smooth_order
from deepcuts_recommender.pipeline.view import View
from deepcuts_recommender.rankers.popularity import DEFAULT_DISCOVERY, Popular
from deepcuts_recommender.rankers.ranker import Allowed, Ranker
from deepcuts_recommender.rankers.reasons import Kind, Reason, tidied

DEFAULT_PER_ARTIST = 3


@dataclass(frozen=True)
class Request:
    seeds: Sequence[Seed]
    settings: Settings = field(default_factory=Settings)
    filter: Filter = field(default_factory=Filter)
    page_size: int = 30
    # The CRC-32s of the tracks on earlier pages.
    served: Sequence[int] = ()
    recent_track_ids: Sequence[str] = ()
    random_seed: int | None = None
    explain: bool = False
    smooth_order: bool = False


class Entry(NamedTuple):
    row: int
    score: float
    filler: bool = False
    reasons: Sequence[Reason] = ()


@dataclass(frozen=True)
class Page:
    algorithm: Algorithm
    seeds: Resolved
    entries: list[Entry]
    # What the next page's request has been served. Empty on the last page.
    served: Sequence[int]


def recommend(view: View, request: Request, search: Search = lambda _: ()) -> Page:
    if not view.catalogue.track_count:
        raise FailedPrecondition("the catalogue is empty. Fill it with `deepcuts import PATH`")
    seeds = resolve(view, request.seeds, search)
    algorithm = request.settings.algorithm or best_algorithm(view)
    ranker = make_ranker(view, algorithm, request.settings, seeds)
    allowed, diversity = _rules(view, request, algorithm, seeds)

    tie_keys = view.catalogue.track_ids.tie_keys
    size = min(request.page_size, limits.PAGING_DEPTH - len(request.served))
    picks, more, rest = cut(ranker, size, allowed, diversity, tie_keys, request.random_seed)
    entries = (
        _explained(view, ranker, picks, seeds)
        if request.explain
        else [Entry(row, score) for row, score, _ in picks]
    )
    if not more and not algorithm.is_papers:
        popular = Popular(view.catalogue, view.popularity, DEFAULT_DISCOVERY)
        filler, more, _ = cut(popular, size - len(picks), rest, diversity, tie_keys, request.random_seed)
        entries += [Entry(row, 0.0, True, tidied([], 0.0) if request.explain else ()) for row, _, _ in filler]
    if request.smooth_order:
        entries = [entries[place] for place in smooth_order(view.profiles, [entry.row for entry in entries])]

    served = [
        *request.served,
        *(tie_keys[[entry.row for entry in entries]] >> np.uint64(CHECKSUM_SHIFT)).tolist(),
    ]
    goes_on = entries and (more or diversity.held_back) and len(served) < limits.PAGING_DEPTH
    return Page(algorithm, seeds, entries, served if goes_on else ())


def _rules(view: View, request: Request, algorithm: Algorithm, seeds: Resolved) -> tuple[Allowed, Diversity]:
    catalogue, filter_ = view.catalogue, request.filter
    recent = catalogue.rows(dict.fromkeys(request.recent_track_ids))
    served = [row for crc in request.served for row in catalogue.track_ids.with_checksum(crc)]
    served = [row for row in served if row not in catalogue.overlay.deleted_rows]
    heard = [*seeds.tracks, *served]
    allowed = allowed_by(view, filter_).without(np.array([*heard, *recent], np.int32), *seeds.unsampled)
    if filter_.exclude_seed_artists:
        rows = np.concatenate([np.fromiter(seeds.tracks, np.int32), *seeds.unsampled])
        allowed = allowed.without(artists_rows(view, distinct(rows)))

    per_artist = filter_.max_per_artist
    if per_artist is None:
        per_artist = 0 if algorithm.is_papers else DEFAULT_PER_ARTIST
    one_version = not algorithm.is_papers if filter_.one_version is None else filter_.one_version
    diversity = Diversity(view, per_artist, filter_.max_per_album, one_version)
    diversity.heard(heard)
    diversity.heard_many(seeds.unsampled)
    diversity.heard(recent, counting=True)
    return allowed, diversity


def _explained(view: View, ranker: Ranker, picks: list[Pick], seeds: Resolved) -> list[Entry]:
    entries = []
    for (row, score, luck), reasons in zip(
        picks, ranker.reasons(np.array([pick.row for pick in picks], np.int32)), strict=True
    ):
        lead = identity_of(view.catalogue.metadata(row)).lead
        shown = [_as_shown(reason, lead, seeds) for reason in reasons]
        entries.append(Entry(row, score, False, tidied([*shown, Reason(Kind.VARIETY, luck)], score)))
    return entries


def _as_shown(reason: Reason, lead: ArtistKey, seeds: Resolved) -> Reason:
    """With an artist's name in place of their id, and with no seed that the request did not name."""
    if reason.label == lead.artist_id and all(lead) and reason.kind in (Kind.ARTIST, Kind.DISLIKE):
        reason = reason._replace(label=lead.name)
    return reason if reason.seed in seeds.named else Reason(reason.kind, reason.contribution, reason.label)
