"""The studies' splits and figures."""

from collections import Counter

import numpy as np
import pytest

from deepcuts_language.methods.catalogue_songs import CatalogueSongs
from deepcuts_language.studies.answers import Answers
from deepcuts_language.studies.audio import fused
from deepcuts_language.studies.protocol import Settings, split
from deepcuts_language.training.examples import labelled_songs
from tests.harness.languages import catalogue_of, labelled_fiction


@pytest.fixture(scope="module")
def examples():
    return labelled_songs(CatalogueSongs.of(catalogue_of({"tracks": labelled_fiction()["tracks"]})))


def test_a_split_by_artist_shares_no_lead_artist_and_follows_its_seed(examples):
    first, again, other = (split(examples, Settings(random_seed=seed)) for seed in (0, 0, 1))
    learned, held = (
        {song.artist.partition(" feat.")[0] for song in part.songs} for part in (first.train, first.test)
    )
    assert (learned & held, len(first.train) + len(first.test)) == (set(), len(examples))
    assert set(first.test.track_ids) == set(again.test.track_ids) != set(other.test.track_ids)


def test_a_balance_of_0_cuts_each_language_to_the_smallest(examples):
    parts = split(examples, Settings(["en", "pt"], balance=0, split="random"))
    size = np.count_nonzero(examples.languages == "pt")
    assert Counter([*parts.train.languages, *parts.test.languages]) == {"en": size, "pt": size}


@pytest.mark.parametrize(
    ("confidences", "dropped"),
    [([0.9, 0.8, 0.7, 0.6], 0.5), ([0.9, 0.7, 0.7, 0.6], 0.75), ([0.5, 0.5, 0.9, 0.5], 1)],
)
def test_songs_are_dropped_by_a_threshold_so_ties_go_together(confidences, dropped):
    predicted = np.array(["en", "en", "de", "en"])
    assert (
        Answers(np.array(["en"] * 4), predicted, np.array(confidences), np.ones(4, bool)).dropped() == dropped
    )


def test_fusion_favours_the_language_that_both_sides_allow():
    probabilities = fused({"en": 0.6, "de": 0.4}, {"sv": 0.6, "de": 0.4})
    assert (max(probabilities, key=probabilities.get), sum(probabilities.values())) == (
        "de",
        pytest.approx(1),
    )
