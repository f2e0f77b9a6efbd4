"""The kernels give exactly what the plain reference gives."""

import random
from zlib import crc32

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deepcuts import Tag, Track
from deepcuts.tag_graph.v1.edit_pb2 import DeleteTracksRequest, UpsertTracksRequest
from deepcuts.tag_graph.v1.sync_pb2 import Edit
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.packing import pack
from deepcuts_core.catalogue.schema import TAGS, TRACKS
from deepcuts_core.catalogue.track import table_of
from deepcuts_core.kernels.accumulators import EVERY_ROW
from deepcuts_recommender.rankers.ranker import Allowed
from deepcuts_recommender.rankers.traversal import Traversal
from deepcuts_tag_graph.api.edit_checks import upsert_tracks
from tests.reference.traversal import METRICS, SETTINGS, TagGraph

# Each pair has one CRC-32, and a prefix and suffix keep that so.
COLLIDING = ("plumless", "buckeroo", "plumless é", "buckeroo é")
IDS = (*COLLIDING, "a", "b", "c", "007", "7", "夜")
TAG_NAMES = (*COLLIDING, "jazz", "pop", "歌")
ODD_SETTINGS = ((1, 1), (1e-12, 1e-12), (1 / 3, 2 / 3), (0.1 + 0.2, 0.7), (0.6, 1), (1, 0.500001))
# Enough untagged tracks that the few visited ones are collected one by one, not by a scan.
CROWD = {f"untagged {number}": {} for number in range(3000)}

tag_weights = st.dictionaries(
    st.sampled_from(TAG_NAMES), st.sampled_from([0, 0, 0.1, 1, 3, 50, 100, 100, 1e300])
)
graphs = st.dictionaries(st.sampled_from(IDS), tag_weights, min_size=3)
# An edit gives some tracks new tags, or deletes one.
edits = st.dictionaries(st.sampled_from(IDS), tag_weights, min_size=1, max_size=3) | st.sampled_from(IDS)
seed_lists = st.lists(st.sampled_from(IDS), min_size=1, max_size=5, unique=True)


def edges(graph):
    return [(track_id, tag, weight) for track_id, tags in graph.items() for tag, weight in tags.items()]


def catalogue_of(graph):
    tracks = [(track_id, "", "", "", "", 0, "") for track_id in graph]
    tables = {"tracks": table_of(TRACKS, tracks), "tags": table_of(TAGS, edges(graph))}
    return Catalogue.load(pack(tables))


def upsert(graph):
    tracks = [
        Track(track_id=track_id, tags=[Tag(tag=tag, weight=weight) for tag, weight in tags.items()])
        for track_id, tags in graph.items()
    ]
    return Edit(upsert_tracks=upsert_tracks(UpsertTracksRequest(tracks=tracks)))


def delete(track_id):
    return Edit(delete_tracks=DeleteTracksRequest(track_ids=[track_id]))


def recommend(catalogue, seeds, metric, alpha, beta, count=1000):
    rows = catalogue.rows(seeds)
    traversal = Traversal(catalogue, rows, idf=metric == "tf_idf", alpha=alpha, beta=beta)
    found, visits = traversal.top(count, Allowed(EVERY_ROW, np.array(rows, np.int32)).without())
    assert [sum(reason.contribution for reason in own) for own in traversal.reasons(found)] == list(visits)
    return [(catalogue.track_ids[row], int(score)) for row, score in zip(found.tolist(), visits, strict=True)]


def assert_equals_reference(catalogue, graph, seeds, count=1000):
    reference = TagGraph(graph, edges(graph))
    for metric in METRICS if graph.keys() & seeds else ():
        for alpha, beta in (*SETTINGS, *ODD_SETTINGS):
            expected = reference.recommend(seeds, metric, alpha, beta)[:count]
            assert recommend(catalogue, seeds, metric, alpha, beta, count) == expected, (metric, alpha, beta)


def test_the_colliding_names_collide():
    assert len({crc32(name.encode()) for name in COLLIDING}) == 2


@pytest.mark.parametrize(("metric", "expected"), [("tf", [("hit", 1)]), ("tf_idf", [("cut", 1)])])
def test_tf_follows_the_strongest_tag_and_tf_idf_the_most_telling(metric, expected):
    graph = {
        "seed": {"rock": 100, "zeuhl": 60},
        "hit": {"rock": 9},
        "cut": {"zeuhl": 1, "rock": 0.5},
        "other": {"rock": 1, "pop": 2},
        "last": {"rock": 1, "pop": 4},
    }
    # The top 0.4 of rock's five tracks are the seed and "hit". The top 0.6 of zeuhl's two are both.
    beta = {"tf": 0.4, "tf_idf": 0.6}[metric]
    assert TagGraph(graph, edges(graph)).recommend(["seed"], metric, 0.5, beta) == expected
    assert recommend(catalogue_of(graph), ["seed"], metric, 0.5, beta) == expected


