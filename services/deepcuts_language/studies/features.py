"""The thesis's studies of single features, their combinations and other classifiers (its 5.1 to 5.3)."""

from collections.abc import Callable, Collection
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.neighbors import KNeighborsClassifier

from deepcuts_core.kernels.arrays import Mask, Singles
from deepcuts_core.reports.report import Cell, Section, Table
from deepcuts_language.methods.inputs.listening import ListeningFeatures
from deepcuts_language.methods.thesis import GROUPS, VECTOR_GROUPS, Columns, values_of, vectors_of
from deepcuts_language.studies import paper
from deepcuts_language.studies.protocol import Split
from deepcuts_language.training.forests import forest

_BASE = GROUPS[:2]
_LEAST_COVERED = 20
_NOT_RUN = "not run: too few songs have it"
_SCORES = ("Accuracy", "Macro F-score")
_PAPER = "Thesis's accuracy, on its data"


class Part(NamedTuple):
    features: Singles
    languages: NDArray[np.str_]
    # By group, the songs that have it.
    covered: dict[str, Mask]


class FeatureStudies:
    def __init__(
        self, split: Split, listening: ListeningFeatures | None, most: int, progress: Callable[[str], None]
    ) -> None:
        parts = (
            split.train[np.sort(np.random.default_rng(0).permutation(len(split.train))[:most])],
            split.test,
        )
        songs = [part.with_listening(listening) for part in parts]
        values, vectors = list(map(values_of, songs)), list(map(vectors_of, songs))
        self._columns, self._progress = Columns.fit(values[0], vectors[0]), progress
        self._train, self._test = (
            Part(
                self._columns.matrix(own, its_vectors),
                part.languages,
                {
                    group: np.array([any(name[0] == group for name, _ in song) for song in own])
                    for group in GROUPS
                }
                | dict(zip(VECTOR_GROUPS, ~np.isnan(its_vectors[:, :, 0].T), strict=True)),
            )
            for part, own, its_vectors in zip(parts, values, vectors, strict=True)
        )
        self._present = [
            group
            for group in GROUPS
            if self._train.covered[group].sum() >= _LEAST_COVERED and self._test.covered[group].any()
        ]

    def _scores(self, model: BaseEstimator, groups: Collection[str], only: str = "") -> list[Cell]:
        self._progress(f"Fitting {type(model).__name__} to {', '.join(groups).lower()}")
        columns = self._columns.of(groups)
        if not columns:
            return [None, None]
        train, test = (part.covered[only] if only else slice(None) for part in (self._train, self._test))
        model.fit(self._train.features[:, columns][train], self._train.languages[train])
        truth, predicted = self._test.languages[test], model.predict(self._test.features[:, columns][test])
        return [float(np.mean(truth == predicted)), float(f1_score(truth, predicted, average="macro"))]

    def singles(self) -> Section:
        rows: list[list[Cell]] = []
        for group in GROUPS:
            coverage = float(np.concatenate([self._train.covered[group], self._test.covered[group]]).mean())
            is_run = group in self._present
            scores = self._scores(forest(), [group], group) if is_run else [None, None]
            rows.append([group, *scores, coverage, *paper.SINGLE_FEATURES[group], "" if is_run else _NOT_RUN])
        header = ("Feature", *_SCORES, "Coverage", _PAPER, "Thesis's coverage", "Note")
        note = (
            "Each forest learns from one feature, and is scored on the songs that have it. This study and "
            f"the next two learn from {len(self._train.languages):,} songs. The thesis's micro F-score "
            "equals accuracy."
        )
        return Section("Single features (section 5.1)", [note], table=Table("features", header, rows))

    def combinations(self) -> Section:
        further = [group for group in self._present if group not in _BASE]
        chosen = [groups for size in range(len(further) + 1) for groups in combinations(further, size)]
        rows: list[list[Any]] = [
            [
                " + ".join(("Base", *groups)),
                *self._scores(forest(), [*_BASE, *groups]),
                paper.combination(groups),
            ]
            for groups in chosen
        ]
        absent = [group.lower() for group in GROUPS if group not in (*self._present, *_BASE)]
        note = "Base is the song name and the album name. Missing values are imputed."
        note += f" Not run, for lack of data: combinations with {', '.join(absent)}." if absent else ""
        table = Table(
            "combinations", ("Combination", *_SCORES, _PAPER), sorted(rows, key=lambda row: -(row[1] or 0))
        )
        return Section("Combinations of features (section 5.2)", [note], table=table)

    def classifiers(self) -> Section:
        models = {
            "Random forest": forest(),
            # Its early stopping fails on a language with one song, and its defaults diverge on rare ones.
            "Gradient boosting": HistGradientBoostingClassifier(
                early_stopping=False, l2_regularization=1, random_state=0
            ),
            "kNN, K = 10": KNeighborsClassifier(10),
            "Logistic regression": LogisticRegression(max_iter=300),
        }
        rows = [
            [name, *self._scores(model, GROUPS), paper.CLASSIFIERS[name]] for name, model in models.items()
        ]
        note = (
            "On all features, unscaled, so genre distances weigh heavily in kNN and logistic regression. "
            "scikit-learn's histogram gradient boosting stands in for the thesis's XGBoost."
        )
        table = Table("classifiers", ("Classifier", *_SCORES, _PAPER), rows)
        return Section("Other classifiers (section 5.3)", [note], table=table)
