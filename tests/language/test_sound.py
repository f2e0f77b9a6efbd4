"""Audio scores and instrumentals, in the served answers."""

import pytest

from deepcuts import Song
from deepcuts_language.methods import answers
from deepcuts_language.methods.stored_tracks import stored_tracks
from deepcuts_language.methods.view import prepare
from deepcuts_language.training.tagging import tag
from tests.harness.languages import TITLES, catalogue_of
from tests.harness.node import recommended
from tests.harness.tables import upload

TITLE = TITLES["en"]


def answer(
    title=TITLE, artist="Ann", tags=(), genres=(), audio=(), lyrics="", others=(), min_confidence=None
):
    """`others` gives the tags of each of the artist's other tracks."""
    tables = {
        "tracks": [
            ("it", title, artist),
            *((str(at), f"The long way home {at}", artist) for at in range(len(others))),
        ],
        "tags": [("it", *one) for one in dict(tags).items()]
        + [(str(at), one, 100) for at, own in enumerate(others) for one in own],
        "genres": [("it", genre) for genre in genres],
        "audio_languages": [("it", *one) for one in dict(audio).items()],
        "lyrics": [("it", lyrics)] * bool(lyrics),
        "regions": [],
    }
    view = prepare(catalogue_of(tables), None)
    tracks = stored_tracks(view.songs.catalogue, view.songs.catalogue.rows(["it"]))
    return answers.answers(view, [view.songs.song(tracks[0])], tracks, min_confidence)[0].language


@pytest.mark.parametrize(
    ("expected", "given"),
    [
        ("zxx", {"title": f"{TITLE} (Instrumental)", "tags": {"pop": 100}, "lyrics": TITLE}),
        ("zxx", {"title": f"{TITLE} - Karaoke Version"}),
        ("zxx", {"lyrics": "[Instrumental]"}),
        ("zxx", {"tags": {"instrumental": 100, "rock": 80}}),
        ("zxx", {"genres": ["instrumental"]}),
        ("zxx", {"tags": {"smooth jazz": 100, "saxophone": 80}}),
        ("zxx", {"audio": {"zxx": 0.9, "en": 0.1}, "tags": {"pop": 100}}),
        ("zxx", {"title": "Clair de Lune", "artist": "Claude Debussy", "genres": ["classical"]}),
        ("und", {"title": "Clair de Lune", "artist": "Debussy"}),
        ("und", {"tags": {"smooth jazz": 100}}),
        ("zxx", {"tags": {"smooth jazz": 100}, "min_confidence": 0}),
        ("und", {"others": [["instrumental"]] * 4}),
        ("en", {"others": [["instrumental"], ["pop"], ["pop"]]}),
        ("en", {"title": "Too drunk to karaoke with you tonight"}),
        ("en", {"title": f"{TITLE} (Karaoke With Lead Vocal)"}),
        ("en", {"artist": "Sebastian Bach"}),
        ("en", {"genres": ["jazz"], "others": [["jazz"]] * 4}),
        ("en", {"genres": ["classical"]}),
        ("en", {"tags": {"rock": 100, "instrumental": 10}}),
        ("en", {"tags": {"smooth jazz": 100, "female vocalists": 30}}),
        ("en", {"tags": {"instrumental": 100}, "lyrics": TITLE}),
        ("en", {"tags": {"instrumental": 100}, "audio": {"en": 0.95, "zxx": 0.05}}),
        ("sv", {"title": "1999", "audio": {"sv": 0.96, "no": 0.04}}),
        ("und", {"title": "1999", "audio": {"sv": 0.3}}),
        ("und", {"audio": {"sv": 0.97}}),
    ],
    ids=str,
)
def test_the_answer_heeds_what_is_known_of_the_sound(expected, given):
    assert answer(**given) == expected


def test_a_trained_model_uses_audio_when_asked_by_id_and_when_tagging(trained_copy, serve):
    client = trained_copy.client
    tracks = [("heard", "Mama", "Nobody"), ("unsung", TITLE), ("foreign", "1999")]
    audio = [("heard", "sv-SE", 0.99), ("unsung", "zxx", 0.95), ("foreign", "cy", 0.97)]
    upload(client, {"tracks": tracks, "audio_languages": audio})
    songs = [*(Song(track_id=track[0]) for track in tracks), Song(title="Mama", artist="Nobody")]
    *by_id, unheard = (one.language for one in client.predict_languages(songs).predictions)
    assert (by_id, unheard != "sv") == (["sv", "zxx", "cy"], True)
    revision, recommender = tag(client.tag_graph).revision, serve(follow=trained_copy.address).client
    assert recommended(recommender.recommend(filter={"languages": ["cy"]}, min_revision=revision)) == [
        "foreign"
    ]
    assert "unsung" in recommended(recommender.recommend(filter={"languages": ["zxx"]}, page_size=200))
