"""Fits the default method, and picks its thresholds on artists that its forest has not seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deepcuts_core.kernels.arrays import Ints, Singles, frozen
from deepcuts_language.methods.abstention import Thresholds, has_evidence
from deepcuts_language.methods.default.candidates import Candidates
from deepcuts_language.methods.default.classifier import STRANGE, VERDICTS, DefaultClassifier, confide
from deepcuts_language.methods.default.knowledge import Knowledge
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.training.calibration import Validation, calibrate, pick_thresholds
from deepcuts_language.training.forests import forest, sample_of
from deepcuts_language.training.out_of_fold import INLINE, rehearse

_ROWS_PER_TREE = 50_000
_MOST_LEAVES = 1024


class Stack(NamedTuple):
    classifier: DefaultClassifier
    thresholds: Thresholds
    validation: Validation
    # Some of the forest's rows.
    sample: Singles


def fit_default(
    languages: tuple[str, ...], songs: Sequence[Song], sung: Ints, artists: NDArray[np.uint32]
) -> Stack:
    weights, questions = rehearse(languages, songs, sung, artists)
    rows, truth, held = questions.rows, sung[questions.places], questions.held
    verdicts = np.where(questions.strange[rows.songs], STRANGE, rows.languages == truth[rows.songs])
    seen = ~held[rows.songs]
    fitted = forest(
        min_samples_leaf=3, max_leaf_nodes=_MOST_LEAVES, max_samples=min(seen.sum(), _ROWS_PER_TREE)
    )
    # A row of no weight for each verdict keeps the forest's shape where one never occurs.
    features, extra = rows.features[seen], len(VERDICTS)
    fitted.fit(
        np.vstack([features, features[:1].repeat(extra, axis=0)]),
        np.append(verdicts[seen], VERDICTS),
        np.append(np.ones(len(features)), np.zeros(extra)),
    )

    renumbered = (np.cumsum(held) - 1).astype(np.int32)
    unseen = Candidates(rows.features[~seen], renumbered[rows.songs[~seen]], rows.languages[~seen])
    votes = fitted.predict_proba(unseen.features).astype(np.float32)
    strange, truth = questions.strange[held], truth[held]
    calibration = calibrate(lambda trial: confide(unseen, votes, trial, len(languages)), truth, ~strange)
    telling = np.array([has_evidence(questions.songs[at]) for at in np.flatnonzero(held).tolist()])
    guesses = confide(unseen, votes, calibration, len(languages))
    thresholds, validation = pick_thresholds(
        guesses, truth, strange, telling, questions.forms[held] == INLINE
    )
    knowledge = Knowledge.learn(languages, songs, sung)
    classifier = DefaultClassifier(knowledge, weights, fitted.set_params(n_jobs=1), frozen(calibration))
    return Stack(classifier, thresholds, validation, sample_of(features))
