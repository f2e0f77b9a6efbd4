"""Out-of-fold rows for the default's forest, from songs as they will be asked about."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deepcuts_core.kernels.arrays import Ints, Mask, Singles
from deepcuts_language.methods.default.candidates import Candidates, candidates
from deepcuts_language.methods.default.knowledge import Knowledge
from deepcuts_language.methods.default.signals import Signals, signals
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.training.weighing import contests, fit_weights

FOLDS = 5
# This share of artists have their songs spread over the folds, to show what a known artist looks like.
_KNOWN_ARTISTS = 0.25
# For each song, this many more are asked about with their language hidden.
_STRANGERS = 0.3
_SMALL_LANGUAGE = 200
_HELD_OUT = 0.3
_MOST_SONGS = 60_000
_MOST_CONTESTS = 25_000
_PIECE = 500


WHOLE, INLINE, THINNED = range(3)


class Questions(NamedTuple):
    # Each question's place among the examples.
    places: NDArray[np.intp]
    songs: list[Song]
    forms: NDArray[np.intp]
    # Whether its language is hidden.
    strange: Mask
    # Whether it is kept from the forest.
    held: Mask
    rows: Candidates


def _in_form(song: Song, form: int, draw: float) -> Song:
    """Callers send less than the catalogue holds, and the fields that they lack must not mislead."""
    if form != THINNED:
        return song if form == WHOLE else song.inline()
    if draw < 0.5:
        return song.bare()
    if draw < 0.65:
        return song.bare()._replace(context=song.context)
    if draw < 0.85:
        return (
            Song(song.title, song.artist, song.album)
            if draw < 0.75
            else song.bare()._replace(genres=song.genres)
        )
    return Song(song.title) if draw < 0.95 else song._replace(title="")


def _split(artists: NDArray[np.uint32], rng: np.random.Generator) -> tuple[NDArray[np.int64], Mask]:
    """Each song's fold, and whether it is held out. Both go by artist, unless there are too few."""
    # An evaluation has split the artists by their hashes' low bits already.
    artists = artists >> np.uint32(16)
    share = artists // FOLDS % 100 / 100
    folds = np.where(share < _KNOWN_ARTISTS, rng.integers(FOLDS, size=len(artists)), artists % FOLDS)
    held = share >= 1 - _HELD_OUT
    if len(set(folds.tolist())) == FOLDS and 0.1 < held.mean() < 0.6:
        return folds, held
    return np.arange(len(artists)) % FOLDS, np.arange(len(artists)) % 4 == 0


def rehearse(
    languages: Sequence[str], songs: Sequence[Song], sung: Ints, artists: NDArray[np.uint32]
) -> tuple[Singles, Questions]:
    """The signals' weights, and the questions in order of fold."""
    rng = np.random.default_rng(0)
    folds, held = _split(artists, rng)
    learnt = [np.flatnonzero(folds != fold) for fold in range(FOLDS)]
    knowledge = [Knowledge.learn(languages, [songs[at] for at in own.tolist()], sung[own]) for own in learnt]

    asked = rng.permutation(len(songs))[:_MOST_SONGS]
    # Small languages are hidden more often than their size alone would have it.
    odds = np.bincount(sung)[sung[asked]].clip(_SMALL_LANGUAGE) ** -0.8
    strangers = rng.choice(asked, int(_STRANGERS * len(asked)), p=odds / odds.sum())
    places = np.concatenate([asked, asked, strangers])
    forms = np.where(held[places], INLINE, rng.integers(3, size=len(places)))
    forms[: len(asked)] = np.where(rng.random(len(asked)) < 0.5, WHOLE, THINNED)
    order = np.argsort(folds[places] + rng.random(len(places)))
    strange, places, forms = order >= 2 * len(asked), places[order], forms[order]
    # With its one other language hidden, a fold would know none.
    strange &= np.array([np.count_nonzero(own.sizes) > 1 for own in knowledge])[folds[places]]
    questions = list(map(_in_form, (songs[at] for at in places.tolist()), forms, rng.random(len(places))))
    hidden = np.where(strange, sung[places], -1).astype(np.int32)

    def pieces(chosen: Mask) -> Iterator[NDArray[np.intp]]:
        for fold in range(FOLDS):
            own = np.flatnonzero(chosen & (folds[places] == fold))
            yield from (own[start : start + _PIECE] for start in range(0, len(own), _PIECE))

    def evidence(piece: NDArray[np.intp]) -> Signals:
        return signals(knowledge[folds[places[piece[0]]]], [questions[at] for at in piece], hidden[piece])

    contested = ~strange & (rng.random(len(places)) < _MOST_CONTESTS / len(places))
    with ThreadPoolExecutor(2) as pool:
        found = pool.map(lambda piece: contests(evidence(piece), sung[places[piece]]), pieces(contested))
        weights = fit_weights(np.concatenate(list(found)))

        def rows(piece: NDArray[np.intp]) -> Candidates:
            own = candidates(evidence(piece), weights)
            return own._replace(features=own.features.copy(), songs=piece[own.songs].astype(np.int32))

        every = zip(*pool.map(rows, pieces(np.ones(len(places), np.bool_))), strict=True)
        return weights, Questions(
            places, questions, forms, strange, held[places], Candidates(*map(np.concatenate, every))
        )
