"""What every algorithm promises, through gRPC on Redis."""

import math
from collections import Counter
from functools import partial
from itertools import pairwise

import pytest

from deepcuts import Filter, RecommendRequest, Seed, Tag, Track, limits
from deepcuts.recommender.v1 import recommender_pb2 as messages
from deepcuts_core.music.text import fold
from deepcuts_recommender.api.page_token import read_token, write_token
from tests.harness.node import earned, ids, recommended, refusal, scores, without_id
from tests.harness.trained import SHANTIES
from tests.reference.cosine import Profiles
from tests.reference.traversal import checksum

PAPERS = ("tf", "tf-idf")
UNCAPPED = {"max_per_artist": 0, "one_version": False}
BY_HARBOUR = SHANTIES - {"tide-cover", "shanty"}


@pytest.fixture(params=[*PAPERS, "tag-cosine", "blend"])
def algorithm(request):
    return request.param


def asking(client, algorithm, seeds, filter=None, **options):
    every_visit = {"alpha": 1, "beta": 1} if algorithm in PAPERS else {}
    return client.recommend(seeds, algorithm=algorithm, filter=filter, **every_visit, **options)


@pytest.fixture
def ask(trained, algorithm):
    return partial(asking, trained.client, algorithm)


@pytest.fixture
def reachable(fiction, algorithm):
    """All that some seeds may give. The paper's algorithms have no filler, so they need a shared tag."""

    def tracks(seeds):
        tags = {tag for seed in seeds for tag in fiction.tags.get(seed, ())}
        sharing = {key for key, own in fiction.tags.items() if tags & own.keys()}
        return (sharing if algorithm in PAPERS else set(fiction.tracks)) - set(seeds)

    return tracks


def pages(ask):
    responses = [ask(page_token="")]
    while token := responses[-1].next_page_token:
        responses.append(ask(page_token=token))
    return responses


def test_every_track_but_the_seeds_and_the_deleted_can_come_back_once(ask, fiction, reachable):
    response = ask([*fiction.seeds, fiction.taken_down[0]], UNCAPPED, page_size=1000)
    assert sorted(recommended(response)) == sorted(reachable(fiction.seeds))
    assert (ids(response.unknown_seeds), response.next_page_token) == (fiction.taken_down[:1], "")


def test_the_best_come_first_and_only_filler_scores_nothing(ask, fiction):
    entries = ask(fiction.seeds[:1], page_size=1000).recommendations
    assert all(one.score >= other.score for one, other in pairwise(entries))
    assert [entry.filler for entry in entries] == [entry.score == 0 for entry in entries]
    assert entries[0].score > 0


def conditions(fiction):
    """For each field that has an opposite, its value and the tracks that it picks out."""
    first, second = (fiction.tracks[seed] for seed in fiction.seeds[:2])

    def having(*attribute):
        return {key for key, own in fiction.attributes.items() if attribute in own}

    return {
        "languages": (
            ["pt", "Swedish"],
            fiction.where(language="pt") | fiction.where(language="sv") | {"samba"},
        ),
        "attributes": (
            [{"name": "Territory", "value": "se"}, {"name": "territory", "value": "JP"}],
            having("territory", "SE") | having("territory", "JP"),
        ),
        "tags": (["ROCK", "bebop"], fiction.labelled("rock") | fiction.labelled("bebop")),
        "track_ids": ([*fiction.by_fame[::9], *fiction.taken_down, "nope"], set(fiction.by_fame[::9])),
        "artists": (
            [{"artist_id": first["artist_id"]}, {"name": "hárbour"}],
            fiction.where(artist_id=first["artist_id"]) | BY_HARBOUR,
        ),
        "albums": (
            [
                {"title": second["album"].upper(), "artist": {"artist_id": second["artist_id"]}},
                {"title": "beam"},
            ],
            fiction.where(album=second["album"], artist_id=second["artist_id"]) | {"tide-cover", "duet"},
        ),
    }


