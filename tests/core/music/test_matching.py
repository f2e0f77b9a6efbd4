"""Tracks are known by artist and title."""

import re

import pytest

from deepcuts_core.music.matching import MADE_ID, made_id


def test_made_ids_never_change():
    assert made_id("Ava Lune", "Harbour", "Salt") == "made-5e6ddadf08598a24fe85"
    assert made_id("Bjork’s", "Intro", "Salt") == "made-fea669e0091c8ea9480d"
    assert re.match(MADE_ID, made_id("", "夜"))


def test_a_made_id_ignores_case_spacing_and_typography():
    assert made_id("Jay‐Z ", "Don’t  Go", "One") == made_id("JAY-Z", "Ｄon't go", "Another")
    assert made_id("Jo\u0301n", "a") == made_id("Jón", "a")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("a b", "c"), ("a", "b c")),
        (("a", "?"), ("a", "!")),
        (("a", "Harbour"), ("a", "Harbour (Live)")),
        (("a", "Intro", "Salt"), ("a", "Intro", "Field")),
        (("a", "II. Allegro con brio", "No. 1"), ("a", "II. Allegro con brio", "No. 2")),
    ],
)
def test_different_tracks_get_different_ids(one, other):
    assert made_id(*one) != made_id(*other)
