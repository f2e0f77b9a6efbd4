"""Artists, albums and versions as people write them, in caps, exclusions, seeds and listings."""

import random
from collections import Counter
from pathlib import Path

import pytest

from deepcuts import AlbumKey, ArtistKey, Filter, Seed, Track
from tests.harness.commands import run_here
from tests.harness.node import earned, ids, recommended
from tests.harness.tables import import_directly

CASES = Path(__file__).parents[2] / "cases"
GUESTS = ["Bo Reed", "Cy Marsh", "Di Fenn", "Ed Wick", "Flo Tarn", "Gus Holt", "Hal Moor", "Ivy Kerr"]
JOINS = [", ", " & ", " x ", " and ", "、", "; ", " × ", "/"]


@pytest.fixture
def case(empty, capfd):
    def imported(name):
        run_here(capfd, "import", CASES / name, "--address", empty.address)
        return empty.client

    return imported


@pytest.fixture
def holding(empty):
    """Serves tracks that are all alike, beside the seed "s" and one other."""

    def served(tracks):
        rows = [("s", "Opening Night", "Seed Band"), ("z", "Far Away", "Zed Trio"), *tracks]
        rows = [(*row, *[None] * (9 - len(row))) for row in rows]
        tags = [(row[0], "polka" if row[0] == "z" else "dream pop", 100) for row in rows]
        revision = import_directly(empty.location, {"tracks": rows, "tags": tags}).revision
        empty.client.statistics(min_revision=revision)
        empty.client.replica(min_revision=revision)
        return empty.client

    return served


def page(client, **filter_):
    return set(earned(client.recommend("s", page_size=100, filter=Filter(**filter_))))


def kinds(track_ids):
    return Counter(track_id[0] for track_id in track_ids)


def by(artist, letter, count, *more):
    return [(f"{letter}{at}", f"Song {letter}{at}", artist, *more) for at in range(count)]


def test_a_compilation_obeys_the_album_cap(case):
    response = case("album-cap-compilation").recommend("s", page_size=6, filter=Filter(max_per_album=2))
    assert kinds(recommended(response)) == {"m": 2, "o": 4}


def test_sped_up_slowed_remastered_and_film_versions_are_one_song(case):
    assert kinds(recommended(case("missed-versions").recommend("v0"))) == {"o": 3, "z": 1}


def test_a_works_movements_are_not_versions(case):
    assert set(earned(case("movements-after-dash").recommend("s"))) == {"c0", "c1", "c2"}


def test_two_self_titled_albums_are_listed_apart(case):
    albums = case("self-titled-albums").artist_albums("Pell")
    assert [(album.year, album.track_count) for album in albums] == [(1999, 2), (2016, 2)]


def test_typographic_hyphens_and_quotes_make_no_second_artist(case):
    client = case("typographic-names")
    assert page(client, exclude_artists=[ArtistKey(name="wink-77")]) == {"q"}
    assert ids(client.recommend(Seed(artist=ArtistKey(name='"Odd Ed" Marlow'))).matched_tracks) == ["q"]


def test_various_artists_are_not_capped_as_one(case):
    assert kinds(earned(case("various-artists-cap").recommend("s"))) == {"v": 8}


def test_a_placeholders_id_is_no_artist_either(holding):
    client = holding(by("Unknown Artist", "u", 5, "nobody"))
    assert kinds(page(client)) == {"u": 5}
    assert len(earned(client.recommend("u0", filter=Filter(exclude_seed_artists=True)))) == 5


@pytest.mark.parametrize(
    "ids_of", [lambda _: "", lambda _: "ava", str], ids=["no ids", "the lead's", "their own"]
)
def test_joint_credits_count_for_each_artist(holding, ids_of):
    credits = [f"Ava Lune{join}{guest}" for join, guest in zip(JOINS, GUESTS, strict=True)]
    joint = [(f"a{at}", f"Song {at}", credit, ids_of(credit)) for at, credit in enumerate(credits)]
    others = [("a8", "Alone", "Ava Lune", ids_of("ava")), ("a9", "Late", "Jo Penn & Ava Lune")]
    if ids_of is str:
        joint[5] = (*joint[5][:3], "ava")  # A list carries its lead's id.
    client, ava = holding([*joint, *others, *by("Other Band", "o", 2)]), ArtistKey(name="ava lune")
    assert kinds(page(client)) == {"a": 3, "o": 2}
    assert kinds(page(client, exclude_artists=[ava])) == {"o": 2}
    assert page(client, artists=[ArtistKey(name="Cy Marsh")]) == {"a1"}
    assert kinds(ids(client.recommend(Seed(artist=ava)).matched_tracks)) == {"a": 10}
    assert kinds(ids(client.artist_tracks("Ava Lune"))) == {"a": 10}
    for seed in ("a0", "a8"):
        assert kinds(earned(client.recommend(seed, filter=Filter(exclude_seed_artists=True)))) == {
            "o": 2,
            "s": 1,
        }


@pytest.mark.parametrize("credit", ["Pell & Oda", "Oda and Pell"])
def test_a_one_word_artist_is_found_in_their_only_joint_credit(holding, credit):
    client = holding([*by(credit, "j", 1), *by("Pell", "p", 2), *by("Other Band", "o", 2)])
    assert kinds(page(client, exclude_artists=[ArtistKey(name="Pell")])) == {"o": 2}