@pytest.fixture(scope="module")
def filters(fiction):
    """By name: a filter, and the tracks that pass it."""
    everything, found = set(fiction.tracks), {}
    for field, (value, matching) in conditions(fiction).items():
        found[field] = {field: value}, matching
        found[f"exclude_{field}"] = {f"exclude_{field}": value}, everything - matching
    years = {key: track["year"] for key, track in fiction.tracks.items() if track["year"]}
    found["min_year"] = {"min_year": 1990}, {key for key, year in years.items() if year >= 1990}
    found["max_year"] = {"max_year": 1990}, {key for key, year in years.items() if year <= 1990}
    # A track with only a year stands for its first day.
    later = {key for key, year in years.items() if year > 1990}
    found["released_since"] = {"released_since": "1990-12-31"}, later
    clean = {key for key, own in fiction.attributes.items() if ("explicit", "false") in own}
    found["two attributes"] = (
        {"attributes": [*found["attributes"][0]["attributes"], {"name": "explicit", "value": "false"}]},
        found["attributes"][1] & clean,
    )
    several = [found[name] for name in ("exclude_languages", "tags", "min_year", "attributes")]
    found["several fields"] = (
        {field: value for fields, _ in several for field, value in fields.items()},
        set.intersection(*(passing for _, passing in several)),
    )
    return found


def test_the_filters_under_test_cover_every_field_that_picks_tracks(filters):
    others = {"exclude_seed_artists", "max_per_artist", "max_per_album", "one_version", "heard"}
    assert set(Filter.DESCRIPTOR.fields_by_name) - filters.keys() == others


@pytest.mark.parametrize("well_known", [True, False], ids=["ranked", "filler"])
def test_exactly_the_tracks_that_pass_a_filter_come_back_and_fill_the_page(
    ask, fiction, filters, reachable, well_known
):
    seeds = [*fiction.seeds, "shanty"] if well_known else ["lonely"]
    for name, (fields, passing) in filters.items():
        qualifying = passing & reachable(seeds)
        assert qualifying or not well_known, name
        assert set(recommended(ask(seeds, fields | UNCAPPED, page_size=1000))) == qualifying, name
        page = recommended(ask(seeds, fields | UNCAPPED, page_size=10))
        assert len(qualifying.intersection(page)) == len(page) == min(10, len(qualifying)), name


def test_an_edit_that_keeps_attributes_and_genres_keeps_them_for_filters(
    serve, trained_location, algorithm, fiction, filters
):
    client, fields = serve(trained_location).client, filters["several fields"][0] | UNCAPPED
    before = recommended(asking(client, algorithm, fiction.seeds, fields, page_size=1000))
    revision = client.upsert_tracks([Track(track_id=key, title="New") for key in before], fields=["title"])
    after = asking(client, algorithm, fiction.seeds, fields, page_size=1000, min_revision=revision)
    assert sorted(recommended(after)) == sorted(before) != []


def test_a_filter_that_nothing_passes_gives_an_empty_last_page(ask, fiction):
    response = ask(fiction.seeds, {"languages": ["fi"]}, explain=True, smooth_order=True, random_seed=1)
    assert (recommended(response), response.next_page_token) == ([], "")


@pytest.mark.parametrize(
    ("seed", "left"),
    [("tide", {"tide-cover", "shanty"}), ("duet", {"shanty"}), ("cameo", {"tide-cover", "shanty"})],
)
def test_everyone_credited_on_a_seed_can_be_left_out(ask, seed, left):
    assert set(recommended(ask(seed, {"tags": ["sea shanty"], "exclude_seed_artists": True}))) == left


@pytest.mark.parametrize("cap", [1, 2])
def test_a_page_is_full_under_a_cap_that_counts_featured_credits(ask, fiction, cap):
    entries = ask(fiction.seeds, {"max_per_artist": cap}).recommendations
    credited = Counter(name for entry in entries for name in entry.track.artist.split(" feat. "))
    assert (len(entries), max(credited.values())) == (30, cap)
    assert len(BY_HARBOUR.intersection(recommended(ask("shanty", {"max_per_artist": cap})))) == cap


def test_a_page_is_full_under_a_cap_on_albums(ask, fiction):
    entries = ask(fiction.seeds, {"max_per_artist": 0, "max_per_album": 1}).recommendations
    assert len({(entry.track.artist_id, entry.track.album) for entry in entries}) == 30


