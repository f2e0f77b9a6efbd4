import struct

import pytest

from deepcuts_audio.file_tags import Details, read_details
from tests.harness.music import CODECS, chords, save

BRIEF = chords(0.1)


@pytest.fixture
def flac(tmp_path):
    """Reads a FLAC file with these comments, whose names may repeat."""

    def read(*comments, name="a.flac"):
        texts = [comment.encode() for comment in comments]
        block = struct.pack("<II", 0, len(texts)) + b"".join(struct.pack("<I", len(t)) + t for t in texts)
        start = save(path := tmp_path / "a.flac", BRIEF).read_bytes()[:42]
        path.write_bytes(start + b"\x84" + len(block).to_bytes(3) + block)
        return read_details(path, name)

    return read


@pytest.mark.parametrize("kind", CODECS)
def test_every_format_gives_its_tags(tmp_path, kind):
    tags = {"title": "Jóga 夜", "artist": "AC/DC", "album": "Salt", "date": "1997-09-15", "genre": "Trip Hop"}
    # WAV has no field for it.
    album_artist = "" if kind == "wav" else "Various Artists"
    path = save(tmp_path / f"a.{kind}", BRIEF, album_artist=album_artist, **tags)
    expected = Details("Jóga 夜", "AC/DC", "Salt", album_artist, "1997-09-15", "", ["trip hop"])
    assert read_details(path, path.name) == expected


def test_a_wav_files_tags_may_be_in_windows_1252(tmp_path):
    path = save(tmp_path / "a.wav", BRIEF, title="It's Joga", artist="Björk")
    path.write_bytes(path.read_bytes().replace(b"It's Joga", "It’s Jóga".encode("cp1252")))
    assert read_details(path, path.name)[:2] == ("It’s Jóga", "Björk")


def test_id3_gives_several_values_numbered_genres_and_the_isrc(tmp_path):
    frames = {"TIT2": "Harbour", "TPE1": "Ava\0Bo", "TCON": "(17)\0Jazz", "TSRC": "gb-aye-97-00123"}
    body = b"".join(
        name.encode() + struct.pack(">IHB", len(text) + 1, 0, 3) + text.encode()
        for name, text in frames.items()
    )
    (path := tmp_path / "a.mp3").write_bytes(b"ID3\4\0\0" + len(body).to_bytes(4) + body)
    assert read_details(path, "a.mp3") == ("Harbour", "Ava; Bo", "", "", "", "GBAYE9700123", ["rock", "jazz"])


@pytest.mark.parametrize(
    ("comments", "artist"),
    [
        (["ARTIST=Ava", "artist=Bo", "ARTIST=Ava"], "Ava; Bo"),
        (["ARTIST=Ava feat. Bo", "ARTISTS=Ava", "ARTISTS=Bo"], "Ava feat. Bo"),
        (["ARTISTS=Ava", "ARTISTS=Bo", "ARTIST=Ava & Bo"], "Ava & Bo"),
        (["ALBUM ARTIST=Ava", "ARTIST= "], "Ava"),
    ],
)
def test_several_artists_make_one_credit(flac, comments, artist):
    assert flac("TITLE=Harbour", *comments).artist == artist


@pytest.mark.parametrize(
    ("values", "genres"),
    [
        (["Rock", "Pop; rock", "Unknown"], ["rock", "pop"]),
        (["Hip-Hop/Rap, R&B"], ["hip-hop", "rap", "r&b"]),
        (["Folk, World, & Country; Singer/Songwriter"], ["folk, world, & country", "singer/songwriter"]),
    ],
)
def test_genres_are_split(flac, values, genres):
    assert flac(*(f"GENRE={value}" for value in values)).genres == genres


@pytest.mark.parametrize(
    ("comment", "date"),
    [
        ("DATE=1999", "1999"),
        ("YEAR=1999", "1999"),
        ("DATE=1999-03", "1999-03"),
        ("DATE=1999-03-01T08:00:00Z", "1999-03-01"),
        ("DATE=19990301", "1999-03-01"),
        ("DATE=1999.03.01", "1999-03-01"),
        ("DATE=1999-00-00", "1999"),
        ("DATE=1999-02-31", "1999"),
        ("DATE=01/03/1999", "1999"),
        ("DATE=0000", ""),
        ("DATE=soon", ""),
    ],
)
def test_dates_keep_what_is_certain(flac, comment, date):
    assert flac(comment).release_date == date


@pytest.mark.parametrize(
    ("name", "names"),
    [
        ("Ava/Salt/03 Harbour.flac", ("Harbour", "Ava", "Salt")),
        ("Ava - 100%25 Proof.FLAC", ("100%25 Proof", "Ava", "")),
        ("007.flac", ("007", "", "")),
        (".flac", (".flac", "", "")),
    ],
)
def test_a_file_with_no_tags_is_named_by_its_path(flac, name, names):
    assert flac(name=name)[:3] == names


def test_odd_values_are_made_fit_to_import(flac):
    details = flac(f"TITLE=\ufeffA\nB{'c' * 9000}", "ISRC=a CD of mine")
    assert (details.title[:4], len(details.title), details.isrc) == ("A Bc", 4096, "")
