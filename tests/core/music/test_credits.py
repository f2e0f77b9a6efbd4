"""Who is credited on a track, and which titles are versions of one song."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deepcuts_core.music.credits import MAY_CREDIT, credits, lead_as_written
from deepcuts_core.music.text import fold
from deepcuts_core.music.versions import song_initial, song_name, song_title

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
    ("Ann; Tyler, The Creator", "", ["ann", "tyler, the creator"]),
    ("Ann feat. Bob x Cy、Di", "", ["ann", "bob x cy、di", "bob", "cy", "di"]),
    ("Ann feat. Lil Nas X & Bob", "", ["ann", "lil nas x & bob", "lil nas x", "bob"]),
    ("wink\u201177", "", ["wink-77"]),
    ("„Odd Ed“ O´Neil", "", ['"odd ed" o\'neil']),
    ("Unknown Artist feat. Bob", "", ["", "bob"]),
    *((name, "", [""]) for name in ("VARIOUS ARTISTS", "V.A.", "[unknown]", "Vários Artistas", "群星")),
    ("Неизвестный исполнитель", "", [""]),
    ("Unknown Mortal Orchestra", "", ["unknown mortal orchestra"]),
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
        ("Song", "Song Remastered 2011"),
        ("Song", "Song / 2011 Remaster"),
        ("Song", "Song sped up"),
        ("Song", "Song slowed + reverb"),
        ("Song", "Song [Super Slowed]"),
        ("Song", "Song (Nightcore)"),
        ("Song", "Song - From “Harbour” Soundtrack"),
        ("Song", "Song (From the Motion Picture Harbour)"),
        ("Song", "Song (Ann's Version) (From The Vault)"),
        ("Song", "Song - Live - Wembley 1986"),
        ("Song", "Song -TV Edit-"),
        ("Song", "Song【Live】"),
        ("Sonata - II. Adagio", "Sonata - II. Adagio - Live"),
        ("Sonata - II. Adagio", "Sonata - II. Adagio, Remastered"),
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
        ("Sonata - I. Allegro - Live", "Sonata - II. Adagio - Live"),
        ("Sonata - Live - Allegro", "Sonata - Live - Adagio"),
        ("Suite - 1919 Version: I. Dawn", "Suite - 1919 Version: II. Dance"),
        ("Suite (No. 1, Live)", "Suite (No. 2, Live)"),
        ("Song", "Song (Reprise, Live)"),
        ("Letter (From Home)", "Letter (From the Front)"),
        ("Long", "Long Live"),
        ("Remastered", "Slowed"),
    ],
)
def test_other_songs_keep_their_own_titles(one, other):
    assert song_title(one) != song_title(other)


def test_a_generic_title_names_a_song_only_with_its_album():
    assert song_name("Intro", "First") == song_name("Intro (Remastered)", "First (Deluxe Edition)") != ""
    assert song_name("Intro", "First") != song_name("Intro", "Second")
    assert song_name('Theme (From "Up")', "Films") != song_name('Theme (From "Down")', "Films")
    assert song_name("Intro", "") == song_name("II. Allegro con brio", "Sonatas") == ""
    assert song_name("Tide", "First") == song_name("Tide", "Second") != ""


@pytest.mark.parametrize(
    "title", ["Rondo: Allegro", "III. Finale. Presto", "I - Allegro ma non tanto", "Sanctus", "Интро"]
)
def test_a_title_that_many_works_share_is_not_one_song_across_albums(title):
    assert song_name(title, "Salt") == "" or song_name(title, "Salt") != song_name(title, "Rain")


@pytest.mark.parametrize("work", ["Suite - Original Version - ", "Suite - 1919 Version: "])
def test_movements_stay_apart_after_a_composers_version(work):
    assert song_name(f"{work}Berceuse", "") != song_name(f"{work}Dance", "")


@pytest.mark.parametrize("mark", ["- Spotify Singles", "(Rimasterizzato)", "(Lyrics)", "Remastered Edition"])
def test_rarer_marks_make_a_version(mark):
    assert song_name(f"Tide {mark}", "") == song_name("Tide", "")


TITLE_PIECES = ("Intro", "É", "歌", "live", "remix", "feat. Bob", "2", " ", " - ", *"()[]【】~&.…\u0301")


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(TITLE_PIECES), max_size=6).map("".join), st.sampled_from(["", "First"]))
def test_a_songs_name_starts_with_its_initial(title, album):
    assert song_name(title, album)[:1] in ("", song_initial(fold(title)))
