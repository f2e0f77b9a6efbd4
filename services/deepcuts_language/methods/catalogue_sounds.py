"""Builds a song's `Sound` from the catalogue, in the same way for tagging and serving."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.catalogue.facets import ArtistKey, artist_rows
from deepcuts_core.music.codes import UNDETERMINED
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.methods.inputs.sound import INSTRUMENTAL, Sound
from deepcuts_language.methods.instrumentals import CERTAIN, NO_EVIDENCE, instrumental_probability, track_odds
from deepcuts_language.text.tokenising import artist_key

_OTHER_TRACKS = 12
# Most artists sing. So many tracks that are sung, with none that may not be, settle that.
_ENOUGH_SUNG = 3
_ARTISTS_REMEMBERED = 20_000


@dataclass(frozen=True)
class CatalogueSounds:
    catalogue: Catalogue
    # Some of each artist's titles, with the log odds that they are instrumentals.
    _artists: dict[ArtistKey, list[tuple[str, float]]] = field(default_factory=dict)

    def of(self, song: Song, row: int | None = None) -> Sound:
        """`row` is the song's track, if it has one. That track's own label is not read."""
        if row is None:
            return Sound((), instrumental_probability(song, (), (), self._others(song, row)))
        tags, audio = self.catalogue.graph.named_tags(row), self._audio(row)
        return Sound(audio, instrumental_probability(song, tags, audio, self._others(song, row)))

    def _audio(self, row: int) -> tuple[tuple[str, float], ...]:
        return tuple(self.catalogue.snapshot.details(schema.AUDIO_LANGUAGES, row))

    def _others(self, song: Song, row: int | None) -> Iterator[float]:
        if not (name := artist_key(song.artist)):
            return
        own = None if row is None else self.catalogue.metadata(row)
        key = ArtistKey(name, own.artist_id if own and own.artist == song.artist else "")
        if (tracks := self._artists.get(key)) is None:
            if len(self._artists) >= _ARTISTS_REMEMBERED:
                self._artists.clear()
            tracks = self._artists[key] = self._some_tracks(key)
        yield from (odds for title, odds in tracks if title not in (song.title, own and own.title))

    def _some_tracks(self, artist: ArtistKey) -> list[tuple[str, float]]:
        rows, found = artist_rows(self.catalogue.indexes["facets"], artist), []
        # By the hash of their ids, so that the choice does not depend on the order of edits.
        for row in rows[np.argsort(self.catalogue.track_ids.tie_keys[rows])[:_OTHER_TRACKS]].tolist():
            found.append(self._judged(row))
            known = [odds for _, odds in found if odds != NO_EVIDENCE]
            if len(known) >= _ENOUGH_SUNG and max(known) < NO_EVIDENCE:
                break
        return found

    def _judged(self, row: int) -> tuple[str, float]:
        track = self.catalogue.metadata(row)
        if track.language not in ("", UNDETERMINED):
            return track.title, CERTAIN if track.language == INSTRUMENTAL else -CERTAIN
        track = self.catalogue.track(row)
        song = Song(track.title, track.artist, genres=track.genres)
        return track.title, -CERTAIN if track.lyrics else track_odds(song, track.tags, self._audio(row))
