"""The thesis's features: names, regions, genres, vectors and what is imputed for each."""

import math
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from deepcuts_language.methods.catalogue_songs import CatalogueSongs
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.methods.model import Method
from deepcuts_language.methods.predict import predict
from deepcuts_language.methods.stored_tracks import stored_tracks
from deepcuts_language.methods.thesis import DIMENSIONS, Columns, values_of, vectors_of
from deepcuts_language.training.examples import labelled_songs
from deepcuts_language.training.fitting import fit
from deepcuts_language.training.vectors import listening_vectors
from tests.harness.languages import TITLES, catalogue_of

NOW = datetime(2020, 1, 1, tzinfo=UTC)
TRACK, PLAYLIST, USER = range(3)


def vectors_after(listens):
    """By track and group. "a", "b" and "c" are in playlists, and "x" is not."""
    playlists = [("one", "a", 0), ("one", "b", 1), ("two", "b", 0), ("two", "c", 1)]
    tables = {"tracks": [(name, "") for name in "abcx"], "playlists": playlists, "listens": listens}
    listening = listening_vectors(catalogue_of(tables))
    found = {name: listening.get(name) for name in "abcx"}
    return {name: own.astype(float).reshape(3, DIMENSIONS) for name, own in found.items() if own is not None}


def listen(user, track_id, plays=1, saved=False, days_ago=0):
    return user, track_id, plays, None, saved, NOW - timedelta(days_ago)


def close_to(vector):
    return pytest.approx(vector, abs=3e-5)


def test_a_playlist_vector_is_the_mean_over_playlists_of_their_mean_track():
    found = vectors_after([])
    a, b, c = (found[name][TRACK] for name in "abc")
    assert found["a"][PLAYLIST] == close_to((a + b) / 2)
    assert found["b"][PLAYLIST] == close_to((a + 2 * b + c) / 4)
    assert (np.isnan(found["a"][USER]).all(), "x" in found) == (True, False)


@pytest.mark.parametrize(
    ("options", "weight"),
    [({}, 1), ({"plays": 7}, math.log(8) / math.log(2)), ({"saved": True}, 2), ({"days_ago": 180}, 0.25)],
)
def test_a_listen_weighs_by_its_plays_its_save_and_its_age(options, weight):
    found = vectors_after([listen("ann", "a", **options), listen("ann", "b"), listen("ann", "x")])
    assert found["x"][USER] == close_to((weight * found["a"][TRACK] + found["b"][TRACK]) / (weight + 1))
    assert np.isnan(found["x"][TRACK]).all()


@pytest.mark.parametrize(("days_ago", "heard"), [(183, "ab"), (184, "a")])
def test_only_the_listeners_of_the_last_six_months_count_for_a_track(days_ago, heard):
    listens = [
        listen("ann", "a"),
        listen("ann", "x"),
        listen("bob", "b"),
        listen("bob", "x", days_ago=days_ago),
    ]
    found = vectors_after(listens)
    assert found["x"][USER] == close_to(np.mean([found[name][TRACK] for name in heard], axis=0))


@pytest.mark.parametrize("listeners", [2, 216, 431, 1200])
def test_every_listener_of_a_small_catalogue_stands_in_for_a_playlist(listeners):
    listens = [(f"user {at}", f"track {at + step}", 1) for at in range(listeners) for step in (0, 1)]
    tracks = [(f"track {at}", "") for at in range(listeners + 1)]
    found = listening_vectors(catalogue_of({"tracks": tracks, "listens": listens}), listeners_stand_in=True)
    assert len(found.values) == len(tracks)
    assert not np.isnan(found.values[:, :DIMENSIONS]).any()


def test_listens_without_saves_or_times_all_count():
    found = vectors_after([("ann", "a", 1), ("ann", "b", 1), ("ann", "x", 1)])
    assert found["x"][USER] == close_to((found["a"][TRACK] + found["b"][TRACK]) / 2)


def test_popularity_is_scaled_within_each_country():
    regions = [("a", "SE", 10.0), ("a", "US", 500.0), ("b", "SE", 5.0), ("b", "US", 2000.0), ("b", "IS", 0.0)]
    songs = CatalogueSongs.of(
        catalogue := catalogue_of({"tracks": [("a", ""), ("b", "")], "regions": regions})
    )
    found = [dict(songs.song(one).regions) for one in stored_tracks(catalogue, catalogue.rows(["a", "b"]))]
    assert found == [{"SE": 1, "US": 0.25}, {"SE": 0.5, "US": 1}]


def test_the_ten_general_words_are_removed_before_a_name_is_read():
    general = "Original Live Edit Remix Remake Acoustic Remastered Mix DJ Version"
    plain, padded = values_of([Song(TITLES["de"]), Song(f"{TITLES['de']} {general}", album=general)])
    assert [name for name, _ in padded] == [("Song name", "de")]
    assert dict(padded) == pytest.approx(dict(plain))


def test_missing_values_are_0_for_names_and_regions_10_for_genres_and_the_mean_for_vectors():
    heard = [np.repeat([value, np.nan, np.nan], DIMENSIONS) for value in (1.0, 2.0)]
    songs = [
        Song(TITLES["de"], genres=(("pop", 2.0),), regions=(("SE", 0.5),), listening=heard[0]),
        Song(listening=heard[1]),
        Song(genres=(("never seen", 0.0),)),
    ]
    columns = Columns.fit(values_of(songs[:2]), vectors_of(songs[:2]))
    full, _, title_and_artist = (
        dict(zip(columns.names, row, strict=True))
        for row in columns.matrix(values_of(songs), vectors_of(songs))
    )
    assert (full["Genre", "pop"], full["Region", "SE"], full["Track vectors", "39"]) == (2, 0.5, 1)
    assert title_and_artist == {("Genre", "pop"): 10, ("Region", "SE"): 0, ("Song name", "de"): 0} | {
        ("Track vectors", str(dimension)): 1.5 for dimension in range(DIMENSIONS)
    }


@pytest.mark.parametrize(
    ("method", "table"),
    [(Method.THESIS, "playlists"), (Method.DEFAULT, "playlists"), (Method.DEFAULT, "listens")],
)
def test_vectors_tell_the_language_when_titles_say_nothing_and_listening_follows_language(method, table):
    rng, codes = np.random.default_rng(0), ("de", "en", "pt")
    tables = {
        "tracks": [(f"{code}{at}", "Intro", "", "", "", 0, code) for code in codes for at in range(80)],
        table: [
            (f"{code}{owner}", f"{code}{at}", place + 1)
            for code in codes
            for owner in range(60)
            for place, at in enumerate(rng.permutation(80)[:12])
        ],
    }
    examples = labelled_songs(CatalogueSongs.of(catalogue := catalogue_of(tables)))
    held = np.arange(len(examples)) % 4 == 0
    model = fit(method, examples[~held], listening_vectors(catalogue, listeners_stand_in=True)).model

    def accuracy(listening):
        predicted = [one.language for one in predict(model, examples[held].with_listening(listening), 0)]
        return np.mean(predicted == examples[held].languages)

    assert accuracy(model.listening) > 0.9
    assert accuracy(None) == pytest.approx(1 / 3)
