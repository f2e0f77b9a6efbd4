"""Only some tokens may name a listener."""

import pytest
from google.protobuf import descriptor_pool

from deepcuts import Client, RecommendRequest, Seed
from deepcuts_core.server.access import Role, Tokens, role_needed
from deepcuts_core.server.listeners import is_listener_field
from deepcuts_core.server.settings import ServerSettings
from tests.core.server.test_security import TOKENS, outcome
from tests.harness.node import refusal

SERVICES = (
    "tag_graph.v1.TagGraph",
    "recommender.v1.Recommender",
    "evaluation.v1.Evaluation",
    "language.v1.Language",
)
# A field that can hold a listener's id must have `user` or `listener` in its name. Any other goes here.
NOT_LISTENERS = """
    album artist artist_id exclude_languages exclude_tags exclude_track_ids genres languages lyrics name
    page_token prefix query recent_track_ids released_since tag tags text title track_id track_ids value
    variant
"""


@pytest.fixture
def guarded(serve, sample_location):
    return serve(sample_location, settings=ServerSettings(Tokens(**TOKENS)))


def calls(client, user_id):
    seeds = ["naima", Seed(user_id=user_id, weight=0)]
    batch = [RecommendRequest(seeds=[Seed(track_id="naima")]), RecommendRequest(seeds=seeds[1:])]
    return (
        lambda: client.recommend(seeds),
        lambda: client.recommend_artists(seeds),
        lambda: client.recommend_albums(seeds),
        lambda: client.rank_tracks(seeds, ["blue"]),
        lambda: client.batch_recommend(batch),
    )


def test_a_read_token_cannot_name_a_listener_or_tell_whether_one_exists(guarded):
    with Client(guarded.address, token="new-reader") as client:
        (answer,) = {refusal(call) for user_id in ("ann", "nobody", "") for call in calls(client, user_id)}
        assert answer.startswith("PERMISSION_DENIED")
        assert "DEEPCUTS_LISTENER_TOKEN" in answer
        assert client.batch_recommend([RecommendRequest(seeds=[Seed(track_id="ann"), Seed(tag="jazz")])])
    for token in ("personal", "follower", "writer"):
        with Client(guarded.address, token=token) as client:
            assert list(map(outcome, calls(client, "ann"))) == ["OK"] * 5


def test_every_text_field_of_a_read_is_known_to_name_a_listener_or_not():
    def texts(kind):
        for field in kind.fields:
            if field.message_type:
                yield from texts(field.message_type)
            elif field.type in (field.TYPE_STRING, field.TYPE_BYTES):
                yield field

    fields = [
        field
        for name in SERVICES
        for method in descriptor_pool.Default().FindServiceByName(f"deepcuts.{name}Service").methods
        if role_needed(f"deepcuts.{name}Service/{method.name}") is Role.READ
        for field in texts(method.input_type)
    ]
    assert {field.name for field in fields if not is_listener_field(field)} == set(NOT_LISTENERS.split())
