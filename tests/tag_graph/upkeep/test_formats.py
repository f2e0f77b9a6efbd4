"""What was stored in each released format keeps opening. Never regenerate a file in `formats`."""

import gzip
import hashlib
import json
import sqlite3
from contextlib import closing

import pyarrow as pa
import pytest

from deepcuts import Filter, Listen, Seed, Song, Track
from deepcuts.errors import DataLoss
from deepcuts.tag_graph.v1.sync_pb2 import Edit
from deepcuts_core.catalogue.packing import empty_parts
from deepcuts_core.catalogue.snapshot import FORMAT, INDEX_VERSION, MODEL_NAMES
from deepcuts_core.replica.publishing import publish_model
from deepcuts_core.replica.source import current_log
from deepcuts_language.methods.model import Method
from deepcuts_tag_graph.store.feed import Feed
from deepcuts_tag_graph.store.lease import Lease
from deepcuts_tag_graph.store.location import Location
from deepcuts_tag_graph.store.sqlite_store import FILE_NAME
from tests.harness.cluster import primary_client
from tests.harness.golden import FOLDER, content, export_beside
from tests.harness.languages import answers
from tests.harness.node import ids, recommended, visits
from tests.harness.processes import store_options
from tests.harness.sample import SAMPLE
from tests.harness.stored import behind, manifest, part, rewrite
from tests.harness.tables import compact_directly, counts, exported, import_directly
from tests.harness.waiting import eventually


def stores(pattern):
    found = sorted(FOLDER.glob(pattern))
    assert found, pattern
    return pytest.mark.parametrize("stored", found, ids=lambda path: path.name)


@pytest.fixture
def restored(stored, location, tmp_path):
    """The stored file as it is, or the same rows in Redis, under the keys that the manual lists."""
    path = (tmp_path if location.redis_url else location.folder) / FILE_NAME
    path.write_bytes(gzip.decompress(stored.read_bytes()))
    if location.redis_url:
        redis, prefix = primary_client(location), f"{{{location.prefix}}}:"
        with closing(sqlite3.connect(path)) as db:
            db.row_factory = sqlite3.Row
            pointer = dict(db.execute("SELECT * FROM pointer").fetchone())
            pointer["format"] = db.execute("PRAGMA user_version").fetchone()[0]
            redis.hset(f"{prefix}pointer", mapping=pointer)
            for revision, own, previous, edit in db.execute("SELECT * FROM log"):
                redis.zadd(f"{prefix}log", {f"{revision} {own} {previous} ".encode() + edit: revision})
            for blob, number, chunk in db.execute("SELECT * FROM chunks ORDER BY number"):
                redis.set(f"{prefix}chunk:{blob}:{number}", chunk)
                redis.hset(f"{prefix}blobs", blob, number + 1)
    return location


def before_and_after_migration(serve, location, **options):
    """First a client of a server that may not build, since another holds the lease."""
    with closing(location.open()) as store:
        with Lease(store):
            client = serve(location, **options).client
            yield client
        eventually(lambda: (store.read(0, 0)[0].format, manifest(store).format), (FORMAT, FORMAT))
    yield serve(location, **options).client


def assert_whole(client):
    """The sample and the households, less "tutu" and "bob", with a ranker and three edits in the log."""
    tables = exported(client)
    assert (len(tables["tracks"]), len(tables["tags"]), len(tables["listens"])) == (30, 11, 242)
    assert ("ann", "blue", 3, False, None) in tables["listens"]
    assert tables["playlists"][-1] == ("morning", "yoru", 0)
    assert all(tables[name] == SAMPLE[name] for name in ("attributes", "genres", "regions", "lyrics"))
    assert client.get_track("naima").year == 1959
    assert ids(client.search("landscapes")) == ["joga"]
    assert visits(client, "so-what") == {"blue": 2, "naima": 1}
    assert client.recommend("a0", algorithm="blend").recommendations[0].track.track_id.startswith("a")
    return tables


