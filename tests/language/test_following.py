"""Predictions follow edits and imports, with no `language tag`."""

import pytest

from deepcuts import Client, Track
from deepcuts.tag_graph.v1.sync_pb2 import StorePredictionsRequest
from deepcuts.tag_graph.v1.sync_pb2_grpc import SyncServiceStub
from deepcuts_core.catalogue.predictions import name_checksum
from deepcuts_core.replica.source import RemoteSource, current_log
from deepcuts_core.server.access import Tokens
from deepcuts_core.server.settings import ServerSettings
from deepcuts_language.following import backlog, predictor
from deepcuts_language.following.predictor import Predictor
from deepcuts_language.service import LanguageService
from tests.harness.languages import TITLES
from tests.harness.node import refusal
from tests.harness.tables import exported, import_directly, upload
from tests.harness.waiting import PATIENCE_SECONDS, eventually

EARLIER, LATER = "2026-01-01T00:00:00Z", "2026-02-01T00:00:00Z"


@pytest.fixture(autouse=True)
def without_rests(monkeypatch):
    monkeypatch.setattr(predictor, "_POLL_SECONDS", 0.02)
    monkeypatch.setattr(predictor, "_CPU_SHARE", 1)
    monkeypatch.setattr(predictor, "_BATCH_SECONDS", PATIENCE_SECONDS)


@pytest.fixture
def stepped():
    """A language replica whose predictor runs only when the test says. Gives how many edits that logged."""
    services = []

    def start(node):
        services.append(service := LanguageService(node.cache, node.address))
        service.replica.start()
        own = Predictor(service.replica, service.tag_graph)

        def revision():
            return current_log(RemoteSource(node.client.tag_graph)).position.revision

        def step():
            before = revision()
            eventually(lambda: (copy := service.replica.copy) and copy.catalogue.revision >= before)
            own.step()
            return revision() - before

        return step

    yield start
    for service in services:
        service.drain()
        service.stop()


def passing(client, language):
    return sorted(
        one.track.track_id for one in client.recommend(filter={"languages": [language]}).recommendations
    )


def stored(client):
    """Each track's model and likeliest language."""
    rows = sorted(exported(client).get("predicted_languages", ()), key=lambda row: row[2])
    return {track_id: (model, language) for track_id, language, _, model in rows}


def store(node, model, track_id, title, language="de", confidences=(0.9,)):
    request = StorePredictionsRequest(model=model)
    request.tracks.add(
        track_id=track_id,
        name_checksum=name_checksum(title, ""),
        languages=[language],
        confidences=confidences,
    )
    return SyncServiceStub(node.channel).StorePredictions(request).revision


def test_new_and_renamed_tracks_pass_the_filter_whether_edited_or_imported(serve, redis_server):
    import_directly(location := redis_server.location(), {"tracks": [("old", TITLES["sv"])]})
    client = serve(location, language=True, auto_tag=True).client
    eventually(lambda: passing(client, "sv") == ["old"])
    client.upsert_tracks(
        [Track(track_id="new", title=TITLES["pt"]), Track(track_id="old", title=TITLES["de"])]
    )
    eventually(lambda: (passing(client, "pt"), passing(client, "de")) == (["new"], ["old"]))
    assert passing(client, "sv") == []
    upload(client, {"tracks": [("new", TITLES["sv"]), ("imported", TITLES["pt"])]})
    eventually(lambda: (passing(client, "pt"), passing(client, "sv")) == (["imported"], ["new"]))
    assert passing(client, "de") == ["old"]


def test_replicas_that_run_apart_need_only_the_replica_token(serve, redis_server, monkeypatch):
    settings = ServerSettings(Tokens(read="r" * 32, replica="s" * 32, write="w" * 32))
    node = serve(redis_server.location(), settings=settings)
    monkeypatch.setenv("DEEPCUTS_TOKEN", "s" * 32)
    for _ in range(2):
        serve(follow=node.address, recommender=False, language=True, auto_tag=True)
    with Client(node.address, token="w" * 32) as client:
        client.upsert_tracks([Track(track_id="new", title=TITLES["pt"])])
        eventually(lambda: passing(client, "pt") == ["new"])
    call, reader = SyncServiceStub(node.channel).StorePredictions, [("authorization", "Bearer " + "r" * 32)]
    assert refusal(call, StorePredictionsRequest(), metadata=reader).startswith("PERMISSION_DENIED")


