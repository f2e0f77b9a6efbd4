"""What training learns from, and the small and odd catalogues that it must cope with."""

from collections import Counter

import numpy as np
import pytest
import wordfreq

from deepcuts.errors import FailedPrecondition
from deepcuts_language.methods.catalogue_songs import CatalogueSongs
from deepcuts_language.methods.default.statistics import LanguageStatistics
from deepcuts_language.methods.default.values import categorical_texts
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.methods.model import Method, model_parts, read_model
from deepcuts_language.methods.predict import predict
from deepcuts_language.methods.stored_tracks import stored_tracks
from deepcuts_language.training import vectors
from deepcuts_language.training.examples import labelled_songs
from deepcuts_language.training.exporting import export
from deepcuts_language.training.fitting import fit
from deepcuts_language.training.job import train
from tests.harness.languages import TITLES, WORDS, answers, catalogue_of, tracks_in

METHODS = pytest.mark.parametrize("method", [Method.DEFAULT, Method.THESIS], ids=lambda method: method.name)
FIFTY = tracks_in("en", 25) + tracks_in("de", 25)
ODD = {
    "fifty songs": FIFTY,
    "one artist": tracks_in("en", 25, artist="Solo") + tracks_in("de", 25, artist="Solo"),
    "no artists": tracks_in("en", 25, artist="") + tracks_in("de", 25, artist=""),
    "a language with one song": FIFTY + tracks_in("pt", 1),
    "instrumentals": FIFTY + tracks_in("pt", 9, label="zxx", title="Interlude"),
}


def examples_of(tables, **options):
    return labelled_songs(CatalogueSongs.of(catalogue_of(tables)), **options)


def served(method, tracks):
    examples = examples_of({"tracks": tracks})
    examples.check()
    model, forest, sample, _ = fit(method, examples, None)
    return read_model(model_parts(model, export(forest, sample), examples.with_listening(None)))


@METHODS
@pytest.mark.parametrize("name", ODD)
def test_a_small_or_odd_catalogue_gives_a_working_model(method, name):
    model = served(method, ODD[name])
    assert set(model.classifier.languages) == {track[6] for track in ODD[name]}
    found = predict(model, [Song(TITLES["en"]), Song(TITLES["de"])], 0)
    assert [prediction.language for prediction in found] == ["en", "de"]


def test_a_second_language_with_one_song_is_enough():
    model = served(Method.DEFAULT, tracks_in("en", 49) + tracks_in("de", 1))
    assert predict(model, [Song(TITLES["en"])], 0)[0].language == "en"
    assert predict(model, [Song(TITLES["de"])])[0].language in ("de", "und")


def test_blank_titles_leave_the_default_method_its_word_lists():
    model = served(
        Method.DEFAULT, tracks_in("en", 25, title="", artist="") + tracks_in("de", 25, title="", artist="")
    )
    assert [one.language for one in predict(model, [Song(TITLES["de"]), Song()], 0.5)] in (
        ["de", "und"],
        ["und", "und"],
    )


def test_blank_titles_and_nothing_else_are_refused_by_the_thesiss_method():
    with pytest.raises(FailedPrecondition, match="no title"):
        served(Method.THESIS, tracks_in("en", 25, title="") + tracks_in("de", 25, title=""))


@pytest.mark.parametrize(("tracks", "has"), [(FIFTY[1:], "49 in 2"), (tracks_in("en", 60), "60 in 1")])
def test_too_few_labels_are_refused_with_what_to_do(serve_tables, tracks, has):
    with pytest.raises(FailedPrecondition, match=f"has {has}. Import tracks with a language column"):
        train(serve_tables({"tracks": tracks}).client.tag_graph)


def test_an_empty_catalogue_is_refused(untrained_server):
    with pytest.raises(FailedPrecondition, match="has none"):
        train(untrained_server.client.tag_graph)


def test_a_chosen_language_that_no_song_has_is_refused(trained_server):
    with pytest.raises(FailedPrecondition, match="no song is labelled fi"):
        train(trained_server.client.tag_graph, languages=["de", "en", "fi"], publish=False)


def test_regional_labels_count_as_their_language_and_und_as_none():
    codes = ["pt-BR", "pt", "zh-Hant-TW", "yue", "zxx", "und", "mul", ""]
    tracks = [(str(at), "", "", "", "", 0, code) for at, code in enumerate(codes)]
    assert examples_of({"tracks": tracks}).languages.tolist() == ["pt", "pt", "zh", "yue", "zxx"]


def test_equivalent_labels_are_one_class_with_the_commonest_or_the_chosen_code():
    codes = ["nb", "nb-NO", "no", "zh", "cmn", "cmn-Hans", "yue", "fil", "tl", "tl", "hr", "hr", "sr", "sh"]
    tables = {"tracks": [(str(at), "", "", "", "", 0, code) for at, code in enumerate(codes)]}
    assert Counter(examples_of(tables).languages) == {"nb": 3, "cmn": 3, "yue": 1, "tl": 3, "hr": 3, "sr": 1}
    assert Counter(examples_of(tables, languages=["no", "zh"]).languages) == {"no": 3, "zh": 3}


