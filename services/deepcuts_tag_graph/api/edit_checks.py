"""Checks edits and puts them in the form that the log stores."""

from collections.abc import Iterable, Sequence

from deepcuts import limits
from deepcuts.errors import InvalidArgument
from deepcuts.tag_graph.v1 import edit_pb2, sync_pb2
from deepcuts.type.v1 import track_pb2
from deepcuts_core.catalogue import schema, values
from deepcuts_core.catalogue.edits import writes_embedding
from deepcuts_core.catalogue.release_dates import year_of
from deepcuts_core.catalogue.track import FIELDS, Track, write_track
from deepcuts_core.outcomes.ids import origin_of
from deepcuts_core.server import fields
from deepcuts_core.server.fields import stored_number, stored_text

_TRACK = {column.name: column for column in schema.TRACKS.columns}
_TRACK_ID = _TRACK["track_id"]
# A blank tag or genre is dropped, and blank lyrics are none.
_TAG = values.optional(schema.TAGS.column("tag"))
_GENRE = values.optional(schema.GENRES.column("genre"))
_LYRICS = values.optional(schema.LYRICS.column("text"))
_WEIGHT = schema.TAGS.column("weight")
_DISTANCE = schema.GENRES.column("distance")
_VECTOR = schema.EMBEDDINGS.column("vector")
_ATTRIBUTE_NAME = schema.ATTRIBUTES.column("name")
_USER_ID, _PLAYS = map(schema.LISTENS.column, ("user_id", "plays"))
_PLAYLIST_ID, _PLAYLIST_TITLE = map(schema.PLAYLISTS.column, ("playlist_id", "playlist_title"))
_LANGUAGE, _CONFIDENCE, _MODEL = schema.PREDICTED_LANGUAGES.columns[1:]
# Each listed language has a confidence of 0.01 or more.
_LANGUAGES_PER_TRACK = 128


def _batch(field: str, items: Sequence[object]) -> None:
    fields.count(field, items, limits.BATCH_SIZE, least=1)


def upsert_tracks(request: edit_pb2.UpsertTracksRequest) -> edit_pb2.UpsertTracksRequest:
    _batch("tracks", request.tracks)
    stored = edit_pb2.UpsertTracksRequest()
    stored.update_mask.paths.extend(mask := _mask(request.update_mask.paths))
    writes_both = not mask or {"year", "release_date"} <= set(mask)
    for at, message in enumerate(request.tracks):
        track = _track(f"tracks[{at}]", message)
        if writes_both and track.release_date and track.year not in (0, year_of(track.release_date)):
            raise InvalidArgument(
                f"tracks[{at}].year is {track.year}, but its release_date is {track.release_date}. Clear one"
            )
        write_track(track, written := stored.tracks.add())
        if message.embedding and writes_embedding(message, mask):
            written.embedding.MergeFrom(_embedding(f"tracks[{at}].embedding", message.embedding))
    return stored


def embedding_length(request: edit_pb2.UpsertTracksRequest, catalogue_length: int = 0) -> int:
    """The one length of a checked request's vectors, or 0 if it has none. A catalogue's may be 0 too."""
    length, whose = catalogue_length, "the catalogue's have"
    given = [(at, len(track.embedding)) for at, track in enumerate(request.tracks) if track.embedding]
    for at, own in given:
        if not length:
            length, whose = own, f"tracks[{at}].embedding has"
        elif own != length:
            advice = (
                ". To change the length, import new embeddings with --replace" if catalogue_length else ""
            )
            raise InvalidArgument(
                f"tracks[{at}].embedding has {own:,} numbers, and {whose} {length:,}{advice}"
            )
    return length if given else 0


def _mask(paths: Sequence[str]) -> list[str]:
    for path in paths:
        if path not in ("*", *FIELDS):
            raise InvalidArgument(f"update_mask names {path[:80]!r}. A track has {', '.join(FIELDS)}")
    return [name for name in FIELDS if name in paths or "*" in paths]


