"""Classifies songs, ranks each one's languages, and decides whether to abstain."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from deepcuts_core.kernels.arrays import Singles
from deepcuts_core.kernels.jit import kernel
from deepcuts_core.music.codes import UNDETERMINED, code_among
from deepcuts_language.methods.abstention import Abstention
from deepcuts_language.methods.classifier import LEAST_LISTED
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.methods.lyrics import Ranking, lyrics_languages, lyrics_splits
from deepcuts_language.methods.model import Method, Model
from deepcuts_language.methods.untrained import by_script
from deepcuts_language.text.tokenising import title_words

# The base scores of this many songs stay in the CPU's cache.
SONGS_PER_PIECE = 256


class Prediction(NamedTuple):
    # The likeliest language, and then any others with a confidence of 0.01 or more.
    ranked: Ranking
    abstention: Abstention

    @property
    def language(self) -> str:
        return UNDETERMINED if self.abstention else self.ranked[0][0]


def predict(model: Model, songs: Sequence[Song], min_confidence: float | None = None) -> list[Prediction]:
    thresholds = model.thresholds
    if min_confidence is not None:
        thresholds = thresholds._replace(min_confidence=min_confidence)
    predictions = []
    for start in range(0, len(songs), SONGS_PER_PIECE):
        some = songs[start : start + SONGS_PER_PIECE]
        rankings, ood = _rule_based_answers(model, some), [0.0] * len(some)
        if rest := [at for at, ranked in enumerate(rankings) if not ranked]:
            confidences, ood_scores = model.classifier.classify([some[at] for at in rest])
            classified = _rankings(model.classifier.languages, confidences)
            for at, ranked, ood_score in zip(rest, classified, ood_scores.tolist(), strict=True):
                rankings[at], ood[at] = ranked, ood_score
        predictions += [
            Prediction(ranked, thresholds.abstention(song, ranked[0][1], ood_score))
            for song, ranked, ood_score in zip(some, rankings, ood, strict=True)
        ]
    return predictions


def _rankings(languages: Sequence[str], confidences: Singles) -> list[Ranking]:
    rankings: list[Ranking] = [[] for _ in range(len(confidences))]
    for song, place, confidence in _listed(confidences):
        rankings[song].append((languages[place], confidence))
    return rankings


@kernel
def _listed(confidences: Singles) -> list[tuple[int, int, float]]:
    """Each song's likeliest language, and then its others that are worth listing."""
    listed = []
    for song in range(len(confidences)):
        left = confidences[song].copy()
        place = left.argmax()
        while True:
            listed.append((song, place, float(left[place])))
            left[place] = 0
            place = left.argmax()
            if not left[place] >= LEAST_LISTED:
                break
    return listed


def _rule_based_answers(model: Model, songs: Sequence[Song]) -> list[Ranking]:
    """Answers from a script or from lyrics that the model was not trained to use. Blank for no answer."""
    is_untrained = model.method is Method.TEXT_ONLY
    found = [by_script(title_words(song.title)) if is_untrained else [] for song in songs]
    lyrics = {at: song.lyrics for at, song in enumerate(songs) if song.lyrics}
    if lyrics and model.method is not Method.THESIS:
        # No model is trained on songs in two languages.
        read = lyrics_splits if model.weighs_lyrics else partial(lyrics_languages, is_untrained=is_untrained)
        for at, ranked in zip(lyrics, read(list(lyrics.values())), strict=True):
            if ranked:
                found[at] = [(code_among(code, model.classifier.languages), share) for code, share in ranked]
    return found
