"""M3U entries find their tracks."""

import pytest

from deepcuts import Track
from deepcuts_core.ingest.formats.text_lines import Song, read_m3u
from deepcuts_evaluation.scores.matching import match


@pytest.mark.parametrize(
    ("entry", "track_id"),
    [
        ("#EXTINF:300,BJORK - joga\nC:\\Music\\1.mp3", "joga"),
        ('#extinf:-1 group="Jazz, old",Miles Davis – So What (Live)\n\nx.mp3', "so-what"),
        ("#EXTINF:1,Naima - John Coltrane\nx.mp3", "naima"),
        ("C:\\Music\\03 - Miles Davis - Tutu.flac", "tutu"),
        ("file:///music/Miles%20Davis%20-%20Blue%20in%20Green.mp3", "blue"),
        ("#EXTINF:-1,Untagged\n007", "007"),
        ("yoru", "yoru"),
        ("#EXTINF:1,John Coltrane - So What\nx.mp3", None),
        ("#EXTINF:1,Miles Davis - Freddie Freeloader\nblue", None),
    ],
)
def test_an_entry_matches_by_artist_and_title(sample, tmp_path, entry, track_id):
    path = tmp_path / "list.m3u"
    path.write_text(f"#EXTM3U\n{entry}\n", encoding="utf-8")
    assert [match(sample.client, song) for song in read_m3u(path)] == [track_id]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_playlist_reads_alike_as_windows_saves_it(tmp_path, encoding):
    path = tmp_path / "list.m3u"
    path.write_bytes("#EXTM3U\r\n#EXTINF:1,Björk - Jóga\r\na.mp3\r\n".encode(encoding))
    assert read_m3u(path) == [("a.mp3", "Björk - Jóga")]


def test_a_number_may_belong_to_the_artist(client):
    client.upsert_tracks([Track(track_id="club", title="In Da Club", artist="50 Cent")])
    assert (
        match(client, Song("x.mp3", "50 Cent - In Da Club"))
        == match(client, Song("x.mp3", "07 50 Cent - In Da Club"))
        == "club"
    )
