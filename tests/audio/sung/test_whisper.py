"""Whisper itself, on espeak-ng's speech and on synthesised chords. `make sung-test` runs these."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from pyarrow import parquet
from scipy.io import wavfile

from deepcuts.errors import InvalidArgument
from deepcuts_audio import job
from deepcuts_audio.decoding import SAMPLE_RATE, decode
from deepcuts_audio.sung.checkpoint import Checkpoint
from deepcuts_audio.sung.languages import SungLanguages
from deepcuts_audio.sung.network import Whisper
from deepcuts_audio.sung.spectrogram import WINDOW
from deepcuts_core.music.codes import language_code

pytestmark = pytest.mark.whisper

WORDS = {
    "en": "The river runs down to the sea, and I will wait for you there until the morning comes again. "
    "All of my friends have gone home, and the streets are quiet tonight. "
    "Tell me that you remember the summer when we were young.",
    "es": "El río baja hasta el mar, y allí te voy a esperar hasta que vuelva la mañana con su luz. "
    "Todos mis amigos se han ido a casa, y las calles están tranquilas esta noche. "
    "Dime que recuerdas el verano cuando éramos jóvenes.",
    "de": "Der Fluss fließt hinunter zum Meer, und dort warte ich auf dich, bis der Morgen wieder kommt. "
    "Alle meine Freunde sind nach Hause gegangen, und die Straßen sind heute Nacht still. "
    "Sag mir, dass du dich an den Sommer erinnerst.",
}


def chords(seconds):
    """Plucked triads, two to a second."""
    time = np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE
    roots = np.random.default_rng(0).choice([0, 5, 7, -3], 2 * seconds)
    notes = 220 * 2 ** ((roots[:, None, None] + np.array([0, 4, 7, 12])[:, None]) / 12)
    return (0.03 * np.exp(-5 * time) * np.sin(2 * np.pi * notes * time).sum(axis=1)).ravel().astype("f4")


@pytest.fixture(scope="module")
def songs(tmp_path_factory):
    """By language: its words over chords."""
    folder, songs = tmp_path_factory.mktemp("speech"), {}
    for code, words in WORDS.items():
        subprocess.run(["espeak-ng", "-v", code, "-s", "140", "-w", folder / "said.wav", words], check=True)
        speech = decode(folder / "said.wav").samples
        songs[code] = speech + chords(30)[: len(speech)]
    return songs


@pytest.fixture(scope="module")
def whisper():
    # Imported here, since `make test` collects this file without the extra.
    from deepcuts_audio.sung.fetching import provide_whisper

    return provide_whisper(None).folder


@pytest.fixture(scope="module")
def model(whisper):
    return SungLanguages(whisper)


@pytest.fixture
def own_copy(whisper, tmp_path):
    (folder := tmp_path / "whisper").mkdir()
    for name in ("config.json", "generation_config.json", "model.safetensors"):
        (folder / name).symlink_to(whisper / name)
    return folder


@pytest.fixture
def music(tmp_path, songs):
    (folder := tmp_path / "music").mkdir()
    for name, samples in {"es": songs["es"], "chords": chords(8), "silence": np.zeros(WINDOW, "f4")}.items():
        wavfile.write(folder / f"{name}.wav", SAMPLE_RATE, samples)
    return folder


def best(scores):
    return max(scores, key=scores.get)


def answers(out):
    rows = parquet.read_table(out / "audio_languages.parquet").sort_by("probability").to_pylist()
    return {row["track_id"]: row["language"] for row in rows}


def run_scan(music, *options, **variables):
    command = [sys.executable, "-m", "deepcuts_cli", "scan", music, "--out", music.parent / "out", *options]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)


def test_the_network_gives_the_probabilities_that_transformers_does(whisper):
    time = np.arange(10 * SAMPLE_RATE) / SAMPLE_RATE
    chirp = (0.3 * np.sin(2 * np.pi * (100 * time + 300 * time**2))).astype("f4")
    network = Whisper(Checkpoint(whisper))
    heard = network.probabilities(np.pad(chirp, (0, WINDOW - len(chirp))))
    found = [heard[network.languages.index("en")], heard[network.languages.index("nn")], heard[-1]]
    # From transformers 5.27's feature extractor and model, among the language and no-speech tokens.
    assert found == pytest.approx([0.177634, 0.008651, 0.616961], abs=1e-4)


@pytest.mark.parametrize("code", WORDS)
def test_words_over_music_get_their_language(model, songs, code):
    scores = model.scores(songs[code])
    assert best(scores) == code
    assert 0.8 < sum(scores.values()) <= 1


def test_words_are_found_after_a_long_intro(model, songs):
    assert best(model.scores(np.concatenate([chords(60), np.resize(songs["es"], WINDOW)]))) == "es"


@pytest.mark.parametrize("seconds", [3, 60])
def test_music_with_no_words_is_an_instrumental(model, seconds):
    assert best(model.scores(chords(seconds))) == "zxx"


def test_every_code_is_written_as_an_import_stores_it(model):
    assert [language_code(code) for code in model.codes] == model.codes
    assert len(set(model.codes)) == 100
    assert "jv" in model.codes


def test_languages_are_added_to_an_earlier_scan_and_outlast_a_scan_without_them(music, own_copy):
    out = music.parent / "out"
    job.scan(music, out, job.Settings(workers=1))
    assert not (out / "audio_languages.parquet").exists()

    done = run_scan(music, "--languages", "--workers", "1")
    assert "3 scanned" in done.stdout, done.stderr
    assert answers(out) == {"es.wav": "es", "chords.wav": "zxx"}

    for settings in (job.Settings(), job.Settings(languages=True, whisper_model=own_copy)):
        assert job.scan(music, out, settings).scanned == 0
        assert answers(out) == {"es.wav": "es", "chords.wav": "zxx"}

    wavfile.write(music / "es.wav", SAMPLE_RATE, chords(4))
    job.scan(music, out, job.Settings())
    assert answers(out) == {"chords.wav": "zxx"}
    assert job.scan(music, out, job.Settings(languages=True)).scanned == 1
    assert answers(out) == {"es.wav": "zxx", "chords.wav": "zxx"}


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("model.safetensors", None, "has no model.safetensors"),
        ("model.safetensors", lambda start: start, "cut short"),
        ("model.safetensors", lambda _: b"version https://git-lfs.github.com/spec/v1", "not in that format"),
        (
            "generation_config.json",
            lambda _: b'{"no_timestamps_token_id": 1}',
            "lang_to_id",
        ),
    ],
)
def test_a_wrong_local_model_is_refused_with_its_cause(music, own_copy, name, damage, cause):
    with (own_copy / name).open("rb") as file:
        start = file.read(100_000)
    (own_copy / name).unlink()
    if damage:
        (own_copy / name).write_bytes(damage(start))
    with pytest.raises(InvalidArgument, match=cause):
        job.scan(music, music.parent / "out", job.Settings(languages=True, whisper_model=own_copy))
    assert not (music.parent / "out").exists()


@pytest.mark.parametrize(("status", "message"), [(200, "its SHA-256 is"), (404, "as --whisper-model")])
def test_a_hub_that_lacks_the_model_or_gives_another_is_a_clear_error(music, whisper, status, message):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(status)
            for header in {"ETag": "1" * 40, "X-Repo-Commit": whisper.name, "Content-Length": "2"}.items():
                self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(b"{}")

    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        done = run_scan(
            music,
            "--languages",
            HF_ENDPOINT=f"http://127.0.0.1:{hub.server_port}",
            HF_HUB_CACHE=str(music.parent / "cache"),
            no_proxy="127.0.0.1",
        )
        hub.shutdown()
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr
