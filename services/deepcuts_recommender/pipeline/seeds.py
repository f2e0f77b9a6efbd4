"""Turns what a request starts from into weighted tracks and tags."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import NamedTuple

import numpy as np

from deepcuts import limits
from deepcuts.errors import InvalidArgument, NotFound
from deepcuts_core.catalogue.facets import AlbumKey, ArtistKey, album_rows, artist_rows
from deepcuts_core.catalogue.filtering import credited_rows
from deepcuts_core.kernels.arrays import Ints
from deepcuts_core.music.text import fold
from deepcuts_recommender.pipeline.identity import artists_on, song_of
from deepcuts_recommender.pipeline.plays import TRACKS_FOLLOWED, Play, weigh_plays, with_skips_bounded
from deepcuts_recommender.pipeline.queries import Matches
from deepcuts_recommender.pipeline.view import View
from deepcuts_recommender.rankers.ranker import Intent, WeightedSeeds
from deepcuts_recommender.rankers.taste import Taste
from deepcuts_recommender.rankers.themes.tags import tags_in
from deepcuts_recommender.rankers.themes.votes import Votes

_TRACKS_PER_ARTIST = 10
_TRACKS_PER_ALBUM = 100
# Under `Intent.NEXT`, a listener's taste counts this much beside the track that is playing.
_TASTE_WEIGHT = 0.3
# A text's tags count as much as this many playlists with its title, and not at all below this share.
_TAG_EVIDENCE, _LEAST_TAG_SHARE = 1.0, 0.1
_TRACKS_PER_DISLIKED_TEXT = 20


class SearchQuery(NamedTuple):
    text: str


class Theme(NamedTuple):
    """A mood, an occasion or a playlist's title."""

    text: str


class Tag(NamedTuple):
    identity: str


class Listener(NamedTuple):
    user_id: str


class Seed(NamedTuple):
    # A plain string is a track id.
    subject: str | SearchQuery | ArtistKey | AlbumKey | Tag | Theme | Listener
    weight: float = 1.0


class FirstSeed(NamedTuple):
    """The first that is liked, listeners aside."""

    rows: Sequence[int] = ()
    tags: Sequence[str] = ()
    # Only under `Intent.NEXT`.
    artist: ArtistKey | None = None
    is_theme: bool = False


@dataclass
class Resolved(WeightedSeeds):
    """A seed that stands for several tracks shares its weight among them."""

    # Under `Intent.NEXT`, the seeds that are one track. `unordered` has the other seeds' tracks.
    plays: list[Play] = field(default_factory=list)
    unordered: dict[int, float] = field(default_factory=dict)
    first: FirstSeed = field(default_factory=FirstSeed)
    # The listeners, each with their weight.
    tastes: list[tuple[Taste, float]] = field(default_factory=list)
    # What playlists say of each liked theme, with its weight. Its tags are among `tags`.
    votes: list[tuple[Votes, float]] = field(default_factory=list)
    # Beside the listeners' own: the rows that `filter.heard` is about, and those that are never returned.
    heard: set[int] = field(default_factory=set)
    barred: set[int] = field(default_factory=set)
    listener_tracks: int = 0
    # The only tracks that a response may mention.
    named: set[int] = field(default_factory=set)
    # The rows that queries, artists and albums stood for.
    matched: dict[int, None] = field(default_factory=dict)
    # The places of the seeds that matched nothing.
    unknown: list[int] = field(default_factory=list)

    @property
    def listeners_rows(self) -> list[Ints]:
        return [taste.history.rows for taste, _ in self.tastes]

    @property
    def own_rows(self) -> Ints:
        """All that the seeds stand for, and all that their listeners have heard. A row may come twice."""
        return np.concatenate([np.fromiter([*self.unordered, *self.heard], np.int32), *self.listeners_rows])

    @property
    def unwanted_rows(self) -> Ints:
        """Those that are never recommended. A row may come twice."""
        return np.concatenate([np.fromiter(self.barred, np.int32), *self.listeners_unwanted_rows])

    @property
    def listeners_unwanted_rows(self) -> list[Ints]:
        return [taste.history.rows[taste.is_unwanted | (weight <= 0)] for taste, weight in self.tastes]

    def add(self, rows: Sequence[int], shares: Iterable[float]) -> None:
        """The strongest opinion holds, so a dislike is not lost among a listener's tracks."""
        for row, share in zip(rows, shares, strict=False):
            if row not in self.unordered or abs(share) > abs(self.unordered[row]):
                self.unordered[row] = share

    def follow(self, plays: Sequence[Play], first_seed_weight: float = 0) -> None:
        """Sets `history` and `tracks`. The first seed counts at least so many times the whole history."""
        self.history, played = weigh_plays(plays)
        self.tracks = self.unordered | played
        if least := first_seed_weight * sum(weight for weight in played.values() if weight > 0):
            for row in self.first.rows:
                if (weight := self.tracks.get(row, 0)) >= 0:
                    self.tracks[row] = max(weight, least / len(self.first.rows))
            self.tags |= {tag: max(self.tags[tag], least) for tag in self.first.tags}
        if any(weight < 0 for _, weight in plays):
            liked_tags = sum(weight for weight in self.tags.values() if weight > 0)
            self.tracks = with_skips_bounded(self.tracks, liked_tags)


