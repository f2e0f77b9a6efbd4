"""The two methods beside their baselines."""

from collections.abc import Mapping

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from deepcuts_core.reports.report import Cell, Section, Table
from deepcuts_language.methods.inputs.song import Song
from deepcuts_language.methods.model import untrained_model
from deepcuts_language.methods.thesis import GROUPS, values_of
from deepcuts_language.studies.answers import TARGET_ACCURACY, Answers, Contender, share
from deepcuts_language.studies.protocol import Split

THESIS, DEFAULT = "Thesis", "Default"
INLINE = "Default, artist not in the catalogue"


def compare(split: Split, contenders: Mapping[str, Contender]) -> dict[str, Answers]:
    test, truth = split.test.songs.tolist(), split.test.languages
    thesis, default = contenders[THESIS], contenders[DEFAULT]
    return {
        "Only which fields are missing": _by_missing_fields(split),
        "Lingua on the title": _by_title(split),
        "Text alone, untrained": Answers.of(untrained_model(), test, truth),
        THESIS: thesis.answer(split.test),
        "Thesis, title and artist only": Answers.of(
            thesis.model, list(map(Song.title_and_artist, test)), truth
        ),
        DEFAULT: default.answer(split.test),
        INLINE: Answers.of(default.model, list(map(Song.inline, test)), truth),
        "Default, title and artist only": Answers.of(
            default.model, list(map(Song.title_and_artist, test)), truth
        ),
    }


def _by_missing_fields(split: Split) -> Answers:
    train, test = (
        [[bool(getattr(song, name)) for name in Song._fields if name != "context"] for song in part.songs]
        for part in (split.train, split.test)
    )
    tree = DecisionTreeClassifier(random_state=0).fit(train, split.train.languages)
    confidence = tree.predict_proba(test).max(axis=1)
    return Answers(split.test.languages, tree.predict(test), confidence, np.ones(len(test), np.bool_))


def _by_title(split: Split) -> Answers:
    found = [
        next(((language, value) for (group, language), value in values if group == GROUPS[0]), ("", 0.0))
        for values in values_of([Song(song.title) for song in split.test.songs])
    ]
    predicted, confidence = map(np.array, zip(*found, strict=True))
    return Answers(split.test.languages, predicted, confidence, np.ones(len(found), np.bool_))


def section(answers: Mapping[str, Answers]) -> Section:
    header = (
        "Method",
        "Accuracy",
        f"Dropped for {TARGET_ACCURACY:.1%}",
        "Answered",
        "Precision",
        "Mean confidence",
    )
    rows: list[list[Cell]] = [
        [
            name,
            share(own.right),
            own.dropped(),
            share(own.answered),
            share(own.right[own.answered]),
            float(own.confidence.mean()),
        ]
        for name, own in answers.items()
    ]
    truth = answers[DEFAULT].truth
    commonest = np.unique(truth, return_counts=True)[1].max() / len(truth)
    notes = (
        "Accuracy is with no abstention. Answered and precision are with each method's default settings. A "
        "calibrated method's mean confidence is close to its accuracy.",
        f"Always answering the commonest language would score {commonest:.3f}. If the first row is well "
        "above that, which fields a song has gives its language away in this catalogue. The rows with title "
        "and artist only cannot gain from that.",
        "Lingua stands in for the thesis's commercial detector. It chooses among all of its 75 languages.",
    )
    return Section("The methods", notes, table=Table("methods", header, rows))
