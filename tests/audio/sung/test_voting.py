"""Which windows are heard, and how they vote. These need no model."""

import numpy as np
import pytest

from deepcuts_audio.sung.spectrogram import WINDOW
from deepcuts_audio.sung.voting import Vote, window_starts

LANGUAGES = ["en", "es", "fr", "la"]
# As Whisper answers, with no speech last.
MUSIC = [0.03, 0.01, 0.01, 0.05, 0.9]
SPANISH = [0.03, 0.36, 0.005, 0.005, 0.6]
FRENCH = [0.03, 0.005, 0.36, 0.005, 0.6]


def vote_of(*windows):
    vote = Vote(LANGUAGES)
    for window in windows:
        vote.add(np.array(window, np.float32))
    return vote


@pytest.mark.parametrize(
    ("seconds", "starts"),
    [(0, [0]), (10, [0]), (40, [5]), (50, [0, 20]), (90, [30, 0, 60]), (600, [235, 335, 135, 435, 35, 535])],
)
def test_windows_lie_within_the_track_and_the_middle_is_first(seconds, starts):
    assert [30 * start / WINDOW for start in window_starts(seconds * WINDOW // 30)] == starts


@pytest.mark.parametrize(
    ("windows", "answer"),
    [
        pytest.param([SPANISH], "es", id="a voice, though no speech is likelier"),
        pytest.param([MUSIC, MUSIC, MUSIC, MUSIC, MUSIC, SPANISH], "es", id="one verse among long solos"),
        pytest.param([SPANISH, FRENCH, FRENCH], "fr", id="the language of most windows"),
        pytest.param([MUSIC] * 5 + [[0.13, 0.02, 0.02, 0.03, 0.8]], "zxx", id="one false alarm"),
        pytest.param([[0.06, 0.03, 0.03, 0.18, 0.7]], "zxx", id="half-hearted Latin"),
        pytest.param([[0.01, 0.01, 0.0, 0.48, 0.5]], "la", id="clear Latin"),
        pytest.param([[0, 0, 0, 0, 1]], "zxx", id="certainly no speech"),
    ],
)
def test_the_highest_score_is_the_tracks_language(windows, answer):
    scores = vote_of(*windows).scores()
    assert [*LANGUAGES, "zxx"][scores.argmax()] == answer
    assert scores.sum() == pytest.approx(1)


def test_only_three_windows_of_one_clear_language_end_the_listening():
    assert vote_of(SPANISH, SPANISH, SPANISH).is_settled
    assert not vote_of(SPANISH, SPANISH).is_settled
    assert not vote_of(SPANISH, SPANISH, FRENCH).is_settled
    assert not vote_of(MUSIC, MUSIC, MUSIC).is_settled
