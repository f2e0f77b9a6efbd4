"""Revises a model's prediction by the song's `Sound`."""

from deepcuts_core.catalogue.predictions import CONFIDENT
from deepcuts_core.music.codes import UNDETERMINED
from deepcuts_language.methods.abstention import Abstention
from deepcuts_language.methods.classifier import LEAST_LISTED
from deepcuts_language.methods.fusion import Probabilities, fused, in_codes
from deepcuts_language.methods.inputs.sound import INSTRUMENTAL, Sound
from deepcuts_language.methods.model import Model
from deepcuts_language.methods.predict import Prediction

# With these, the model's ranking says nothing about the song.
_BLIND = (Abstention.NO_EVIDENCE, Abstention.OTHER_LANGUAGE)
_MORE_LIKELY_THAN_NOT = 0.5
# A model's threshold may be as strict as 0.99, to make up for titles that mislead. Audio needs less.
_STRICTEST_WITH_AUDIO = 0.9


def revised(model: Model, prediction: Prediction, sound: Sound, min_confidence: float | None) -> Prediction:
    if sound.audio:
        prediction = _with_audio(model, prediction, sound, min_confidence)
    if sound.instrumental < _MORE_LIKELY_THAN_NOT:
        return prediction
    shares = {language: share * (1 - sound.instrumental) for language, share in prediction.ranked}
    shares[INSTRUMENTAL] = shares.get(INSTRUMENTAL, 0) + sound.instrumental
    return _decided(shares, CONFIDENT if min_confidence is None else min_confidence)


def _with_audio(
    model: Model, prediction: Prediction, sound: Sound, min_confidence: float | None
) -> Prediction:
    heard = in_codes(sound.audio, model.classifier.languages)
    unsung = heard.pop(INSTRUMENTAL, 0) + heard.pop(UNDETERMINED, 0)
    if not (total := sum(heard.values())):
        return prediction
    # These are the probabilities if somebody sings.
    audio = {language: share / max(1 - unsung, total) for language, share in heard.items()}
    if min_confidence is None:
        min_confidence = min(max(model.thresholds.min_confidence, CONFIDENT), _STRICTEST_WITH_AUDIO)
    is_blind = prediction.abstention in _BLIND
    return _decided(audio if is_blind else fused(dict(prediction.ranked), audio), min_confidence)


def _decided(shares: Probabilities, min_confidence: float) -> Prediction:
    best, *others = sorted(shares.items(), key=lambda pair: -pair[1])
    ranked = [best, *(pair for pair in others if pair[1] >= LEAST_LISTED)]
    return Prediction(ranked, Abstention.LOW_CONFIDENCE if best[1] < min_confidence else Abstention.NONE)