@stores("*[0-9].sqlite.gz")
def test_a_stored_catalogue_opens_whole(restored, serve):
    before, after = map(assert_whole, before_and_after_migration(serve, restored))
    assert before == after
    again = counts(import_directly(restored, SAMPLE, dry_run=True))
    assert (again["tracks"]["rejected"], again["listens"]["rejected"]) == (1, 2)


@stores("1.sqlite.gz")
def test_a_kill_during_the_migration_loses_nothing(restored, spawn, serve):
    with closing(restored.open()) as store:
        stored_blobs = set(store.blobs())
        server = spawn("tag-graph", *store_options(restored))
        eventually(lambda: bool(set(store.blobs()) - stored_blobs), pause=0.001)
        server.kill()
    behind(restored).expire_leases()
    for client in before_and_after_migration(serve, restored):
        assert_whole(client)


@stores("*-language.sqlite.gz")
def test_a_stored_language_model_still_passes_its_check_and_answers(restored, serve):
    """80 English and German tracks, with a default model and its predictions."""
    for client in before_and_after_migration(serve, restored, language=True, recommender=False):
        replica = client.language_replica()
        assert (replica.problem, replica.languages, replica.given_labels) == ("", ["de", "en"], 80)
        songs = [Song(title="Ich warte auf dich"), Song(title="Waiting for the morning")]
        assert [one.language for one in client.predict_languages(songs).predictions] == ["de", "en"]
        assert len({row[0] for row in exported(client)["predicted_languages"]}) == 80


@stores("1.sqlite.gz")
def test_a_model_from_before_the_history_is_listed_and_can_be_rolled_back_to(restored, serve):
    client = serve(restored).client
    version = client.replica().ranker_version
    assert [(one.version, one.in_use) for one in client.models()] == [(version, True)]
    before = client.recommend("a0", algorithm="blend").recommendations
    revision = publish_model(client.tag_graph, "ranker", {"tracks": pa.table({"what": [1]})}, "")
    assert client.replica(min_revision=revision).ranker_version == ""
    client.use_model(version)
    assert client.recommend("a0", algorithm="blend").recommendations == before


@stores("*-records.sqlite.gz")
def test_stored_takedowns_erasures_and_counted_files_still_hold(restored, serve):
    """The sample and one added file. "tutu" and "bob" went before the snapshot, "yoru" and "cy" after it."""
    *_, client = before_and_after_migration(serve, restored, recommender=False)
    before = exported(client)
    assert before["listens"][0][:3] == ("ann", "blue", 2)
    assert before["listens"][-1][:3] == ("cy", "naima", 4)
    added = [("cy", "blue"), ("ann", "blue")]
    for rows in (added, added[::-1]):
        import_directly(restored, {"listens": rows}, add_plays=True)
    import_directly(restored, {"tracks": SAMPLE["tracks"], "listens": [*SAMPLE["listens"][2:], added[0]]})
    assert exported(client) == before
    with closing(restored.open()) as store:
        digests = part(store, "erased_listeners")["digest"].to_pylist()
    assert len(digests) == 2
    assert hashlib.sha256(b"bob").hexdigest() not in digests


@stores("*-events.sqlite.gz")
def test_stored_events_records_and_a_model_of_the_next_track_still_hold(restored, serve):
    """The sample and a ring of playlists, less "tutu" and "bob". One of "dee"'s three plays is in the log."""
    client = serve(restored).client
    before = exported(client)
    assert [row[:3] for row in before["listens"] if row[0] != "ann" and row[2]] == [
        ("bob", "naima", 4),
        ("dee", "blue", 3),
    ]
    again = [*SAMPLE["listens"][2:], *(("dee", "blue", None, None, None, second) for second in (1000, 3000))]
    import_directly(restored, {"tracks": SAMPLE["tracks"], "listens": again})
    assert exported(client) == before
    assert client.replica().ranker_version
    assert client.recommend(["t9", "t10"], intent="next").recommendations[0].track.track_id == "t11"


