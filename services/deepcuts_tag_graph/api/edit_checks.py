"""Checks edits and puts them in the form that the log stores."""

from collections.abc import Iterable, Sequence

from deepcuts import limits
from deepcuts.errors import InvalidArgument
from deepcuts.tag_graph.v1 import edit_pb2
from deepcuts.type.v1 import track_pb2
from deepcuts_core.catalogue import schema
from deepcuts_core.catalogue.track import Track, write_track
from deepcuts_core.server import fields

_WEIGHT = schema.TAGS.column("weight")
_DISTANCE = schema.GENRES.column("distance")
# The start of the year 10000, where protobuf's timestamps end.
_END_OF_TIME = 253_402_300_800


def _batch(field: str, items: Sequence[object]) -> None:
    fields.count(field, items, limits.BATCH_SIZE, least=1)


def upsert_tracks(request: edit_pb2.UpsertTracksRequest) -> edit_pb2.UpsertTracksRequest:
    _batch("tracks", request.tracks)
    stored = edit_pb2.UpsertTracksRequest()
    stored.update_mask.paths.extend(_mask(request.update_mask.paths))
    for at, message in enumerate(request.tracks):
        write_track(_track(f"tracks[{at}]", message), stored.tracks.add())
    return stored


def _mask(paths: Sequence[str]) -> list[str]:
    for path in paths:
        if path not in ("*", *Track._fields):
            raise InvalidArgument(f"update_mask names {path[:80]!r}. A track has {', '.join(Track._fields)}")
    return [name for name in Track._fields if name in paths or "*" in paths]


def _track(where: str, message: track_pb2.Track) -> Track:
    for name in ("tags", "genres", "attributes"):
        fields.count(f"{where}.{name}", getattr(message, name), limits.LABELS_PER_TRACK)
    return Track(
        fields.identifier(f"{where}.track_id", message.track_id),
        fields.text(f"{where}.title", message.title),
        fields.text(f"{where}.artist", message.artist),
        fields.text(f"{where}.artist_id", message.artist_id, limits.ID_LENGTH),
        fields.text(f"{where}.album", message.album),
        int(fields.number(f"{where}.year", message.year, limits.YEAR)),
        fields.language(f"{where}.language", message.language),
        _tags(f"{where}.tags", message.tags),
        _genres(f"{where}.genres", message.genres),
        _attributes(f"{where}.attributes", message.attributes),
        fields.text(f"{where}.lyrics", message.lyrics, limits.LYRICS_LENGTH),
    )


def _tags(where: str, tags: Iterable[track_pb2.Tag]) -> tuple[tuple[str, float], ...]:
    highest: dict[str, float] = {}
    for at, tag in enumerate(tags):
        weight = fields.number(
            f"{where}[{at}].weight", tag.weight if tag.HasField("weight") else 100.0, _WEIGHT.most
        )
        if name := fields.folded(f"{where}[{at}].tag", tag.tag):
            highest[name] = max(highest.get(name, 0.0), weight)
    return tuple(sorted(highest.items(), key=lambda tag: (-tag[1], tag[0])))


def _genres(where: str, genres: Iterable[track_pb2.Genre]) -> tuple[tuple[str, float], ...]:
    nearest: dict[str, float] = {}
    for at, genre in enumerate(genres):
        distance = fields.number(f"{where}[{at}].distance", genre.distance, _DISTANCE.most)
        if name := fields.folded(f"{where}[{at}].genre", genre.genre):
            nearest[name] = min(nearest.get(name, distance), distance)
    return tuple(sorted(nearest.items()))


def _attributes(where: str, attributes: Iterable[track_pb2.Attribute]) -> tuple[tuple[str, str], ...]:
    pairs = {fields.attribute(f"{where}[{at}]", attribute) for at, attribute in enumerate(attributes)}
    return tuple(sorted(pairs))


def delete_tracks(request: edit_pb2.DeleteTracksRequest) -> edit_pb2.DeleteTracksRequest:
    _batch("track_ids", request.track_ids)
    ids = [fields.identifier(f"track_ids[{at}]", track_id) for at, track_id in enumerate(request.track_ids)]
    return edit_pb2.DeleteTracksRequest(track_ids=ids)


def listens(request: edit_pb2.AddListensRequest) -> list[edit_pb2.Listen]:
    """Those that are a play or a save."""
    _batch("listens", request.listens)
    stored = []
    for at, given in enumerate(request.listens):
        plays = int(fields.number(f"listens[{at}].plays", given.plays if given.HasField("plays") else 1))
        listen = edit_pb2.Listen(
            user_id=fields.identifier(f"listens[{at}].user_id", given.user_id),
            track_id=fields.identifier(f"listens[{at}].track_id", given.track_id),
            plays=0 if given.skipped else plays,
            saved=given.saved,
        )
        if given.HasField("played_at"):
            if not 0 <= given.played_at.seconds < _END_OF_TIME:
                raise InvalidArgument(f"listens[{at}].played_at must lie between the years 1970 and 9999")
            listen.played_at.seconds = given.played_at.seconds
        if listen.plays or listen.saved:
            stored.append(listen)
    return stored


def playlists(request: edit_pb2.UpsertPlaylistsRequest) -> Sequence[edit_pb2.Playlist]:
    _batch("playlists", request.playlists)
    for at, playlist in enumerate(request.playlists):
        fields.identifier(f"playlists[{at}].playlist_id", playlist.playlist_id)
        fields.count(f"playlists[{at}].track_ids", playlist.track_ids, limits.BATCH_SIZE)
        for place, track_id in enumerate(playlist.track_ids):
            fields.identifier(f"playlists[{at}].track_ids[{place}]", track_id)
    return request.playlists
