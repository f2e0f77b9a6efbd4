"""Tells whether a track is another version of a song that was heard, barred or is on the page."""

from bisect import bisect_left
from collections.abc import Collection, Sequence, Set

import numpy as np

from deepcuts_core.kernels.arrays import Ints
from deepcuts_core.music.text import fold
from deepcuts_core.music.versions import song_initial
from deepcuts_recommender.pipeline.credits import BLANK, Credits
from deepcuts_recommender.pipeline.identity import Song, cached_song_name, song_of

# A key is an owner, and below it an initial or a place.
_OWNER_SHIFT = 32
_PLACE_BITS = 2**_OWNER_SHIFT - 1


class OneVersion:
    """Taking a title apart is slow. That waits until two tracks share their lead artist and their initial.

    An owner is the number of a lead's id, or else of their name.
    """

    def __init__(self, credits: Credits, taken: Set[Song]) -> None:
        self._credits, self._catalogue, self._taken = credits, credits.catalogue, taken
        # By owner and name. No track of a barred song may come, and of a heard one only these rows.
        self._barred: set[tuple[int, str]] = set()
        self._heard: dict[tuple[int, str], set[int]] = {}
        # Rows that are in neither yet, each with whether it is barred, by the key of owner and initial.
        self._waiting: dict[int, list[tuple[int, bool]]] = {}
        # The rows that were noted, the barred ones first, and their rising keys of owner and place.
        self._noted: Sequence[int] = ()
        self._keys: Sequence[int] = ()
        self._barred_count, self._looked_up = 0, set[int]()

    def note(self, barred: Collection[int], heard: Collection[int], histories: Sequence[Ints]) -> None:
        """A track that is not barred may itself still come. Call this once, before `refuses`."""
        rows = np.concatenate([np.array([*barred, *heard], np.int32), *histories])
        keys = self._credits.owners(rows) << _OWNER_SHIFT | np.arange(len(rows))
        keys.sort()
        self._noted, self._keys, self._barred_count = rows.data, keys.data, len(barred)

    def refuses(self, row: int, owner: int, initial: int, is_joining: bool) -> bool:
        """A track that is joining the page, and is not refused, bars its song."""
        if owner == BLANK:
            return False
        if owner not in self._looked_up:
            self._looked_up.add(owner)
            start = bisect_left(self._keys, owner << _OWNER_SHIFT)
            if start < len(self._keys) and self._keys[start] >> _OWNER_SHIFT == owner:
                self._read_noted(owner, start)
        if self._taken and self._is_taken(row):
            return True
        key = owner << _OWNER_SHIFT | (initial or self._initial(row))
        if (waiting := self._waiting.get(key)) is None:
            if is_joining:
                self._waiting[key] = [(row, True)]
            return False
        while waiting:
            self._read(owner, *waiting.pop())
        song = self._song(owner, row)
        if song[1] and (song in self._barred or row not in self._heard.get(song, (row,))):
            return True
        if is_joining:
            self._barred.add(song)
        return False

    def _read_noted(self, owner: int, start: int) -> None:
        """Histories are long, so they are read an artist at a time."""
        stop = bisect_left(self._keys, owner + 1 << _OWNER_SHIFT, start)
        places = [key & _PLACE_BITS for key in self._keys[start:stop]]
        rows = [self._noted[place] for place in places]
        for place, row, initial in zip(places, rows, self._credits.initials(rows), strict=True):
            waiting = self._waiting.setdefault(owner << _OWNER_SHIFT | (initial or self._initial(row)), [])
            waiting.append((row, place < self._barred_count))

    def _read(self, owner: int, row: int, barred: bool) -> None:
        if barred:
            self._barred.add(self._song(owner, row))
        else:
            self._heard.setdefault(self._song(owner, row), set()).add(row)

    def _is_taken(self, row: int) -> bool:
        song = song_of(self._catalogue, self._catalogue.metadata(row))
        return song is not None and song in self._taken

    def _initial(self, row: int) -> int:
        return ord(song_initial(fold(self._catalogue.metadata(row).title)) or " ")

    def _song(self, owner: int, row: int) -> tuple[int, str]:
        track = self._catalogue.metadata(row)
        return owner, cached_song_name(track.title, track.album)
