"""Training rows for the default method's forest, from out-of-fold predictions of the base models.

Songs are augmented to look like requests: some lose fields, and some have their language hidden.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deepcuts_core.kernels.arrays import Ints, Mask, Singles
from deepcuts_language.methods.default.base_scores import BaseScores, base_scores
from deepcuts_language.methods.default.candidates import Candidates, candidates
from deepcuts_language.methods.default.statistics import LanguageStatistics
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.training.conditional_logit import choice_sets, fit_weights

FOLDS = 5
# This share of artists have their songs spread over the folds, to show what a known artist looks like.
_KNOWN_ARTISTS = 0.25
# For each song, this many more are added as out-of-distribution examples, with their language hidden.
_OOD_SHARE = 0.3
_SMALL_LANGUAGE = 200
_HELD_OUT = 0.3
_MOST_SONGS = 60_000
_MOST_CHOICE_SETS = 40_000
_PIECE = 500


WHOLE, INLINE, FIELDS_DROPPED = range(3)
_FORM_SHARES = (0.15, 0.7, 0.15)


class OutOfFold(NamedTuple):
    # Each example's index among the labelled songs.
    places: NDArray[np.intp]
    songs: list[Song]
    forms: NDArray[np.intp]
    # Whether its language is hidden.
    is_ood: Mask
    # Whether it is held out of the forest's training, for calibration.
    is_held_out: Mask
    rows: Candidates


def _in_form(song: Song, form: int, draw: float) -> Song:
    """Callers send less than the catalogue holds, and the fields that they lack must not mislead."""
    if form != FIELDS_DROPPED:
        return song if form == WHOLE else song.inline()
    if draw < 0.1:
        return Song(song.title.lower(), song.artist.lower())
    if draw < 0.5:
        return song.title_and_artist()
    if draw < 0.65:
        return song.title_and_artist()._replace(context=song.context)
    if draw < 0.85:
        return (
            Song(song.title, song.artist, song.album)
            if draw < 0.75
            else song.title_and_artist()._replace(genres=song.genres)
        )
    return Song(song.title) if draw < 0.95 else song._replace(title="")


def _split(artists: NDArray[np.uint32], rng: np.random.Generator) -> tuple[NDArray[np.int64], Mask]:
    """Each song's fold, and whether it is held out. Both go by artist, unless there are too few."""
    # An evaluation has split the artists by their hashes' low bits already.
    artists = artists >> np.uint32(16)
    share = artists // FOLDS % 100 / 100
    folds = np.where(share < _KNOWN_ARTISTS, rng.integers(FOLDS, size=len(artists)), artists % FOLDS)
    is_held_out = share >= 1 - _HELD_OUT
    if len(set(folds.tolist())) == FOLDS and 0.1 < is_held_out.mean() < 0.6:
        return folds, is_held_out
    return np.arange(len(artists)) % FOLDS, np.arange(len(artists)) % 4 == 0


def out_of_fold_features(
    languages: Sequence[str], songs: Sequence[Song], targets: Ints, artists: NDArray[np.uint32]
) -> tuple[Singles, OutOfFold]:
    """The base scores' weights, and the examples in order of fold."""
    rng = np.random.default_rng(0)
    folds, is_held_out = _split(artists, rng)
    training_folds = [np.flatnonzero(folds != fold) for fold in range(FOLDS)]
    statistics = [
        LanguageStatistics.fit(languages, [songs[at] for at in own.tolist()], targets[own])
        for own in training_folds
    ]

    sampled = rng.permutation(len(songs))[:_MOST_SONGS]
    # Small languages are hidden more often than their size alone would have it.
    odds = np.bincount(targets)[targets[sampled]].clip(_SMALL_LANGUAGE) ** -0.8
    ood_songs = rng.choice(sampled, int(_OOD_SHARE * len(sampled)), p=odds / odds.sum())
    places = np.concatenate([sampled, sampled, ood_songs])
    forms = rng.choice(3, len(places), p=_FORM_SHARES)
    forms[: len(sampled)] = np.where(rng.random(len(sampled)) < 0.5, WHOLE, FIELDS_DROPPED)
    order = np.argsort(folds[places] + rng.random(len(places)))
    is_ood, places, forms = order >= 2 * len(sampled), places[order], forms[order]
    # With its one other language hidden, a fold would know none.
    is_ood &= np.array([np.count_nonzero(own.song_counts) > 1 for own in statistics])[folds[places]]
    examples = list(map(_in_form, (songs[at] for at in places.tolist()), forms, rng.random(len(places))))
    hidden = np.where(is_ood, targets[places], -1).astype(np.int32)

    def pieces(chosen: Mask) -> Iterator[NDArray[np.intp]]:
        for fold in range(FOLDS):
            own = np.flatnonzero(chosen & (folds[places] == fold))
            yield from (own[start : start + _PIECE] for start in range(0, len(own), _PIECE))

    def scores_of(piece: NDArray[np.intp]) -> BaseScores:
        return base_scores(statistics[folds[places[piece[0]]]], [examples[at] for at in piece], hidden[piece])

    in_choice_sets = ~is_ood & (rng.random(len(places)) < _MOST_CHOICE_SETS / len(places))
    with ThreadPoolExecutor(2) as pool:
        found = pool.map(
            lambda piece: choice_sets(scores_of(piece), targets[places[piece]]), pieces(in_choice_sets)
        )
        weights = fit_weights(*map(np.concatenate, zip(*found, strict=True)))

        def rows(piece: NDArray[np.intp]) -> Candidates:
            own = candidates(scores_of(piece), weights)
            return own._replace(features=own.features.copy(), songs=piece[own.songs].astype(np.int32))

        every = zip(*pool.map(rows, pieces(np.ones(len(places), np.bool_))), strict=True)
        return weights, OutOfFold(
            places, examples, forms, is_ood, is_held_out[places], Candidates(*map(np.concatenate, every))
        )
