"""A track's artists and genres as a second set of tags, so that an untagged track still has neighbours."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.catalogue.index import spread
from deepcuts_core.catalogue.schema import Tables
from deepcuts_core.kernels.arrays import (
    LONG_TEXT,
    coded,
    encode,
    map_distinct,
    numbers,
    texts,
    whole,
)
from deepcuts_core.music.credits import MAY_CREDIT, credits, lead_id

ARTIST, ARTIST_ID, GENRE = "artist:", "artist_id:", "genre:"
LEAD_WEIGHT, _GUEST_WEIGHT = 100.0, 50.0


def _artist_traits(artist_id: str, artist: str, title: str) -> Iterator[tuple[str, float]]:
    lead, *guests = credits(artist, title)
    if artist_id := lead_id(artist, artist_id):
        yield ARTIST_ID + artist_id, LEAD_WEIGHT
    if lead:
        # Beside an id, the name only links to this artist's guest credits.
        yield ARTIST + lead, _GUEST_WEIGHT if artist_id else LEAD_WEIGHT
    for guest in guests:
        yield ARTIST + guest, _GUEST_WEIGHT


def trait_edges(tables: Tables) -> pa.Table:
    """The columns `track`, `trait` and `weight`. `genres` names a track by its row in `tracks`."""
    tracks, genres = tables["tracks"], tables["genres"]
    # Python sees each distinct credit once, and most titles hold none.
    titles = pc.if_else(
        pc.match_substring_regex(tracks["title"], MAY_CREDIT), tracks["title"], pa.scalar("", LONG_TEXT)
    )
    columns = (tracks["artist_id"], tracks["artist"], titles)
    credit_of = np.zeros(len(tracks), np.int64)
    for column in columns:
        codes, values = encode(column)
        pairs = pa.array(credit_of * len(values) + codes).dictionary_encode()
        credit_of = numbers(pairs.indices).astype(np.int64)
    # Any track with a credit can stand for it.
    examples = np.empty(len(pairs.dictionary), np.int64)
    examples[credit_of] = np.arange(len(tracks))
    traits = [
        list(_artist_traits(*row))
        for row in zip(*(c.take(examples).to_pylist() for c in columns), strict=True)
    ]

    edges, rows = spread(np.array(list(map(len, traits)), np.int64), credit_of)
    names = coded(edges, texts(name for own in traits for name, _ in own))
    weights = np.array([weight for own in traits for _, weight in own], np.float64)[edges]
    return pa.table(
        {
            "track": np.concatenate([rows, numbers(whole(genres["track_id"]).indices)]),
            "trait": coded(*encode(names, map_distinct(genres["genre"], lambda genre: GENRE + genre))),
            "weight": np.concatenate([weights, LEAD_WEIGHT / (1 + numbers(genres["distance"]))]),
        }
    )
