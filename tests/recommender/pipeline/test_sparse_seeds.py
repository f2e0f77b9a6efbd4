"""Seeds that say little: untagged ones, those with only personal tags, and dislikes alone."""

import pytest

from deepcuts import ArtistKey, Filter, Listen, Seed, Tag, Track
from deepcuts_core.kernels.arrays import texts
from deepcuts_recommender.rankers.cosine.personal_tags import are_personal


def track(track_id, artist, *tags, **fields):
    return Track(track_id=track_id, title=track_id, artist=artist, tags=[Tag(tag=t) for t in tags], **fields)


CATALOGUE = [
    track("rock-1", "Stadium", "rock", "seen live", "2010"),
    track("rock-2", "Stadium", "rock", "cover"),
    track("rock-3", "Arena", "rock", "favorites"),
    track("rock-4", "Stadium"),
    track("joke-1", "Lou Grey", "comedy", album="Laughs"),
    track("joke-2", "Pat Oak", "comedy"),
    track("carol-1", "Lou Grey", "carols", album="Noel"),
    track("carol-2", "Choir", "carols", "cover", "seen live", "2010"),
    track("jazz-1", "Bo Evans Trio", "jazz"),
    track("jazz-2", "Earth", "jazz", album="Late", album_artist="Various Artists"),
]


@pytest.fixture
def client(empty):
    empty.client.upsert_tracks(CATALOGUE)
    empty.client.add_listens(
        Listen(user_id=f"fan-{fan}", track_id=f"rock-{number}") for fan in range(30) for number in range(1, 5)
    )
    return empty.client


def earned(page):
    return {entry.track.track_id for entry in page.recommendations if not entry.filler}


@pytest.mark.parametrize(
    ("seed", "expected"),
    [
        (track("new", "Lou Grey", album="Laughs"), {"joke-1", "joke-2", "carol-1"}),
        (track("new", "Lou Grey"), {"joke-1", "joke-2", "carol-1", "carol-2"}),
        (track("new", "Pat Oak", "favorites", "my own words"), {"joke-1", "joke-2"}),
        (track("new", "Nobody feat. Pat Oak"), {"joke-1", "joke-2"}),
        (track("new", "Pat Oak & His Friends"), {"joke-1", "joke-2"}),
        (track("new", "Bo Evans"), {"jazz-1", "jazz-2"}),
        (track("new", "Nobody", album="Laughs"), set()),
        (track("new", "Nobody", album="Late", album_artist="Various Artists"), {"jazz-1", "jazz-2"}),
    ],
    ids=[
        "album",
        "artist",
        "empty tags",
        "guest",
        "band leader",
        "their band",
        "another's album",
        "compilation",
    ],
)
def test_an_untagged_seed_borrows_from_its_closest_relatives(client, seed, expected):
    client.upsert_tracks([seed])
    assert earned(client.recommend("new")) == expected


def test_a_seed_does_not_borrow_from_another_artist_of_its_name(client):
    client.upsert_tracks([track("old", "Twin", "comedy", artist_id="1"), track("new", "Twin", artist_id="2")])
    assert "joke-2" not in earned(client.recommend("new"))


def test_the_papers_algorithms_borrow_nothing_and_follow_every_tag(client):
    assert earned(client.recommend("rock-4", alpha=1, beta=1)) == set()
    assert earned(client.recommend("carol-2", alpha=1, beta=1)) == {"carol-1", "rock-1", "rock-2"}


def test_personal_tags_make_nothing_alike_and_still_work_when_asked_for(client):
    assert earned(client.recommend("carol-2")) == {"carol-1"}
    assert earned(client.recommend(Seed(tag="cover"))) == {"rock-2", "carol-2"}
    assert earned(client.recommend(filter=Filter(tags=["2010"]))) == {"rock-1", "carol-2"}
    both = client.recommend([Seed(tag="cover"), Seed(tag="jazz")]).recommendations
    scores = {entry.track.track_id: entry.score for entry in both}
    assert 0.5 < scores["carol-2"] / scores["jazz-1"] < 2


def test_opinions_and_years_are_personal_and_styles_are_not():
    personal = ["covers", "my favourite songs", "albums i own", "1994", "best of 2008", "5 stars", "<3", "♥"]
    styles = [
        "80s",
        "love songs",
        "cool jazz",
        "new wave",
        "2-step",
        "808",
        "lovers rock",
        "favela funk",
        "歌",
    ]
    assert are_personal(texts(personal + styles)).tolist() == [True] * len(personal) + [False] * len(styles)


@pytest.mark.parametrize(
    ("dislike", "intent"),
    [
        (Seed(track_id="rock-1", weight=-1), None),
        (Seed(track_id="rock-1", weight=-1), "next"),
        (Seed(track_id="rock-4", weight=-1), None),
        (Seed(artist=ArtistKey(name="Stadium"), weight=-1), None),
        (Seed(user_id="hater"), None),
        (Seed(user_id="skipper"), None),
    ],
)
def test_filler_that_is_like_a_dislike_comes_last(client, dislike, intent):
    client.add_listens(
        [
            Listen(user_id="hater", track_id="rock-1", disliked=True),
            Listen(user_id="skipper", track_id="rock-2", skipped=True),
        ]
    )
    page = client.recommend(dislike, intent=intent).recommendations
    assert all(entry.filler for entry in page)
    assert [entry.track.track_id.startswith("rock") for entry in page[:7]] == [False] * 6 + [True]


def test_filler_leaves_a_disliked_tag_for_last(client):
    page = client.recommend(["joke-2", Seed(tag="rock", weight=-1)]).recommendations
    assert {entry.track.track_id for entry in page[-4:]} == {"rock-1", "rock-2", "rock-3", "rock-4"}