def test_only_the_papers_algorithms_have_no_cap_and_keep_versions_by_default(ask, algorithm):
    page = set(recommended(ask("tide", {"tags": ["sea shanty"]})))
    expected = (7, True) if algorithm in PAPERS else (3, False)
    assert (len(page & BY_HARBOUR), "tide-live" in page) == expected


def test_one_version_of_a_song_comes_and_none_of_a_seed_but_another_artists_song_stays(ask):
    page = set(recommended(ask("tide", {"tags": ["sea shanty"], "max_per_artist": 0, "one_version": True})))
    others = {"tide-cover", "rope", "net", "duet", "cameo", "shanty"}
    assert page - others in ({"gull"}, {"gull-2011"})
    assert page > others


def test_recent_tracks_are_left_out_with_their_versions_and_use_up_the_caps(ask):
    def after(recent, **fields):
        filter_ = {"tags": ["sea shanty"], "one_version": True} | fields
        return set(recommended(ask("shanty", filter_, recent_track_ids=[*recent, *recent, "nope"])))

    assert after(["gull", "tide-live"], max_per_artist=0) == {"tide-cover", "rope", "net", "duet", "cameo"}
    assert len(after(["gull", "cameo"], max_per_artist=3) & BY_HARBOUR) == 1
    assert after(["gull", "cameo"], max_per_artist=2) == {"tide-cover"}
    assert not after(["gull"], max_per_artist=0, max_per_album=1) & {"tide", "rope", "net"}


@pytest.mark.parametrize("random_seed", [None, 5])
def test_reasons_add_up_to_the_score_and_change_nothing_else(ask, algorithm, fiction, random_seed):
    requests = [(fiction.seeds, {}), (["lonely", "shanty"], {}), ([Seed(tag="jazz")], {})]
    if algorithm not in PAPERS:
        mixed = [
            Seed(track_id=seed, weight=weight)
            for seed, weight in zip(fiction.seeds, (3, 1, -1), strict=False)
        ]
        requests += [(mixed, {"discovery": 0.9}), ([], {"discovery": 1})]
    for seeds, options in requests:
        plain, explained = (
            ask(seeds, {}, explain=explain, random_seed=random_seed, **options) for explain in (False, True)
        )
        assert scores(plain) == scores(explained) != []
        assert not any(entry.reasons for entry in plain.recommendations)
        for entry in explained.recommendations:
            assert sum(reason.contribution for reason in entry.reasons) == pytest.approx(entry.score)
            named = [
                reason.contribution for reason in entry.reasons if reason.kind != messages.REASON_KIND_OTHER
            ]
            assert named == sorted(named, reverse=True)
            texts = [reason.text for reason in entry.reasons]
            assert all(texts)
            assert 0 < len(set(texts)) == len(texts)


def test_reasons_say_what_is_true_of_the_track_and_the_seed(ask, algorithm, fiction):
    kinds = set()
    for entry in ask(fiction.seeds, explain=True, page_size=100).recommendations:
        for reason in entry.reasons:
            pair = {entry.track.track_id, reason.seed_track_id}
            kinds.add(reason.kind)
            if reason.kind in (messages.REASON_KIND_TAG, messages.REASON_KIND_GENRE):
                assert pair <= fiction.labelled(reason.label)
                assert reason.label in reason.text
            if reason.kind == messages.REASON_KIND_ARTIST:
                assert all(reason.label in fold(fiction.tracks[key]["artist"]) for key in pair)
            assert reason.listeners <= sum(pair <= basket for basket in fiction.baskets.values())
            assert reason.seed_track_id in ("", *fiction.seeds)
    assert (messages.REASON_KIND_CO_LISTENING if algorithm == "blend" else messages.REASON_KIND_TAG) in kinds


def test_a_listeners_tracks_are_neither_returned_nor_named_anywhere(ask, fiction):
    own = fiction.baskets[fiction.listener] & fiction.tracks.keys()
    responses = pages(partial(ask, Seed(user_id=fiction.listener), UNCAPPED, explain=True, page_size=200))
    assert len(responses) > 1
    for response in responses:
        texts = {reason.text for entry in response.recommendations for reason in entry.reasons}
        in_token = read_token(response.next_page_token) if response.next_page_token else ()
        for track_id in own:
            assert track_id.encode() not in response.SerializeToString()
            assert checksum(track_id) not in in_token
            assert not any(f"“{fiction.tracks[track_id]['title']}”" in text for text in texts)
        assert not response.matched_tracks


