"""What a home page is made of: albums, shelves that share nothing, and what responses say of themselves."""

import pytest

from deepcuts import HEARD_ALLOW, Attribute, Filter, RecommendRequest, Seed, Tag, Track
from deepcuts.recommender.v1.recommender_pb2 import ALGORITHM_BLEND, ALGORITHM_TF
from deepcuts_core.outcomes.ids import origin_of
from tests.harness.commands import run_here
from tests.harness.node import ids, recommended, refusal

FOLK = Seed(tag="folk")


def album(title, artist, count, year=0, **fields):
    return [
        Track(
            track_id=(track_id := f"{title} {artist} {year} {at}"),
            title=f"Song {track_id}",
            artist=artist,
            album=title,
            year=year,
            tags=[Tag(tag="folk", weight=100)],
            **fields,
        )
        for at in range(count)
    ]


def albums(response):
    return sorted((entry.album.title, entry.album.artist.name, entry.year) for entry in response.albums)


def test_the_seeds_own_albums_are_left_out_unless_heard_allows_them(sample):
    ask = sample.client.recommend_albums
    assert albums(ask("so-what")) == [("Giant Steps", "John Coltrane", 1960), ("Tutu", "Miles Davis", 1986)]
    assert ask("so-what", filter=Filter(heard=HEARD_ALLOW)).albums[0].album.title == "Kind of Blue"
    assert albums(ask("so-what", filter=Filter(exclude_seed_artists=True))) == [
        ("Giant Steps", "John Coltrane", 1960)
    ]
    assert {entry.album.title for entry in ask(Seed(user_id="bob")).albums} == {
        "Giant Steps",
        "Tutu",
        "The Book",
    }


def test_compilations_are_one_album_and_namesakes_are_two(client):
    client.upsert_tracks(
        [
            *(track for artist in ("Ann", "Bo", "Cy", "Di") for track in album("Summer Mix", artist, 1)),
            *(track for artist in ("Ann", "Bo") for track in album("Film", artist, 1, album_artist="Ed")),
            *album("Greatest Hits", "Ann", 2),
            *album("Greatest Hits", "Bo", 2),
            *album("Pell", "Pell", 4, 1994),
            *album("Pell", "Pell", 4, 2001),
            *album("", "Flo", 40),
        ]
    )
    response = client.recommend_albums(FOLK, page_size=6)
    assert albums(response) == [
        ("Film", "Ed", 0),
        ("Greatest Hits", "Ann", 0),
        ("Greatest Hits", "Bo", 0),
        ("Pell", "Pell", 1994),
        ("Pell", "Pell", 2001),
        ("Summer Mix", "", 0),
    ]
    for entry in response.albums:
        assert 2 <= len(entry.tracks) <= 3
        assert set(ids(entry.tracks)) <= set(ids(client.recommend(Seed(album=entry.album)).matched_tracks))
    others = albums(client.recommend_albums("Pell Pell 1994 0"))
    assert [year for title, _, year in others if title == "Pell"] == [2001]


def test_one_artist_does_not_fill_a_shelf_of_albums(client):
    client.upsert_tracks([track for title in "ABCDE" for track in album(title, "Ann", 3)])
    for cap, count in ((None, 3), (1, 1), (0, 5)):
        assert len(client.recommend_albums(FOLK, filter=Filter(max_per_artist=cap)).albums) == count


def test_distinct_shelves_share_no_track_and_stay_full(trained, fiction):
    own = [Seed(user_id=fiction.listener)]
    shelves = [RecommendRequest(seeds=own, intent=intent, page_size=20) for intent in (2, 2, 3, 1)]
    shelves += [RecommendRequest(filter=Filter(), page_size=20)] * 2
    shelves.insert(2, RecommendRequest(seeds=[Seed(track_id="nowhere")]))
    plain, apart = (trained.client.batch_recommend(shelves, distinct=flag) for flag in (False, True))
    assert apart.pop(2).status == "NOT_FOUND"
    assert recommended(plain[0]) == recommended(plain[1]) == recommended(apart[0])
    assert len({track_id for shelf in apart for track_id in recommended(shelf)}) == 120


