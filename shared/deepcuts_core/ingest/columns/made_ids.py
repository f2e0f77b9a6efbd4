"""Ids for rows that name a track, or a listener's playlist, without one."""

from collections.abc import Callable
from functools import lru_cache
from hashlib import sha256

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from deepcuts_core.catalogue.schema import TEXT
from deepcuts_core.ingest.columns.artists import credited
from deepcuts_core.ingest.columns.cells import as_texts, first_rows, take
from deepcuts_core.ingest.frames import Cells
from deepcuts_core.kernels.arrays import numbers
from deepcuts_core.music.matching import made_id


class TrackIds:
    """Follows one file, whose songs come again in frame after frame."""

    def __init__(self) -> None:
        self._made_id = lru_cache(maxsize=2**18)(_id_of)

    def of(self, track: dict[str, Cells]) -> Cells:
        """Each row's own id, or else one made from its artist and title. Blank if it has no title either."""
        count = len(track["title"])
        ids = as_texts(track["track_id"]) if "track_id" in track else pa.repeat("", count)
        is_blank = pc.equal(ids, "")
        if not is_blank.true_count:
            return track.get("track_id", ids)
        if is_blank.false_count:
            rows = np.flatnonzero(numbers(is_blank))
            track = {name: take(cells, rows) for name, cells in track.items()}
        blanks = pa.repeat("", is_blank.true_count)
        artists, _ = credited(track.get("artist", blanks), track.get("artist_id"))
        made = _each_distinct(self._made_id, artists, track["title"], track.get("album", blanks))
        return pc.replace_with_mask(ids, is_blank, made)


def _id_of(artist: str, title: str, album: str) -> str:
    return made_id(artist, title, album) if title.strip() else ""


def owned_playlist_ids(names: Cells, owners: Cells) -> pa.Array:
    """Many listeners have a playlist of the same name. A digest tells them apart, and names nobody."""

    def owned(name: str, owner: str) -> str:
        return name and f"{name[:100]} #{sha256(f'{owner}/{name}'.encode()).hexdigest()[:12]}"

    return _each_distinct(owned, names, owners)


def _each_distinct(make: Callable[..., str], *columns: Cells) -> pa.Array:
    """Calls `make` once for each distinct row of these columns."""
    texts = [as_texts(column) for column in columns]
    encoded = pc.binary_join_element_wise(*texts, "\0").dictionary_encode()
    firsts = first_rows(encoded)
    made = map(make, *(column.take(firsts).to_pylist() for column in texts))
    return pa.array(made, TEXT).take(encoded.indices)
