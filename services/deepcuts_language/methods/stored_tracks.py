"""Reads what the catalogue holds of some tracks, a column at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_language.methods.instrumentals import Weighted


class StoredTrack(NamedTuple):
    track_id: str
    title: str
    artist: str
    artist_id: str
    album: str
    lyrics: str
    # Highest weight first.
    tags: Weighted
    genres: tuple[tuple[str, float], ...]
    regions: Weighted
    # Its audio scores, by language.
    audio: tuple[tuple[str, float], ...]


def stored_tracks(catalogue: Catalogue, rows: Sequence[int]) -> list[StoredTrack]:
    if not rows:
        return []
    places, edited = np.array(rows, np.int32), catalogue.overlay.tracks
    texts, genres, regions, audio = (
        catalogue.snapshot.details_of_each(table, places)
        for table in (schema.LYRICS, schema.GENRES, schema.REGIONS, schema.AUDIO_LANGUAGES)
    )
    lyrics = [own[0][0] if own else "" for own in texts]
    for at, row in enumerate(rows):
        if row in edited:
            lyrics[at], genres[at] = edited[row].lyrics, edited[row].genres
    names = catalogue.metadata_columns(rows, *StoredTrack._fields[: StoredTrack._fields.index("lyrics")])
    columns = (*names, lyrics, catalogue.graph.named_tags_of_each(places), genres, regions, audio)
    return list(map(StoredTrack._make, zip(*columns, strict=True)))