@pytest.mark.parametrize("later", [{}, {"algorithm": ALGORITHM_TF}, {"filter": Filter(one_version=False)}])
def test_distinct_shelves_share_no_version_whatever_their_own_rules(trained, later):
    seeds = [Seed(tag="sea shanty")]
    shelves = [RecommendRequest(seeds=seeds, filter=Filter(track_ids=["tide", "rope", "net"]))]
    shelves += [RecommendRequest(seeds=seeds, **{"beta": 1} if "algorithm" in later else {}, **later)]
    second = set(recommended(trained.client.batch_recommend(shelves, distinct=True)[1]))
    assert not second & {"tide", "tide-live", "rope", "net"}
    # The first shelf uses up none of the second's cap on their artist.
    assert len(second & {"gull", "gull-2011"}) == (2 if later else 1)


def test_a_distinct_batch_has_its_own_limits(sample):
    for size, count in ((1, 101), (1000, 11)):
        shelves = [RecommendRequest(filter=Filter(), page_size=size)] * count
        assert "requests with distinct" in refusal(sample.client.batch_recommend, shelves, distinct=True)


def test_each_response_has_its_own_id_which_names_what_made_it(trained):
    client, options = trained.client, {"variant": "arm é", "algorithm": "blend"}
    responses = [
        *(ask("tide", **options) for ask in [client.recommend] * 2),
        client.recommend_artists("tide", **options),
        client.recommend_albums("tide", **options),
        client.rank_tracks("tide", ["gull"], **options),
    ]
    written = {response.recommendation_id for response in responses}
    assert len(written) == len(responses)
    assert set(map(origin_of, written)) == {("arm é", ALGORITHM_BLEND, client.replica().ranker_version)}
    assert origin_of(client.recommend("tide", algorithm="tf").recommendation_id) == ("", ALGORITHM_TF, "")
    assert "variant" in refusal(client.recommend, "tide", variant="x" * 65)


def test_attribute_names_that_no_track_has_are_reported(client):
    filter_ = Filter(
        attributes=[Attribute(name="Territory", value="nowhere")],
        exclude_attributes=[Attribute(name=name, value="true") for name in ("Explict", "terr", "explict")],
    )

    def reported(revision=0):
        asks = (client.recommend, client.recommend_artists, client.recommend_albums, client.search)
        responses = [ask("blue", filter=filter_, min_revision=revision) for ask in asks]
        (names,) = {tuple(response.unknown_attributes) for response in responses}
        return names

    assert reported() == ("explict", "terr")
    client.upsert_tracks([Track(track_id="new", attributes=[Attribute(name="terr", value="x")])])
    assert reported(client.delete_tracks(["joga"])) == ("territory", "explict")


@pytest.mark.parametrize("command", [["search"], ["recommend"], ["recommend", "--albums"]])
def test_the_command_line_names_an_unknown_attribute(sample, capfd, command):
    ran = run_here(
        capfd, *command, "blue", "--without-attribute", "explict=true", "--address", sample.address
    )
    assert "No track has an attribute named 'explict'" in ran.err
    assert "Miles Davis" in ran.out


def test_the_command_line_ranks_a_file_of_ids(sample, capfd, tmp_path):
    (listed := tmp_path / "ids.txt").write_bytes(b"\xef\xbb\xbfyoru\r\n\r\nblue\r\nnowhere\r\n")
    arguments = ("recommend", "so-what", "--rank", listed, "--address", sample.address)
    ran = run_here(capfd, *arguments)
    assert [line.split()[-1] for line in ran.lines[2:]] == ["blue", "yoru"]
    assert "nowhere" in ran.err
    assert "--rank" in run_here(capfd, *arguments, "--language", "en", exit_code=1).err
