"""Applies the log's edits, in order, to an overlay on top of the snapshot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from deepcuts.tag_graph.v1 import edit_pb2, sync_pb2
from deepcuts.type.v1 import track_pb2
from deepcuts_core.catalogue import pins
from deepcuts_core.catalogue.predictions import Predicted, name_checksum
from deepcuts_core.catalogue.records import microseconds
from deepcuts_core.catalogue.release_dates import year_of
from deepcuts_core.catalogue.schema import latest_time
from deepcuts_core.catalogue.track import Track, read_track
from deepcuts_core.music.text import fold

# An upsert without a mask leaves these as they are, unless it brings some.
_KEPT_UNLESS_GIVEN = ("release_date", "album_artist", "duration_ms", "isrc", "genres", "attributes", "lyrics")


class Listen(NamedTuple):
    row: int
    plays: int
    skipped: bool
    saved: bool
    # False takes a dislike back, and None leaves it.
    disliked: bool | None
    # 0 if it has no time.
    played_at: int
    # Format 1 logged it. Its plays are added as a count, which covers the events up to its time.
    is_count: bool
    recommendation_id: str

    @property
    def is_event(self) -> bool:
        return bool(self.played_at and (self.plays or self.skipped))


@dataclass(frozen=True)
class Overlay:
    """What edits have changed since the snapshot.

    An edited track keeps its row. A deleted track's row is never used again, so its listens stay gone
    if its id comes back.
    """

    tracks: Mapping[int, Track] = field(default_factory=dict)
    deleted_rows: frozenset[int] = frozenset()
    # By listener, in the order sent. An event may be here twice.
    listens: Mapping[str, tuple[Listen, ...]] = field(default_factory=dict)
    playlists: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    # By id, when each track was last deleted, and last created. Times are in microseconds since 1970.
    deleted_tracks: Mapping[str, int] = field(default_factory=dict)
    created_tracks: Mapping[str, int] = field(default_factory=dict)
    # The snapshot's listens of these listeners are hidden.
    erased_listeners: Mapping[str, int] = field(default_factory=dict)
    # These stand in for the column `playlist_title` of the snapshot's part `playlists`.
    playlist_titles: Mapping[str, str] = field(default_factory=dict)
    # By id, the artist, title and album that each deleted track had.
    deleted_names: Mapping[str, tuple[str, str, str]] = field(default_factory=dict)
    has_pins: bool = False
    # These stand in for a row's stored predictions. None if a later edit made them void.
    predictions: Mapping[int, Predicted | None] = field(default_factory=dict)


def written_fields(given: Track, mask: Sequence[str]) -> list[str]:
    """Those of the Track value, which has no embedding."""
    if mask:
        return [name for name in mask if name != "embedding"]
    return [name for name in Track._fields if name not in _KEPT_UNLESS_GIVEN or getattr(given, name)]


def writes_embedding(given: track_pb2.Track, mask: Sequence[str]) -> bool:
    return "embedding" in mask if mask else bool(given.embedding)


def _is_renamed(before: str, after: str) -> bool:
    return bool(before and after) and before != after and fold(before) != fold(after)


class Earlier(Protocol):
    """The catalogue before the edits."""

    def row(self, track_id: str) -> int | None: ...

    def metadata(self, row: int) -> Track: ...

    def track(self, row: int) -> Track: ...

    def predicted(self, row: int) -> Predicted | None: ...


class Draft:
    """Collects what a run of edits changes."""

    def __init__(self, row_count: int, earlier: Earlier) -> None:
        self._row_count, self._earlier = row_count, earlier
        self._earlier_row, self._earlier_track = earlier.row, earlier.track
        self._rows: dict[str, int | None] = {}
        self.new_ids: list[str] = []
        # None marks a deleted row.
        self.tracks: dict[int, Track | None] = {}
        # In order, each row and the vector that it was given. An empty one removes its vector.
        self.embeddings: list[tuple[int, Sequence[float]]] = []
        self.listens: dict[str, list[Listen]] = {}
        self.playlists: dict[str, tuple[int, ...]] = {}
        self._playlist_titles: dict[str, str] = {}
        self.predictions: dict[int, Predicted | None] = {}
        self.erased: dict[str, int] = {}
        self._deleted_tracks: dict[str, int] = {}
        self._deleted_names: dict[str, tuple[str, str, str]] = {}
        self._created_tracks: dict[str, int] = {}
        self._has_pins = False

    def add(self, edit: sync_pb2.Edit) -> None:
        """The log entry that marks an import holds no change, and does nothing here."""
        change, made_at = edit.WhichOneof("change"), microseconds(edit.made_at)
        if change == "upsert_tracks":
            for message in edit.upsert_tracks.tracks:
                self._upsert(message, edit.upsert_tracks.update_mask.paths, made_at)
        elif change == "set_attributes":
            self._set_attributes(edit.set_attributes)
        elif change == "delete_tracks":
            for track_id in edit.delete_tracks.track_ids:
                self._delete(track_id, made_at)
        elif change == "add_listens":
            for listen in edit.add_listens.listens:
                self._listen(listen, is_count=not edit.counts_events_once)
        elif change == "upsert_playlists":
            for playlist in edit.upsert_playlists.playlists:
                self._playlist(playlist)
        elif change == "store_predictions":
            for track in edit.store_predictions.tracks:
                self._predict(track, edit.store_predictions.model)
        elif change == "erase_listener":
            self._erase(edit.erase_listener.user_id, made_at)

    def _row(self, track_id: str) -> int | None:
        return self._rows[track_id] if track_id in self._rows else self._earlier_row(track_id)

    def _upsert(self, message: track_pb2.Track, mask: Sequence[str], made_at: int) -> None:
        given = read_track(message)
        row = self._row(given.track_id)
        if row is None:
            row = self._rows[given.track_id] = self._row_count + len(self.new_ids)
            self.new_ids.append(given.track_id)
            self._created_tracks[given.track_id] = made_at
            current = Track(given.track_id)
        else:
            current = self.tracks.get(row) or self._earlier_track(row)
        fields = written_fields(given, mask)
        after = current._replace(**{name: getattr(given, name) for name in fields})
        if given.release_date and "release_date" in fields:
            after = after._replace(year=year_of(given.release_date))
        elif after.release_date and after.year != year_of(after.release_date):
            after = after._replace(release_date="")
        # An album artist that was not given belongs to the album that the track has left.
        if not mask and not given.album_artist and after.album != current.album:
            after = after._replace(album_artist="")
        self.tracks[row] = after
        if writes_embedding(message, mask):
            self.embeddings.append((row, message.embedding))
        if _is_renamed(current.title, after.title) or _is_renamed(current.artist, after.artist):
            self.predictions[row] = None

    def _predict(self, given: sync_pb2.PredictedTrack, model: str) -> None:
        """The model saw an earlier revision, so whatever was written since then wins."""
        row = self._row(given.track_id)
        if row is None:
            return
        track = self.tracks.get(row) or self._earlier.metadata(row)
        stored = self.predictions[row] if row in self.predictions else self._earlier.predicted(row)
        is_same_song = given.name_checksum == name_checksum(track.title, track.artist)
        if is_same_song and (stored is None or stored.gives_way_to(model)):
            ranked = tuple(zip(given.languages, given.confidences, strict=True))
            self.predictions[row] = Predicted(model, ranked)

    def _set_attributes(self, change: edit_pb2.SetAttributesRequest) -> None:
        self._has_pins, steps = True, pins.steps_of(change)
        for row in map(self._row, change.track_ids):
            if row is not None:
                track = self.tracks.get(row) or self._earlier_track(row)
                self.tracks[row] = track._replace(attributes=pins.changed(track.attributes, steps))

    def _delete(self, track_id: str, made_at: int) -> None:
        row = self._row(track_id)
        if row is not None:
            track = self.tracks.get(row) or self._earlier_track(row)
            self._deleted_names[track_id] = track.artist, track.title, track.album
            self.tracks[row] = self._rows[track_id] = None
            self.embeddings.append((row, ()))
        self._deleted_tracks[track_id] = made_at

    def _listen(self, listen: edit_pb2.Listen, is_count: bool) -> None:
        row = self._row(listen.track_id)
        if row is not None:
            disliked = listen.disliked if listen.HasField("disliked") or listen.saved else None
            plays = 0 if listen.skipped else listen.plays
            # Format 1 took times in the far future.
            seconds = 0 if is_count and listen.played_at.seconds > latest_time() else listen.played_at.seconds
            added = Listen(
                row,
                plays,
                listen.skipped,
                listen.saved,
                disliked,
                seconds,
                is_count and plays > 0,
                listen.recommendation_id,
            )
            self.listens.setdefault(listen.user_id, []).append(added)

    def _playlist(self, playlist: edit_pb2.Playlist) -> None:
        rows = tuple(row for row in map(self._row, playlist.track_ids) if row is not None)
        self.playlists[playlist.playlist_id] = rows
        if playlist.HasField("title") or not rows:
            self._playlist_titles[playlist.playlist_id] = playlist.title if rows else ""

    def _erase(self, user_id: str, made_at: int) -> None:
        self.listens[user_id] = []
        self.erased[user_id] = made_at

    def over(self, earlier: Overlay) -> Overlay:
        deleted_rows = {row for row, track in self.tracks.items() if track is None}
        tracks = {**earlier.tracks, **{row: track for row, track in self.tracks.items() if track}}
        for row in deleted_rows:
            tracks.pop(row, None)
        listens = {
            user_id: (*(() if user_id in self.erased else earlier.listens.get(user_id, ())), *added)
            for user_id, added in self.listens.items()
        }
        return Overlay(
            tracks,
            earlier.deleted_rows | deleted_rows,
            {**earlier.listens, **listens},
            {**earlier.playlists, **self.playlists},
            {**earlier.deleted_tracks, **self._deleted_tracks},
            {**earlier.created_tracks, **self._created_tracks},
            {**earlier.erased_listeners, **self.erased},
            {**earlier.playlist_titles, **self._playlist_titles},
            {**earlier.deleted_names, **self._deleted_names},
            earlier.has_pins or self._has_pins,
            {**earlier.predictions, **self.predictions} if self.predictions else earlier.predictions,
        )
