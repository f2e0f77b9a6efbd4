"""Who is credited on a track, and which titles are versions of one song."""

import re

import pytest

from deepcuts_core.music.credits import MAY_CREDIT, credits, lead_as_written, song_title

CREDITS = [
    ("Björk", "Jóga", ["bjork"]),
    ("", "Jóga", [""]),
    ("Simon & Garfunkel", "", ["simon & garfunkel"]),
    ("AC/DC", "", ["ac/dc"]),
    ("Sleeping with Sirens", "", ["sleeping with sirens"]),
    ("Little Feat", "", ["little feat"]),
    ("Little Feat feat. Bonnie Raitt", "", ["little feat", "bonnie raitt"]),
    ("Daft Punk", "Soft Feathers", ["daft punk"]),
    ("Ann feat. Bob", "", ["ann", "bob"]),
    ("Ann (Featuring Bob)", "", ["ann", "bob"]),
    ("Ann FT Bob", "", ["ann", "bob"]),
    ("Ann vs. Bob", "", ["ann", "bob"]),
    ("Ann / Bob;Cy", "", ["ann", "bob", "cy"]),
    ("Ann feat. Bob & Cy", "", ["ann", "bob & cy", "bob", "cy"]),
    ("Ann feat. Bob", "Song (feat. Bob)", ["ann", "bob"]),
    ("Ann", "Song [ft. Bob] (Live)", ["ann", "bob"]),
    ("Ann", "Song (Duet with Bob)", ["ann", "bob"]),
    ("Ann", "Song （ｆｅａｔ. Bob）", ["ann", "bob"]),
    ("Ann", "Song feat. Bob - Live", ["ann", "bob"]),
    ("Ann", "Song (Remix feat. Bob)", ["ann", "bob"]),
    ("Ann", "Song (feat. Ann)", ["ann"]),
    ("Ann", "Dancing with Bob", ["ann"]),
    ("Ann", "I'm in Love (With You)", ["ann"]),
    ("Ann", "A Feat of Clay", ["ann"]),
    ("", "Song (feat. Bob)", ["", "bob"]),
]


@pytest.mark.parametrize(("artist", "title", "names"), CREDITS)
def test_the_lead_comes_first_and_then_the_guests(artist, title, names):
    assert list(credits(artist, title)) == names


def test_the_quick_test_passes_every_title_with_a_credit():
    crediting = [title for _, title, _ in CREDITS if credits("", title)[1:]]
    assert [title for title in crediting if not re.search(MAY_CREDIT, title)] == []


@pytest.mark.parametrize(
    ("artist", "lead"), [("Björk Feat. Thom Yorke", "Björk"), ("AC/DC", "AC/DC"), ("", "")]
)
def test_the_lead_keeps_their_spelling(artist, lead):
    assert lead_as_written(artist) == lead


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Song", "SONG (Live)"),
        ("Song", "Song - Live at Wembley"),
        ("Song", "Song – 2011 Remaster"),
        ("Song", "Song (Live) [2009 Digital Remaster]"),
        ("Song", "Song (Album Version)"),
        ("Song", "Song (1999)"),
        ("Song", "Song (feat. Bob) - Radio Edit"),
        ("Song", "Song (Remix feat. Bob)"),
        ("Canção", "Cancao (Ao Vivo)"),
        ("夜に駆ける", "夜に駆ける（ライブ）"),
        ("Rock & Roll", "Rock and Roll!"),
        ("Don't Go", "Don’t Go"),
        ("Song (Part 2)", "Song (Part 2, Remastered)"),
        ("No Mean Feat", "No Mean Feat (Live)"),
        ("(I Can't Get No) Satisfaction", "(I Can't Get No) Satisfaction - Mono"),
    ],
)
def test_versions_of_a_song_share_a_title(one, other):
    assert song_title(one) == song_title(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Song (Part 1)", "Song (Part 2)"),
        ("Song (Part 1, Live)", "Song (Part 2, Live)"),
        ("Song", "Song (Reprise)"),
        ("Suite - Allegro", "Suite - Adagio"),
        ("Live Forever", "Forever"),
        ("A Feat of Clay", "A Feat of Arms"),
        ("Stuck (With You)", "Stuck (With Me)"),
        ("?", "!"),
        ("(Live)", "(Demo)"),
        ("か", "が"),
    ],
)
def test_other_songs_keep_their_own_titles(one, other):
    assert song_title(one) != song_title(other)
