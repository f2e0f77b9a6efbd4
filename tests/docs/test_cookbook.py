"""Each recipe of the cookbook runs as printed, and does what it says."""

import re
import shlex
from collections import Counter
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import pytest
from pyarrow import parquet

from deepcuts import Listen, Seed, Track
from tests.docs.pages import COOKBOOK, blocks, commands
from tests.harness.commands import run_here
from tests.harness.node import ids, recommended
from tests.harness.trained import train_quickly

RECIPES = dict(re.findall(r"^## (.*?)\n(.*?)(?=^## |\Z)", COOKBOOK.read_text(), re.MULTILINE | re.DOTALL))


@pytest.fixture
def client(serve, trained_location, tmp_path, monkeypatch):
    node = serve(trained_location, evaluation=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DEEPCUTS_ADDRESS", node.address)
    return node.client


@pytest.fixture
def heard(client, fiction):
    """What "ana" has played."""
    tracks = fiction.baskets[fiction.listener] - set(fiction.taken_down)
    client.add_listens(Listen(user_id="ana", track_id=track_id) for track_id in sorted(tracks))
    return tracks


@pytest.fixture
def cook(heard, capfd):
    """Runs a recipe. Gives the names that it defined, and as `printed` the lines of its output."""

    def cook(title):
        names = {"__name__": "__main__"}
        for code in blocks(RECIPES[title], "python"):
            exec(compile(code, title, "exec"), names)
        printed = capfd.readouterr().out.splitlines()
        for line in commands(RECIPES[title]):
            printed += run_here(capfd, *shlex.split(line, comments=True)[1:]).lines
        return SimpleNamespace(**names, printed=printed)

    return cook


def test_every_recipe_is_tested():
    assert set(re.findall(r'= cook\("(.*)"\)', Path(__file__).read_text())) == RECIPES.keys()


def test_a_station_repeats_nothing_and_turns_away_from_skips(client, cook, fiction):
    recipe = cook("Radio with skips")
    assert len(set(recipe.printed)) == 4

    def listen(skips):
        history, tracks = [], []
        for _ in range(20):
            tracks.append(track := recipe.next_track(client, Seed(tag="jazz"), history))
            history.append((track, skips(track)))
        assert len(set(ids(tracks))) == 20
        assert all(one.artist != other.artist for one, other in pairwise(tracks))
        return tracks

    content = listen(lambda track: False)
    assert content[0].track_id in fiction.labelled("jazz")
    ((artist, plays),) = Counter(track.artist for track in content).most_common(1)
    skipping = listen(lambda track: track.artist == artist)
    assert sum(track.artist == artist for track in skipping) <= 2 < plays
    assert listen(lambda track: track == content[1]) != content


def test_the_mix_holds_for_a_week_and_then_changes(client, cook, heard):
    recipe = cook("A weekly mix that changes")
    monday = date(2025, 12, 29)
    first, sunday, second = (recipe.weekly_mix(client, "ana", monday + timedelta(days)) for days in (0, 6, 7))
    assert first == sunday
    assert set(first) != set(second)
    fresh = recipe.weekly_mix(client, "ana", monday + timedelta(7), first)
    assert len({*first, *fresh} - heard) == 60


def test_the_shelves_are_full_and_share_no_track(client, cook, heard, fiction):
    recipe = cook("A home page")
    shelves = {title: set(ids(tracks)) for title, tracks in recipe.home_page(client, "ana").items()}
    assert len(set().union(*shelves.values())) == 40
    assert shelves["On repeat"] <= heard
    assert not heard & (shelves["Made for you"] | shelves["Deep cuts"])
    assert shelves["Popular in jazz"] <= fiction.labelled("jazz")
    assert len(recipe.albums) == 5
    assert list(recipe.home_page(client, "newcomer")) == ["Made for you", "Deep cuts", "Popular in jazz"]


def test_a_favourite_artists_new_track_leads_the_new_releases(client, cook, heard, fiction):
    recipe = cook("New releases")
    assert recipe.printed == ["['Out Today']"]
    ((artist, _),) = Counter(fiction.tracks[one]["artist"] for one in sorted(heard)).most_common(1)
    client.upsert_tracks(
        Track(track_id=name, title=name, artist=artist, release_date=str(date.today() - timedelta(days)))
        for name, days in (("last week", 7), ("last season", 90))
    )
    assert ids(recipe.new_releases(client, "ana")) == ["last week", "new-1"]


def test_search_keeps_every_match_and_puts_the_listeners_taste_first(client, cook, fiction):
    recipe = cook("Personalised search")
    plain = ids(client.search("rock", page_size=50))
    assert ids(recipe.search_for(client, "newcomer", "rock")) == plain
    assert not recipe.search_for(client, "ana", "zzzzzzzz")
    artist = fiction.tracks[plain[-1]]["artist"]
    client.add_listens(Listen(user_id="fan", track_id=one) for one in sorted(fiction.where(artist=artist)))
    personal = ids(recipe.search_for(client, "fan", "rock"))
    assert sorted(personal) == sorted(plain)
    assert personal.index(plain[-1]) < 15


def test_a_block_holds_in_one_country_and_keeps_the_other_attributes(client, cook):
    recipe = cook("A takedown in one country")
    assert recipe.printed == ["DE False", "SE True"]
    track = recipe.track
    client.set_attributes(track.track_id, {"explicit": "true"})
    recipe.block(client, track.track_id, "FR")
    attributes = {(one.name, one.value) for one in client.get_track(track.track_id).attributes}
    assert attributes >= {("explicit", "true"), ("blocked", "DE"), ("blocked", "FR")}
    found = {
        country: track.track_id in ids(client.search(track.title, filter=recipe.playable_in(country)))
        for country in ("DE", "FR", "SE")
    }
    assert found == {"DE": False, "FR": False, "SE": True}


def test_the_arm_that_listeners_skip_less_wins(client, cook, fiction):
    recipe = cook("An A/B test")
    assert not any(arm.winner for arm in client.outcomes().outcomes)
    for user_id in sorted({user_id for user_id, _ in fiction.listens})[:80]:
        page = recipe.mix_for(client, user_id)
        liked = recommended(client.recommend(Seed(user_id=user_id), discovery=0, page_size=5))
        for track_id in recommended(page)[:5]:
            recipe.report(client, user_id, page, track_id, skipped=track_id not in liked)
    outcomes = client.outcomes(recipe.ARMS).outcomes
    assert {arm.variant: arm.winner for arm in outcomes} == {"familiar": True, "adventurous": False}, outcomes
    assert sum(arm.listens for arm in outcomes) == 1 + 80 * 5


def test_the_export_holds_each_listeners_mix_and_its_ids_count_as_outcomes(client, cook, fiction):
    recipe = cook("A nightly export")
    rows = parquet.ParquetFile("mixes.parquet").read().to_pylist()
    listeners = client.statistics().listeners
    assert recipe.printed[0].startswith(f"Wrote {20 * listeners:,} recommendations for {listeners:,} ")
    own = [row for row in rows if row["user_id"] == "ana"]
    assert [row["track_id"] for row in own] == recommended(
        client.recommend(Seed(user_id="ana"), page_size=20)
    )
    shards = [parquet.ParquetFile(f"mixes/{index}.parquet").read()["user_id"].unique() for index in (0, 1)]
    assert sorted(shards[0].tolist() + shards[1].tolist()) == sorted({row["user_id"] for row in rows})
    client.add_listens(
        [Listen(**{name: own[0][name] for name in ("user_id", "track_id", "recommendation_id")})]
    )
    assert [(arm.variant, arm.plays) for arm in client.outcomes().outcomes] == [("nightly", 1)]


def test_a_rollback_brings_back_the_earlier_recommendations(client, cook):
    def served():
        return client.replica().ranker_version, recommended(client.recommend(Seed(user_id="ana")))

    version, mix = served()
    train_quickly(client)
    assert served()[1] != mix
    recipe = cook("A rollback")
    assert recipe.printed == [version]
    assert served() == (version, mix)