def test_ids_with_one_checksum_are_ordered_by_their_text():
    catalogue = catalogue_of({"seed": {"jazz": 1}, "plumless": {"jazz": 0}, "buckeroo": {"jazz": 0}})
    assert recommend(catalogue, ["seed"], "tf", 1, 1) == [("buckeroo", 1), ("plumless", 1)]
    assert recommend(catalogue, ["seed"], "tf", 1, 2 / 3) == [("buckeroo", 1)]


def test_a_fraction_that_is_whole_but_for_rounding_takes_no_extra_track():
    graph = {"seed": {"jazz": 0}} | {f"t{number}": {"jazz": 1} for number in range(99)}
    assert 0.07 * 100 > 7
    assert len(recommend(catalogue_of(graph), ["seed"], "tf", 1, 0.07)) == 7


@settings(max_examples=100)
@given(graphs, seed_lists, st.sampled_from([1, 2, 1000]))
def test_small_graphs_full_of_ties_match_the_reference(graph, seeds, count):
    assert_equals_reference(catalogue_of(graph), graph, seeds, count)


@settings(max_examples=20)
@given(graphs, seed_lists, st.sampled_from([1, 2, 1000]))
def test_a_few_visits_among_many_tracks_match_the_reference(graph, seeds, count):
    assert_equals_reference(catalogue_of(graph | CROWD), graph | CROWD, seeds, count)


@pytest.mark.parametrize(("others", "examples"), [({}, 60), (CROWD, 15)], ids=["dense", "sparse"])
def test_an_edited_graph_matches_the_reference(others, examples):
    @settings(max_examples=examples)
    @given(graphs, st.lists(st.lists(edits, min_size=1, max_size=3), min_size=1, max_size=4), seed_lists)
    def check(graph, rounds, seeds):
        graph = graph | others
        catalogue = catalogue_of(graph)
        for changes in rounds:
            catalogue = catalogue.apply(delete(one) if one in IDS else upsert(one) for one in changes)
            for one in changes:
                graph.pop(one, None) if one in IDS else graph.update(one)
            assert_equals_reference(catalogue, graph, seeds)

    check()


def test_an_edit_leaves_the_earlier_catalogue_as_it_was():
    graph = {"a": {"jazz": 1}, "plumless": {"jazz": 1}, "c": {"jazz": 1, "pop": 2}}
    earlier = catalogue_of(graph).apply([upsert({"c": graph["c"]})])
    earlier.apply([upsert({"buckeroo": {"jazz": 1}, "c": {}}), delete("plumless")])
    assert_equals_reference(earlier, graph, ["a"])


def test_a_graph_of_many_blocks_matches_the_reference_before_and_after_edits():
    rng = random.Random(1)

    def some_tracks(count):
        return {
            f"t{rng.randrange(1500)}": {
                f"tag {int(rng.paretovariate(0.4))}": rng.choice([0, 1, 2, 50, 100])
                for _ in range(rng.choice([0, 1, 3, 12]))
            }
            for _ in range(count)
        }

    graph = some_tracks(2000)
    catalogue = catalogue_of(graph)
    for _ in range(4):
        for seeds, count in ((1, 30), (10, 30), (200, 1000)):
            assert_equals_reference(catalogue, graph, rng.sample(sorted(graph), seeds), count)
        changes, gone = some_tracks(100), rng.sample(sorted(graph), 20)
        catalogue = catalogue.apply([upsert(changes), *map(delete, gone)])
        graph = {track_id: tags for track_id, tags in (graph | changes).items() if track_id not in gone}


@pytest.mark.parametrize(("seeds", "tags"), [(1, 255), (1, 256), (256, 1), (255, 257), (256, 256)])
def test_counts_are_exact_at_the_edge_of_each_counter_width(seeds, tags):
    shared = {f"tag {number}": 1 for number in range(tags)}
    seed_ids = [f"seed {number}" for number in range(seeds)]
    catalogue = catalogue_of(dict.fromkeys([*seed_ids, "all"], shared) | {"one": {"tag 0": 1}})
    expected = {"all": seeds * tags, "one": seeds}
    assert dict(recommend(catalogue, seed_ids, "tf", 1, 1)) == expected
    # An edited track is in the snapshot and in the overlay, and must count once.
    assert dict(recommend(catalogue.apply([upsert({"all": shared})]), seed_ids, "tf", 1, 1)) == expected