def test_a_listeners_reasons_do_not_repeat_themselves(ask, fiction):
    for entry in ask(Seed(user_id=fiction.listener), explain=True).recommendations:
        assert len({reason.text for reason in entry.reasons}) == len(entry.reasons)


def test_pages_hold_every_track_once_even_where_a_cap_holds_some_back(ask, fiction, reachable):
    filter_ = {"max_per_artist": 3, "one_version": False}
    responses = pages(partial(ask, fiction.seeds, filter_, page_size=200, random_seed=3))
    served = [track_id for response in responses for track_id in recommended(response)]
    assert sorted(served) == sorted(reachable(fiction.seeds))


def test_a_later_page_has_no_version_of_a_song_on_an_earlier_one(ask):
    responses = pages(partial(ask, "shanty", {"tags": ["sea shanty"], "one_version": True}, page_size=1))
    served = [track_id for response in responses for track_id in recommended(response)]
    assert (
        len({track_id.removesuffix("-live").removesuffix("-2011") for track_id in served}) == len(served) == 7
    )


def test_pages_never_repeat_across_replicas_and_edits(serve, trained_location, algorithm, fiction):
    first = serve(trained_location)
    replicas, token, revision, served = (first, serve(follow=first.address)), "", 0, []
    tags = [Tag(tag=tag, weight=weight) for tag, weight in fiction.tags[fiction.seeds[0]].items()]
    for number in range(6):
        client = replicas[number % 2].client
        response = asking(client, algorithm, fiction.seeds, page_token=token, min_revision=revision)
        token, served = response.next_page_token, served + recommended(response)
        # What was served comes back under a new row, or moves up, and a new track joins them.
        first.client.delete_tracks(served[-2:])
        revision = first.client.upsert_tracks(
            Track(track_id=track_id, tags=tags) for track_id in (*served[-4:-1], f"new {number}")
        )
    assert len(set(served)) == len(served) == 180


def test_paging_ends_at_its_stated_depth(ask, fiction):
    token = write_token(range(limits.PAGING_DEPTH - 40))
    before_last = ask(fiction.seeds, page_token=token)
    last = ask(fiction.seeds, page_token=before_last.next_page_token)
    assert (len(before_last.recommendations), len(last.recommendations), last.next_page_token) == (30, 10, "")


def test_a_random_seed_varies_the_page_in_a_way_that_repeats(ask, fiction):
    plain, zero, one, again = (ask(fiction.seeds, random_seed=seed) for seed in (None, 0, 1, 1))
    assert without_id(one) == without_id(again)
    assert len({frozenset(recommended(response)) for response in (plain, zero, one)}) == 3
    assert len(earned(one)) == 30
    assert len(set(recommended(one)) & set(recommended(plain))) >= 10


def test_a_smooth_order_keeps_the_tracks_and_the_best_one_first_and_makes_neighbours_alike(ask, fiction):
    plain, smooth = (ask(fiction.seeds, smooth_order=smoothly) for smoothly in (False, True))
    assert (sorted(scores(smooth)), scores(smooth)[0]) == (sorted(scores(plain)), scores(plain)[0])
    profiles = Profiles(fiction)

    def likeness(response):
        return sum(profiles.cosine(*pair) for pair in pairwise(recommended(response)))

    assert likeness(smooth) > 1.2 * likeness(plain)


