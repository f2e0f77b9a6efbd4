"""PredictLanguages over gRPC, with a trained model and with none."""

import math

import pytest

from deepcuts import Song, Track, limits
from deepcuts.language.v1 import language_pb2 as messages
from tests.harness.languages import FICTIONAL_LANGUAGES, TITLES, answers, labelled_fiction, phrases
from tests.harness.node import refusal

SILENT = ("", "1999", "la la la", "La La La (Remastered)", "Track 01", "?!")


@pytest.fixture(params=["trained_server", "untrained_server"])
def either(request):
    return request.getfixturevalue(request.param).client


def one(client, song, **options):
    (prediction,) = client.predict_languages(song, **options).predictions
    return prediction


def test_titles_get_their_languages_in_order(either):
    assert answers(either, *TITLES.values()) == list(TITLES)


def test_the_response_names_the_trained_model(trained_server):
    response, model = trained_server.client.predict_languages(Song(title="x")), trained_server.training.model
    assert (response.model.method, response.model.version) == (messages.METHOD_DEFAULT, model.version)
    assert (response.model.min_confidence, response.revision) == (model.thresholds.min_confidence, 2)
    replica = trained_server.client.language_replica()
    assert (replica.languages, replica.problem) == (FICTIONAL_LANGUAGES, "")
    assert replica.given_labels == sum(bool(track[6]) for track in labelled_fiction()["tracks"])


def test_with_no_model_it_says_that_it_answers_from_text_alone(untrained_server):
    model = untrained_server.client.predict_languages(Song(title="x")).model
    assert (model.method, model.version) == (messages.METHOD_TEXT_ONLY, "text-only")


def test_text_alone_knows_languages_by_their_words_or_their_letters(untrained_server):
    titles = {"fi": "Minä rakastan sinua aina", "ru": "Я тебя никогда не забуду", "th": "ฉันรักเธอมากที่สุด"}
    assert answers(untrained_server.client, *titles.values()) == list(titles)


def test_titles_that_say_nothing_get_und(either):
    songs = [Song(title=title, artist=artist) for title in SILENT for artist in ("", "Jürgen Groß")]
    found = {(one.language, one.abstention) for one in either.predict_languages(songs).predictions}
    assert found == {("und", messages.ABSTENTION_NO_EVIDENCE)}


def test_lyrics_outweigh_a_title(either):
    lyrics = "\n".join([TITLES["de"], *phrases("de", 20)])
    assert one(either, Song(title="Summer", lyrics=lyrics)).language == "de"


def test_a_language_that_was_not_trained_on_gets_und(trained_server):
    titles = ("Minä rakastan sinua aina", "Я тебя никогда не забуду", "Nie mogę żyć bez ciebie")
    assert answers(trained_server.client, *titles) == ["und"] * 3


def test_min_confidence_0_turns_off_every_abstention(either):
    assert "und" not in answers(either, *SILENT, "Я тебя никогда не забуду", min_confidence=0)


def test_below_min_confidence_the_likeliest_language_becomes_an_alternative(untrained_server):
    sure, unsure = (
        one(untrained_server.client, Song(title="Amor"), min_confidence=least) for least in (0, 1)
    )
    assert (unsure.language, unsure.abstention) == ("und", messages.ABSTENTION_LOW_CONFIDENCE)
    best = messages.Alternative(language=sure.language, confidence=sure.confidence)
    assert (unsure.confidence, list(unsure.alternatives)) == (sure.confidence, [best, *sure.alternatives])


def test_alternatives_are_the_other_languages_likeliest_first(either):
    songs = [Song(title=title) for title in ("Amor", "Sol", "Die", "Mar", "Hand", "")]
    predictions = either.predict_languages(songs, min_confidence=0).predictions
    assert any(prediction.alternatives for prediction in predictions)
    for prediction in predictions:
        ranked = [prediction, *prediction.alternatives]
        confidences = [entry.confidence for entry in ranked]
        assert len({entry.language for entry in ranked}) == len(ranked)
        assert confidences == sorted(confidences, reverse=True)
        assert min(confidences[1:], default=1) >= 0.01 - 1e-6
        assert sum(confidences) <= 1 + 1e-6


