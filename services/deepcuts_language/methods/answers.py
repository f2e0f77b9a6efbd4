"""The served answers: a model's predictions, revised by what the catalogue says of each song's sound."""

from collections.abc import Sequence

from deepcuts_core.catalogue.predictions import Predicted
from deepcuts_core.music.codes import UNDETERMINED
from deepcuts_language.methods.catalogue_sounds import sounds_of
from deepcuts_language.methods.classifier import LEAST_LISTED
from deepcuts_language.methods.hearing import revised
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.methods.predict import Prediction, predict
from deepcuts_language.methods.stored_tracks import StoredTrack, stored_tracks
from deepcuts_language.methods.view import View


def answers(
    view: View,
    songs: Sequence[Song],
    tracks: Sequence[StoredTrack | None],
    min_confidence: float | None = None,
) -> list[Prediction]:
    """`tracks` gives each song's track, or None."""
    predictions = predict(view.model, songs, min_confidence)
    return [
        revised(view.model, prediction, sound, min_confidence)
        for prediction, sound in zip(predictions, sounds_of(view.songs.artists, songs, tracks), strict=True)
    ]


def predict_tracks(view: View, rows: Sequence[int], min_confidence: float | None = None) -> list[Predicted]:
    """As they are stored. The answer comes first, and "und" has the confidence that remains."""
    tracks = stored_tracks(view.songs.catalogue, rows)
    songs = [view.songs.song(track, view.model.listening) for track in tracks]
    found = []
    for ranked, abstention in answers(view, songs, tracks, min_confidence):
        listed = [(language, min(share, 1)) for language, share in ranked if share >= LEAST_LISTED]
        if abstention or not listed:
            listed.insert(0, (UNDETERMINED, max(1 - sum(share for _, share in listed), 0)))
        found.append(Predicted(view.model.version, tuple(listed)))
    return found
