"""What the cosine and the blend add to the paper's algorithms: weights, the dial, shelves and artists."""

from functools import partial
from itertools import pairwise

import pytest

from deepcuts import Seed, Tag, Track
from deepcuts.recommender.v1.recommender_pb2 import REASON_KIND_DISLIKE, RecommendArtistsRequest
from tests.harness.node import earned, ids, recommended, refusal, scores, without_id
from tests.harness.trained import SHANTIES

# Few artists play jazz here, so the cap would hide a change in its share of a page.
UNCAPPED = {"max_per_artist": 0}


@pytest.fixture(params=["tag-cosine", "blend"])
def algorithm(request):
    return request.param


@pytest.fixture
def ask(trained, algorithm):
    return partial(trained.client.recommend, algorithm=algorithm)


@pytest.fixture(scope="module")
def best_known(fiction):
    return lambda label: next(key for key in fiction.by_fame if label in fiction.genres.get(key, ()))


def test_discovery_raises_the_share_of_little_known_tracks(ask, fiction):
    known = set(fiction.by_fame[:150])
    none, default, most = (
        sum(
            key not in known
            for seed in fiction.by_fame[:10]
            for key in recommended(ask(seed, discovery=dial))
        )
        for dial in (0, None, 1)
    )
    assert none < default < most
    assert without_id(ask(fiction.seeds)) == without_id(ask(fiction.seeds, discovery=0.5))


def test_a_heavier_seed_draws_the_page_toward_itself(ask, fiction, best_known):
    def tracks_of(label, weight):
        seeds = [Seed(track_id=best_known("jazz"), weight=weight), best_known("metal")]
        return len(fiction.labelled(label).intersection(recommended(ask(seeds, filter=UNCAPPED))))

    assert tracks_of("jazz", 0.05) < tracks_of("jazz", 1)
    assert tracks_of("metal", 20) < tracks_of("metal", 1)


def test_only_the_ratio_of_weights_matters_and_a_weight_of_0_only_leaves_a_track_out(ask, fiction):
    seed, other = fiction.seeds[0], recommended(ask(fiction.seeds[0]))[0]
    without = scores(ask(seed, filter={"exclude_track_ids": [other]}))
    for weight in (1e-300, 1e300):
        assert scores(ask([Seed(track_id=seed, weight=weight), Seed(track_id=other, weight=0)])) == without


def test_a_dislike_lowers_what_resembles_it_and_says_so(ask, fiction, best_known):
    liked, jazz = [best_known("jazz"), best_known("metal")], fiction.labelled("jazz")
    disliked = next(key for key in recommended(ask(liked)) if key in jazz)
    before = recommended(ask([*liked, Seed(track_id=disliked, weight=0)]))
    after = ask([*liked, Seed(track_id=disliked, weight=-1)], explain=True, page_size=200)
    alike = set(recommended(ask(disliked)))
    assert len(alike.intersection(recommended(after)[:30])) < len(alike.intersection(before))
    blame = [r for entry in after.recommendations for r in entry.reasons if r.kind == REASON_KIND_DISLIKE]
    assert {(reason.seed_track_id, reason.contribution < 0) for reason in blame} == {(disliked, True)}


def test_a_track_keeps_its_own_weight_when_a_broader_seed_stands_for_it_too(ask, fiction):
    dislike = Seed(track_id=min(fiction.baskets[fiction.listener] & fiction.tags.keys()), weight=-1)
    listener = Seed(user_id=fiction.listener)
    assert recommended(ask([listener, dislike])) == recommended(ask([dislike, listener]))
    assert recommended(ask([listener, dislike])) != recommended(ask(listener))


@pytest.mark.parametrize("label", ["JAZZ", "hip hop"])
def test_a_tag_seed_gives_tracks_of_that_kind(ask, fiction, label):
    page = earned(ask(Seed(tag=label), page_size=10))
    assert len(fiction.labelled(label.lower()).intersection(page)) >= 6


def test_a_listener_artist_or_album_ranks_as_its_tracks_do(ask, fiction):
    track = fiction.tracks[fiction.seeds[0]]
    by_artist = fiction.where(artist_id=track["artist_id"])
    best = ids(ask(Seed(artist={"artist_id": track["artist_id"]})).matched_tracks)
    assert [fiction.listeners[key] for key in best] == sorted(map(fiction.listeners.__getitem__, by_artist))[
        ::-1
    ][:10]
    on_album = fiction.where(album=track["album"], artist_id=track["artist_id"])
    album = Seed(album={"title": track["album"], "artist": {"artist_id": track["artist_id"]}})
    for seed, tracks, least in (
        (Seed(artist={"artist_id": track["artist_id"]}), best, 30),
        (album, on_album, 30),
        # The blend does not count a listener as their own neighbour.
        (Seed(user_id=fiction.listener), fiction.baskets[fiction.listener], 20),
    ):
        assert len(set(earned(ask(seed, intent="mix"))) & set(earned(ask(tracks, intent="mix")))) >= least


def test_seeds_that_give_too_little_are_followed_by_the_most_popular_tracks_as_filler(ask, fiction):
    entries = ask("lonely", filter={"max_per_artist": 0, "one_version": False}).recommendations
    assert {(entry.filler, entry.score) for entry in entries} == {(True, 0)}
    fame = [fiction.listeners[entry.track.track_id] for entry in entries]
    assert fame == [fiction.listeners[key] for key in fiction.by_fame[:30]]


