"""Adds up the stored outcomes by variant."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from deepcuts_core.catalogue.outcomes import COUNTS
from deepcuts_core.kernels.arrays import Floats, Ints, encode_sorted, numbers
from deepcuts_core.outcomes.ids import Origin, read_origin
from deepcuts_evaluation.outcomes.rates import Rate


class Arm(NamedTuple):
    variant: str
    listeners: int
    listens: int
    plays: int
    skips: int
    saves: int
    skip_rate: Rate
    save_rate: Rate
    # The listens of each algorithm and model, the most first.
    sources: list[tuple[Origin, int]]


def arms_of(outcomes: pa.Table) -> list[Arm]:
    """In order of variant."""
    origins, names = encode_sorted(outcomes["origin"])
    rows = {"origin": origins, "listener": encode_sorted(outcomes["user_id"])[0]}
    sums = (
        pa.table(rows | {name: outcomes[name] for name in COUNTS})
        .group_by(list(rows))
        .aggregate([(name, "sum") for name in COUNTS])
        .sort_by("origin")
    )
    listeners = numbers(sums["listener"])
    counts = np.array([numbers(sums[f"{name}_sum"]) for name in COUNTS], np.float64)
    starts = numbers(sums["origin"]).searchsorted(np.arange(len(names) + 1))
    by_variant: dict[str, dict[Origin, slice]] = defaultdict(dict)
    for at, origin in enumerate(map(read_origin, names.to_pylist())):
        if origin:
            by_variant[origin.variant][origin] = slice(starts[at], starts[at + 1])
    return [_arm(variant, spans, listeners, counts) for variant, spans in sorted(by_variant.items())]


def _arm(variant: str, spans: dict[Origin, slice], all_listeners: Ints, counts: Floats) -> Arm:
    rows = np.r_[tuple(spans.values())]
    listeners, owners = np.unique(all_listeners[rows], return_inverse=True)
    plays, skips, saves, listens = (
        np.bincount(owners, own).astype(np.float64) for own in (*counts[:, rows], _listens(counts[:, rows]))
    )
    sources = [(origin, int(_listens(counts[:, span]).sum())) for origin, span in spans.items()]
    return Arm(
        variant,
        len(listeners),
        listens=int(listens.sum()),
        plays=int(plays.sum()),
        skips=int(skips.sum()),
        saves=int(saves.sum()),
        skip_rate=Rate.of(listeners, skips, listens),
        save_rate=Rate.of(listeners, saves, listens),
        sources=sorted(sources, key=lambda source: (-source[1], source[0])),
    )


def _listens(counts: Floats) -> Floats:
    """A save may come with no play, so a listener has at least as many listens as saves."""
    plays, skips, saves = counts
    listens: Floats = np.maximum(plays + skips, saves)
    return listens
