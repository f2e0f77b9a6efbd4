"""ALGORITHM_EMBEDDING, and where it is the default, through gRPC."""

from contextlib import closing

import numpy as np
import pytest

from deepcuts import Filter, Seed, Track
from deepcuts.recommender.v1.recommender_pb2 import (
    ALGORITHM_BLEND,
    ALGORITHM_EMBEDDING,
    ALGORITHM_TAG_COSINE,
    REASON_KIND_DISLIKE,
    REASON_KIND_EMBEDDING,
)
from deepcuts_core.replica.source import current_log
from deepcuts_core.vector_index import index
from deepcuts_recommender.rankers.ranker import Intent
from deepcuts_tag_graph.store.feed import Feed
from tests.harness.node import earned, recommended, refusal, scores
from tests.harness.tables import compact_directly, import_directly
from tests.harness.trained import tables_with, train_quickly

COUNT = 400
IDS = [f"t{number}" for number in range(COUNT)]
VECTORS = np.random.default_rng(0).normal(size=(COUNT, 12)).astype(np.float32)
UNITS = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)
# The first 300 have tags. "silent" has no vector, and shares its artist with t399 alone.
TABLES = {
    "tracks": [
        *((own, own, f"Artist {at}", None, None, 1950 + at % 50) for at, own in enumerate(IDS)),
        ("silent", "Silent", "Artist 399", None, None, 1950),
    ],
    "tags": [(own, f"style {at % 150}", 100) for at, own in enumerate(IDS[:300])],
    "embeddings": list(zip(IDS, VECTORS.tolist(), strict=True)),
}


def nearest(query, without=(), count=30):
    return [IDS[at] for at in np.argsort(-UNITS @ query) if at not in without][:count]


@pytest.fixture
def embedded(serve, redis_server):
    import_directly(location := redis_server.location(), TABLES)
    return serve(location).client


def by_embedding(client, seeds, **options):
    return client.recommend(seeds, algorithm="embedding", **options)


def test_every_kind_of_seed_gives_the_exact_neighbours(embedded):
    page = by_embedding(embedded, "t0")
    assert recommended(page) == nearest(UNITS[0], [0])
    assert [score for _, score in scores(page)] == pytest.approx(
        np.sort(UNITS @ UNITS[0])[-2:-32:-1], abs=1e-6
    )
    weighted = [Seed(track_id="t0", weight=3), Seed(track_id="t1")]
    assert recommended(by_embedding(embedded, weighted)) == nearest(3 * UNITS[0] + UNITS[1], [0, 1])
    assert recommended(by_embedding(embedded, Seed(artist={"name": "Artist 7"}))) == nearest(UNITS[7], [7])
    assert recommended(by_embedding(embedded, Seed(tag="style 5"))) == nearest(UNITS[5] + UNITS[155])
    assert recommended(by_embedding(embedded, "silent")) == nearest(UNITS[399])
    assert earned(by_embedding(embedded, "t0", intent="next", page_size=3)) == nearest(UNITS[0], [0], 3)


def test_a_narrow_filter_gets_all_of_its_tracks_in_order(embedded):
    page = by_embedding(embedded, "t1", filter=Filter(min_year=1950, max_year=1950))
    assert earned(page) == nearest(UNITS[1], [at for at in range(COUNT) if at % 50])
    assert recommended(page)[8:] == ["silent"]


def test_a_smooth_order_follows_the_vectors(embedded):
    pages = [recommended(by_embedding(embedded, "t0", smooth_order=smooth)) for smooth in (False, True)]
    plain, smooth = (UNITS[list(map(IDS.index, page))] for page in pages)
    assert np.sum(smooth[1:] * smooth[:-1]) > 1.2 * np.sum(plain[1:] * plain[:-1])


def test_a_given_list_is_ordered_to_its_far_end(embedded):
    ranked = embedded.rank_tracks("t0", ["silent", *IDS[1:]], algorithm="embedding")
    assert recommended(ranked) == [*nearest(UNITS[0], [0], COUNT), "silent"]


@pytest.mark.parametrize("discovery", [0.5, 1])
def test_a_dislike_steers_away_and_reasons_add_up(embedded, discovery):
    disliked = nearest(UNITS[0], [0])[0]
    at, seeds = IDS.index(disliked), ["t0", Seed(track_id=disliked, weight=-1)]
    page = by_embedding(embedded, seeds, explain=True, discovery=discovery)
    assert (recommended(page) == nearest(UNITS[0] - UNITS[at] / 2, [0, at])) == (discovery == 0.5)
    for entry in page.recommendations:
        assert sum(reason.contribution for reason in entry.reasons) == pytest.approx(entry.score)
    reasons = {reason.kind: reason.text for entry in page.recommendations for reason in entry.reasons}
    assert reasons[REASON_KIND_EMBEDDING] == "Close to “t0” by its embedding"
    assert reasons[REASON_KIND_DISLIKE] == f"Resembles the disliked “{disliked}”"


