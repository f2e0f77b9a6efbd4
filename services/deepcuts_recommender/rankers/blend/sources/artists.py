"""The artists of the history, and those who are played around them. It knows tracks that few have played."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import Ints, Longs, frozen
from deepcuts_core.kernels.ordering import order_by
from deepcuts_recommender.rankers.blend.run_index import RunIndex
from deepcuts_recommender.rankers.blend.source import (
    SEQUENCE,
    Context,
    Description,
    Query,
    Retrieval,
    Search,
    Source,
)
from deepcuts_recommender.rankers.blend.transitions import LONGEST_HISTORY, Sampling, count_features
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.rankers.ranker import HISTORY_DECAY, Intent
from deepcuts_recommender.rankers.reasons import Kind, Reason

_COUNTS = ("right_after_last", "after_last", "after", "near", "near_in_context")
# By place in the longest history: what a play adds to `heard_lately` and to `is_playing`.
_HEARD = np.array([(HISTORY_DECAY**age, age == 0) for age in range(LONGEST_HISTORY)[::-1]], np.float32).T


class ArtistIndex(NamedTuple):
    """Artists are numbered as traits."""

    runs: RunIndex
    # By row, or NO_ITEM.
    artists: Ints
    # The snapshot's rows by lead artist, the most popular first.
    starts: Longs
    rows: Ints


@dataclass(frozen=True)
class ArtistSource(Source[ArtistIndex]):
    name, group, intents = "artists", SEQUENCE, (Intent.NEXT,)
    features = (*count_features(_COUNTS), "is_playing", "heard_lately")
    context_features = ("plays", "track_share", "history_variety")

    # How many of an artist's plays are kept. The latest come first.
    plays_per_artist: int = 1000
    # Of this many, the ten artists on each side are read. Of the rest, only the two adjacent ones are.
    whole_plays: int = 250
    # It retrieves the most popular tracks of this many artists, and more of the one who is playing.
    artists: int = 10
    tracks_per_artist: int = 8
    tracks_of_playing_artist: int = 40

    def load(self, tables: Tables, context: Context) -> ArtistIndex:
        corpus = context.corpus
        artists = corpus.lead_artists(np.arange(len(corpus.tie_keys), dtype=np.int32))
        count, listeners = len(corpus.profiles.traits.tags), corpus.popularity.listeners
        hashes = (corpus.tie_keys >> np.uint64(48)).astype(np.int32)
        rows = order_by(artists + 1, listeners.max(initial=0) - listeners, hashes).astype(np.int32)
        starts = np.searchsorted(artists[rows], np.arange(count + 1))
        return ArtistIndex(
            RunIndex.load(corpus, artists, count, self.plays_per_artist), artists, starts, rows
        )

    def follow(self, index: ArtistIndex, context: Context) -> ArtistIndex:
        corpus, artists = context.corpus, index.artists
        if len(artists) < len(corpus.tie_keys):
            added = np.arange(len(artists), len(corpus.tie_keys), dtype=np.int32)
            artists = frozen(np.concatenate([artists, corpus.lead_artists(added)]))
        return index._replace(runs=index.runs.following(corpus.catalogue, artists), artists=artists)

    def search(self, index: ArtistIndex, context: Context, query: Query) -> Search:
        return _Search(self, index, context.corpus, query.history)


class _Search(Search):
    def __init__(self, settings: ArtistSource, index: ArtistIndex, corpus: Corpus, history: Ints) -> None:
        self._settings, self._index, self._listeners = settings, index, corpus.popularity.listeners
        self._playing, self._history = history[-1:].tolist(), index.artists[history]
        sampling = Sampling(settings.plays_per_artist, settings.whole_plays)
        self._transitions = index.runs.around(self._history, sampling, len(corpus.profiles.traits.tags))

    def retrieve(self, retrieval: Retrieval) -> list[Ints]:
        settings, (_, _, starts, rows) = self._settings, self._index
        near = self._transitions.column("near")
        nearest = np.flatnonzero(near >= np.sort(near)[-settings.artists :][:1].sum())
        nearest = nearest[np.argsort(-near[nearest], kind="stable")[: settings.artists]]
        artists = [*self._transitions.items[nearest].tolist(), *self._history[-3:].tolist()]
        counts = dict.fromkeys(artists, settings.tracks_per_artist)
        counts |= dict.fromkeys(self._history[-1:].tolist(), settings.tracks_of_playing_artist)
        found = [
            rows[starts[artist] : starts[artist + 1]][:count]
            for artist, count in counts.items()
            if 0 <= artist < len(starts) - 1
        ]
        own = np.concatenate([rows[:0], *found])
        return [retrieval.allowed.of(own)]

    def describe(self, rows: Ints) -> Description:
        artists, history = self._index.artists.take(rows), self._history
        plays, is_heard = self._index.runs.plays_of(artists), history[:, None] == artists
        lately, playing = _HEARD[:, LONGEST_HISTORY - len(history) :] @ is_heard * (artists >= 0)

        def reasons(places: Longs) -> list[list[Reason]]:
            def of(is_playing: bool, after_last: float, near: float) -> list[Reason]:
                if is_playing:
                    return [Reason(Kind.ARTIST, 0.5, seed=self._playing[0])]
                seed, text = (
                    self._playing[0] if after_last else None,
                    "This artist is often played after {seed}",
                )
                return [Reason(Kind.SEQUENCE, 0.5, seed=seed, text=text)] if near else []

            counts = self._transitions.of(artists[places], ("after_last", "after")).tolist()
            return list(map(of, playing[places].tolist(), *counts))

        features = self._transitions.features(artists, _COUNTS) | {
            "is_playing": playing,
            "heard_lately": lately,
            "plays": np.log1p(plays),
            "track_share": self._listeners.take(rows) / (plays + 1),
            "history_variety": len(set(history.tolist())) / max(len(history), 1),
        }
        return Description(features, reasons)
