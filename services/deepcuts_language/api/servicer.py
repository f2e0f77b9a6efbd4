"""LanguageService: protobuf in, plain values to the logic, protobuf out."""

import grpc

from deepcuts import limits
from deepcuts.errors import NotFound
from deepcuts.language.v1 import language_pb2 as messages
from deepcuts.language.v1 import language_pb2_grpc
from deepcuts_core.music.codes import UNDETERMINED
from deepcuts_core.music.text import tag_identity
from deepcuts_core.replica.replica import Replica
from deepcuts_core.server import fields
from deepcuts_core.server.admission.long_requests import LongRequestLimiter
from deepcuts_core.server.metrics import Share
from deepcuts_language.methods.abstention import Abstention
from deepcuts_language.methods.answers import answers
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.methods.model import Model
from deepcuts_language.methods.predict import SONGS_PER_PIECE, Prediction
from deepcuts_language.methods.stored_tracks import StoredTrack, stored_tracks
from deepcuts_language.methods.view import View

_NOTHING = Song()
_UNSURE = Share("deepcuts_predictions", "Songs asked about.", "und")


class LanguageServicer(language_pb2_grpc.LanguageServiceServicer):
    def __init__(self, replica: Replica[View]) -> None:
        self._replica, self._long_requests = replica, LongRequestLimiter()

    def PredictLanguages(
        self, request: messages.PredictLanguagesRequest, context: grpc.ServicerContext
    ) -> messages.PredictLanguagesResponse:
        fields.count("songs", request.songs, limits.BATCH_SIZE, least=1)
        given = [_checked(at, song) for at, song in enumerate(request.songs)]
        is_set = request.HasField("min_confidence")
        min_confidence = fields.number("min_confidence", request.min_confidence, 1) if is_set else None
        view = self._replica.view(request.min_revision, context.time_remaining())
        catalogue = view.songs.catalogue
        rows = [catalogue.row(track_id) if track_id else None for track_id, _ in given]
        unknown = {at for at, (track_id, _) in enumerate(given) if track_id and rows[at] is None}
        blank = {at for at in unknown if given[at][1] == _NOTHING}
        if len(blank) == len(given):
            raise NotFound(f"the catalogue has no track {given[0][0]!r}, nor any other of these songs")
        response = messages.PredictLanguagesResponse(
            revision=catalogue.revision, unknown_track_ids=[given[at][0] for at in sorted(unknown)]
        )
        _write_model(view.model, response.model)

        def answer(piece: slice) -> None:
            places = range(piece.start, piece.stop)
            stored = iter(stored_tracks(catalogue, [row for row in rows[piece] if row is not None]))
            tracks = [None if row is None else next(stored) for row in rows[piece]]
            songs = [_completed(view, given[at][1], track) for at, track in zip(places, tracks, strict=True)]
            for at, prediction in zip(places, answers(view, songs, tracks, min_confidence), strict=True):
                if at in blank:
                    prediction = Prediction([], Abstention.UNKNOWN_TRACK)
                _write_prediction(prediction, response.predictions.add())

        self._long_requests.run(context, len(given), SONGS_PER_PIECE, answer)
        _UNSURE.add(sum([bool(one.abstention) for one in response.predictions]), len(given))
        return response

    def GetReplica(
        self, request: messages.GetReplicaRequest, context: grpc.ServicerContext
    ) -> messages.GetReplicaResponse:
        view = self._replica.view(request.min_revision, context.time_remaining())
        response = messages.GetReplicaResponse(
            revision=view.songs.catalogue.revision,
            languages=view.model.classifier.languages,
            given_labels=view.model.given_labels,
            model_labelled=view.model.model_labelled,
            problem=view.problem,
        )
        _write_model(view.model, response.model)
        return response


def _checked(at: int, song: messages.Song) -> tuple[str, Song]:
    track_id = song.track_id
    if len(track_id) <= limits.ID_LENGTH and not (
        song.title or song.artist or song.album or song.lyrics or song.genres
    ):
        return track_id, _NOTHING
    field = f"songs[{at}]"
    fields.count(f"{field}.genres", song.genres, limits.LABELS_PER_TRACK)
    genres = {tag_identity(fields.text(f"{field}.genres", genre)) for genre in song.genres} - {""}
    return fields.text(f"{field}.track_id", track_id, limits.ID_LENGTH), Song(
        fields.text(f"{field}.title", song.title),
        fields.text(f"{field}.artist", song.artist),
        fields.text(f"{field}.album", song.album),
        fields.text(f"{field}.lyrics", song.lyrics, limits.LYRICS_LENGTH),
        tuple([(genre, 0.0) for genre in sorted(genres)]),
    )


def _completed(view: View, given: Song, track: StoredTrack | None) -> Song:
    if track is None:
        return given._replace(context=view.songs.context(given.title, given.artist))
    song = view.songs.song(track, view.model.listening)
    if given == _NOTHING:
        return song
    changed = song._replace(**{name: value for name, value in given._asdict().items() if value})
    if (changed.title, changed.artist) == (song.title, song.artist):
        return changed
    return changed._replace(context=view.songs.context(changed.title, changed.artist))


def _write_model(model: Model, message: messages.Model) -> None:
    message.version, message.min_confidence = model.version, model.thresholds.min_confidence
    message.method = messages.Method.ValueType(model.method)


def _write_prediction(prediction: Prediction, message: messages.Prediction) -> None:
    ranked, abstention = prediction
    language = prediction.language
    message.language, message.confidence = language, ranked[0][1] if ranked else 0
    message.abstention = abstention  # type: ignore[assignment]
    add = message.alternatives.add
    for other, confidence in ranked[language != UNDETERMINED :]:
        add(language=other, confidence=confidence)
