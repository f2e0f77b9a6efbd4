import shutil
import stat
import zipfile

import numpy as np
import pytest

from deepcuts.errors import FailedPrecondition, InvalidArgument
from deepcuts_audio.decoding import SAMPLE_RATE
from deepcuts_audio.musicnn.fetching import provide_model, weights_in
from deepcuts_audio.musicnn.spectrogram import PATCH_SAMPLES, log_mel
from deepcuts_audio.musicnn.tagger import TAGS, Tagger, choose_patches, likely_tags
from tests.harness.music import chords, drums
from tests.reference.musicnn import forward


@pytest.fixture
def index(tmp_path, monkeypatch):
    """The only place where pip may look, and an empty cache."""
    (folder := tmp_path / "index").mkdir()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return folder


def test_the_onnx_model_agrees_with_the_plain_network(musicnn, musicnn_wheel):
    samples = (chords(rate=SAMPLE_RATE) + drums(rate=SAMPLE_RATE))[:PATCH_SAMPLES].astype(np.float32)
    embedding, tags = forward(weights_in(musicnn_wheel.read_bytes(), ""), log_mel(samples[None])[0])
    heard = Tagger(musicnn).hear(samples)
    assert heard.embedding.shape == (200,)
    assert heard.embedding == pytest.approx(embedding, abs=1e-3)
    assert heard.tags == pytest.approx(likely_tags(tags), abs=0.11)


def test_a_drum_machine_is_heard_as_electronic(musicnn):
    assert "electronic" in list(Tagger(musicnn).hear(drums(rate=SAMPLE_RATE).astype(np.float32)).tags)[:2]


@pytest.mark.parametrize(("hertz", "band"), [(250, 7), (1000, 31), (4000, 74)])
def test_a_tone_lights_its_band_of_the_mel_scale(hertz, band):
    tone = np.sin(2 * np.pi * hertz * np.arange(PATCH_SAMPLES) / SAMPLE_RATE).astype(np.float32)
    assert set(log_mel(tone[None])[0].argmax(axis=1)) == {band}


@pytest.mark.parametrize(
    ("levels", "chosen"),
    [
        ([0, 0], []),
        ([0, 1, 0, 0, 2], [1, 2]),
        (range(1, 21), range(2, 21, 2)),
        (range(1, 101), range(3, 101, 5)),
    ],
)
def test_patches_are_spread_over_what_is_audible(levels, chosen):
    samples = np.outer(levels, np.resize([1.0, -1.0], PATCH_SAMPLES)).ravel()
    assert list(choose_patches(samples)[:, 0]) == list(chosen)


@pytest.mark.parametrize(("seconds", "patches"), [(0, 0), (0.4, 0), (0.5, 1), (2.9, 1)])
def test_a_short_sound_is_looped(seconds, patches):
    assert choose_patches(chords(seconds, rate=SAMPLE_RATE)).shape == (patches, PATCH_SAMPLES)


@pytest.mark.parametrize(("likely", "kept"), [(0, 3), (5, 5), (50, 10)])
def test_three_to_ten_tags_are_kept(likely, kept):
    assert list(likely_tags(np.where(np.arange(50) < likely, 0.5, 0.01))) == list(TAGS[:kept])


def test_the_model_is_fetched_once_kept_privately_and_fetched_again_if_damaged(index, musicnn_wheel):
    shutil.copy(musicnn_wheel, index)
    steps = []
    model = provide_model(None, steps.append)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (model, model.parent)] == [0o600, 0o700]
    assert (provide_model(None, steps.append), len(steps)) == (model, 1)
    content = model.read_bytes()
    model.write_bytes(content[:-1])
    assert (provide_model(None, steps.append).read_bytes(), len(steps)) == (content, 2)


def test_a_package_with_other_content_is_refused(index, musicnn_wheel, tmp_path):
    with zipfile.ZipFile(shutil.copy(musicnn_wheel, index), "a") as wheel:
        wheel.writestr("musicnn/more.py", "")
    with pytest.raises(FailedPrecondition, match="SHA-256"):
        provide_model(None)
    assert not list((tmp_path / "cache").rglob("*.onnx"))


def test_with_no_index_the_error_says_how_to_bring_the_model(index):
    with pytest.raises(FailedPrecondition, match=r"No matching distribution.*pip download.*--model"):
        provide_model(None)


def test_a_file_that_is_no_model_is_refused(tmp_path):
    with pytest.raises(InvalidArgument, match="is neither"):
        provide_model(tmp_path / "missing.onnx")
    (path := tmp_path / "notes.onnx").write_text("notes")
    with pytest.raises(InvalidArgument, match="--model is not"):
        Tagger(provide_model(path))
