"""RecommenderService, through gRPC."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from deepcuts import AlbumKey, ArtistKey, Filter, RecommendRequest, Seed, Tag, Track
from deepcuts.errors import InvalidArgument, NotFound
from deepcuts.recommender.v1.recommender_pb2 import (
    ALGORITHM_TAG_COSINE,
    ALGORITHM_TF,
    ALGORITHM_TF_IDF,
    BatchRecommendRequest,
    GetReplicaRequest,
)
from tests.harness.node import ids, refusal, scores, visits, without_id
from tests.harness.sample import AFTER_SO_WHAT, SAMPLE
from tests.reference.traversal import TagGraph

GRAPH = TagGraph([track[0] for track in SAMPLE["tracks"]], SAMPLE["tags"])
TRACK_IDS = list(GRAPH.weights)


def request(**fields):
    return RecommendRequest(**{"seeds": [{"track_id": "so-what"}], "algorithm": ALGORITHM_TF} | fields)


def test_a_recommendation_has_metadata_and_its_visits_as_its_score(sample):
    response = sample.recommender.Recommend(request(alpha=1, beta=1, page_size=1))
    (best,) = response.recommendations
    assert (response.revision, response.algorithm, best.score) == (1, ALGORITHM_TF, 2)
    assert best.track == Track(
        track_id="blue",
        title="Blue in Green",
        artist="Miles Davis",
        artist_id="miles",
        album="Kind of Blue",
        year=1959,
    )


def test_tags_come_only_when_asked_for(sample):
    best = sample.client.recommend("so-what", algorithm="tf", include_tags=True).recommendations[0].track
    assert [(tag.tag, tag.weight) for tag in best.tags] == [("modal", 100), ("jazz", 95), ("ballad", 40)]


@pytest.mark.parametrize(("algorithm", "metric"), [("tf", "tf"), ("tf-idf", "tf_idf")])
def test_alpha_and_beta_default_to_a_half(sample, algorithm, metric):
    for seed in TRACK_IDS:
        assert scores(sample.client.recommend(seed, algorithm=algorithm)) == GRAPH.recommend([seed], metric)


@pytest.mark.parametrize(
    ("fields", "algorithm"), [({}, ALGORITHM_TAG_COSINE), ({"beta": 1}, ALGORITHM_TF_IDF)]
)
def test_the_response_names_the_algorithm_that_was_chosen_for_it(sample, fields, algorithm):
    chosen = sample.recommender.Recommend(request(algorithm=None, **fields))
    assert chosen.algorithm == algorithm
    assert without_id(chosen) == without_id(
        sample.recommender.Recommend(request(algorithm=algorithm, **fields))
    )


def test_a_seed_counts_once_and_is_never_recommended(sample):
    assert visits(sample.client, ["so-what"] * 10_000) == AFTER_SO_WHAT
    assert visits(sample.client, ["so-what", "blue"]) == {"naima": 3, "tutu": 2, "joga": 1}


def test_an_untagged_seed_gets_no_filler(sample):
    assert visits(sample.client, "007") == {}


def test_unknown_seeds_are_listed_beside_the_results(sample):
    unknown = [
        Seed(track_id="7"),
        Seed(query="polka"),
        Seed(artist={"name": "Abba"}),
        Seed(album={"title": "4"}),
    ]
    response = sample.client.recommend([*unknown, "so-what"], algorithm="tf", alpha=1, beta=1)
    assert (list(response.unknown_seeds), dict(scores(response))) == (unknown, AFTER_SO_WHAT)
    for seed in unknown:
        assert refusal(sample.client.recommend, seed).startswith("NOT_FOUND: none of the seeds")


@pytest.mark.parametrize(
    ("seed", "tracks"),
    [
        (Seed(query="COLTRANE naima"), ["naima"]),
        (Seed(artist=ArtistKey(name="bjork")), ["joga"]),
        (Seed(artist=ArtistKey(artist_id="miles")), ["blue", "so-what", "tutu"]),
        (Seed(album=AlbumKey(title="kind of blue")), ["blue", "so-what"]),
        (Seed(album=AlbumKey(title="Tutu", artist=ArtistKey(name="miles davis"))), ["tutu"]),
    ],
)
def test_a_query_artist_or_album_stands_for_its_tracks(sample, seed, tracks):
    response = sample.client.recommend(seed, algorithm="tf", alpha=1, beta=1)
    assert sorted(ids(response.matched_tracks)) == tracks
    assert scores(response) == GRAPH.recommend(tracks, "tf", 1, 1)


def test_an_album_of_another_artist_does_not_match(sample):
    seed = Seed(album=AlbumKey(title="Tutu", artist=ArtistKey(name="Björk")))
    assert refusal(sample.client.recommend, seed).startswith("NOT_FOUND")


def test_broad_seeds_and_pages_have_their_stated_sizes(empty):
    tags = [Tag(tag="pop"), Tag(tag="hit")]
    revision = empty.client.upsert_tracks(
        Track(track_id=str(number), artist="Band", album="Box", tags=tags[: 2 if number < 10 else 1])
        for number in range(1200)
    )

    def ask(seed, **options):
        return empty.client.recommend(seed, algorithm="tf", alpha=1, beta=1, min_revision=revision, **options)

    assert sorted(ids(ask(Seed(artist={"name": "band"})).matched_tracks)) == list("0123456789")
    assert len(ask(Seed(query="band")).matched_tracks) == 10
    assert len(ask(Seed(album={"title": "box"})).matched_tracks) == 100
    assert [len(ask("0", page_size=size).recommendations) for size in (0, 500, 5000)] == [30, 500, 1000]


@pytest.mark.parametrize("algorithm", [ALGORITHM_TF, ALGORITHM_TF_IDF])
@pytest.mark.parametrize(
    ("field", "fields"),
    [
        ("seeds[0].weight", {"seeds": [{"track_id": "blue", "weight": 1}]}),
        ("seeds[0].weight", {"seeds": [{"track_id": "blue", "weight": 0}]}),
        ("discovery", {"discovery": 0.5}),
        ("seeds", {"seeds": [], "filter": {"languages": ["en"]}}),
    ],
)
def test_the_papers_algorithms_refuse_weights_discovery_and_shelves(sample, algorithm, field, fields):
    failure = refusal(sample.recommender.Recommend, request(algorithm=algorithm, **fields))
    assert failure.startswith(f"INVALID_ARGUMENT: {field} ")


def test_the_blend_without_a_model_names_the_command_that_trains_one(sample):
    failure = refusal(sample.client.recommend, "blue", algorithm="blend")
    assert failure == "FAILED_PRECONDITION: ALGORITHM_BLEND needs a trained ranker. Run `deepcuts train`"


def test_an_empty_catalogue_names_the_command_that_fills_it(empty, client):
    revision = client.delete_tracks(TRACK_IDS)
    for failure in (
        refusal(empty.client.recommend, "blue"),
        refusal(client.recommend, "blue", min_revision=revision),
    ):
        assert failure.startswith("FAILED_PRECONDITION")
        assert "`deepcuts import" in failure


def test_one_bad_request_does_not_fail_its_batch(sample):
    good, other = request(alpha=1, beta=1), request(seeds=[{"track_id": "yoru"}], alpha=1, beta=1)
    results = sample.client.batch_recommend(
        [good, request(alpha=2), request(seeds=[{"track_id": "7"}]), other]
    )
    for result, alone in ((results[0], good), (results[3], other)):
        assert without_id(result) == without_id(sample.recommender.Recommend(alone))
    assert (type(results[1]), type(results[2])) == (InvalidArgument, NotFound)
    assert "alpha" in str(results[1])


def test_a_batch_is_limited_in_requests_and_in_tracks(sample):
    assert [len(sample.client.batch_recommend([request()] * size)) for size in (0, 1000)] == [0, 1000]
    for requests in ([request()] * 10_001, [request(page_size=1000)] * 501):
        failure = refusal(sample.recommender.BatchRecommend, BatchRecommendRequest(requests=requests))
        assert failure.startswith("INVALID_ARGUMENT: requests ")


def test_a_request_waits_for_its_min_revision(node):
    waiting = node.recommender.Recommend.future(request(alpha=1, beta=1, min_revision=2))
    node.client.delete_tracks("blue")
    assert (waiting.result().revision, dict(scores(waiting.result()))) == (2, {"tutu": 1, "naima": 1})
    assert (node.client.replica().revision, node.client.replica().tracks) == (2, 6)


@pytest.mark.usefixtures("short_waits")
def test_a_revision_that_never_comes_is_unavailable(sample):
    failure = refusal(sample.recommender.GetReplica, GetReplicaRequest(min_revision=9))
    assert failure == "UNAVAILABLE: min_revision is 9, and this replica is at 1"


def test_concurrent_readers_see_each_batch_of_edits_whole(client):
    def write():
        for number in range(40):
            tags = [Tag(tag="j-pop")] if number % 2 == 0 else []
            client.upsert_tracks([Track(track_id="left", tags=tags), Track(track_id="right", tags=tags)])

    def read(revision):
        response = client.recommend("yoru", algorithm="tf", alpha=0.5, beta=1, min_revision=revision)
        return response.revision % 2, len(response.recommendations)

    with ThreadPoolExecutor(4) as pool:
        writer = pool.submit(write)
        assert set(pool.map(read, sorted([*range(1, 42)] * 3))) <= {(0, 2), (1, 0)}
        writer.result()


def test_the_next_page_comes_after_a_new_track_was_served_and_taken_down(client):
    tags = client.get_track("so-what").tags
    revision = client.upsert_tracks([Track(track_id="new", title="New", artist="Anyone", tags=tags)])
    either = Filter(track_ids=["new", "naima"])
    first = client.recommend("so-what", filter=either, page_size=1, min_revision=revision)
    revision = client.delete_tracks(["new"])
    second = client.recommend(
        "so-what", filter=either, page_size=1, page_token=first.next_page_token, min_revision=revision
    )
    assert [page.recommendations[0].track.track_id for page in (first, second)] == ["new", "naima"]
