"""Pages of long listings keep their order through edits, and read about a page of tracks."""

import random
from collections import Counter

import pytest

from deepcuts import Track
from deepcuts.tag_graph.v1.edit_pb2 import DeleteTracksRequest, UpsertTracksRequest
from deepcuts.tag_graph.v1.sync_pb2 import Edit
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.facets import ArtistKey
from deepcuts_core.music.text import checksum, fold
from deepcuts_tag_graph.api.edit_checks import upsert_tracks
from deepcuts_tag_graph.search import browsing
from tests.harness.in_process import catalogue_from
from tests.reference.catalogue import BLANK_TRACK, Model

BACH, TRACKS = ArtistKey("bach"), 2000


def some_track(rng):
    return {
        "title": rng.choice(["Air", "air", "Étude", "Fugue", ""]) + str(rng.randrange(9)),
        "artist": rng.choice(["Bach", "BACH", "Bach", "Handel"]),
        "album": rng.choice(["", "Mass", "MASS", "Suites", f"Volume {rng.randrange(50)}"]),
        "year": rng.choice([0, 1720, 1749]),
    }


def upsert(rng, count):
    tracks = [
        Track(track_id=str(number), **some_track(rng)) for number in rng.sample(range(TRACKS + 200), count)
    ]
    return Edit(upsert_tracks=upsert_tracks(UpsertTracksRequest(tracks=tracks)))


@pytest.fixture
def catalogue():
    rng, model = random.Random(0), Model()
    model.tracks = {str(number): BLANK_TRACK | some_track(rng) for number in range(TRACKS)}
    model.tags = {key: {f"tag {rng.randrange(700)}": 1} for key in model.tracks}
    return catalogue_from(model)


def test_tracks_and_albums_are_in_plain_sorted_order_at_every_revision(catalogue):
    rng, revisions = random.Random(1), [catalogue]
    for count in (1, 1, 5, 30, 900, 2):
        revisions.append(revisions[-1].apply([upsert(rng, count)]))
        gone = [revisions[-1].track_ids[row] for row in rng.sample(range(TRACKS), 3)]
        revisions.append(revisions[-1].apply([Edit(delete_tracks=DeleteTracksRequest(track_ids=gone))]))
    # A slow call may still be reading an earlier revision.
    for one in (*revisions, *revisions[::-1]):
        living = (
            one.metadata(row) for row in range(len(one.track_ids)) if row not in one.overlay.deleted_rows
        )
        tracks = sorted(
            (track for track in living if fold(track.artist) == "bach"),
            key=lambda t: (not t.year, t.year, fold(t.album), fold(t.title), t.track_id),
        )
        assert browsing.artist_tracks(one, BACH)[:] == tracks
        assert (
            browsing.artist_tracks(one, BACH, "mass")[5:]
            == [t for t in tracks if fold(t.album) == "mass"][5:]
        )
        firsts = {fold(track.album): track for track in reversed(tracks)}
        counts = Counter(fold(track.album) for track in tracks if track.album)
        albums = [(firsts[name].album, firsts[name].year, count) for name, count in counts.items()]
        assert browsing.artist_albums(one, BACH)[:] == albums


def test_later_pages_read_only_their_own_tracks_even_after_an_edit(catalogue, monkeypatch):
    browsing.artist_tracks(catalogue, BACH)
    edited, reads, metadata = catalogue.apply([upsert(random.Random(2), 3)]), [], Catalogue.metadata
    monkeypatch.setattr(Catalogue, "metadata", lambda self, row: reads.append(row) or metadata(self, row))
    assert len(browsing.artist_tracks(catalogue, ArtistKey("BACH"))[700:710]) == len(reads) == 10
    assert len(browsing.artist_albums(edited, BACH)[20:30]) == 10
    assert len(reads) < 70


def test_every_page_of_tags_is_a_slice_of_their_whole_order(catalogue):
    tags = [browsing.tag_statistics(catalogue, tag) for tag in range(len(catalogue.graph.tags))]
    tags.sort(key=lambda tag: (-tag.document_count, checksum(tag.tag)))
    for start in range(0, 750, 37):
        assert browsing.tags_by_use(catalogue, "", start, start + 38) == tags[start : start + 38]