def test_a_label_learns_from_the_word_list_of_its_equivalent_in_both_scripts():
    model = served(Method.DEFAULT, FIFTY + tracks_in("pt", 25, title="", artist="", label="cmn"))
    found = predict(model, [Song("听见下雨的声音"), Song("聽見下雨的聲音")], 0.5)
    assert [one.language for one in found] == ["cmn", "cmn"]


def test_a_model_of_format_1_keeps_the_inputs_that_it_was_trained_on():
    parts = LanguageStatistics.fit(("nb", "sr"), [], np.empty(0, np.int32)).parts()
    old = LanguageStatistics.load(
        parts | {"languages": parts["languages"].drop_columns(["list", "detected_as"])}
    )
    lists = sorted(wordfreq.available_languages("small"))
    assert [lists[old.columns[old.detected_as.index(code)]] for code in ("nb", "sr", "zh")] == [
        "nb",
        "sh",
        "zh",
    ]


def test_predictions_are_never_trained_on():
    tables = {
        "tracks": [*FIFTY, ("new", TITLES["pt"])],
        "predicted_languages": [("new", "pt", 1.0, "earlier"), ("en-0", "pt", 1.0, "earlier")],
    }
    examples = examples_of(tables)
    assert dict(zip(examples.track_ids, examples.languages, strict=True)) == {one[0]: one[6] for one in FIFTY}


def test_lyrics_label_only_unlabelled_songs_and_are_then_kept_from_the_features():
    tables = {
        "tracks": [("given", "", "", "", "", 0, "en"), ("short", ""), ("sung", "")],
        "lyrics": [("given", WORDS["de"]), ("short", "ohne dich"), ("sung", WORDS["de"])],
    }
    examples = examples_of(tables)
    found = zip(examples.languages, examples.model_labelled, examples.songs, strict=True)
    assert [(code, marked, song.lyrics) for code, marked, song in found] == [
        ("en", False, WORDS["de"]),
        ("de", True, ""),
    ]
    assert examples_of(tables, from_lyrics=False).track_ids.tolist() == ["given"]


def test_labels_from_lyrics_are_recorded_as_model_labelled_and_not_stored_as_given(serve_tables):
    tracks = tracks_in("en", 20) + tracks_in("de", 20, label="") + tracks_in("pt", 20, label="")
    lyrics = [(track[0], WORDS[track[0][:2]]) for track in tracks]
    client = serve_tables({"tracks": tracks, "lyrics": lyrics}).client
    replica = client.language_replica(min_revision=train(client.tag_graph).revision)
    assert (replica.given_labels, replica.model_labelled, replica.languages) == (20, 40, ["de", "en", "pt"])
    assert answers(client, TITLES["pt"], min_confidence=0) == ["pt"]
    assert client.get_track("pt-0").language == ""


def test_lyrics_get_the_code_that_the_catalogue_uses_for_their_language():
    lyrics = "jeg vet ikke hva som skjer med meg når du går din vei og lar meg være igjen alene her i natten"
    tracks = FIFTY + tracks_in("pt", 5, title="Hva skjer", label="nb")
    examples = examples_of({"tracks": [*tracks, ("sung", "")], "lyrics": [("sung", lyrics)]})
    assert examples[examples.model_labelled].languages.tolist() == ["nb"]
    assert predict(served(Method.DEFAULT, tracks), [Song(lyrics=lyrics)])[0].language == "nb"


def test_the_lyrics_that_are_read_are_not_those_of_the_most_tagged_songs(monkeypatch):
    monkeypatch.setattr("deepcuts_language.training.examples.MOST_SONGS", 40)
    tracks = tracks_in("en", 40, label="") + tracks_in("de", 40, label="")
    lyrics = [(track[0], " ".join([TITLES[track[0][:2]], WORDS[track[0][:2]]] * 3)) for track in tracks]
    found = examples_of(
        {"tracks": tracks, "lyrics": lyrics, "tags": [(track[0], "pop", 1) for track in tracks[:40]]}
    )
    assert len(found) == 40
    assert 12 <= np.count_nonzero(found.languages == "de") <= 28


def test_the_listeners_that_vectors_learn_from_are_not_those_whose_ids_sort_first(monkeypatch):
    monkeypatch.setattr(vectors, "_MOST_WORDS", 80)
    tracks = tracks_in("de", 2) + tracks_in("en", 2)
    listens = [(f"{track[0][:2]}-{user}", track[0], 1) for user in range(100) for track in tracks]
    found = vectors.listening_vectors(
        catalogue_of({"tracks": tracks, "listens": listens}), listeners_stand_in=True
    )
    assert all(found.get(track[0]) is not None for track in tracks)


def test_a_song_with_many_labels_keeps_its_nearest_genres_and_not_the_first_tags_of_the_alphabet():
    names = [f"{letter}{number}" for letter in "az" for number in range(20)]
    genres = [("de-0", name, 0 if name.startswith("z") else 1) for name in names]
    catalogue = catalogue_of(
        {"tracks": tracks_in("de", 1), "genres": genres, "tags": [("de-0", name, 1) for name in names]}
    )
    _, kept_genres, kept_tags, *_ = categorical_texts(
        CatalogueSongs.of(catalogue).song(*stored_tracks(catalogue, [0]))
    )
    assert sorted(kept_genres.split()) == sorted(names[20:])
    assert 5 <= kept_tags.count("z") <= 15
