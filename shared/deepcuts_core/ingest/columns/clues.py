"""What a file's first values show about columns whose headers leave it open."""

import re
from collections.abc import Mapping
from functools import partial

from deepcuts_core.ingest.columns.cells import as_texts
from deepcuts_core.ingest.columns.headers import TIME_NAMES, match_columns, plain, spellings
from deepcuts_core.ingest.columns.vectors import hold_vectors
from deepcuts_core.ingest.frames import Frame, as_objects

_SAMPLE = 1000
_ID = r"\S*[\d:_]\S*"
_TRACK_NUMBER = r"\d\d?(/\d+)?"
_CLOCK = r"\d\d?:\d\d(:\d\d)?( ?[AaPp][Mm])?"
_LENGTH = r"\d{2,4}|\d\d?(:\d\d){1,2}"
_MOMENT = r"\d{10,19}(\.\d+)?|.*\d.*[T ]\d\d?:\d\d.*"
_NUMBERS = r"[\d\W]+"


class Clues:
    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._names = [plain(header) for header in frame.headers]

    def choices(self, chosen: Mapping[str, str]) -> dict[str, str]:
        """The user's choices of columns, and further ones in the same form."""
        headers = self._frame.headers
        match = partial(match_columns, headers=headers, chosen=chosen, vague=False)
        track, listen, playlist = match("tracks"), match("listens"), match("playlists")
        found = {
            "title": self._title(track, listen),
            "played_at": self._time(listen),
            "duration_ms": self._length(track, listen),
            "genre": self._named_genre() if "genres" not in chosen else None,
            "playlist_title": self._playlist_title(track, playlist),
        }
        choices = {
            column: headers[index]
            for column, index in found.items()
            if index is not None and self._names[index] not in map(plain, chosen.values())
        }
        stands_alone = "user_id" not in listen and "playlist_id" not in playlist
        if stands_alone and "album" in track and self._is(track.get("track_id"), "track", _TRACK_NUMBER):
            choices["track_id"] = ""
        return choices | dict(chosen)

    def vectors(self) -> str:
        """The header of the column of vectors, or "". `features` may just as well name guest artists."""
        for name in spellings("embeddings", "vector", vague=True):
            if name in self._names:
                index = self._names.index(name)
                cells = self._frame.columns[index][:_SAMPLE]
                if hold_vectors(cells, is_named_so=name in spellings("embeddings", "vector")):
                    return self._frame.headers[index]
        return ""

    def has_times_of_day(self, index: int | None) -> bool:
        return self._holds(index, _MOMENT)

    def clock(self) -> int | None:
        """The column of times of day that goes with a column of dates."""
        index = self._names.index("time") if "time" in self._names else None
        return index if self._holds(index, _CLOCK) else None

    def are_numbers(self, index: int) -> bool:
        """Whether the cells are bare numbers, or lists of them."""
        texts = [text for text in map(str, self._objects(index)) if re.search(r"\w", text) and text != "None"]
        return bool(texts) and all(re.fullmatch(_NUMBERS, text[:200]) for text in texts)

    def _title(self, track: dict[str, int], listen: dict[str, int]) -> int | None:
        """Beside an artist, `track` and `song` are titles, unless they hold ids."""
        index = track.get("title")
        if index is None or "artist" not in track or listen.get("track_id", index) != index:
            return None
        if self._names[index] == "name":
            return None if "track_id" in track else index
        is_personal = "played_at" in listen and "user_id" not in listen
        return index if is_personal or not self._holds(index, _ID) else None

    def _time(self, listen: dict[str, int]) -> int | None:
        named = (self._names.index(name) for name in TIME_NAMES if name in self._names)
        return None if "played_at" in listen else next(filter(self.has_times_of_day, named), None)

    def _length(self, track: dict[str, int], listen: dict[str, int]) -> int | None:
        """With no date beside it, a player's `Time` is how long the track lasts."""
        has_date = "played_at" in listen and not self._names[listen["played_at"]].startswith("last")
        if has_date or "user_id" in listen or "duration_ms" in track or "time" not in self._names:
            return None
        index = self._names.index("time")
        return index if self._holds(index, _LENGTH) else None

    def _named_genre(self) -> int | None:
        """FMA's `genres` are ids, and its `genre_top` is a name."""
        named = [self._names.index(name) for name in spellings("genres", "genre") if name in self._names]
        if len(named) < 2 or not self.are_numbers(named[0]):
            return None
        return next((index for index in named if not self.are_numbers(index)), None)

    def _playlist_title(self, track: dict[str, int], playlist: dict[str, int]) -> int | None:
        """A `name` or a `title` is the playlist's if it stays the same from track to track."""
        own = playlist.get("playlist_id")
        if own is None or playlist.get("playlist_title", own) != own:
            return None
        ids, song = self._texts(own), track.get("track_id", track.get("artist", own))

        def varies(index: int) -> bool:
            return len(set(zip(ids, self._texts(index), strict=True))) > len(set(ids))

        for index in (self._names.index(name) for name in ("name", "title") if name in self._names):
            is_spare = index != track.get("title") or (self._names[index] == "name" and "artist" not in track)
            if not varies(index) and (is_spare or varies(song)):
                return index
        return None

    def _is(self, index: int | None, name: str, pattern: str) -> bool:
        return index is not None and self._names[index] == name and self._holds(index, pattern)

    def _holds(self, index: int | None, pattern: str) -> bool:
        """Whether most of the column's values match. A few may be faulty."""
        texts = [] if index is None else [text for text in self._texts(index) if text]
        return sum(bool(re.fullmatch(pattern, text[:100])) for text in texts) > len(texts) / 2

    def _texts(self, index: int) -> list[str]:
        return list(as_texts(self._frame.columns[index][:_SAMPLE]).to_pylist())

    def _objects(self, index: int) -> list[object]:
        return as_objects(self._frame.columns[index][:_SAMPLE])
