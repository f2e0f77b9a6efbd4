"""What was stored in each released format keeps opening. Never regenerate a file in `formats`."""

import gzip
import hashlib
import sqlite3
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pytest

from deepcuts import Listen, Song, Track
from deepcuts.errors import DataLoss
from deepcuts_core.catalogue.snapshot import FORMAT, INDEX_VERSION
from deepcuts_core.replica.publishing import publish_model
from deepcuts_tag_graph.store.lease import Lease
from deepcuts_tag_graph.store.sqlite_store import FILE_NAME
from tests.harness.cluster import primary_client
from tests.harness.node import ids, visits
from tests.harness.processes import store_options
from tests.harness.sample import SAMPLE
from tests.harness.stored import behind, manifest, part, rewrite
from tests.harness.tables import compact_directly, counts, exported, import_directly
from tests.harness.waiting import eventually


def stores(pattern):
    found = sorted((Path(__file__).parent / "formats").glob(pattern))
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
