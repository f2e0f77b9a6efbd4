"""One request, from seeds to a page: resolve the seeds, filter, rank, re-rank, explain."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from deepcuts import limits
from deepcuts.errors import FailedPrecondition
from deepcuts_core.catalogue.names import CHECKSUM_SHIFT
from deepcuts_core.kernels.arrays import Ints, distinct
from deepcuts_recommender.pipeline.algorithms import Algorithm, Settings, default_algorithm, make_ranker
from deepcuts_recommender.pipeline.candidates import Candidates
from deepcuts_recommender.pipeline.credits import Credits
from deepcuts_recommender.pipeline.diversity import Diversity
from deepcuts_recommender.pipeline.explain import explain
from deepcuts_recommender.pipeline.filters import DEFAULT_PER_ARTIST, Filter, Heard, allowed_by, only
from deepcuts_recommender.pipeline.new_releases import is_unplayed_shelf
from deepcuts_recommender.pipeline.personal import personalised
from deepcuts_recommender.pipeline.queries import Matches
from deepcuts_recommender.pipeline.radio import Radio
from deepcuts_recommender.pipeline.rerank import Reranker
from deepcuts_recommender.pipeline.seed_artists import artists_rows
from deepcuts_recommender.pipeline.seeds import Resolved, Seed, default_intent, resolve
from deepcuts_recommender.pipeline.shown import Shown
from deepcuts_recommender.pipeline.smooth_order import smooth_order
from deepcuts_recommender.pipeline.station import CAP_WINDOW, Station, near_first_seed
from deepcuts_recommender.pipeline.view import View
from deepcuts_recommender.rankers.aversion import avoiding_dislikes
from deepcuts_recommender.rankers.ranker import Allowed, Intent, Ranked, Ranker
from deepcuts_recommender.rankers.reasons import Reason

# Nothing speaks for filler, so whatever resembles a dislike goes to the back, however popular it is.
_FILLER_AVERSION = 60.0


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
    matches: Matches = field(default_factory=dict)
    # False where the tracks are not to be played in their order, so that radio's rules do not apply.
    may_be_radio: bool = True
    shown: Shown = field(default_factory=Shown)


@dataclass(frozen=True)
class Page:
    algorithm: Algorithm
    # None for the paper's algorithms.
    intent: Intent | None
    seeds: Resolved
    # These go by place on the page. Only a request to explain has reasons.
    rows: Sequence[int]
    scores: Sequence[float]
    filler: Sequence[bool]
    reasons: Sequence[Sequence[Reason]]
    # What the next page's request has been served. Empty on the last page.
    served: Sequence[int] = ()


class _Nothing:
    """Ranks for seeds that say nothing, such as a new listener, so that filler takes the page."""

    def top(self, count: int, allowed: Allowed) -> Ranked:
        return Ranked(np.empty(0, np.int32), np.empty(0))

    def reasons(self, rows: Ints) -> list[list[Reason]]:
        return []


class Scoring(NamedTuple):
    algorithm: Algorithm
    intent: Intent | None
    seeds: Resolved
    station: Station | None
    ranker: Ranker


def scoring_for(view: View, request: Request, recent: Sequence[int] = ()) -> Scoring:
    """What a request's seeds and settings come to, whichever tracks are then scored."""
    if not view.catalogue.track_count:
        raise FailedPrecondition("the catalogue is empty. Fill it with `deepcuts import PATH`")
    asked = request.settings.intent or default_intent(request.seeds)
    by_content = asked is not Intent.NEXT and is_unplayed_shelf(view, request.filter)
    named = request.settings.algorithm
    intent = None if named and named.is_traversal else asked
    seeds = resolve(view, request.seeds, request.matches, intent)
    station = _station(view, request, intent, seeds, recent)
    algorithm = named or default_algorithm(view, asked, seeds, by_content=by_content)
    ranker = make_ranker(view, algorithm, asked, request.settings, seeds)
    if request.seeds and not (seeds.tracks or seeds.tags or seeds.votes):
        ranker = _Nothing()
    if intent:
        ranker = personalised(
            view.corpus, ranker, seeds, intent, request.filter, request.settings.discovery, request.page_size
        )
    # Tags would overrule the embedding, whose query is half the first seed already.
    if station and algorithm is not Algorithm.EMBEDDING:
        ranker = near_first_seed(view, ranker, seeds)
    return Scoring(algorithm, intent, seeds, station, ranker)