def test_only_a_changed_answer_is_logged_and_labels_and_imported_predictions_are_left(serve_tables, stepped):
    tracks = [("a", TITLES["pt"]), ("labelled", TITLES["pt"], "", "", "", 0, "en"), ("own", TITLES["pt"])]
    node = serve_tables({"tracks": tracks, "predicted_languages": [("own", "de", 1.0, "ours")]})
    step, other_replica = stepped(node), stepped(node)
    assert (step(), step(), other_replica()) == (1, 0, 0)
    node.client.upsert_tracks([Track(track_id=one, year=1999) for one in ("a", "own")], fields="year")
    assert step() == 0
    assert stored(node.client) == {"a": ("text-only", "pt"), "own": ("ours", "de")}
    node.client.upsert_tracks([Track(track_id="labelled")], fields="language")
    assert (step(), stored(node.client)["labelled"]) == (1, ("text-only", "pt"))


@pytest.mark.parametrize(
    ("later", "language"),
    [
        ({"audio_languages": [("a", "sv", 0.99)]}, "sv"),
        ({"tags": [("a", "instrumental", 100)]}, "zxx"),
        ({"genres": [("a", "instrumental")]}, "zxx"),
        ({"lyrics": [("a", TITLES["de"] + " und du kommst nicht wieder zurück zu mir")]}, "de"),
    ],
    ids=lambda value: next(iter(value)),
)
def test_a_table_that_is_imported_later_changes_the_prediction(serve_tables, stepped, later, language):
    node = serve_tables({"tracks": [("a", "1999")]})
    step = stepped(node)
    assert step() == 1
    upload(node.client, later)
    assert (step(), stored(node.client)) == (1, {"a": ("text-only", language)})


def test_a_trained_model_replaces_answers_from_text_alone_and_takes_new_tracks_first(
    trained_copy, stepped, monkeypatch
):
    client, step = trained_copy.client, stepped(trained_copy)
    version = client.language_replica().model.version
    client.upsert_tracks([Track(track_id="early", title=TITLES["pt"])])
    store(trained_copy, "text-only", "early", TITLES["pt"])
    monkeypatch.setattr(predictor, "_TRACKS_PER_WRITE", 1)
    assert (step(), stored(client)) == (1, {"early": (version, "pt")})
    upload(client, {"tracks": [("late", TITLES["de"])]})
    # The new snapshot is the first to hold either track, so both are looked at.
    assert (step() + step(), stored(client)) == (1, {"early": (version, "pt"), "late": (version, "de")})
    monkeypatch.setattr(predictor, "_TRACKS_PER_WRITE", 4096)
    assert (step(), step()) == (1, 0)
    assert set(stored(client)) == {row[0] for row in exported(client)["tracks"] if not row[6]}


def test_without_a_model_a_large_import_waits_and_later_tracks_do_not(serve_tables, stepped, monkeypatch):
    monkeypatch.setattr(backlog, "MOST_UNTRAINED", 2)
    node = serve_tables({"tracks": [(name, TITLES["pt"]) for name in "abc"]})
    step = stepped(node)
    assert step() == 0
    upload(node.client, {"tracks": [(name, TITLES["pt"]) for name in "def"]})
    assert step() == 0
    upload(node.client, {"tracks": [("imported", TITLES["de"])]})
    node.client.upsert_tracks([Track(track_id="sent", title=TITLES["de"])])
    assert (step(), set(stored(node.client))) == (1, {"imported", "sent"})


def test_a_late_prediction_undoes_no_edit_takedown_or_later_prediction(serve_tables):
    names = ("renamed", "gone", "own", "newer", "older", "plain", "renamed-after")
    tables = {
        "tracks": [(name, "Song") for name in names],
        "predicted_languages": [
            ("own", "sv", 1, "ours"),
            ("newer", "sv", 1, LATER),
            ("older", "sv", 1, "text-only"),
        ],
    }
    node = serve_tables(tables, recommender=True)
    node.client.upsert_tracks([Track(track_id="renamed", title="Another")])
    node.client.delete_tracks(["gone"])
    for name in (*names, "unknown"):
        store(node, EARLIER, name, "Song")
    node.client.upsert_tracks([Track(track_id="renamed-after", title="Another")])
    expected = {
        "own": ("ours", "sv"),
        "newer": (LATER, "sv"),
        "older": (EARLIER, "de"),
        "plain": (EARLIER, "de"),
    }
    for _ in ("in the log", "in a snapshot"):
        assert (stored(node.client), passing(node.client, "de")) == (expected, ["older", "plain"])
        assert "gone" not in [row[0] for row in exported(node.client)["tracks"]]
        upload(node.client, {"tags": [("plain", "pop")]})


def test_malformed_predictions_are_refused(serve_tables):
    node = serve_tables({"tracks": [("a", "Song")]})
    for named, arguments in {
        "model": ("", "a", "Song"),
        "languages": (LATER, "a", "Song", "no such language"),
        "one number for each": (LATER, "a", "Song", "de", ()),
        "confidences": (LATER, "a", "Song", "de", [float("nan")]),
    }.items():
        status, _, message = refusal(store, node, *arguments).partition(": ")
        assert (status, named in message) == ("INVALID_ARGUMENT", True)
