"""Ranks tracks for a text by the votes of the playlists that have such a title.

A few playlists are a small sample, so the playlists that hold similar tracks vote too, and popularity is the
prior. The more playlists have the title, the less those two matter.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from deepcuts_core.catalogue.facets import AlbumKey, ArtistKey, album_rows, artist_rows
from deepcuts_core.kernels.arrays import Floats, Ints, distinct
from deepcuts_recommender.rankers.corpus import Corpus
from deepcuts_recommender.rankers.popularity import tilt
from deepcuts_recommender.rankers.ranker import Allowed, Ranked, best_of
from deepcuts_recommender.rankers.reasons import Kind, Reason
from deepcuts_recommender.rankers.themes.playlists import TitledPlaylists

# So many of the tracks with most votes find so many similar playlists, which vote by their cosine.
_FEEDBACK_TRACKS, _NEIGHBOURS = 800, 500
# The similar playlists together count as this many with the title, and half as much at this evidence.
_NEIGHBOUR_VOTES, _HALF_TRUST = 20.0, 0.3
# The prior counts as this many playlists.
_PRIOR_VOTES = 25.0
# Both count half as much where there are only this many playlists to learn from.
_FEW_PLAYLISTS = 1000
# An artist or an album counts as this many playlists of its name, and half as much with this many listeners.
_NAME_VOTES, _HALF_KNOWN = 3.0, 30
# At the end of the dial, scores are divided by this power of the listeners, and tilted by this slope.
_DAMPING, _SLOPE = 0.5, 1.0

_TITLED = Reason(Kind.PLAYLIST_TITLE, 0.0, text="In playlists with titles like “{label}”")
_NAMED = Reason(Kind.PLAYLIST_TITLE, 0.0, text="Its artist or album is called “{label}”")
_ALIKE = Reason(Kind.CO_LISTENING, 0.0, text="In playlists like those for “{label}”")

# Rising rows, and their votes.
_Tally: TypeAlias = tuple[Ints, Floats]


class Votes(NamedTuple):
    text: str
    # About the number of playlists that have just this title.
    evidence: float
    # In rising order.
    rows: Ints
    # A column for each row: its votes by title, by name, from similar playlists, and from the prior.
    parts: Floats

    @classmethod
    def of(cls, corpus: Corpus, playlists: TitledPlaylists, text: str) -> "Votes | None":
        """None if no title, artist or album is like the text."""
        if not playlists.has_titles:
            return None
        weights = playlists.titled_like(text)
        titled, named = playlists.votes(weights), _named(corpus, text)
        voted = Allowed.among(corpus.living).of(distinct(np.concatenate([titled[0], named[0]])))
        if not len(voted):
            return None
        evidence = float(weights.sum() + named[1].max(initial=0))
        trust = evidence / (evidence + _HALF_TRUST) * playlists.count / (playlists.count + _FEW_PLAYLISTS)
        held, shares = _from_similar_playlists(
            corpus, playlists, voted, _at(voted, titled) + _at(voted, named)
        )
        alike = held, _NEIGHBOUR_VOTES * trust * shares
        rows = distinct(np.concatenate([voted, held[alike[1] > 0]]))
        prior = _PRIOR_VOTES * playlists.holder_counts(rows) / (playlists.count + _FEW_PLAYLISTS)
        return cls(
            text, evidence, rows, np.array([*(_at(rows, own) for own in (titled, named, alike)), prior])
        )

    def most_typical(self, corpus: Corpus, count: int) -> list[int]:
        """Hits have votes for any text, so they count less here."""
        titled, named, _, _ = self.parts
        scores = (titled + named) / np.sqrt(corpus.popularity.listeners[self.rows].clip(1))
        rows: list[int] = best_of(
            self.rows, scores, count, Allowed.among(corpus.living), corpus.tie_keys
        ).rows.tolist()
        return rows


def _at(rows: Ints, tally: _Tally) -> Floats:
    """The votes of rising rows, which are 0 for those that it lacks."""
    own, votes = tally
    places, found = rows.searchsorted(own), np.zeros(len(rows))
    is_wanted = np.append(rows, -1)[places] == own
    found[places[is_wanted]] = votes[is_wanted]
    return found


def _named(corpus: Corpus, text: str) -> _Tally:
    """People name playlists after artists and soundtracks, too many for the stored titles to cover."""
    facets, listeners = corpus.catalogue.indexes["facets"], corpus.popularity.listeners
    rows = np.union1d(artist_rows(facets, ArtistKey(text)), album_rows(facets, AlbumKey(text, ArtistKey())))
    rows = rows[listeners[rows] > 0]
    own = listeners[rows]
    return rows, _NAME_VOTES * own.sum() / (own.sum() + _HALF_KNOWN) * np.sqrt(own / own.max(initial=1))


def _from_similar_playlists(corpus: Corpus, playlists: TitledPlaylists, rows: Ints, direct: Floats) -> _Tally:
    """For each row, the share of them that hold it."""
    # A hit is in playlists of every kind, so it says less about this one.
    values = direct * np.log1p(max(playlists.count, 1) / corpus.popularity.listeners[rows].clip(1))
    rows, values = best_of(rows, values, _FEEDBACK_TRACKS, Allowed.among(corpus.living), corpus.tie_keys)
    cosines = playlists.overlaps(rows, values) / np.sqrt(playlists.sizes.clip(1))
    # Partitioning is slow among many equal values, and most of these are 0.
    near = cosines[cosines > 0]
    least = np.partition(near, -_NEIGHBOURS)[-_NEIGHBOURS] if len(near) > _NEIGHBOURS else 0
    weights = np.where(cosines >= least, cosines, 0)
    return playlists.votes(weights / (weights.sum() or 1))


class Voted:
    """At `discovery` 0, it ranks by the votes alone."""

    def __init__(self, corpus: Corpus, votes: Votes, discovery: float) -> None:
        self._votes, self._tie_keys, popularity = votes, corpus.tie_keys, corpus.popularity
        listeners = popularity.listeners[votes.rows].clip(1)
        factors = (listeners / listeners.max()) ** (-_DAMPING * discovery)
        factors *= tilt(discovery**2, _SLOPE)[popularity.depth[votes.rows]]
        # Rounding hides the order in which playlists were added up.
        self._scores = votes.parts.sum(axis=0).astype(np.float32) * factors

    def top(self, count: int, allowed: Allowed) -> Ranked:
        return best_of(self._votes.rows, self._scores, count, allowed, self._tie_keys)

    def reasons(self, rows: Ints) -> list[list[Reason]]:
        places = self._votes.rows.searchsorted(rows)
        kinds = [one._replace(label=self._votes.text) for one in (_TITLED, _NAMED, _ALIKE)]
        kinds += [Reason(Kind.POPULARITY, 0.0), Reason(Kind.DISCOVERY, 0.0)]
        columns = self._votes.parts[:, places].T.tolist()
        return [
            list(map(Reason.worth, kinds, [*parts, round(score / sum(parts) - 1, 6) * sum(parts)]))
            for parts, score in zip(columns, self._scores[places].tolist(), strict=True)
        ]
