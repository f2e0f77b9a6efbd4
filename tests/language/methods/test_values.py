"""The categorical values that are taken from a song, and how they are counted."""

import random
from itertools import groupby

import numpy as np
import pytest

from deepcuts_language.methods.default.base_scores import WEIGHTS, base_scores
from deepcuts_language.methods.default.categorical import count_values
from deepcuts_language.methods.default.statistics import LanguageStatistics
from deepcuts_language.methods.default.values import KINDS, NAMES, values_of
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.text.shapes import shapes
from deepcuts_language.text.tokenising import title_words


def unread(songs):
    return values_of(songs, np.full((len(songs), NAMES), -1, np.int32))


def plain_grams(song):
    padded = f" {title_words(song.title)} "
    return {padded[at : at + 5] for at in range(len(padded) - 4)}


def plain_shapes(song):
    return {
        (name, at == 0, "".join(letter for letter, _ in groupby(word)))
        for name, text in enumerate(shapes(song.title, song.artist, song.album))
        for at, word in enumerate(text.split())
    }


@pytest.mark.parametrize(("kind", "plain"), [("5-grams", plain_grams), ("shapes", plain_shapes)])
def test_two_songs_share_as_many_hashes_as_they_share_values(kind, plain):
    rng = random.Random(0)
    names = ["".join(rng.choices("aaaeeE  7!夜\n", k=rng.randrange(14))) for _ in range(240)]
    songs = list(map(Song, names[::3], names[1::3], names[2::3]))
    keys, starts = unread(songs)
    places = range(KINDS.index(kind), len(starts) - 1, len(KINDS))
    hashed, expected = [set(keys[starts[at] : starts[at + 1]]) for at in places], list(map(plain, songs))
    assert [len(a & b) for a in hashed for b in hashed] == [len(a & b) for a in expected for b in expected]


def test_shapes_pass_over_versions_the_form_of_accents_and_names_in_one_case():
    expected = ("Aaa 0", "A.A.", "ch")
    assert shapes("Été 7", "B.B.", "夜の") == shapes("E\u0301te\u0301 7 - Live", "B.B.", "夜の") == expected
    assert shapes("été 7", "b.b.", "") == shapes("ÉTÉ 7", "B.B.", "") == ("", "", "")


@pytest.mark.parametrize(("artists", "expected"), [([0, 0, 0, 0], 2), ([0, 1, 2, 3], 4)])
def test_one_artists_songs_count_for_less_than_as_many_artists(artists, expected):
    _, totals = count_values(unread([Song(genres=(("pop", 0.0),))] * 4), np.array(artists, np.int32), 0)
    assert totals[KINDS.index("genres")] == expected


def test_an_english_title_favours_the_language_whose_songs_have_them():
    songs = [Song("Ich liebe dich nicht")] * 40 + [Song("Only with you")] * 40
    statistics = LanguageStatistics.fit(("de", "ja"), songs, np.repeat([0, 1], 40).astype(np.int32))
    scores = base_scores(statistics, [Song("Walking through the night")]).scores
    german, japanese = scores[0, list(WEIGHTS).index("readings ratio"), :2]
    assert german < 0 < japanese
