import math
from contextlib import closing

import numpy as np
import pyarrow as pa
import pytest

from deepcuts import Track
from deepcuts.errors import FailedPrecondition, InvalidArgument
from deepcuts_core.catalogue import vectors
from deepcuts_core.catalogue.snapshot import EMBEDDED_TRACK_PARTS, GRAPH_PARTS
from deepcuts_core.ingest.export import export_tables
from deepcuts_core.ingest.upload import import_files
from deepcuts_core.replica import spares
from deepcuts_core.replica.cache import Cache
from deepcuts_core.replica.mapped_snapshot import MappedSnapshot
from deepcuts_core.replica.source import current_log, load_catalogue
from deepcuts_tag_graph.api.journal import Journal
from deepcuts_tag_graph.store.feed import Feed
from tests.harness.tables import batch, compact_directly, counts, exported, import_directly

STORED = [("blue", [1, 0]), ("joga", [0.5, 2]), ("tutu", [-1, 4])]
LONGER = [("naima", [1, 2, 3])]


@pytest.fixture
def embedded(sample_location):
    import_directly(sample_location, {"embeddings": STORED})
    return sample_location


def upsert(client, rows, **options):
    return client.upsert_tracks([Track(track_id=key, embedding=vector) for key, vector in rows], **options)


def test_an_import_accounts_for_every_vector(embedded, client):
    rows = [
        ("tutu", [9, 9]),
        ("naima", [1, 1]),
        ("blue", [1, 0]),
        ("tutu", [3, 4]),
        ("x", [1, 1]),
        ("007", [1]),
    ]
    expected = {"embeddings": {"added": 1, "changed": 1, "unchanged": 1, "merged": 1, "rejected": 2}}
    assert counts(import_directly(embedded, {"embeddings": rows}, dry_run=True)) == expected
    assert exported(client)["embeddings"] == STORED
    assert counts(import_directly(embedded, {"embeddings": rows})) == expected
    assert exported(client)["embeddings"] == [*STORED[:2], ("naima", [1, 1]), ("tutu", [3, 4])]
    assert not import_directly(embedded, {"embeddings": rows}).applied


def test_only_replacing_changes_the_length(embedded, client):
    with pytest.raises(FailedPrecondition, match=r"have 3 numbers, and the catalogue's have 2.*--replace"):
        import_directly(embedded, {"embeddings": LONGER}, force=True)
    summary = import_directly(embedded, {"embeddings": LONGER}, replace=True)
    assert counts(summary) == {"embeddings": {"added": 1, "removed": 3}}
    statistics = client.statistics(min_revision=summary.revision)
    assert (statistics.embeddings, statistics.embedding_length) == (1, 3)


def test_vectors_with_no_usual_length_are_refused(sample_location):
    with pytest.raises(FailedPrecondition, match="several lengths, such as 2, 3"):
        import_directly(sample_location, {"embeddings": [STORED[0], *LONGER]})


@pytest.mark.parametrize(
    ("column", "problem"),
    [
        (pa.array([[1.0]]), "must be a list of float32"),
        (pa.array([b"abcd"]), "must be a list of float32"),
        (pa.array([None], vectors.LISTS), "has nulls"),
        (pa.array([[1, math.nan]], pa.list_(pa.float32(), 2)), "has NaN or null at index 1"),
    ],
)
def test_the_server_checks_uploaded_vectors_itself(sample_location, column, problem):
    with pytest.raises(InvalidArgument, match=problem):
        import_directly(
            sample_location, [batch("embeddings", pa.table({"track_id": ["blue"], "vector": column}))]
        )


def test_an_upsert_keeps_a_vector_unless_it_brings_one_or_names_the_field(embedded, client):
    upsert(client, [("blue", []), ("joga", [7, 8])])
    upsert(client, [("blue", [5, 5, 5])], fields="title")
    upsert(client, [("tutu", [])], fields="embedding")
    assert [client.get_track(key).embedding for key, _ in STORED] == [[1, 0], [7, 8], []]
    assert client.get_track("tutu").title == "Tutu"
    assert not any(track.embedding for track in client.tag_tracks("jazz"))


