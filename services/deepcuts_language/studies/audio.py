"""Comparison and fusion with an audio classifier's scores (the thesis's 5.7 and 7.6)."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from deepcuts_core.kernels.arrays import Mask, among
from deepcuts_core.reports.report import Cell, Section, Table
from deepcuts_language.methods.fusion import Probabilities, fused, in_codes
from deepcuts_language.studies.answers import TARGET_ACCURACY, Answers, share
from deepcuts_language.studies.mistakes import curves
from deepcuts_language.training.examples import Examples

_HEADING = "Comparison and fusion with audio (section 5.7)"
_LEAST_SONGS = 20


def section(test: Examples, answers: Mapping[str, Answers], scores: pa.Table) -> Section:
    listed = defaultdict(list)
    for row in scores.filter(among(scores["track_id"], test.track_ids)).to_pylist():
        listed[row["track_id"]].append((row["language"], row["probability"]))
    names = test.codes()[0]
    audio_scores = {track_id: in_codes(own, names) for track_id, own in listed.items()}
    places = [at for at, track_id in enumerate(test.track_ids) if track_id in audio_scores]
    if len(places) < _LEAST_SONGS:
        return Section(
            _HEADING, [f"Not run: {len(places)} held-out songs have rows in the audio_languages table."]
        )

    def answers_of(probabilities: Sequence[Probabilities]) -> Answers:
        best = [max(own.items(), key=lambda pair: pair[1]) for own in probabilities]
        predicted, confidence = map(np.array, zip(*best, strict=True))
        return Answers(test.languages[places], predicted, confidence, np.ones(len(places), np.bool_))

    by_audio = [audio_scores[test.track_ids[at]] for at in places]
    found = {"Audio": answers_of(by_audio)}
    for name, own in answers.items():
        by_metadata = [dict(own.predictions[at].ranked) for at in places]
        found |= {
            name: answers_of(by_metadata),
            f"{name} and audio": answers_of(list(map(fused, by_metadata, by_audio))),
        }
    rows: list[list[Cell]] = []
    for name, own in found.items():
        half, audio_half = _more_confident_half(own), _more_confident_half(found["Audio"])
        overlap = (share(half & audio_half), share(half | audio_half)) if name in answers else (None, None)
        rows.append([name, share(own.right), share(own.right[half]), own.dropped(), *overlap])
    header = (
        "Classifier",
        "Accuracy",
        "Accuracy, surer half",
        f"Dropped for {TARGET_ACCURACY:.1%}",
        "In both surer halves",
        "In either",
    )
    note = (
        f"On the {len(places):,} held-out songs with audio scores. Fusion multiplies the two sides' chances. "
        "On its own data, the thesis found 32% of songs in both surer halves, and 68% in either."
    )
    return Section(_HEADING, [note], curves(found), Table("audio", header, rows))


def _more_confident_half(own: Answers) -> Mask:
    return np.argsort(np.argsort(-own.confidence, kind="stable")) < len(own.confidence) // 2
