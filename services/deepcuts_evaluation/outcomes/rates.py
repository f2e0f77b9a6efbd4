"""A rate over listens, with listeners as the independent observations. docs/outcomes.md has the formulas."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from deepcuts_core.kernels.arrays import Floats, Ints

ALPHA = 0.05


@dataclass(frozen=True)
class Rate:
    value: float
    listens: float
    # In rising order, with how far the rate would move without each, scaled for the jackknife.
    listeners: Ints
    influences: Floats
    variance: float
    # The variance if every listen were independent, below which no estimate is believed.
    least_variance: float
    # The number of independent listens that would tell as much.
    effective_listens: float
    degrees_of_freedom: float

    @classmethod
    def of(cls, listeners: Ints, hits: Floats, listens: Floats) -> "Rate":
        total, count = float(listens.sum()), len(listeners)
        value = float(hits.sum()) / total
        if count == 1:
            return cls(value, total, listeners, np.zeros(1), math.inf, 0.0, 0.0, 1.0)
        influences = (hits - value * listens) / (total - listens) * math.sqrt((count - 1) / count)
        # Kish's effective sample size: a few heavy listeners make it small, however many others there are.
        effective_listeners = total**2 / float(listens @ listens)
        if 0 < value < 1:
            least = value * (1 - value) / total
            variance = max(float(influences @ influences), least)
            effective_listens = value * (1 - value) / variance
        else:
            # Nothing shows how much listeners differ, so each counts as one listen.
            effective_listens, share = effective_listeners, 1 / (effective_listeners + 2)
            variance = least = share**2 * (1 - share)
        freedom = max(effective_listeners - 1, 1)
        return cls(value, total, listeners, influences, variance, least, effective_listens, freedom)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, with Student's t for the normal quantile."""
        if not self.effective_listens:
            return 0.0, 1.0
        pull = float(stdtrit(self.degrees_of_freedom, 1 - ALPHA / 2)) ** 2 / self.effective_listens
        centre = (self.value + pull / 2) / (1 + pull)
        reach = math.sqrt(pull * self.value * (1 - self.value) + pull**2 / 4) / (1 + pull)
        return min(max(centre - reach, 0.0), self.value), max(min(centre + reach, 1.0), self.value)


def p_value(one: Rate, other: Rate) -> float:
    """Of a two-sided t-test of the difference. Listeners who are in both count as pairs."""
    _, here, there = np.intersect1d(one.listeners, other.listeners, assume_unique=True, return_indices=True)
    covariance = float(one.influences[here] @ other.influences[there])
    variance = max(one.variance + other.variance - 2 * covariance, one.least_variance + other.least_variance)
    # A small arm whose rate is low by chance also looks too steady, so it gets the shared rate's variance.
    shared = (one.value * one.listens + other.value * other.listens) / (one.listens + other.listens)
    variance += sum(
        max(shared * (1 - shared) / own.effective_listens - own.variance, 0) for own in (one, other)
    )
    freedom = min(one.degrees_of_freedom, other.degrees_of_freedom)
    return 2 * float(stdtr(freedom, -abs(one.value - other.value) / math.sqrt(variance)))