def default_intent(seeds: Sequence[Seed]) -> Intent:
    liked = {(type(subject), subject) for subject, weight in seeds if weight > 0}
    return Intent.SIMILAR if len(liked) == 1 and liked.pop()[0] not in (Tag, Theme, Listener) else Intent.MIX


def resolve(view: View, seeds: Sequence[Seed], matches: Matches, intent: Intent | None = None) -> Resolved:
    """With no intent, this is for the paper's algorithms, which know no dislikes."""
    resolved, scale = Resolved(), max((abs(seed.weight) for seed in seeds), default=0) or 1
    for at, (subject, weight) in enumerate(seeds):
        if isinstance(subject, SearchQuery) and isinstance(artist := matches[subject.text], ArtistKey):
            subject = artist
        if isinstance(subject, str) and (row := view.catalogue.row(subject)) is not None:
            resolved.named.add(row)
            _add_tracks(view, subject, weight / scale, [row], intent, resolved)
        elif isinstance(subject, Tag) and view.corpus.profiles.named(subject.identity):
            resolved.tags.setdefault(subject.identity, weight / scale)
            if weight > 0 and not any(resolved.first):
                resolved.first = FirstSeed(tags=[subject.identity])
        elif isinstance(subject, Theme):
            if not _add_theme(view, subject.text, weight / scale, intent, resolved):
                resolved.unknown.append(at)
        elif isinstance(subject, Listener) and len(
            (taste := Taste.of(view.corpus, subject.user_id)).history.rows
        ):
            _add_listener(taste, weight / scale, intent, resolved)
        elif rows := _rows(view, subject, matches, resolved):
            _add_tracks(view, subject, weight / scale, rows, intent, resolved)
        else:
            resolved.unknown.append(at)
        if len(resolved.unordered) + len(resolved.plays) > limits.SEED_TRACKS:
            raise InvalidArgument(f"seeds stand for more than {limits.SEED_TRACKS:,} tracks")
        if len(resolved.listeners) > 1 and resolved.listener_tracks > limits.LISTENER_TRACKS:
            raise InvalidArgument(
                f"the listeners in seeds have more than {limits.LISTENER_TRACKS:,} tracks in all. Name fewer"
            )
    # Every listener is new once, and a playlist may be called anything, so those are no errors.
    if (
        seeds
        and len(resolved.unknown) == len(seeds)
        and not any(isinstance(one, Listener | Theme) for one, _ in seeds)
    ):
        first = seeds[0].subject
        name = first if isinstance(first, str) else next(filter(None, first))
        raise NotFound(f"none of the seeds is in the catalogue; the first is {name!r}")
    if intent is Intent.NEXT and len(resolved.tastes) == 1 and not any(resolved.first):
        resolved.plays[:0] = _latest_run(*resolved.tastes[0])
    if not resolved.plays:
        resolved.tracks = dict(resolved.unordered)
        return resolved
    resolved.follow(resolved.plays)
    resolved.barred.update(resolved.history[-1:])
    resolved.barred.update(row for row, weight in dict(resolved.plays).items() if weight <= 0)
    return resolved