@stores("*-events.sqlite.gz")
def test_indexes_from_older_rules_are_rebuilt_unasked(restored, serve):
    with closing(restored.open()) as store:
        assert (manifest(store).format, manifest(store).index_version) == (FORMAT, 0)
        client = serve(restored).client
        before = exported(client)
        eventually(lambda: manifest(store).index_version, INDEX_VERSION)
    assert exported(client) == before


def before_and_after_compaction(serve, location, **options):
    with closing(location.open()) as store, Lease(store):
        yield serve(location, **options).client
    compact_directly(location)
    yield serve(location, **options).client


def assert_exports_as_it_did(client, stored):
    """A later release may add columns. Arrival times are left out, since they last only 30 days."""
    then, now = json.loads(gzip.decompress(export_beside(stored).read_bytes())), content(client)
    for name in then.keys() - {"arrival_times"}:
        rows = (
            zip(*(table[column] for column in then[name]), strict=True) for table in (now[name], then[name])
        )
        assert sorted(map(repr, next(rows))) == sorted(map(repr, next(rows))), name


def test_the_golden_stores_of_todays_format_have_every_kind_of_part_and_of_edit(tmp_path):
    filled, models, logged = set(), set(), set()
    for stored in FOLDER.glob(f"{FORMAT}*-everything.sqlite.gz"):
        (folder := tmp_path / stored.name).mkdir()
        (folder / FILE_NAME).write_bytes(gzip.decompress(stored.read_bytes()))
        with closing(Location(folder).open()) as store:
            filled |= {name for name in manifest(store).parts if len(part(store, name))}
            models |= {model.name for model in manifest(store).models}
            logged |= {entry.edit.WhichOneof("change") for entry in current_log(Feed(store)).entries}
    assert (empty_parts().keys() - filled, models) == (set(), set(MODEL_NAMES))
    assert logged == {field.name for field in Edit.DESCRIPTOR.oneofs_by_name["change"].fields}


@stores("*-everything.sqlite.gz")
def test_everything_that_was_stored_is_still_served(restored, stored, serve):
    """What begins with "early" is in the snapshot, and what begins with "late" is in the log."""
    for client in before_and_after_compaction(serve, restored, evaluation=True):
        assert_exports_as_it_did(client, stored)
        for when in ("early", "late"):
            new = client.get_track(f"{when}-new")
            assert (new.release_date, new.isrc, new.embedding[1]) == ("2024-05-17", "DEA012400001", 1)
            assert new.track_id in recommended(
                client.recommend(filter=Filter(languages=["de"], one_version=False), page_size=99)
            )
            assert "yoru" in recommended(client.recommend(Seed(text=f"up {when}")))
        nearest = recommended(
            client.recommend("joga", algorithm="embedding", discovery=0, filter=Filter(one_version=False))
        )
        assert (sorted(nearest[:2]), nearest[2]) == (["early-new", "late-new"], "blue")
        outcomes = sorted((one.variant, one.plays, one.skips) for one in client.outcomes().outcomes)
        assert outcomes == [("early", 1, 1), ("late", 1, 1)]
        assert recommended(client.recommend("a0", algorithm="blend"))[0].startswith("a")


@stores("*-everything.sqlite.gz")
def test_the_stored_language_models_of_both_methods_still_pass_their_checks(restored, serve):
    # Otherwise the switch would wait for the compaction that so old a log sets off.
    compact_directly(restored)
    client = serve(restored, language=True, recommender=False).client
    assert answers(client, "Ich warte auf dich", "Waiting for the morning") == ["de", "en"]
    assert client.language_replica().model.method == Method.DEFAULT
    (kept,) = (model.version for model in client.models() if not model.in_use)
    client.use_model(kept)
    eventually(lambda: client.language_replica().model.method, Method.THESIS)
    assert client.language_replica().problem == ""


