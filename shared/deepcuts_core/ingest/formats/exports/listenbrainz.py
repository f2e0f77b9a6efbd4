"""ListenBrainz's exports: listens as JSON Lines or one array, and the loves and hates beside them."""

from collections.abc import Iterator
from typing import Any

from deepcuts.errors import InvalidArgument
from deepcuts_core.ingest.formats.exports.rows import (
    JSON_SUFFIXES,
    NOW_PLAYING,
    PassedOver,
    Row,
    at,
    each,
    has_keys,
    listed,
    read_rows,
    unwrapped,
)
from deepcuts_core.ingest.formats.json_records import json_records
from deepcuts_core.ingest.formats.reader import File, Reader
from deepcuts_core.ingest.results import Result

_RECORDING_IDS = ("recording_mbid", "recording_msid")
_NEVER_HEARD = PassedOver("loves and hates of recordings that no listen names")


def _artist(track: Any) -> Any:
    """MusicBrainz, or else the player, says which artists a joint credit stands for."""
    mapped = [at(artist, "artist_credit_name") for artist in listed(at(track, "mbid_mapping", "artists"))]
    for names in (mapped, listed(at(track, "additional_info", "artist_names"))):
        if len(names) > 1 and all(isinstance(name, str) for name in names):
            return names
    return at(track, "artist_name")


def _duration_ms(info: Any) -> Any:
    """Players write what they like here, and a listen is worth more than its track's length."""
    for key, unit in (("duration_ms", 1), ("duration", 1000)):
        if isinstance(length := at(info, key), int) and 0 < length * unit < 2**31:
            return length * unit
    return None


def _read_listens(file: File) -> Iterator[Result]:
    listener, owners = file.context.options.listener, set()

    def listen(record: dict[str, Any]) -> Row:
        if record.get("playing_now"):
            return NOW_PLAYING
        if (time := record.get("listened_at", record.get("timestamp"))) is None:
            return "the listen has no listened_at"
        if owner := record.get("user_name"):
            owners.add(str(owner))
        if listener and len(owners) > 1:
            raise InvalidArgument(f"{file.source.name} holds several people's listens. Leave out --listener.")
        track = record.get("track_metadata")
        info, artist, title = at(track, "additional_info"), _artist(track), at(track, "track_name")
        for holder in (record, info, at(track, "mbid_mapping")):
            for key in _RECORDING_IDS:
                if isinstance(recording := at(holder, key), str):
                    file.context.account.recordings[recording] = artist, title
        return {
            "user_id": listener or owner,
            "title": title,
            "artist": artist,
            "album": at(track, "release_name"),
            "album_artist": at(info, "release_artist_name"),
            "duration_ms": _duration_ms(info),
            "played_at": time,
        }

    return read_rows(file, "listens", each(unwrapped(json_records(file.text), "payload", "listens"), listen))


def _read_feedback(file: File) -> Iterator[Result]:
    """It names recordings only by their ids."""
    recordings = file.context.account.recordings

    def mark(record: dict[str, Any]) -> Row:
        ids = (str(record.get(key)) for key in _RECORDING_IDS)
        if not (names := next(filter(None, map(recordings.get, ids)), None)):
            return _NEVER_HEARD
        if (score := record.get("score")) not in (1, -1):
            return "the score is neither 1 nor -1"
        marks = {"saved": True, "plays": 0} if score == 1 else {"disliked": True}
        return {"artist": names[0], "title": names[1], **marks}

    return read_rows(file, "listens", each(json_records(file.text), mark))


LISTENS = Reader(
    (*JSON_SUFFIXES, ".listens"),
    lambda file: has_keys(file, "track_metadata", "track_name") and not has_keys(file, "score", "created"),
    _read_listens,
)
FEEDBACK = Reader(
    JSON_SUFFIXES,
    lambda file: has_keys(file, "recording_msid", "score", "created"),
    lambda file: file.read_last(_read_feedback(file)),
)