def _track(where: str, message: track_pb2.Track) -> Track:
    for name in ("tags", "genres", "attributes"):
        fields.count(f"{where}.{name}", getattr(message, name), limits.LABELS_PER_TRACK)
    return Track(
        stored_text(f"{where}.track_id", _TRACK["track_id"], message.track_id),
        stored_text(f"{where}.title", _TRACK["title"], message.title),
        stored_text(f"{where}.artist", _TRACK["artist"], message.artist),
        stored_text(f"{where}.artist_id", _TRACK["artist_id"], message.artist_id),
        stored_text(f"{where}.album", _TRACK["album"], message.album),
        int(stored_number(f"{where}.year", _TRACK["year"], message.year)),
        stored_text(f"{where}.language", _TRACK["language"], message.language),
        stored_text(f"{where}.release_date", _TRACK["release_date"], message.release_date),
        stored_text(f"{where}.album_artist", _TRACK["album_artist"], message.album_artist),
        int(stored_number(f"{where}.duration_ms", _TRACK["duration_ms"], message.duration_ms)),
        stored_text(f"{where}.isrc", _TRACK["isrc"], message.isrc),
        _tags(f"{where}.tags", message.tags),
        _genres(f"{where}.genres", message.genres),
        _attributes(f"{where}.attributes", message.attributes),
        stored_text(f"{where}.lyrics", _LYRICS, message.lyrics),
    )


def _embedding(where: str, vector: Sequence[float]) -> Sequence[float]:
    try:
        values.check_vector(_VECTOR, vector)
    except values.InvalidValue as problem:
        raise InvalidArgument(f"{where} {problem}") from None
    return vector


def _tags(where: str, tags: Iterable[track_pb2.Tag]) -> tuple[tuple[str, float], ...]:
    highest: dict[str, float] = {}
    for at, tag in enumerate(tags):
        weight = stored_number(
            f"{where}[{at}].weight", _WEIGHT, tag.weight if tag.HasField("weight") else 100.0
        )
        if name := stored_text(f"{where}[{at}].tag", _TAG, tag.tag):
            highest[name] = max(highest.get(name, 0.0), weight)
    return tuple(sorted(highest.items(), key=lambda tag: (-tag[1], tag[0])))


def _genres(where: str, genres: Iterable[track_pb2.Genre]) -> tuple[tuple[str, float], ...]:
    nearest: dict[str, float] = {}
    for at, genre in enumerate(genres):
        distance = stored_number(f"{where}[{at}].distance", _DISTANCE, genre.distance)
        if name := stored_text(f"{where}[{at}].genre", _GENRE, genre.genre):
            nearest[name] = min(nearest.get(name, distance), distance)
    return tuple(sorted(nearest.items()))


def _attributes(where: str, attributes: Iterable[track_pb2.Attribute]) -> tuple[tuple[str, str], ...]:
    pairs = {fields.attribute(f"{where}[{at}]", attribute) for at, attribute in enumerate(attributes)}
    return tuple(sorted(pairs))


def set_attributes(request: edit_pb2.SetAttributesRequest) -> edit_pb2.SetAttributesRequest:
    track_ids = list(dict.fromkeys(_track_ids(request.track_ids)))
    size = sum(map(len, (request.remove, request.attributes, request.add, request.unpin)))
    if not size:
        raise InvalidArgument("attributes, add, remove or unpin is required")
    if size * len(track_ids) > limits.ATTRIBUTE_CHANGES:
        raise InvalidArgument(
            f"track_ids has {len(track_ids):,} tracks to make {size:,} changes to, and the limit is "
            f"{limits.ATTRIBUTE_CHANGES:,} changes in all. Send fewer tracks at a time"
        )
    replacing = fields.each("attributes", request.attributes, fields.attribute)
    removed = (*fields.each("remove", request.remove, _removal), *((name, "") for name, _ in replacing))
    added = (*replacing, *fields.each("add", request.add, fields.attribute))
    return edit_pb2.SetAttributesRequest(
        track_ids=track_ids,
        remove=[track_pb2.Attribute(name=name, value=value) for name, value in dict.fromkeys(removed)],
        add=[track_pb2.Attribute(name=name, value=value) for name, value in dict.fromkeys(added)],
        unpin=fields.each("unpin", request.unpin, _attribute_name),
    )