TOO_MANY = 10_001
BAD_FIELDS = [
    ("seeds", {"seeds": []}),
    ("seeds", {"seeds": [{"track_id": "tide"}] * TOO_MANY}),
    ("seeds.query", {"seeds": [{"query": "tide"}] * 101}),
    ("seeds[1].track_id", {"seeds": [{"track_id": "tide"}, {}]}),
    *((f"seeds[0].{kind}", {"seeds": [{kind: " "}]}) for kind in ("query", "tag", "user_id")),
    ("seeds[0].artist.name", {"seeds": [{"artist": {}}]}),
    ("seeds[0].album.title", {"seeds": [{"album": {"artist": {"name": "Harbour"}}}]}),
    *(
        ("seeds[0].weight", {"seeds": [{"tag": "rock", "weight": weight}]})
        for weight in (math.nan, -math.inf)
    ),
    ("algorithm", {"algorithm": 99}),
    *((name, {name: value}) for name in ("alpha", "beta") for value in (0, -0.5, 1.01, math.nan)),
    *(("discovery", {"discovery": value}) for value in (-0.1, 1.01, math.nan)),
    ("page_size", {"page_size": -1}),
    ("min_revision", {"min_revision": -1}),
    *(
        ("page_token", {"page_token": token})
        for token in ("x", "夜", "AAAAAA==", write_token([1, 2])[4:], write_token(range(limits.PAGING_DEPTH)))
    ),
    ("recent_track_ids", {"recent_track_ids": ["tide"] * TOO_MANY}),
    ("recent_track_ids[0]", {"recent_track_ids": [""]}),
    *(
        (f"filter.{prefix}{field}{place}", {"filter": {prefix + field: value}})
        for prefix in ("", "exclude_")
        for field, place, value in (
            ("languages", "[1]", ["en", "not a language"]),
            ("attributes", "[0].value", [{"name": "territory"}]),
            ("tags", "[0]", [""]),
            ("track_ids", "", ["tide"] * TOO_MANY),
            ("artists", "[0].name", [{}]),
            ("albums", "[0].title", [{}]),
        )
    ),
    *(
        (f"filter.{field}", {"filter": {field: -1}})
        for field in ("min_year", "max_year", "max_per_artist", "max_per_album")
    ),
    ("filter.max_year", {"filter": {"max_year": 10_000}}),
    ("filter.min_year", {"filter": {"min_year": 2000, "max_year": 1999}}),
]


def request(algorithm_name, /, **fields):
    algorithm = f"ALGORITHM_{algorithm_name.upper().replace('-', '_')}"
    return RecommendRequest(**{"seeds": [{"track_id": "tide"}], "algorithm": algorithm} | fields)


def test_a_bad_field_is_named(trained, algorithm):
    for field, fields in BAD_FIELDS:
        failure = refusal(trained.recommender.Recommend, request(algorithm, **fields))
        assert failure.startswith(f"INVALID_ARGUMENT: {field} ")


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_odd_but_well_formed_requests_are_answered(trained, algorithm, fiction):
    def weighted(*weights):
        return [{"track_id": key, "weight": w} for key, w in zip(fiction.seeds, weights, strict=False)]

    odd = [
        {"seeds": [{"track_id": key} for key in (*fiction.tracks, *map(str, range(10_000)))][:10_000]},
        {"seeds": [{"track_id": "lonely"}]},
        {
            "seeds": [
                {"track_id": "tide"},
                {"user_id": "nobody"},
                {"tag": "夜"},
                {"artist": {"name": "\u0301"}},
            ]
        },
        {"seeds": [{"tag": tag} for tag in fiction.graph().tf], "filter": {"exclude_seed_artists": True}},
        {"seeds": [{"user_id": user} for user in {user for user, _ in fiction.listens}]},
        {"page_token": write_token([1, 2, 2**32 - 1, *map(checksum, fiction.taken_down)])},
        {"recent_track_ids": list(fiction.tracks), "random_seed": 2**64 - 1},
        {"filter": {"max_per_artist": 2**31 - 1, "max_per_album": 2**31 - 1}, "page_size": 2**31 - 1},
    ]
    if algorithm not in PAPERS:
        weights = [(0, 0), (-1, -2), (1e308, 1e308), (1, 5e-324), (5e-324, -1), (1e-300, -1e300), (1, -1, 0)]
        odd += [{"seeds": weighted(*some), "discovery": end} for some in weights for end in (0, 1)]
        odd += [{"seeds": [{"tag": "rock", "weight": weight}]} for weight in (0, -1)]
    for fields in odd:
        response = trained.recommender.Recommend(
            request(algorithm, explain=True, smooth_order=True, **fields)
        )
        for entry in response.recommendations:
            assert 0 <= entry.score < math.inf
            assert sum(reason.contribution for reason in entry.reasons) == pytest.approx(
                entry.score, abs=1e-9
            )