@stores("*-everything.sqlite.gz")
def test_every_stored_record_still_holds_against_an_import(restored, stored, serve):
    tables = {
        "tracks": [("early-gone", "Back"), ("late-gone", "Back")],
        "listens": [(user_id, "blue", 1) for user_id in ("early-leaver", "late-leaver", "fay")],
        "attributes": [("joga", name, "no") for name in ("early-set", "late-set")],
    }
    import_directly(restored, tables)
    import_directly(restored, {"listens": [("cy", "naima", 4)]}, add_plays=True)
    assert_exports_as_it_did(serve(restored, recommender=False).client, stored)


@stores("*-quantised.sqlite.gz")
def test_a_stored_quantised_index_still_finds_the_nearest(restored, stored, serve):
    with closing(restored.open()) as store:
        assert "pq_code" in part(store, "embedding_codes").column_names
    for client in before_and_after_compaction(serve, restored):
        assert_exports_as_it_did(client, stored)
        for at in range(0, 150, 10):
            assert recommended(client.recommend(f"{at}-a", algorithm="embedding"))[0] == f"{at}-b"


def test_an_unlisted_part_is_empty_and_columns_are_found_by_name(location, store, serve):
    import_directly(location, SAMPLE)
    tracks = part(store, "tracks").drop_columns("album")
    genres = part(store, "genres").drop_columns("distance")
    rewrite(
        store,
        lyrics=None,
        erased_listeners=None,
        genres=genres,
        tracks=tracks.select(tracks.column_names[::-1]),
    )
    client = serve(location).client
    joga = client.get_track("joga")
    assert (joga.title, joga.year, joga.album, joga.lyrics, joga.genres[0].distance) == (
        "Jóga",
        1997,
        "",
        "",
        0,
    )
    compact_directly(location)
    assert exported(client).keys() == SAMPLE.keys() - {"lyrics"}


def test_an_unlisted_part_whose_rows_another_counts_is_damage(location, store):
    import_directly(location, SAMPLE)
    rewrite(store, track_tags=None)
    with pytest.raises(DataLoss, match="track_tags"):
        compact_directly(location)


def test_compaction_keeps_a_later_releases_parts_and_columns_beside_their_rows(location, store, serve):
    import_directly(location, SAMPLE)
    tracks, listen_counts = part(store, "tracks"), part(store, "listen_counts")
    rewrite(
        store,
        tracks=tracks.append_column("mood", pa.array(f"{name}!" for name in tracks["track_id"].to_pylist())),
        listen_counts=listen_counts.append_column("stars", listen_counts["plays"]),
        tempos=pa.table({"track": pa.array(range(7), pa.int32()), "of": tracks["track_id"]}),
        follows=pa.table({"user_id": ["ann", "bob"], "artist": ["a", "b"]}),
    )
    client = serve(location, recommender=False).client
    many_tags = [{"tag": tag} for tag in "abcde"]
    client.upsert_tracks([Track(track_id="007", tags=many_tags), Track(track_id="new", tags=many_tags)])
    client.delete_tracks("blue")
    client.erase_listener("bob")
    client.add_listens([Listen(user_id="bob", track_id="joga"), Listen(user_id="ann", track_id="so-what")])
    compact_directly(location)

    tracks = part(store, "tracks").to_pydict()
    assert tracks["mood"] == [None if name == "new" else f"{name}!" for name in tracks["track_id"]]
    assert part(store, "listen_counts").select(["plays", "stars"]).to_pydict() == {
        "plays": [4, 1],
        "stars": [3, None],
    }
    tempos = part(store, "tempos").to_pydict()
    assert (len(tempos["of"]), [tracks["track_id"][row] for row in tempos["track"]]) == (6, tempos["of"])
    assert part(store, "follows").to_pylist() == [{"user_id": "ann", "artist": "a"}]
