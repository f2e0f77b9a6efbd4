"""Training the blend, and the life of the model that it publishes."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from deepcuts import Genre, Seed, Tag, Track
from deepcuts.recommender.v1.recommender_pb2 import ALGORITHM_BLEND, ALGORITHM_TAG_COSINE
from deepcuts.tag_graph.v1.model_pb2 import PublishModelRequest
from deepcuts_core.catalogue.ipc import to_bytes
from deepcuts_core.replica.publishing import publish_model
from deepcuts_core.replica.source import RemoteSource, current_log, load_parts
from deepcuts_recommender.rankers.blend.model import Model
from deepcuts_tag_graph.upkeep.collection import collect
from tests.harness.node import earned, recommended, refusal, scores, without_id
from tests.harness.sample import SAMPLE
from tests.harness.stored import active_blobs, flip_a_bit
from tests.harness.tables import compact_directly, import_directly
from tests.harness.trained import fictional_tables, households, tables_with, train_quickly


@pytest.fixture
def node(serve, trained_location):
    return serve(trained_location)


@pytest.fixture
def serve_tables(serve, redis_server):
    def start(tables):
        import_directly(location := redis_server.location(), tables)
        return serve(location)

    return start


def stored_parts(node):
    source = RemoteSource(node.client.tag_graph)
    return load_parts(source, current_log(source).pointer.manifest, {"ranker"})


def test_too_few_listeners_are_refused_with_the_number_that_is_needed(serve_tables, empty):
    for node, count in ((serve_tables(households(49)), 49), (empty, 0)):
        failure = refusal(train_quickly, node.client)
        assert failure.startswith("FAILED_PRECONDITION: this needs at least 50 listeners or playlists")
        assert f"the catalogue has {count}." in failure


@pytest.mark.parametrize("owner", ["{user}", "everyone"], ids=["nothing in common", "everything in common"])
def test_listeners_who_teach_nothing_are_refused(serve_tables, owner):
    listens = [(str(user), f"{owner.format(user=user)} {at}") for user in range(60) for at in range(4)]
    failure = refusal(train_quickly, serve_tables(tables_with(listens)).client)
    assert failure.startswith("FAILED_PRECONDITION: the listeners and playlists have too little in common")


def test_the_blend_beats_the_baselines_that_know_no_listeners_and_becomes_the_default(trained, fiction):
    ndcg = {name: scores.ndcg.mean() for name, scores in trained.training.scores.items()}
    assert ndcg["Blend"] > 1.3 * max(ndcg["Most popular"], ndcg["Tag cosine"], ndcg["TF-IDF traversal"])
    replica = trained.client.replica()
    assert (replica.default_algorithm, replica.ranker_version) == (ALGORITHM_BLEND, trained.training.version)
    assert trained.client.recommend(fiction.seeds).algorithm == ALGORITHM_BLEND


def test_validation_knows_nothing_of_the_listeners_that_it_holds_out(serve_tables):
    # Only a listener's own basket could lead from their seeds to their private tracks, which are the tail.
    hits = [(str(user), f"hit {(user + at) % 40}") for user in range(80) for at in range(9)]
    private = [(str(user), f"{user}'s own {at}") for user in range(80) for at in range(9)]
    node = serve_tables(tables_with(hits + private))
    training = train_quickly(node.client, publish=False)
    assert (training.baskets, training.held_out, training.revision) == (80, 16, None)
    assert training.scores["Blend"].ndcg.mean() > 0.1
    assert max(np.nanmean(scores.tail_recall) for scores in training.scores.values()) < 0.1
    assert node.client.statistics().revision == 1


def test_replicas_switch_to_each_new_model_without_a_restart(serve, serve_tables):
    first = serve_tables(households())
    follower = serve(follow=first.address).client
    assert follower.replica().default_algorithm == ALGORITHM_TAG_COSINE
    revision = train_quickly(first.client).revision
    responses = [
        without_id(client.recommend("a0", page_size=5, min_revision=revision))
        for client in (first.client, follower)
    ]
    assert (responses[0].algorithm, responses[0]) == (ALGORITHM_BLEND, responses[1])
    assert [track_id[0] for track_id in earned(responses[0])] == ["a"] * 5

    weaker = replace(Model.from_parts(stored_parts(first)), version="next", defaults=frozenset())
    replica = follower.replica(
        min_revision=publish_model(first.client.tag_graph, "ranker", weaker.parts(), "")
    )
    assert (replica.ranker_version, replica.default_algorithm) == ("next", ALGORITHM_TAG_COSINE)
    assert scores(follower.recommend("a0", algorithm="blend", page_size=5)) == scores(responses[0])


def test_a_model_outlives_edits_compactions_imports_collection_and_restarts(serve, node, fiction, trained):
    seed = next(
        key
        for key in fiction.seeds
        if key in fiction.genres and " feat. " not in fiction.tracks[key]["artist"]
    )
    artist = {name: fiction.tracks[seed][name] for name in ("artist", "artist_id")}
    genre = min(fiction.genres[seed], key=fiction.genres[seed].get)
    gone = recommended(node.client.recommend(seed))[0]
    node.client.upsert_tracks(
        [
            Track(
                track_id="tagged",
                tags=[Tag(tag=tag, weight=weight) for tag, weight in fiction.tags[seed].items()],
            ),
            Track(track_id="credited", **artist),
            Track(track_id="classed", genres=[Genre(genre=genre)]),
        ]
    )
    revision = node.client.delete_tracks([gone])

    def check(client, revision):
        assert client.replica(min_revision=revision).ranker_version == trained.training.version
        for algorithm in ("tag-cosine", "blend"):

            def after(seed, page_size, algorithm=algorithm):
                filter_ = {"max_per_artist": 0}
                return earned(
                    client.recommend(seed, algorithm=algorithm, filter=filter_, page_size=page_size)
                )

            assert {"tagged", "credited", "classed"} <= set(after(seed, 150))
            assert gone not in after(seed, 1000)
            # This quickly trained blend has seen only about 40 examples with unplayed seeds.
            assert seed in after("tagged", 30 if algorithm == "blend" else 10)
            assert len(fiction.where(**artist).intersection(after("credited", 5))) >= 3
            assert len(fiction.labelled(genre).intersection(after("classed", 10))) >= 7

    check(node.client, revision)
    compact_directly(node.location)
    # Heavily tagged tracks come first in a snapshot, so this one moves every other.
    newer = {"tracks": [("newer", "")], "tags": [("newer", str(number)) for number in range(200)]}
    revision = import_directly(node.location, newer).revision
    check(node.client, revision)
    with closing(node.location.open()) as store:
        assert collect(store, grace_seconds=0) > 0
        assert set(store.blobs()) == active_blobs(store)
    check(serve(node.location).client, revision)


def test_a_compaction_leaves_the_blends_results_as_they_were(serve, node, fiction):
    before = dict(scores(node.client.recommend(fiction.seeds)))
    compact_directly(node.location)
    after = dict(scores(serve(node.location).client.recommend(fiction.seeds)))
    assert len(before.keys() & after.keys()) >= 26


def test_replacing_everything_retires_the_model_and_refuses_one_that_was_being_trained(node):
    parts = Model.from_parts(stored_parts(node)).parts()
    revision = import_directly(node.location, fictional_tables(), replace_all=True).revision
    replica = node.client.replica(min_revision=revision)
    assert (replica.ranker_version, replica.default_algorithm) == ("", ALGORITHM_TAG_COSINE)
    assert refusal(node.client.recommend, "tide", algorithm="blend").startswith("FAILED_PRECONDITION")
    failure = refusal(publish_model, node.client.tag_graph, "ranker", parts, "")
    assert failure == "FAILED_PRECONDITION: the whole catalogue was replaced during training. Train again"


def test_training_works_again_after_everything_was_replaced(node):
    import_directly(node.location, households(), replace_all=True, force=True)
    training = train_quickly(node.client)
    assert node.client.replica(min_revision=training.revision).ranker_version == training.version


def test_the_stored_model_names_tracks_but_no_listener_or_playlist(trained, fiction):
    parts = stored_parts(trained)
    stored = b"".join(to_bytes(part).to_pybytes() for part in parts.values())
    assert fiction.seeds[0].encode() in stored
    assert [name for name in fiction.baskets if name.encode() in stored] == []
    assert max(map(len, parts.values())) == len(fictional_tables()["tracks"])


def test_an_erased_listener_stops_counting_at_once(node):
    def together(revision):
        response = node.client.recommend("lonely", explain=True, min_revision=revision)
        samba = [entry for entry in response.recommendations if entry.track.track_id == "samba"]
        return max((reason.listeners for entry in samba for reason in entry.reasons), default=0)

    listens = [(user, track_id) for user in ("ann", "bob", "cy") for track_id in ("lonely", "samba")]
    assert together(import_directly(node.location, {"listens": listens}).revision) == 3
    assert together(node.client.erase_listener("ann")) == 2
    assert list(node.client.recommend(Seed(user_id="ann")).unknown_seeds) == [Seed(user_id="ann")]
    node.client.erase_listener("bob")
    assert earned(node.client.recommend("lonely", min_revision=node.client.erase_listener("cy"))) == []


def publish_other_tables(node):
    return publish_model(node.client.tag_graph, "ranker", {"tracks": pa.table({"what": [1]})}, "")


def publish_networks_of_another_shape(node):
    model = Model.from_parts(stored_parts(node))
    return publish_model(
        node.client.tag_graph,
        "ranker",
        replace(model, mix=replace(model.mix, network=model.cold_start.network)).parts(),
        "",
    )


def damage_a_chunk(node):
    with closing(node.location.open()) as store:
        flip_a_bit(store, "ranker.factors")
    return 0


@pytest.mark.parametrize("spoil", [publish_other_tables, publish_networks_of_another_shape, damage_a_chunk])
def test_an_unreadable_model_leaves_the_other_algorithms_working(serve, node, spoil):
    revision = spoil(node)
    client = serve(follow=node.address).client
    response = client.recommend("tide", min_revision=revision)
    assert (response.algorithm, "rope" in recommended(response)) == (ALGORITHM_TAG_COSINE, True)
    assert "`deepcuts train`" in refusal(client.recommend, "tide", algorithm="blend")


ARROW = to_bytes(pa.table({"what": [1]})).to_pybytes()


@pytest.mark.parametrize(
    ("message", "name", "size", "pieces"),
    [
        ("the first message must be a header", "other", len(ARROW), [("tracks", ARROW)]),
        ("header.size_bytes must be", "ranker", 2**31, []),
        ("piece.part must be", "ranker", len(ARROW), [("a.b", ARROW)]),
        ("the pieces must add up", "ranker", len(ARROW) + 1, [("tracks", ARROW)]),
        ("the pieces must add up", "ranker", len(ARROW) - 1, [("tracks", ARROW)]),
        ("the pieces must add up", "ranker", 0, []),
        ("piece.arrow", "ranker", 0, [("tracks", b"")]),
        ("piece.arrow", "ranker", 8, [("tracks", b"no arrow")]),
        ("piece.arrow", "ranker", len(ARROW) - 12, [("tracks", ARROW[:-12])]),
    ],
)
def test_a_bad_stream_publishes_nothing(serve_tables, message, name, size, pieces):
    node = serve_tables(SAMPLE)
    requests = [PublishModelRequest(header={"name": name, "size_bytes": size})]
    requests += [PublishModelRequest(piece={"part": part, "arrow": arrow}) for part, arrow in pieces]
    assert refusal(node.tag_graph.PublishModel, iter(requests)).startswith(f"INVALID_ARGUMENT: {message}")
    assert node.client.statistics().revision == 1
