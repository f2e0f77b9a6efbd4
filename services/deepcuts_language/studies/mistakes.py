"""Scores by language, confusions, thresholds and disagreements (the thesis's 5.3 to 5.6)."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.axes import Axes
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from deepcuts_core.kernels.arrays import Mask
from deepcuts_core.reports import plots
from deepcuts_core.reports.report import Cell, Section, Table
from deepcuts_language.studies import paper
from deepcuts_language.studies.answers import Answers, share
from deepcuts_language.training.examples import Examples

_MOST_PLOTTED = 16
_MOST_DISAGREEMENTS = 500
_CALIBRATION_EDGES = (0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 1)


def by_size(own: Answers) -> list[str]:
    return [language for language, _ in Counter(own.truth.tolist()).most_common()]


def per_language(name: str, own: Answers) -> Iterator[Section]:
    languages, slug = by_size(own), name.lower()

    def scores(kept: Mask) -> list[list[Cell]]:
        if not kept.any():
            return [[None] * len(languages)] * 4
        found = precision_recall_fscore_support(
            own.truth[kept], own.predicted[kept], labels=languages, zero_division=np.nan
        )
        return [*(values.tolist() for values in found[:3]), found[3].astype(int).tolist()]

    measures = ("Precision", "Recall", "F-score", "Songs")
    header = ("Language", *measures, *(f"{measure}, answered" for measure in measures))
    rows = list(zip(languages, *scores(np.ones_like(own.answered)), *scores(own.answered), strict=True))
    note = "First with no abstention, and then for the songs that it answers by default."
    table = Table(f"{slug}-languages", header, rows, len(rows) > _MOST_PLOTTED)
    yield Section(f"{name}: each language (sections 5.3 and 5.4)", [note], table=table)

    languages += sorted(set(own.predicted.tolist()) - set(languages))
    counts = confusion_matrix(own.truth, own.predicted, labels=languages)
    shown = languages[:_MOST_PLOTTED]

    def draw(axes: Axes) -> None:
        shares = (counts / counts.sum(axis=1, keepdims=True).clip(1))[: len(shown), : len(shown)]
        axes.pcolormesh(shares**0.5, cmap="Blues", vmin=0, vmax=1)
        for (row, column), value in np.ndenumerate(shares):
            colour, count = "white" if value > 0.4 else plots.INK, str(counts[row, column] or "")
            axes.text(column + 0.5, row + 0.5, count, ha="center", va="center", color=colour, size=8)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(np.arange(len(shown)) + 0.5, shown)
        axes.invert_yaxis()
        axes.grid(False)

    matrix = [[language, *row] for language, row in zip(languages, counts.tolist(), strict=True)]
    table = Table(f"{slug}-confusion", ("Label", *languages), matrix, folded=True)
    yield Section(f"{name}: confusion matrix", figure=plots.svg(draw, "Answer", "Label"), table=table)


def curves(answers: Mapping[str, Answers]) -> str:
    def draw(axes: Axes) -> None:
        for name, own in answers.items():
            kept, accuracy = own.curve()
            # Among the first few songs, one error would set the scale.
            shown = np.flatnonzero(kept >= 0.1)
            shown = np.append(shown[:: len(shown) // 300 + 1], shown[-1])
            axes.plot(kept[shown], accuracy[shown], label=name)
        axes.legend()

    return plots.svg(draw, "Share of songs kept", "Accuracy")


def thresholds(answers: Mapping[str, Answers]) -> Section:
    def kept_at(threshold: float) -> Iterator[Cell]:
        for own in answers.values():
            kept = own.confidence >= threshold - 1e-6
            yield from (share(kept), share(own.right[kept]))

    header = [
        "Threshold",
        *(f"{name}: {what}" for name in (*answers, "Thesis, on its data") for what in ("kept", "accuracy")),
    ]
    rows = [[threshold, *kept_at(threshold), *theirs] for threshold, theirs in paper.THRESHOLDS.items()]
    return Section(
        "Thresholds (section 5.4)", figure=curves(answers), table=Table("thresholds", header, rows)
    )


def calibration(answers: Mapping[str, Answers]) -> Section:
    rows = []
    for name, own in answers.items():
        bins = np.digitize(own.confidence, _CALIBRATION_EDGES[1:-1])
        for at in np.unique(bins).tolist():
            span, inside = f"{_CALIBRATION_EDGES[at]} to {_CALIBRATION_EDGES[at + 1]}", bins == at
            confidence = float(own.confidence[inside].mean())
            rows.append((span, int(inside.sum()), confidence, share(own.right[inside]), name))
    table = Table("calibration", ("Confidence", "Songs", "Mean confidence", "Accuracy", "Method"), rows)
    return Section("Default: calibration", table=table)


def disagreements(test: Examples, answers: Mapping[str, Answers]) -> Section:
    rows: list[list[Cell]] = []
    for name, own in answers.items():
        places = np.flatnonzero(own.answered & ~own.right)
        for at in places[np.argsort(-own.confidence[places])][:_MOST_DISAGREEMENTS].tolist():
            song, verdict = (
                test.songs[at],
                (str(own.truth[at]), str(own.predicted[at]), float(own.confidence[at])),
            )
            rows.append([name, test.track_ids[at], song.artist, song.title, *verdict])
    note = (
        f"Held-out songs that a method answers against their label, up to {_MOST_DISAGREEMENTS} each, for "
        f"you to review: {len(rows):,} in all. In about half of the cases that the thesis inspected, the "
        "label was wrong."
    )
    header = ("Method", "Track id", "Artist", "Title", "Label", "Answer", "Confidence")
    return Section(
        "Confident disagreements (section 5.5)", [note], table=Table("disagreements", header, rows, True)
    )


UNSEEN = "Languages unseen in training (section 5.6)"


def unseen(known: Mapping[str, Answers], unseen_answers: Mapping[str, Answers]) -> Section:
    rows: list[list[Cell]] = []
    for answers, trained in ((unseen_answers, "no"), (known, "yes")):
        first = next(iter(answers.values()))
        for language in ("All", *by_size(first)):
            own = (first.truth == language) | (language == "All")
            rows.append(
                [language, trained, int(own.sum()), *(share(one.answered[own]) for one in answers.values())]
            )
    header = ("Language", "Trained on", "Songs", *(f"{name}: labelled" for name in known))
    note = "The share of songs that get a label by default. Every label for an unseen language is wrong."
    return Section(UNSEEN, [note], table=Table("unseen", header, rows))