@pytest.mark.parametrize(
    ("vector", "problem"),
    [
        ([1, math.nan], "has NaN or null at index 1"),
        ([math.inf, 1], "has infinity"),
        ([0, 0], "is all zeros"),
        ([1] * 4097, "has 4,097 numbers, and the limit is 4,096"),
        ([1, 2, 3], r"has 3 numbers, and tracks\[0\].embedding has 2"),
    ],
)
def test_a_bad_vector_fails_the_whole_upsert(sample, vector, problem):
    with pytest.raises(InvalidArgument, match=rf"tracks\[1\].embedding {problem}"):
        upsert(sample.client, [("blue", [1, 1]), ("joga", vector)])


def test_an_upsert_may_bring_another_length_once_every_vector_is_gone(embedded, client):
    client.delete_tracks(["blue", "joga"])
    with pytest.raises(InvalidArgument, match="has 3 numbers, and the catalogue's have 2"):
        upsert(client, LONGER)
    upsert(client, [("tutu", [])], fields="*")
    upsert(client, [*LONGER, ("blue", [])])
    assert exported(client)["embeddings"] == LONGER
    compact_directly(embedded)
    assert exported(client)["embeddings"] == LONGER


def test_of_two_racing_lengths_the_earlier_holds_and_the_later_is_told(serve, sample_location, monkeypatch):
    one, other, append = serve(sample_location).client, serve(sample_location).client, Journal.append

    def overtaken(*arguments):
        monkeypatch.setattr(Journal, "append", append)
        upsert(other, STORED)
        return append(*arguments)

    monkeypatch.setattr(Journal, "append", overtaken)
    with pytest.raises(FailedPrecondition, match="without their embeddings of 3 numbers"):
        upsert(one, LONGER)
    assert one.replica(min_revision=3).revision == 3
    assert exported(one)["embeddings"] == STORED
    compact_directly(sample_location)
    assert exported(one)["embeddings"] == STORED


def test_an_edit_that_is_overtaken_by_a_new_length_loses_only_its_vector(embedded, client):
    late = Track(track_id="new", title="New", embedding=[1, 1])
    summary = import_directly(
        embedded, {"embeddings": LONGER}, lambda: client.upsert_tracks([late]), replace=True
    )
    assert client.get_track("new", min_revision=summary.revision) == Track(track_id="new", title="New")
    assert exported(client)["embeddings"] == LONGER


def test_edits_can_be_followed_without_the_stored_vectors(embedded, client):
    client.delete_tracks("blue")
    upsert(client, [("naima", [3, 3])])
    with closing(embedded.open()) as store:
        log = current_log(feed := Feed(store))
        catalogue = load_catalogue(feed, log, GRAPH_PARTS | EMBEDDED_TRACK_PARTS)
        assert load_catalogue(feed, log, GRAPH_PARTS).embeddings is None
    assert (catalogue.embeddings.count, catalogue.embeddings.length) == (3, 2)
    assert catalogue.embeddings.vector(catalogue.row("naima")).tolist() == [3, 3]


@pytest.mark.parametrize(("most", "is_held"), [(10_000, True), (10, False)])
def test_a_service_keeps_a_spare_only_of_a_small_table(embedded, monkeypatch, tmp_path, most, is_held):
    monkeypatch.setattr(spares, "MOST_EMBEDDING_BYTES", most)
    with closing(embedded.open()) as store:
        pointer = current_log(feed := Feed(store)).pointer
        mapped = MappedSnapshot(Cache(tmp_path), pointer)
        assert ("embeddings" in spares.load_spares(feed, pointer.manifest, GRAPH_PARTS, mapped)) == is_held


def test_an_export_restores_every_bit(embedded, client, empty, tmp_path):
    upsert(client, [("naima", [0.1, 1e-42])], fields="embedding")
    export_tables(client.tag_graph, tmp_path)
    import_files(empty.client.tag_graph, [tmp_path])
    assert exported(empty.client) == exported(client)
    assert empty.client.get_track("naima").embedding == np.float32([0.1, 1e-42]).tolist()


def test_vectors_are_taken_from_any_chunks_as_from_one_matrix(monkeypatch):
    monkeypatch.setattr(vectors, "_BLOCK_ROWS", 4)
    rng = np.random.default_rng(0)
    matrix, positions = rng.standard_normal((40, 3), np.float32), rng.integers(40, size=60)
    whole = vectors.from_matrix(matrix)
    chunked = pa.chunked_array([whole[:0], whole[:7], whole[7:7], whole[7:30], whole[30:]])
    assert np.array_equal(vectors.take(chunked, positions), matrix[positions])
    others = np.where(rng.random(60) < 0.5, positions, 0)
    assert np.array_equal(vectors.differ(chunked, positions, chunked, others), positions != others)
