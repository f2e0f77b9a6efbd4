"""Tracks are known by artist and title."""

import re

import pytest

from deepcuts_core.music.matching import MADE_ID, Closeness, Name, made_id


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


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        (("BJORK", "joga"), ("Björk", "Jóga"), Closeness.SAME),
        (("Ava", "Harbour - Live"), ("Ava", "Harbour (Live)"), Closeness.SAME),
        (("Ava", "Harbour (feat. Bo Reed)"), ("Ava; Bo Reed", "Harbour"), Closeness.SAME),
        (("Ava & Bo", "Harbour"), ("Ava; Bo", "Harbour"), Closeness.SAME),
        (("Ava", "Intro", "Salt (Deluxe)"), ("Ava", "Intro", "Salt"), Closeness.SAME),
        (("Ava", "Harbour - 2011 Remaster"), ("Ava", "Harbour"), Closeness.OTHER_VERSION),
        (("Ava", "Intro"), ("Ava", "Intro", "Salt"), Closeness.OTHER_VERSION),
        (("Ava", "Intro", "Field"), ("Ava", "Intro", "Salt"), Closeness.UNRELATED),
        (("Ava", "Harbour (Part 1)"), ("Ava", "Harbour (Part 2)"), Closeness.UNRELATED),
        (("Earth, Wind & Fire", "September"), ("Earth", "September"), Closeness.UNRELATED),
        (("", "Harbour"), ("Ava", "Harbour"), Closeness.UNRELATED),
    ],
)
def test_names_are_as_close_either_way(one, other, expected):
    assert Name(*one).closeness(Name(*other)) == Name(*other).closeness(Name(*one)) == expected
