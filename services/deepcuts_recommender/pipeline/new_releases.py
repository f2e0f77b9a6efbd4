"""Finds what is new from the artists whom a request's listeners play, and gives it a fair start."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import repeat

import numpy as np

from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.facets import ArtistKey
from deepcuts_core.catalogue.filtering import credited_rows
from deepcuts_core.catalogue.newness import new_tracks
from deepcuts_core.kernels.arrays import Ints, Mask, distinct
from deepcuts_recommender.pipeline.filters import DEFAULT_PER_ARTIST, Filter, allowed_by
from deepcuts_recommender.pipeline.identity import lead_of, song_of
from deepcuts_recommender.pipeline.seeds import Resolved
from deepcuts_recommender.pipeline.view import View
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.rankers.fair_start import FairStart, Release
from deepcuts_recommender.rankers.ranker import Ranker
from deepcuts_recommender.rankers.taste import Taste

# Counted from 0. On a shelf of new releases, every artist's leads instead.
_PLACES = (1, 6, 11)
_TRACKS_READ, _MOST_ARTISTS = 2000, 100
# An artist is followed with this many plays and this share of the taste, or with the larger share alone.
_PLAYS, _SHARE, _LARGE_SHARE = 3, 0.01, 0.2
_MOST_TRACKS = 50
_TELLING_LISTENERS = 5


def is_unplayed_shelf(view: View, filter_: Filter) -> bool:
    """Whether it asks for new releases that few have played yet, which the blend can hardly tell apart."""
    if not filter_.selection.include.released_since:
        return False
    if (answer := view.unplayed.get(filter_.selection)) is None:
        listeners = view.corpus.popularity.listeners[allowed_by(view, filter_).mask]
        answer = bool(2 * np.count_nonzero(listeners < _TELLING_LISTENERS) > len(listeners))
        view.unplayed[filter_.selection] = answer
    return answer


def with_fair_start(
    corpus: Corpus, ranker: Ranker, seeds: Resolved, filter_: Filter, page_size: int
) -> Ranker:
    if not len(is_new := new_tracks(corpus.catalogue)):
        return ranker
    is_shelf = bool(filter_.selection.include.released_since)
    releases = _releases(corpus, is_new, seeds, _followed(corpus, seeds.tastes, any_play=is_shelf))
    cap = DEFAULT_PER_ARTIST if filter_.max_per_artist is None else filter_.max_per_artist
    places = repeat(0) if is_shelf else (place for place in _PLACES if place <= page_size)
    return FairStart(ranker, releases, places, cap, corpus.tie_keys)


def _followed(corpus: Corpus, tastes: Sequence[tuple[Taste, float]], *, any_play: bool) -> list[int]:
    """A track of each artist, the most liked artist first."""
    liking, examples = Counter[int](), dict[int, int]()
    for taste, weight in (one for one in tastes if one[1] > 0):
        places = np.append(taste.favourites(_TRACKS_READ), np.flatnonzero(taste.opinions < 0)[:_TRACKS_READ])
        rows, opinions = taste.history.rows[places], taste.opinions[places]
        artists, firsts, of_rows = np.unique(
            corpus.lead_artists(rows), return_index=True, return_inverse=True
        )
        shares = np.bincount(of_rows, opinions) / (opinions.clip(0).sum() or 1)
        is_habit = (shares >= _SHARE) & (np.bincount(of_rows, taste.history.plays[places]) >= _PLAYS)
        kept = (artists >= 0) & (shares > 0) & (any_play | is_habit | (shares >= _LARGE_SHARE))
        liking.update(dict(zip(artists[kept].tolist(), (weight * shares[kept]).tolist(), strict=True)))
        examples |= zip(artists[kept].tolist(), rows[firsts[kept]].tolist(), strict=True)
    ranked = sorted(liking, key=lambda artist: (-liking[artist], corpus.tie_keys[examples[artist]]))
    return [examples[artist] for artist in ranked[:_MOST_ARTISTS]]


def _releases(corpus: Corpus, is_new: Mask, seeds: Resolved, examples: list[int]) -> Iterator[Release]:
    catalogue, barred = corpus.catalogue, np.fromiter(seeds.barred, np.int32)
    disliked_tags = {tag for tag, weight in seeds.tags.items() if weight < 0}
    for artist in dict.fromkeys(lead_of(catalogue, one) for one in map(catalogue.metadata, examples)):
        rows = _rows_of(catalogue, artist)
        if not len(new := distinct(rows[is_new[rows]])):
            continue
        # A dislike of the artist, or a skip of this release, is the listener's answer.
        if np.isin(barred, rows).any() or np.isin(seeds.unwanted_rows, new).any():
            continue
        heard = np.concatenate([own[np.isin(own, rows)] for own in seeds.listeners_rows])
        heard_songs = {song_of(catalogue, catalogue.metadata(row)) for row in heard.tolist()} - {None}
        fitting = [
            row
            for row in corpus.most_popular(new, _MOST_TRACKS)
            if _is_same(lead_of(catalogue, track := catalogue.metadata(row)), artist)
            and song_of(catalogue, track) not in heard_songs
            and not (disliked_tags and disliked_tags & dict(catalogue.graph.named_tags(row)).keys())
        ]
        yield Release(np.array(fitting, np.int32), rows)


def _rows_of(catalogue: Catalogue, artist: ArtistKey) -> Ints:
    """By name too, since a new track may come without its artist's id."""
    keys = (ArtistKey(artist.name), ArtistKey("", artist.artist_id))
    return np.concatenate(
        [np.empty(0, np.int32), *(credited_rows(catalogue, key) for key in keys if any(key))]
    )


def _is_same(one: ArtistKey, other: ArtistKey) -> bool:
    return one.artist_id == other.artist_id if one.artist_id and other.artist_id else one.name == other.name