def test_songs_in_a_batch_do_not_affect_each_other(either):
    tracks = labelled_fiction()["tracks"][:300]
    songs = [
        Song(title=track[1], artist=track[2], track_id=track[0] * (at % 2)) for at, track in enumerate(tracks)
    ]
    songs[7] = Song(title="two\nlines \0 \U00010450", artist="\n", genres=["a\nb", " "], lyrics="\n\n")
    together = list(either.predict_languages(songs).predictions)
    assert list(either.predict_languages(songs[::-1]).predictions) == together[::-1]
    assert [one(either, song) for song in songs[::7]] == together[::7]


def test_tracks_are_answered_by_id(trained_server):
    tracks = [track for track in labelled_fiction()["tracks"] if track[6]]
    predictions = trained_server.client.predict_languages([track[0] for track in tracks]).predictions
    right = [found.language == track[6] for found, track in zip(predictions, tracks, strict=True)]
    assert sum(right) > 0.9 * len(tracks)


def test_fields_beside_an_id_take_the_place_of_the_stored_ones(serve_tables):
    client = serve_tables({"tracks": [("a", TITLES["de"])]}).client
    assert one(client, "a").language == "de"
    assert one(client, Song(track_id="a", title=TITLES["pt"])).language == "pt"


def test_a_tracks_own_label_is_not_consulted(trained_copy):
    client = trained_copy.client
    revision = client.upsert_tracks(Track(track_id=code, title="Sol", language=code) for code in ("sv", "es"))
    first, second = client.predict_languages(["sv", "es"], min_revision=revision).predictions
    assert first == second


def test_the_artists_other_titles_speak_for_a_silent_one_as_soon_as_they_are_added(serve_tables):
    client, song = serve_tables({"tracks": [("a", "")]}).client, Song(title="1999", artist="ABC")
    assert one(client, song).language == "und"
    tracks = [Track(track_id=title, title=title, artist="abc") for title in phrases("pt", 8)]
    assert one(client, song, min_revision=client.upsert_tracks(tracks)).language == "pt"


def test_unknown_ids_come_back_beside_the_results(either):
    response = either.predict_languages(["gone", Song(track_id="lost", title=TITLES["de"])], min_confidence=0)
    blank, titled = response.predictions
    assert response.unknown_track_ids == ["gone", "lost"]
    assert blank == messages.Prediction(language="und", abstention=messages.ABSTENTION_UNKNOWN_TRACK)
    assert titled.language == "de"


def test_nothing_but_unknown_ids_is_not_found(either):
    assert refusal(either.predict_languages, ["gone", "lost"]).startswith(
        "NOT_FOUND: the catalogue has no track 'gone'"
    )


@pytest.mark.parametrize(
    ("songs", "min_confidence", "field"),
    [
        ([], None, "songs"),
        ([Song()] * (limits.BATCH_SIZE + 1), None, "songs"),
        *(([Song()], number, "min_confidence") for number in (-0.1, 1.1, math.nan)),
        *(
            ([Song(), Song(**{name: "x" * 4097})], None, f"songs[1].{name}")
            for name in ("title", "artist", "album")
        ),
        ([Song(track_id="x" * 513)], None, "songs[0].track_id"),
        ([Song(lyrics="x" * 100_001)], None, "songs[0].lyrics"),
        ([Song(genres=["x" * 4097])], None, "songs[0].genres"),
        ([Song(genres=["x"] * 10_001)], None, "songs[0].genres"),
    ],
)
def test_a_bad_field_is_named(untrained_server, songs, min_confidence, field):
    message = refusal(untrained_server.client.predict_languages, songs, min_confidence=min_confidence)
    assert message.startswith(f"INVALID_ARGUMENT: {field} ")


def test_requests_at_the_limits_are_answered(either):
    genres = list(map(str, range(limits.LABELS_PER_TRACK)))
    longest = [
        Song(title=text[:4096], artist=text[:4096], album=text[:4096], lyrics=text, genres=genres)
        for text in ("ß" * 100_000, "夜" * 100_000, "qz " * 33_333, "la" * 19 + "q", "(" * 100_000)
    ]
    predictions = either.predict_languages(
        longest + [Song()] * (limits.BATCH_SIZE - len(longest))
    ).predictions
    assert len(predictions) == limits.BATCH_SIZE
    assert all(0 <= prediction.confidence <= 1 for prediction in predictions)
