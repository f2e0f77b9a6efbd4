"""`deepcuts models`, with really trained models."""

import json
import re
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from deepcuts_core.replica.source import RemoteSource, current_log, load_parts
from deepcuts_language.training import fitting, forests
from deepcuts_language.training.job import train
from tests.harness.commands import run_here
from tests.harness.languages import labelled_fiction
from tests.harness.node import Node, scores
from tests.harness.tables import exported, import_directly
from tests.harness.trained import households, train_quickly

HEADER = "deepcuts-model.json"


@pytest.fixture
def deepcuts(capfd, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return lambda node, *words, **options: run_here(capfd, *words, "--address", node.address, **options)


@pytest.fixture
def serve_tables(serve, redis_server):
    def start(tables, **services):
        import_directly(location := redis_server.location(), tables)
        return serve(location, **services)

    return start


def titled(title):
    tables = households()
    return tables | {"tracks": [(track_id, title(track_id)) for track_id, _ in tables["tracks"]]}


@pytest.fixture(scope="module")
def origin(redis_server):
    import_directly(location := redis_server.location(), titled(str.upper))
    with closing(Node(location)) as node:
        node.training = train_quickly(node.client)
        node.client.replica(min_revision=node.training.revision)
        yield node


@pytest.fixture
def blend(deepcuts, origin):
    deepcuts(origin, "models", "export", origin.training.version, "blend.zip")
    return Path("blend.zip")


def stored(node, name):
    source = RemoteSource(node.client.tag_graph)
    return load_parts(source, current_log(source).pointer.manifest, {name})


def test_a_blend_moves_to_a_copy_of_its_catalogue_and_ranks_alike(
    deepcuts, origin, blend, serve_tables, capfd
):
    assert blend.stat().st_mode & 0o777 == 0o600
    copy, version = serve_tables(titled(str.upper)), origin.training.version
    assert "No model is trained" in deepcuts(copy, "models").out
    run_here(capfd, "models", "--address", copy.address, "import", blend)
    assert copy.client.replica().ranker_version == version
    here, there = (scores(node.client.recommend("a0", algorithm="blend")) for node in (copy, origin))
    assert here == there
    (listed,) = json.loads(deepcuts(copy, "models", "--json").out)
    assert listed.items() > {"name": "ranker", "version": version, "in_use": True}.items()
    assert f"ranker {version} 0.0 in use" in deepcuts(copy, "models").lines


def test_a_blend_is_refused_where_its_ids_mean_other_tracks(deepcuts, blend, serve_tables):
    other = serve_tables(titled(lambda track_id: f"Not {track_id}"))
    assert "0 of its 24 tracks" in deepcuts(other, "models", "import", blend, exit_code=1).err
    assert other.client.models() == []
    deepcuts(other, "models", "import", blend, "--force")
    assert other.client.replica().ranker_version


def test_a_blend_forgets_the_few_ids_that_mean_other_tracks(deepcuts, blend, serve_tables):
    other = serve_tables(titled(lambda track_id: "Other" if track_id in ("a1", "a2") else track_id))
    deepcuts(other, "models", "import", blend)
    known = set(stored(other, "ranker")["ranker.tracks"]["track_id"].to_pylist())
    assert known & {"a0", "a1", "a2"} == {"a0"}
    assert scores(other.client.recommend("b0", algorithm="blend"))[0][0].startswith("b")


def rezipped(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in change(members).items():
            archive.writestr(name, data)
    return path.read_bytes()


def with_header(**changed):
    return lambda path: rezipped(
        path, lambda own: own | {HEADER: json.dumps(json.loads(own[HEADER]) | changed)}
    )


def flipped(path):
    data = bytearray(path.read_bytes())
    data[data.index(b"parts/networks.arrow") + 500] ^= 1
    return data


def test_a_bad_file_gets_one_clear_line_and_changes_nothing(deepcuts, origin, blend):
    good = blend.read_bytes()
    for spoil, message in (
        (lambda _: b"", "is damaged, or is no file from"),
        (lambda _: b"track_id,title\n", "is damaged, or is no file from"),
        (lambda _: good[:-100], "is damaged"),
        (flipped, "Bad CRC"),
        (lambda path: rezipped(path, lambda _: {"tracks.csv": "track_id"}), "no file from"),
        (lambda path: rezipped(path, lambda own: own | {HEADER: "[]"}), "is damaged"),
        (with_header(format=2), "Upgrade deepcuts"),
        (with_header(name="mood"), "unknown kind of model"),
        (with_header(name="language"), "cannot use the language model"),
        (with_header(parts=["tracks"]), "cannot use the ranker model"),
        (with_header(parts=["tracks", "networks"]), "cannot use the ranker model"),
    ):
        blend.write_bytes(good)
        blend.write_bytes(spoil(blend))
        (line,) = deepcuts(origin, "models", "import", blend, exit_code=1).err.strip().splitlines()
        assert message in line
    assert origin.client.statistics().revision == origin.training.revision


def test_a_file_alone_gets_the_model_in_use(deepcuts, origin):
    alone = json.loads(deepcuts(origin, "models", "export", "alone.zip", "--json").out)
    assert (alone["version"], alone["file"]) == (origin.training.version, "alone.zip")


def test_an_export_replaces_only_an_earlier_export(deepcuts, origin, blend):
    blend.chmod(0o644)
    deepcuts(origin, "models", "export", "--out", blend)
    assert blend.stat().st_mode & 0o777 == 0o600
    (notes := Path("notes.txt")).write_text("mine")
    assert "is no exported model" in deepcuts(origin, "models", "export", "--out", notes, exit_code=1).err
    assert "no kept model" in deepcuts(origin, "models", "export", "yesterday", "new", exit_code=1).err
    named = json.loads(deepcuts(origin, "models", "export", "--json").out)["file"]
    assert (notes.read_text(), set(Path().iterdir())) == ("mine", {blend, notes, Path(named)})


def test_a_language_model_rolls_back_with_its_predictions_and_moves_to_unlabelled_tracks(
    deepcuts, serve_tables, monkeypatch
):
    def predicted_by(node):
        return {row[3] for row in exported(node.client)["predicted_languages"]}

    old = "2020-01-01T00:00:00Z"
    monkeypatch.setattr(forests, "TREES", 10)
    node = serve_tables(labelled_fiction(), recommender=False, language=True)
    with monkeypatch.context() as patch:
        patch.setattr(fitting, "new_model_version", lambda: old)
        train(node.client.tag_graph)
    trained = deepcuts(node, "language", "train", "--languages", "de,en", "--json")
    new = json.loads(trained.out)["version"]
    assert re.fullmatch(r"(\[0:\d\d:\d\d\] [\w ,]+\n)+", trained.err)
    deepcuts(node, "language", "tag")
    deepcuts(node, "models", "use", old)
    assert (node.client.language_replica().model.version, predicted_by(node)) == (old, {old})
    assert "language.listening" in stored(node, "language")

    tracks = labelled_fiction()["tracks"]
    import_directly(node.location, {"predicted_languages": [(tracks[0][0], "fi", 0.9, "mine")]})
    deepcuts(node, "models", "use", new)
    assert predicted_by(node) == {old, "mine"}

    # The same ids, given to other songs.
    moved = [(one[0], *other[1:5]) for one, other in zip(tracks[:300], tracks[300:600], strict=True)]
    other = serve_tables({"tracks": moved}, recommender=False, language=True)
    deepcuts(node, "models", "export", old, "--out", "language.zip")
    deepcuts(other, "models", "import", "language.zip")
    replica = other.client.language_replica()
    assert (replica.model.version, replica.problem) == (old, "")
    assert "language.listening" not in stored(other, "language")
    deepcuts(other, "language", "tag")
    predictions = other.client.predict_languages([row[0] for row in moved]).predictions
    pairs = [
        (one.language, row[6][:2]) for one, row in zip(predictions, tracks[300:600], strict=True) if row[6]
    ]
    assert sum(answer == label for answer, label in pairs) > 0.8 * len(pairs)
    assert predicted_by(other) == {old}
