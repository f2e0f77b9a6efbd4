"""Release dates, album artists, durations, ISRCs and playlists' titles, through imports and edits."""

import pytest

from deepcuts import Track
from deepcuts_core.catalogue.release_dates import release_date
from tests.harness.node import refusal
from tests.harness.tables import compact_directly, counts, exported, import_directly

TIDE = (
    "tide",
    "Tide",
    "Ava Lune",
    "",
    "Harbour",
    2019,
    "en",
    "2019-05-31",
    "Various Artists",
    201_000,
    "XX0",
)


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ("1999", "1999"),
        (" 1999-5 ", "1999-05"),
        ("1999-05-31T07:00:00Z", "1999-05-31"),
        ("1999-00-00", "1999"),
        ("0000", ""),
        ("1999-02-30", None),
        ("99", None),
        ("May", None),
    ],
)
def test_a_release_date_keeps_only_what_is_known(given, stored):
    assert release_date(given) == stored


def test_an_import_takes_the_year_from_the_date_and_another_year_clears_the_date(empty):
    undated = (*TIDE[:5], 0, *TIDE[6:])
    import_directly(empty.location, {"tracks": [undated]})
    assert exported(empty.client)["tracks"] == [TIDE]
    assert counts(import_directly(empty.location, {"tracks": [undated]})) == {"tracks": {"unchanged": 1}}
    import_directly(empty.location, {"tracks": [(*TIDE[:5], 2001)]})
    assert exported(empty.client)["tracks"] == [(*TIDE[:5], 2001, "en", "", *TIDE[8:])]


def test_an_edit_keeps_the_details_that_it_does_not_bring(empty):
    client, plain = empty.client, {"track_id": "tide", "album": "Harbour"}
    details = {"release_date": "2019-05-31", "album_artist": "Ava", "duration_ms": 201_000, "isrc": "XX0"}
    client.upsert_tracks([Track(**plain, **details)])
    client.upsert_tracks([Track(**plain, year=2019)])
    assert client.get_track("tide") == Track(**plain, **details, year=2019)
    client.upsert_tracks([Track(track_id="tide", album="Other", year=2001)])
    compact_directly(empty.location)
    assert exported(client)["tracks"] == [("tide", "", "", "", "Other", 2001, "", "", "", 201_000, "XX0")]


def test_a_date_that_is_none_or_contradicts_the_year_is_refused(empty):
    upsert = empty.client.upsert_tracks
    assert "use YYYY" in refusal(upsert, [Track(track_id="a", release_date="soon")])
    assert "year is 2001" in refusal(upsert, [Track(track_id="a", year=2001, release_date="1999")])


def test_a_playlist_keeps_its_title_until_it_is_given_another(empty):
    client, location = empty.client, empty.location

    def titles():
        return {(row[0], row[3] or "") for row in exported(client)["playlists"]}

    playlists = [("p", "a", 0, ""), ("p", "b", 1, "Sleep"), ("q", "a", 0, "Run"), ("r", "b", 0, None)]
    import_directly(location, {"tracks": [("a",), ("b",)], "playlists": playlists})
    import_directly(location, {"playlists": [("q", "b", 0), ("q", "a", 1)]})
    assert titles() == {("p", "Sleep"), ("q", "Run"), ("r", "")}
    client.upsert_playlists({"p": ["b"], "q": [], "r": ["a"]}, titles={"r": "Rain"})
    client.upsert_playlists({"q": ["a"]})
    assert titles() == {("p", "Sleep"), ("q", ""), ("r", "Rain")}
    compact_directly(location)
    assert titles() == {("p", "Sleep"), ("q", ""), ("r", "Rain")}
