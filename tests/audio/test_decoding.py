import numpy as np
import pytest

from deepcuts_audio import decoding
from deepcuts_audio.decoding import SAMPLE_RATE, BrokenFile, decode
from tests.harness.music import CODECS, chords, save


def tone(seconds=2, rate=48_000):
    return 0.5 * np.sin(2 * np.pi * 440 * np.arange(seconds * rate) / rate)


def assert_is_the_tone(audio, seconds=2):
    middle = audio.samples[SAMPLE_RATE // 2 :][:SAMPLE_RATE]
    assert (audio.samples.dtype, audio.samples.ndim) == (np.float32, 1)
    assert audio.seconds == pytest.approx(seconds, abs=0.1)
    assert np.abs(np.fft.rfft(middle)).argmax() == 440
    assert middle.std() == pytest.approx(0.5 / 2**0.5, rel=0.1)


@pytest.mark.parametrize("kind", CODECS)
def test_every_format_keeps_its_pitch_level_and_length(tmp_path, kind):
    assert_is_the_tone(decode(save(tmp_path / f"a.{kind}", tone())))


@pytest.mark.parametrize(("rate", "layout"), [(8000, "mono"), (16_000, "mono"), (96_000, "7.1")])
@pytest.mark.parametrize("kind", ["wav", "flac"])
def test_so_do_other_rates_and_layouts(tmp_path, kind, rate, layout):
    assert_is_the_tone(decode(save(tmp_path / f"a.{kind}", tone(rate=rate), rate=rate, layout=layout)))


def test_the_content_decides_and_a_name_is_never_an_address(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = save(tmp_path / "pipe:0 %d.mp3", tone(), kind="m4a")
    assert_is_the_tone(decode(path.relative_to(tmp_path)))


def test_files_that_were_joined_may_change_their_format_midway(tmp_path):
    first = save(tmp_path / "a.mp3", tone()).read_bytes()
    second = save(tmp_path / "b.mp3", tone(rate=22_050), rate=22_050, layout="mono").read_bytes()
    (tmp_path / "both.mp3").write_bytes(first + second)
    assert decode(tmp_path / "both.mp3").seconds == pytest.approx(4, abs=0.3)


@pytest.mark.parametrize("kind", ["mp3", "flac", "ogg", "opus", "wav"])
def test_a_file_that_is_cut_short_gives_what_plays(tmp_path, kind):
    path = save(tmp_path / f"a.{kind}", chords(6))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert 2 < decode(path).seconds < 5


@pytest.mark.parametrize("kind", ["mp3", "flac"])
def test_one_with_only_its_start_is_broken(tmp_path, kind):
    path = save(tmp_path / f"a.{kind}", chords(6))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 4])
    with pytest.raises(BrokenFile, match=r"cut short: [01]\.\d s of 6\.0 s"):
        decode(path)


@pytest.mark.parametrize("kind", CODECS)
@pytest.mark.parametrize(
    "content", [b"", b"<html>Not found</html>", np.random.default_rng(0).bytes(100_000), bytes(5000)], ids=len
)
def test_what_is_not_audio_is_broken(tmp_path, kind, content):
    (path := tmp_path / f"a.{kind}").write_bytes(content)
    with pytest.raises(BrokenFile):
        decode(path)


def test_a_list_of_other_files_is_not_followed(tmp_path):
    save(tmp_path / "other.wav")
    (path := tmp_path / "a.mp3").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(BrokenFile):
        decode(path)


@pytest.mark.parametrize(("seconds", "kept"), [(20, range(20)), (21, range(0, 21, 2)), (99, range(0, 99, 8))])
def test_a_long_file_gives_excerpts_from_end_to_end(tmp_path, monkeypatch, seconds, kept):
    monkeypatch.setattr(decoding, "_EXCERPT", SAMPLE_RATE)
    steps = np.repeat(np.arange(seconds) / 128, SAMPLE_RATE)
    audio = decode(save(tmp_path / "a.wav", steps, rate=SAMPLE_RATE, layout="mono"))
    assert audio.seconds == seconds
    assert np.array_equal(audio.samples * 128, np.repeat(kept, SAMPLE_RATE))
