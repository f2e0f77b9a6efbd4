"""Reading tracks by column, against reading them one at a time."""

from deepcuts.tag_graph.v1 import sync_pb2
from deepcuts_core.catalogue import schema
from deepcuts_language.methods.stored_tracks import stored_tracks
from tests.harness.languages import catalogue_of

TABLES = {
    "tracks": [("a", "夜", "Ann", "1", "One"), ("b", "", ""), ("c", "Noite", "Bo"), ("d", "Old", "Bo")],
    "tags": [("a", "pop", 3), ("a", "jazz", 9), ("c", "fado", 1), ("d", "old", 1)],
    "genres": [("a", "pop", 1), ("a", "j-pop", 0), ("c", "fado", 0), ("d", "old", 0)],
    "lyrics": [("c", "a noite"), ("d", "old words")],
    "regions": [("a", "JP", 5), ("a", "KR", 2), ("d", "PT", 1)],
    "audio_languages": [("c", "pt", 0.5), ("c", "es", 0.25)],
}


def test_stored_edited_and_new_tracks_read_as_they_do_alone():
    edit = sync_pb2.Edit()
    for track_id in "de":
        track = edit.upsert_tracks.tracks.add(track_id=track_id, title="New", lyrics="new words")
        track.tags.add(tag="new", weight=2)
        track.genres.add(genre="new")
    catalogue = catalogue_of(TABLES).apply([edit])
    rows = catalogue.rows("eacbdac")
    for row, found in zip(rows, stored_tracks(catalogue, rows), strict=True):
        *fields, regions, audio = found
        assert fields == [getattr(catalogue.track(row), name) for name in found._fields[:-2]]
        assert list(regions) == catalogue.snapshot.details(schema.REGIONS, row)
        assert list(audio) == catalogue.snapshot.details(schema.AUDIO_LANGUAGES, row)
