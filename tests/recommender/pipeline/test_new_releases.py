"""`filter.released_since`, and the fair start of new tracks, through gRPC."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from deepcuts import Listen, Seed, Track
from deepcuts.recommender.v1.recommender_pb2 import (
    ALGORITHM_BLEND,
    ALGORITHM_TAG_COSINE,
    REASON_KIND_NEW_RELEASE,
)
from deepcuts_core.catalogue import newness
from tests.harness.commands import run_here
from tests.harness.node import ids, recommended, refusal
from tests.harness.tables import compact_directly, import_directly

ANN, BOB = Seed(user_id="ann"), Seed(user_id="bob")


def days_ago(days):
    return str(datetime.now(UTC).date() - timedelta(days))


@pytest.fixture
def node(serve, redis_server):
    """Twenty bands of each style. Ann plays metal band 0, Bob plays pop, and Cy plays six metal bands."""
    keys = [(style, number) for style in ("metal", "pop") for number in range(200)]
    played = {
        "ann": [f"metal-{at}" for at in (0, 20, 40)],
        "bob": [f"pop-{at}" for at in range(10)],
        "cy": [f"metal-{at}" for at in range(6)],
    }
    tables = {
        "tracks": [(f"{s}-{at}", f"Song {at}", f"{s} band {at % 20}", f"{s}{at % 20}") for s, at in keys],
        "tags": [(f"{style}-{at}", style, 100) for style, at in keys],
        "listens": [(user, key, 20 - at) for user, own in played.items() for at, key in enumerate(own)],
    }
    import_directly(location := redis_server.location(), tables)
    return serve(location)


def release(client, count=1, band=0, **fields):
    fields = {"artist": f"metal band {band}"} | fields
    client.upsert_tracks(
        Track(track_id=f"new-{band}-{at}", title=f"Fresh {at}", **fields) for at in range(count)
    )


def raised(client, seeds=ANN, **options):
    page = client.recommend(seeds, explain=True, **options).recommendations
    for entry in page:
        assert sum(reason.contribution for reason in entry.reasons) == pytest.approx(entry.score)
    return [e.track.track_id for e in page if any(r.kind == REASON_KIND_NEW_RELEASE for r in e.reasons)]


def test_a_partial_date_stands_for_its_first_day_in_recommendations_and_search(empty, capfd):
    client, dates = empty.client, ("2019-12-31", "2020", "2020-06", "2020-06-01", "2020-06-15", "2021")
    client.upsert_tracks([Track(track_id=date, title="Song", release_date=date) for date in dates])
    client.upsert_tracks([Track(track_id=f"y{year}", title="Song", year=year) for year in (0, 2020, 2021)])
    for since, expected in {
        "2020": {*dates[1:], "y2020", "y2021"},
        "2020-01-02": {*dates[2:], "y2021"},
        "2020-6": {*dates[2:], "y2021"},
        "2020-06-15": {*dates[4:], "y2021"},
        "9999-12-31": set(),
    }.items():
        assert set(recommended(client.recommend(filter={"released_since": since}))) == expected
        assert set(ids(client.search("song", filter={"released_since": since}))) == expected
    out = run_here(capfd, "search", "song", "--released-since", "2020-06-02", "--address", empty.address).out
    assert ("2020-06-15" in out, "2020-06-01" in out) == (True, False)
    assert "filter.released_since" in refusal(client.recommend, filter={"released_since": "last week"})


@pytest.mark.parametrize("fields", [{}, {"release_date": days_ago(3)}, {"artist_id": "metal0"}], ids=list)
def test_a_new_track_reaches_the_first_page_of_those_who_play_its_artist(node, client, fields):
    release(client, **fields)
    for _ in range(2):
        assert raised(client, page_size=5) == raised(client, filter={"max_per_artist": 1}) == ["new-0-0"]
        assert "new-0-0" not in recommended(client.recommend(BOB))
        compact_directly(node.location)
        client.replica(
            min_revision=import_directly(node.location, {"tracks": [(str(time.time()),)]}).revision
        )


def test_a_trained_blend_gives_the_same_start(serve, trained_location, fiction):
    client = serve(trained_location).client
    artist = client.get_track(fiction.seeds[0]).artist
    heard = ids(client.artist_tracks(artist))[:3]
    client.add_listens([Listen(user_id="fan", track_id=key, plays=5) for key in heard])
    release(client, artist=artist)
    assert raised(client, Seed(user_id="fan"), algorithm="blend", page_size=5) == ["new-0-0"]


def test_a_shelf_that_few_have_played_is_ranked_by_content(serve, trained_location, fiction):
    client, seeds = serve(trained_location).client, fiction.seeds[:3]
    release(client, 3, release_date="9000")
    assert client.recommend(seeds, filter={"released_since": "1900"}).algorithm == ALGORITHM_BLEND
    assert client.recommend(seeds, filter={"released_since": "9000"}).algorithm == ALGORITHM_TAG_COSINE


def test_a_page_raises_one_track_of_an_album_and_three_in_all(client):
    for band in range(6):
        release(client, 12, band)
    assert [key[:5] for key in raised(client)] == ["new-0"]
    cy = Seed(user_id="cy")
    assert [key[:5] for key in raised(client, cy)] == ["new-0", "new-1", "new-2"]
    assert sum(key.startswith("new") for key in recommended(client.recommend(cy, page_size=5))) == 1


def test_a_shelf_of_new_releases_leads_with_each_artist_that_the_listener_plays(client):
    for band in range(10):
        release(client, 2, band, release_date=days_ago(5), tags=[{"tag": "metal"}] if band > 5 else [])
    shelf = recommended(client.recommend(Seed(user_id="cy"), filter={"released_since": days_ago(14)}))
    assert ([key[:5] for key in shelf[:6]], len(shelf)) == ([f"new-{band}" for band in range(6)], 20)


def test_old_future_and_bulk_loaded_tracks_are_not_new(node, client):
    for fields in ({"year": 1991}, {"release_date": days_ago(31)}, {"release_date": days_ago(-7)}):
        release(client, **fields)
        assert raised(client) == []
    client.delete_tracks("new-0-0")
    release(client, 202)
    assert raised(client) == []
    rows = [
        ("undated", "Undated", "metal band 0"),
        ("dated", "Dated", "metal band 0", "", "", None, "", days_ago(2)),
    ]
    assert raised(client, min_revision=import_directly(node.location, {"tracks": rows[:1]}).revision) == []
    assert raised(client, min_revision=import_directly(node.location, {"tracks": rows}).revision) == ["dated"]


def test_an_arrival_stops_being_new(client, monkeypatch):
    release(client)
    monkeypatch.setattr(newness, "NEW_FOR", timedelta(0))
    assert raised(client) == []


def test_a_namesake_another_version_a_skip_or_another_request_gets_no_raise(client):
    release(client, artist_id="another")
    client.upsert_tracks(
        [Track(track_id="live", title="Song 0 (Live)", artist="metal band 0", artist_id="metal0")]
    )
    assert raised(client) == []
    release(client, 2, tags=[{"tag": "loud"}])
    assert len(raised(client)) == 1
    for other in (
        Seed(tag="pop"),
        Seed(tag="loud", weight=-1),
        Seed(artist={"name": "metal band 0"}, weight=-1),
    ):
        assert raised(client, [ANN, other]) == []
    client.add_listens([Listen(user_id="ann", track_id="new-0-1", skipped=True)])
    assert raised(client) == []