def _attribute_name(where: str, name: str) -> str:
    return stored_text(where, _ATTRIBUTE_NAME, name)


def _removal(where: str, given: track_pb2.Attribute) -> tuple[str, str]:
    return (
        fields.attribute(where, given) if given.value else (_attribute_name(f"{where}.name", given.name), "")
    )


def _track_ids(given: Sequence[str]) -> list[str]:
    _batch("track_ids", given)
    return [stored_text(f"track_ids[{at}]", _TRACK_ID, track_id) for at, track_id in enumerate(given)]


def delete_tracks(request: edit_pb2.DeleteTracksRequest) -> edit_pb2.DeleteTracksRequest:
    return edit_pb2.DeleteTracksRequest(track_ids=_track_ids(request.track_ids))


def listens(request: edit_pb2.AddListensRequest) -> list[edit_pb2.Listen]:
    """Those that are a play, a skip, a save or a dislike, or that take a dislike back."""
    _batch("listens", request.listens)
    stored, latest = [], schema.latest_time()
    for at, given in enumerate(request.listens):
        unset = 0 if given.disliked and not given.played_at.seconds else 1
        plays = int(
            stored_number(f"listens[{at}].plays", _PLAYS, given.plays if given.HasField("plays") else unset)
        )
        listen = edit_pb2.Listen(
            user_id=stored_text(f"listens[{at}].user_id", _USER_ID, given.user_id),
            track_id=stored_text(f"listens[{at}].track_id", _TRACK_ID, given.track_id),
            plays=0 if given.skipped else plays,
            skipped=given.skipped,
            saved=given.saved,
            disliked=given.disliked if given.HasField("disliked") else None,
            recommendation_id=given.recommendation_id.strip() if origin_of(given.recommendation_id) else "",
        )
        if given.HasField("played_at"):
            if not 0 <= given.played_at.seconds <= latest:
                raise InvalidArgument(f"listens[{at}].played_at must lie between 1970 and a day from now")
            listen.played_at.seconds = given.played_at.seconds
        if listen.plays or listen.skipped or listen.saved or listen.HasField("disliked"):
            stored.append(listen)
    return stored


def playlists(request: edit_pb2.UpsertPlaylistsRequest) -> Sequence[edit_pb2.Playlist]:
    _batch("playlists", request.playlists)
    for at, playlist in enumerate(request.playlists):
        stored_text(f"playlists[{at}].playlist_id", _PLAYLIST_ID, playlist.playlist_id)
        stored_text(f"playlists[{at}].title", _PLAYLIST_TITLE, playlist.title)
        fields.count(f"playlists[{at}].track_ids", playlist.track_ids, limits.BATCH_SIZE)
        for place, track_id in enumerate(playlist.track_ids):
            stored_text(f"playlists[{at}].track_ids[{place}]", _TRACK_ID, track_id)
    return request.playlists


def predictions(request: sync_pb2.StorePredictionsRequest) -> sync_pb2.StorePredictionsRequest:
    _batch("tracks", request.tracks)
    model = stored_text("model", _MODEL, fields.identifier("model", request.model))
    stored = sync_pb2.StorePredictionsRequest(model=model)
    for at, track in enumerate(request.tracks):
        where = f"tracks[{at}]"
        fields.count(f"{where}.languages", track.languages, _LANGUAGES_PER_TRACK, least=1)
        if len(track.confidences) != len(track.languages):
            raise InvalidArgument(f"{where}.confidences must have one number for each language")
        ranked = {
            stored_text(f"{where}.languages", _LANGUAGE, language): stored_number(
                f"{where}.confidences", _CONFIDENCE, confidence
            )
            for language, confidence in zip(track.languages, track.confidences, strict=True)
        }
        stored.tracks.add(
            track_id=stored_text(f"{where}.track_id", _TRACK_ID, track.track_id),
            name_checksum=track.name_checksum,
            languages=ranked,
            confidences=ranked.values(),
        )
    return stored