def test_a_filter_alone_gives_a_shelf_of_popular_tracks_and_discovery_digs_deeper(ask, fiction):
    filter_, swedish = (
        {"languages": ["sv"], "max_per_artist": 0, "one_version": False},
        fiction.where(language="sv"),
    )
    fame, deep = (
        [fiction.listeners[key] for key in earned(ask(filter=filter_, page_size=10, discovery=dial))]
        for dial in (None, 1)
    )
    assert fame == sorted(map(fiction.listeners.__getitem__, swedish), reverse=True)[:10]
    assert sum(deep) < sum(fame)


@pytest.mark.parametrize("is_shelf", [True, False])
def test_each_step_of_the_dial_changes_part_of_a_shelf_or_of_the_cosines_list(trained, fiction, is_shelf):
    def page(seeds, dial):
        options = {"algorithm": "tag-cosine", "filter": UNCAPPED, "discovery": dial}
        return set(recommended(trained.client.recommend(seeds, **options)))

    every_seeds = [[]] if is_shelf else fiction.seeds
    steps = [[page(seeds, step / 10) for seeds in every_seeds] for step in range(11)]
    for before, after in pairwise(steps):
        kept = [len(one & other) for one, other in zip(before, after, strict=True)]
        assert 12 <= sum(kept) / len(kept) < 30
    fame = [sum(fiction.listeners[key] for one in pages for key in one) for pages in steps[::2]]
    assert all(more > less for more, less in pairwise(fame))


def test_similar_artists_are_distinct_ranked_and_never_the_seeds_own(trained, algorithm, fiction):
    seeds = [*fiction.seeds, "nope"]
    response = trained.client.recommend_artists(seeds, algorithm=algorithm, page_size=12)
    artist_ids = {entry.artist.artist_id for entry in response.artists}
    assert (len(response.artists), len(artist_ids), ids(response.unknown_seeds)) == (12, 12, ["nope"])
    assert not artist_ids & {fiction.tracks[seed]["artist_id"] for seed in fiction.seeds}
    assert all(one.score >= other.score > 0 for one, other in pairwise(response.artists))
    for entry in response.artists:
        assert 1 <= len(entry.tracks) <= 3
        leads = {(track.artist.partition(" feat. ")[0], track.artist_id) for track in entry.tracks}
        assert leads == {(entry.artist.name, entry.artist.artist_id)}


@pytest.mark.parametrize("algorithm", ["tf", "tag-cosine", "blend"])
def test_similar_artists_obey_the_filter_but_not_its_caps(trained, algorithm):
    filter_ = {"track_ids": ["tide", "rope", "net", "tide-cover"], "max_per_artist": 1}
    seed = Seed(tag="sea shanty")
    artists = trained.client.recommend_artists(seed, algorithm=algorithm, filter=filter_).artists
    tracks = dict(
        scores(trained.client.recommend(seed, algorithm=algorithm, filter=filter_ | {"max_per_artist": 0}))
    )
    assert sorted(track_id for entry in artists for track_id in ids(entry.tracks)) == sorted(tracks)
    assert tracks.keys() <= SHANTIES
    for entry in artists:
        assert entry.score == pytest.approx(sum(tracks[track_id] for track_id in ids(entry.tracks)))


def test_similar_artists_need_seeds(trained):
    failure = refusal(
        trained.recommender.RecommendArtists, RecommendArtistsRequest(filter={"tags": ["rock"]})
    )
    assert failure == "INVALID_ARGUMENT: seeds must not be empty"


@pytest.fixture
def among(empty):
    """Asks a catalogue of (title, artist, artist_id) tracks that share one tag. Their ids count from 0."""

    def fill(*tracks):
        alike = [
            Track(track_id=str(at), title=title, artist=artist, artist_id=artist_id, tags=[Tag(tag="alike")])
            for at, (title, artist, artist_id) in enumerate(tracks)
        ]
        empty.client.replica(min_revision=empty.client.upsert_tracks([*alike, Track(track_id="apart")]))
        return empty.client

    return fill


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (("Björk", ""), ("BJORK", ""), True),
        (("Prince", "p1"), ("The Artist", "p1"), True),
        (("Nirvana", "us"), ("Nirvana", "uk"), False),
        (("Nirvana", "us"), ("Ann feat. Nirvana", "ann"), True),
        (("Ann feat. Cy", ""), ("Bob feat. Cy", ""), True),
        (("Ann", ""), ("Ann & Bob", ""), False),
        (("", ""), ("", ""), False),
    ],
)
def test_an_artist_is_their_id_or_else_their_name(among, one, other, same):
    client = among(("One", *one), ("Other", *other))
    assert len(earned(client.recommend(Seed(tag="alike"), filter={"max_per_artist": 1}))) == 2 - same
    for seed in "01":
        assert len(earned(client.recommend(seed, filter={"exclude_seed_artists": True}))) == 1 - same


def test_tracks_with_no_artist_or_no_title_are_not_versions_of_each_other(among):
    client = among(("Intro", "", ""), ("Intro", "", ""), ("", "Ann", ""), ("", "Ann", ""))
    assert sorted(earned(client.recommend(Seed(tag="alike")))) == list("0123")


def test_tracks_with_no_artist_do_not_crowd_out_similar_artists(among):
    client = among(*[("Field Recording", "", "")] * 20, ("One", "Ann", ""), ("Two", "Bob", ""))
    assert sorted(entry.artist.name for entry in client.recommend_artists("0", page_size=2).artists) == [
        "Ann",
        "Bob",
    ]


def test_a_similar_artist_can_be_the_next_seed(among):
    client = among(("One", "Ann", ""), ("Two", "Bob feat. Cy", ""))
    (bob,) = client.recommend_artists("0").artists
    assert [entry.artist.name for entry in client.recommend_artists(Seed(artist=bob.artist)).artists] == [
        "Ann"
    ]
