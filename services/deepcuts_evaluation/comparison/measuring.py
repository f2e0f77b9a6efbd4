"""Measures each ranker's lists for the cases of a split."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from deepcuts.errors import InvalidArgument
from deepcuts_core.catalogue.catalogue import Catalogue
from deepcuts_core.ingest.track_lists import read_track_lists
from deepcuts_core.kernels.arrays import Floats, Ints
from deepcuts_core.metrics import holdout
from deepcuts_core.metrics.ranking import CUTOFF, Estimate, coverage, long_tail, self_information
from deepcuts_evaluation.comparison.split import CASE_COLUMN, Split

_RESAMPLES = 200


@dataclass(frozen=True)
class Measured:
    # By metric, a value for each case.
    values: Mapping[str, Floats]
    coverage: float
    # The coverage of each bootstrap resample of the cases, which are the same for every ranker.
    coverage_resamples: Floats
    discovery: float | None

    def coverage_estimate(self, baseline: "Measured | None" = None) -> Estimate:
        """A bootstrap resample always covers fewer tracks, so the interval is re-centred on the value."""
        value = self.coverage - (baseline.coverage if baseline else 0)
        draws = self.coverage_resamples - (baseline.coverage_resamples if baseline else 0)
        low, middle, high = np.quantile(draws, [0.025, 0.5, 0.975]).tolist()
        return Estimate(value, value + low - middle, value + high - middle)


def measure(
    catalogue: Catalogue, split: Split, lists: Sequence[Sequence[int]], discovery: float | None
) -> Measured:
    """Popularity is that of the seen baskets. A row of -1 is a track that the catalogue lacks."""
    listeners: Ints = np.bincount(split.seen.baskets.indices, minlength=split.seen.baskets.shape[1]).astype(
        np.int32
    )
    scores = holdout.score_lists(lists, list(split.cases.values()), long_tail(listeners))
    information = self_information(listeners, split.seen.baskets.shape[0])
    known = [[row for row in rows if row >= 0] for rows in lists]
    novelty = np.array([information[rows].mean() if rows else np.nan for rows in known])
    values = {
        "NDCG": scores.ndcg,
        "Recall": scores.recall,
        "Tail recall": scores.tail_recall,
        "Novelty": novelty,
    }
    resamples = np.random.default_rng(0).integers(len(known), size=(_RESAMPLES, len(known)))
    draws = [coverage(map(known.__getitem__, cases), catalogue.track_count) for cases in resamples.tolist()]
    return Measured(values, coverage(known, catalogue.track_count), np.array(draws), discovery)


def lists_from_file(
    catalogue: Catalogue, split: Split, path: Path, encoding: str | None
) -> tuple[list[list[int]], list[str]]:
    """Another system's lists, without seeds and repeats, and what was odd about them."""
    given = read_track_lists(path, CASE_COLUMN, encoding)
    if not given.keys() & split.cases.keys():
        raise InvalidArgument(f"{path} has none of the split's case ids. They are in its seeds.parquet")
    lists, unknown = [], 0
    for case_id, case in split.cases.items():
        rows = (catalogue.row(track_id) for track_id in dict.fromkeys(given.get(case_id, ())))
        lists.append(
            [-1 if row is None else row for row in rows if row is None or row not in case.seeds][:CUTOFF]
        )
        unknown += lists[-1].count(-1)
    oddities = {
        "cases have no list, and score 0": len(split.cases.keys() - given.keys()),
        "lists belong to no case, and were ignored": len(given.keys() - split.cases.keys()),
        "recommended tracks are not in the catalogue, and count as misses": unknown,
    }
    return lists, [f"{path.name}: {count:,} {what}." for what, count in oddities.items() if count]
