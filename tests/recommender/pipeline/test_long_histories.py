"""A listener with very many tracks as a seed."""

import random

import numpy as np
import pytest

from deepcuts import limits
from deepcuts.errors import InvalidArgument
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.packing import pack
from deepcuts_core.catalogue.schema import TABLES
from deepcuts_core.catalogue.track import table_of
from deepcuts_core.music.credits import credits
from deepcuts_recommender.pipeline.filters import Filter
from deepcuts_recommender.pipeline.recommend import Request, recommend
from deepcuts_recommender.pipeline.seed_artists import artists_rows
from deepcuts_recommender.pipeline.seeds import Listener, Seed
from deepcuts_recommender.pipeline.view import prepare
from tests.harness.in_process import catalogue_from
from tests.recommender.rankers.test_cosine import applied, put
from tests.reference.catalogue import Model

HEARD = 210_000


@pytest.fixture(scope="module")
def view():
    """Each of 3,000 bands has 70 heard songs, and every other band has an id."""

    def track(track_id, title, band):
        return track_id, title, f"Band {band}", f"id-{band}" if band % 2 else "", "", 0, ""

    tracks = [track(str(number), f"Song {number // 3000}", number % 3000) for number in range(HEARD)]
    tracks += [track(f"live-{band}", "Song 7 (Live)", band) for band in range(20)]
    tracks += [track("new-song", "Song 70", 1), track("new-band", "Song 7", 3000)]
    listens = [("collector", str(number), 1, None, None, None) for number in range(HEARD)]
    tables = {"tracks": tracks, "listens": listens}
    return prepare(
        Catalogue.load(pack({name: table_of(TABLES[name], rows) for name, rows in tables.items()})), None
    )


@pytest.mark.parametrize(
    ("filter_", "expected"),
    [
        (Filter(), {"new-song", "new-band"}),
        (Filter(one_version=False), {"new-song", "new-band", *(f"live-{band}" for band in range(20))}),
        (Filter(one_version=False, exclude_seed_artists=True), {"new-band"}),
    ],
)
def test_all_of_a_long_history_is_left_out_with_its_versions_or_artists(view, filter_, expected):
    page = recommend(view, Request([Seed(Listener("collector"))], filter=filter_))
    assert {view.catalogue.track_ids[row] for row in page.rows} == expected


def test_the_limit_on_listeners_tracks_holds_only_for_several_listeners(view, monkeypatch):
    with pytest.raises(InvalidArgument, match="more than 2,000,000 tracks in all"):
        recommend(view, Request([Seed(Listener("collector"))] * 10))
    monkeypatch.setattr(limits, "LISTENER_TRACKS", 10)
    assert recommend(view, Request([Seed(Listener("collector"))])).rows


def shares_an_artist(track, seed):
    (lead, *guests), (seed_lead, *seed_guests) = credits(track.artist), credits(seed.artist)
    if track.artist_id and seed.artist_id and lead == seed_lead:
        seed_lead = ""
    same_id = track.artist_id and track.artist_id == seed.artist_id
    return bool(same_id or {lead, *guests} & {seed_lead, *seed_guests} - {""})


@pytest.mark.parametrize("seed", range(5))
def test_the_seeds_artists_tracks_match_plain_code_through_edits(seed):
    rng = random.Random(seed)

    def some_track(names):
        artist = " feat. ".join(rng.sample(names, rng.choice([0, 1, 1, 1, 2, 3])))
        return {
            "artist": artist,
            "artist_id": rng.choice(["", "", *"123456"]),
            "tags": {},
            "genres": {"pop": 0},
        }

    model = put(Model(), {str(number): some_track("ABCDEFGHIJ") for number in range(60)})
    stored = catalogue_from(model)
    edits = [applied(model, {str(rng.randrange(80)): some_track("HIJKLM")}) for _ in range(20)]
    for catalogue in (stored, stored.apply(edits)):
        view, tracks = (
            prepare(catalogue, None),
            list(map(catalogue.metadata, range(len(catalogue.track_ids)))),
        )
        for count in (0, 1, 1, 1, 2, 3, 5, 10):
            rows = rng.sample(range(len(tracks)), count)
            expected = [
                row
                for row, track in enumerate(tracks)
                if any(shares_an_artist(track, tracks[one]) for one in rows)
            ]
            assert sorted(artists_rows(view, np.array(rows, np.int32)).tolist()) == expected