def recommend(view: View, request: Request) -> Page:
    recent, served = view.catalogue.rows(request.recent_track_ids), _served_rows(view, request)
    algorithm, intent, seeds, station, ranker = scoring_for(view, request, recent)
    allowed, diversity = _rules(view, request, algorithm, seeds, [*served, *recent])
    diversity.count([row for row, _ in station.plays[-CAP_WINDOW:]] if station else dict.fromkeys(recent))

    size = min(request.page_size, limits.PAGING_DEPTH - len(request.served))
    reranker = Reranker(diversity, view.corpus.tie_keys, request.random_seed)
    picker = Radio(view, station, served, reranker, ranker, allowed) if station else reranker
    candidates = Candidates(ranker, allowed, reranker.candidates_needed(size), picker.refused_rows)
    filler = (
        ()
        if algorithm.is_traversal
        else candidates.followed_by(lambda: as_filler(view, view.corpus.chart(), seeds))
    )
    picks, more = picker.fill(candidates, filler, size)

    reasons = explain(view, ranker, picks, seeds) if request.explain else []
    if request.smooth_order and not station:
        rows = [row for row, _, _ in picks]
        order = smooth_order(view.corpus, rows, by_embedding=algorithm is Algorithm.EMBEDDING)
        picks, reasons = [picks[place] for place in order], reasons and [reasons[place] for place in order]
    rows, scores = [row for row, _, _ in picks], [score for _, score, _ in picks]
    so_far = _served(view, request, rows) if more or diversity.held_back else ()
    return Page(algorithm, intent, seeds, rows, scores, [not score for score in scores], reasons, so_far)


def _station(
    view: View, request: Request, intent: Intent | None, seeds: Resolved, recent: Sequence[int]
) -> Station | None:
    """If the request is for radio. Its station then steers the seeds."""
    per_artist = request.filter.max_per_artist
    if intent is not Intent.NEXT or per_artist == 0 or not request.may_be_radio:
        return None
    station = Station.of(view, seeds, recent, per_artist or DEFAULT_PER_ARTIST)
    station.steer(seeds)
    return station


def as_filler(view: View, ranker: Ranker, seeds: Resolved) -> Ranker:
    return avoiding_dislikes(view.corpus, ranker, seeds, _FILLER_AVERSION)


def _served_rows(view: View, request: Request) -> list[int]:
    rows = (row for crc in request.served for row in view.catalogue.track_ids.with_checksum(crc))
    return [row for row in rows if row not in view.catalogue.overlay.deleted_rows]


def _served(view: View, request: Request, rows: list[int]) -> Sequence[int]:
    tie_keys = view.corpus.tie_keys.data
    served = [*request.served, *[tie_keys[row] >> CHECKSUM_SHIFT for row in rows]]
    return served if rows and len(served) < limits.PAGING_DEPTH else ()


def _rules(
    view: View, request: Request, algorithm: Algorithm, seeds: Resolved, given: list[int]
) -> tuple[Allowed, Diversity]:
    """`given` are the rows that were served or played already."""
    filter_ = request.filter
    allowed, leaves_out_heard = allowed_by(view, filter_), filter_.heard is Heard.EXCLUDE
    if filter_.heard is Heard.ONLY:
        heard = np.concatenate([np.fromiter(seeds.heard, np.int32), *seeds.listeners_rows])
        allowed = only(view, allowed, heard)
    shown = view.catalogue.rows(request.shown.track_ids)
    taken = np.array([*given, *shown, *seeds.barred, *(seeds.heard if leaves_out_heard else ())], np.int32)
    allowed = allowed.without(
        taken, *(seeds.listeners_rows if leaves_out_heard else seeds.listeners_unwanted_rows)
    )
    if filter_.exclude_seed_artists:
        allowed = allowed.without(artists_rows(view, distinct(seeds.own_rows)))

    per_artist = filter_.max_per_artist
    if per_artist is None:
        per_artist = 0 if algorithm.is_traversal else DEFAULT_PER_ARTIST
    one_version = not algorithm.is_traversal if filter_.one_version is None else filter_.one_version
    credits = Credits(view.corpus)
    diversity = Diversity(credits, per_artist, filter_.max_per_album, one_version, request.shown.songs)
    diversity.note(seeds.barred.union(given), seeds.heard, seeds.listeners_rows)
    return allowed, diversity