def _add_listener(taste: Taste, weight: float, intent: Intent | None, resolved: Resolved) -> None:
    rows, shares = taste.as_seeds(with_dislikes=intent is not None and weight > 0)
    resolved.add(rows, (shares * weight * (_TASTE_WEIGHT if intent is Intent.NEXT else 1)).tolist())
    resolved.tastes.append((taste, weight))
    resolved.listeners.append(taste.user_id)
    resolved.listener_tracks += len(taste.history.rows)


def _add_theme(view: View, text: str, weight: float, intent: Intent | None, resolved: Resolved) -> bool:
    """Whether anything matches it. The paper's algorithms follow its tags alone."""
    votes = Votes.of(view.corpus, view.playlists, text) if intent else None
    share = _TAG_EVIDENCE / (_TAG_EVIDENCE + votes.evidence) if votes else 1.0
    tags = tags_in(view.corpus.profiles, text) if share >= _LEAST_TAG_SHARE else {}
    for tag, own in tags.items():
        resolved.tags.setdefault(tag, weight * share * own)
    of_votes = weight * (1 - share) if tags else weight
    if votes and weight > 0:
        resolved.votes.append((votes, of_votes))
    elif votes and weight < 0:
        rows = votes.most_typical(view.corpus, _TRACKS_PER_DISLIKED_TEXT)
        resolved.add(rows, repeat(of_votes / len(rows)))
        resolved.barred.update(rows)
    if weight > 0 and (votes or tags) and not any(resolved.first):
        resolved.first = FirstSeed(tags=[] if votes else [max(tags, key=tags.__getitem__)], is_theme=True)
    return bool(votes or tags)


def _latest_run(taste: Taste, weight: float) -> list[Play]:
    rows, _, skipped = (column[-TRACKS_FOLLOWED:].tolist() for column in taste.latest_run())
    plays = [Play(row, -weight if is_skip else weight) for row, is_skip in zip(rows, skipped, strict=True)]
    return plays if weight > 0 else []


def _add_tracks(
    view: View, subject: object, weight: float, rows: list[int], intent: Intent | None, resolved: Resolved
) -> None:
    is_next = intent is Intent.NEXT
    if is_next and _is_one_song(view, subject, rows):
        rows = rows[:1]
        resolved.plays.append(Play(rows[0], weight))
        resolved.heard.update(rows)
    else:
        resolved.add(rows, repeat(weight / len(rows)))
        # The tracks that an artist stands for have not been played, so their station may play them.
        resolved.heard.update(() if is_next else rows)
        resolved.barred.update(rows if weight <= 0 else ())
    if weight > 0 and not any(resolved.first):
        resolved.first = FirstSeed(rows, artist=_artist_of(view, subject, rows[0]) if is_next else None)


def _is_one_song(view: View, subject: object, rows: list[int]) -> bool:
    if not isinstance(subject, SearchQuery):
        return isinstance(subject, str)
    return len({song_of(view.catalogue, view.catalogue.metadata(row)) or row for row in rows}) == 1


def _artist_of(view: View, subject: object, row: int) -> ArtistKey | None:
    lead, *guests = artists_on(view.catalogue, view.catalogue.metadata(row))
    if isinstance(subject, ArtistKey) and (as_guest := ArtistKey(fold(subject.name))) in guests:
        return as_guest
    return lead if any(lead) else None


def _rows(view: View, subject: object, matches: Matches, resolved: Resolved) -> list[int]:
    catalogue = view.catalogue
    if isinstance(subject, ArtistKey):
        alone = artist_rows(catalogue.indexes["facets"], subject)
        rows = view.corpus.most_popular(
            alone if len(alone) else credited_rows(view.catalogue, subject), _TRACKS_PER_ARTIST
        )
    elif isinstance(subject, AlbumKey):
        rows = view.corpus.most_popular(album_rows(catalogue.indexes["facets"], subject), _TRACKS_PER_ALBUM)
    elif isinstance(subject, SearchQuery):
        rows = catalogue.rows(matches[subject.text])
    else:
        return []
    resolved.named.update(rows)
    resolved.matched |= dict.fromkeys(rows)
    return rows