def test_recommended_artists_are_named_without_their_partners(holding):
    client = holding(
        [("a0", "Tide", "Ava Lune & Bo Reed"), *by("AVA LUNE x Cy Marsh", "b", 1), *by("Ava Lune", "c", 2)]
    )
    assert [one.artist.name.title() for one in client.recommend_artists("s").artists] == ["Ava Lune"]


@pytest.mark.parametrize(
    ("whole", "tracks", "part", "own"),
    [
        ("Simon & Garfunkel", 3, "Simon", 3),
        ("Earth, Wind & Fire", 3, "Earth", 1),
        ("Tyler, The Creator", 1, "Tyler", 3),
        ("Hank Williams, Jr.", 1, "Hank Williams", 3),
    ],
)
def test_one_act_stays_whole_even_within_a_joint_credit(holding, whole, tracks, part, own):
    joint = ("j0", "Together", f"Ava Lune x {whole}")
    client = holding([*by(whole, "w", tracks), *by(part, "p", own), *by("Ava Lune", "a", 2), joint])
    assert kinds(ids(client.artist_tracks(part))) == {"p": own}
    assert kinds(ids(client.artist_tracks(whole))) == {"w": tracks, "j": 1}
    assert kinds(page(client, artists=[ArtistKey(name=part)])) == {"p": own}


def test_live_edits_split_credits_as_an_import_does(empty, serve, redis_server):
    rng, names, tracks = random.Random(0), ["Ava Lune", *GUESTS[:3]], {}
    seen = set()

    def answers(client):
        whose = [page(client, artists=[ArtistKey(name=name)], max_per_artist=0) for name in names]
        return whose, page(client, max_per_artist=2)

    for _ in range(6):
        edits = {
            str(rng.randrange(12)): " & ".join(rng.sample(names, rng.choice([1, 2, 2]))) for _ in range(5)
        }
        tracks |= edits | {"s": "Seed Band", "z": "Zed Trio"}
        tags = {key: "polka" if key == "z" else "pop" for key in tracks}
        empty.client.upsert_tracks(
            Track(track_id=key, title=key, artist=tracks[key], tags=[{"tag": tags[key]}])
            for key in (*edits, "s", "z")
        )
        empty.client.delete_tracks(gone := str(rng.randrange(12)))
        tracks.pop(gone, None)
        rows = {"tracks": [(k, k, a) for k, a in tracks.items()], "tags": [(k, tags[k], 100) for k in tracks]}
        import_directly(fresh := redis_server.location(), rows)
        live = answers(empty.client)
        assert live == answers(serve(fresh).client)
        seen |= {
            key in live[0][0] for key, artist in tracks.items() if "Ava Lune" in artist and "&" in artist
        }
    assert seen == {True, False}


def test_albums_of_one_title_are_capped_apart_unless_they_are_a_compilation(holding):
    def various(letter, album, *more):
        return [
            (f"{letter}{at}", f"Song {letter}{at}", guest, "", album, *more)
            for at, guest in enumerate(GUESTS[:4])
        ]

    singles = [(f"i{at}", "Home", guest, "", "Home") for at, guest in enumerate(GUESTS[:4])]
    full = [row for at in range(3) for row in by(GUESTS[at], f"f{at}", 4, "", "Rain")]
    years = [*by("Pell", "p1", 2, "", "Pell", 1999), *by("Pell", "p2", 2, "", "Pell", 2016)]
    labelled = various("l", "Best Of", 0, "", "", "Various Artists")
    client = holding(
        [*various("g", "Greatest Hits"), *various("c", "Club Nights"), *labelled, *singles, *full, *years]
    )
    assert kinds(page(client, max_per_album=1, max_per_artist=0)) == {
        "g": 4,
        "c": 1,
        "l": 1,
        "i": 4,
        "f": 3,
        "p": 2,
    }
    album = AlbumKey(title="best of", artist=ArtistKey(name="Various Artists"))
    assert kinds(page(client, albums=[album])) == {"l": 4}


@pytest.mark.parametrize(
    ("album", "years"),
    [("Hits", [1999, 1999, 2016, 2016]), ("Pell", [1999, 1999, 2016, 0]), ("Pell", [1999, 1999, 2000, 2000])],
)
def test_one_album_whose_tracks_carry_different_years_stays_one(holding, album, years):
    client = holding([(f"p{at}", f"Song {at}", "Pell", "", album, year) for at, year in enumerate(years)])
    assert [(one.year, one.track_count) for one in client.artist_albums("Pell")] == [(1999, 4)]


def test_an_artists_intros_on_different_albums_are_different_songs(holding):
    titles = [
        ("Intro", "One"),
        ("Intro", "Two"),
        ("Allegro", "One"),
        ("Allegro", "Two"),
        ("Intro (Live)", "Two"),
    ]
    client = holding([(f"a{at}", title, "Pell", "", album) for at, (title, album) in enumerate(titles)])
    assert page(client, max_per_artist=0) - {"a1", "a4"} == {"a0", "a2", "a3"}
    assert len(page(client, max_per_artist=0)) == 4