@pytest.mark.parametrize("most_exact", [index.MOST_EXACT, 100])
def test_it_follows_edits_before_and_after_a_compaction(serve, redis_server, monkeypatch, most_exact):
    monkeypatch.setattr(index, "MOST_EXACT", most_exact)
    monkeypatch.setattr(index, "_FEW", 10)
    import_directly(location := redis_server.location(), TABLES)
    client = serve(location).client
    deleted, moved, cleared, *kept = nearest(UNITS[0], [0], 5)
    client.delete_tracks([deleted])
    client.upsert_tracks([Track(track_id=cleared)], fields=["embedding"])
    client.upsert_tracks([Track(track_id=kept[0], title="Renamed")])
    client.upsert_tracks(
        [Track(track_id=moved, embedding=-VECTORS[0]), Track(track_id="new", embedding=VECTORS[0])]
    )
    client.upsert_tracks([Track(track_id="later", title="No vector")])
    assert recommended(by_embedding(client, "t0", page_size=3)) == ["new", *kept]
    assert recommended(by_embedding(client, "new", page_size=3)) == ["t0", *kept]
    compact_directly(location)
    assert recommended(by_embedding(serve(location).client, "t0", page_size=3)) == ["new", *kept]


def test_an_import_that_leaves_the_vectors_alone_keeps_the_index(serve, redis_server):
    import_directly(location := redis_server.location(), TABLES)
    before = manifest_of(location).parts[index.CODES].blob
    # Tags decide the order of rows.
    import_directly(location, {"tags": [("t390", name, 100) for name in "abc"]})
    compact_directly(location)
    assert manifest_of(location).parts[index.CODES].blob == before
    assert recommended(by_embedding(serve(location).client, "t390")) == nearest(UNITS[390], [390])


def manifest_of(location):
    with closing(location.open()) as store:
        return current_log(Feed(store)).pointer.manifest


def test_it_is_refused_until_some_track_has_a_vector(client):
    assert refusal(by_embedding, client, "naima").startswith("FAILED_PRECONDITION: ALGORITHM_EMBEDDING needs")
    client.upsert_tracks([Track(track_id=name, embedding=[1, 2]) for name in ("one", "other")])
    assert earned(client.recommend("one")) == ["other"]


def test_by_default_it_serves_the_seeds_that_have_nothing_else(embedded):
    bare = embedded.recommend("t350")
    assert (bare.algorithm, recommended(bare)) == (ALGORITHM_EMBEDDING, nearest(UNITS[350], [350]))
    tagged = embedded.recommend("t0")
    assert (tagged.algorithm, earned(tagged)) == (ALGORITHM_TAG_COSINE, ["t150"])
    assert set(recommended(embedded.recommend(["t0", "t350"]))[:2]) == {"t150", recommended(bare)[0]}
    assert earned(embedded.recommend(["t0", "t350"], algorithm="tag-cosine")) == ["t150"]


def test_it_is_the_default_where_tags_are_as_few_as_a_scans(serve, redis_server):
    tags = [(own, f"style {at % 50}", 100) for at, own in enumerate(IDS)]
    import_directly(location := redis_server.location(), TABLES | {"tags": tags})
    client = serve(location).client
    assert recommended(client.recommend("t0")) == nearest(UNITS[0], [0])
    client.upsert_tracks([Track(track_id="silent", tags=[{"tag": "style 1", "weight": 100}])])
    for seed in ("silent", Seed(tag="style 1")):
        assert client.recommend(seed).algorithm == ALGORITHM_TAG_COSINE


def test_the_blend_learns_from_embeddings_and_outlives_them(serve, redis_server):
    # Listeners share too few tracks to lead to each other, so only the vectors tell their tastes.
    rng = np.random.default_rng(0)
    listens = [(str(user), f"{user % 4}-{rng.integers(140)}") for user in range(120) for _ in range(6)]
    tables = tables_with(listens)
    names = sorted(name for name, _ in tables["tracks"])
    vectors = [(name, (np.eye(8)[int(name[0])] + rng.normal(0, 0.1, 8)).tolist()) for name in names]
    import_directly(location := redis_server.location(), tables | {"embeddings": vectors})
    client, seed = serve(location).client, listens[0][1]
    revision = train_quickly(client).revision

    page = client.recommend(seed, intent="mix", explain=True, page_size=10, min_revision=revision)
    assert (page.algorithm, {own[0] for own in recommended(page)}) == (ALGORITHM_BLEND, {"0"})
    for entry in page.recommendations:
        assert REASON_KIND_EMBEDDING in [reason.kind for reason in entry.reasons]

    client.upsert_tracks([Track(track_id=name) for name in names], fields=["embedding"])
    assert earned(client.recommend([seed, Seed(track_id=names[-1], weight=-1)], algorithm="blend"))


def test_a_model_trained_without_embeddings_has_no_such_source(trained):
    assert "embedding" not in trained.training.fit.source_names(Intent.MIX)
