import os

import pytest

from deepcuts_audio.folders import list_music


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_music_is_found_by_its_extension_in_any_case(tmp_path):
    music = ["A/B/c.MP3", "...Baby One More Time/.5.Flac", "album.ogg/-\n#.opus"]
    touch(tmp_path, *music, "cover.jpg", "A/._c.mp3", ".Trash-1000/d.mp3", "@eaDir/e.mp3")
    listing = list_music(tmp_path)
    assert (set(listing.stamps), listing.broken) == (set(music), {})


def test_links_are_followed_and_each_file_comes_once(tmp_path):
    touch(tmp_path, "music/z/a.mp3", "disk/b.mp3", "private/c.mp3")
    links = {"a": "z", "best.mp3": "z/a.mp3", "z/up": "..", "top": "..", "more": "../disk", "most": "../disk"}
    for name, target in (links | {"loop.mp3": "loop.mp3", "lost.mp3": "nowhere", "loop": "loop"}).items():
        (tmp_path / "music" / name).symlink_to(target)
    (tmp_path / "disk/back").symlink_to("../music")
    listing = list_music(tmp_path / "music")
    assert (set(listing.stamps), set(listing.broken)) == ({"z/a.mp3", "more/b.mp3"}, {"loop.mp3", "lost.mp3"})


def test_a_pipe_and_a_path_too_long_for_an_id_are_listed_as_broken(tmp_path):
    touch(tmp_path, long := f"{'a' * 200}/" * 3 + "b.mp3")
    os.mkfifo(tmp_path / "pipe.wav")
    listing = list_music(tmp_path)
    assert not listing.stamps
    assert "512 characters" in listing.broken[long]
    assert listing.broken["pipe.wav"] == "it is not a regular file"


def test_so_is_a_name_that_is_not_utf_8(tmp_path):
    try:
        touch(tmp_path, os.fsdecode(b"Bj\xf6rk.mp3"))
    except OSError:
        pytest.skip("this file system allows no such name")
    assert "not UTF-8" in list_music(tmp_path).broken["Bj\ufffdrk.mp3"]
