"""Ratios of medians, and their intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from headrace._stats.intervals import Floats
from headrace._stats.samples import Sample

_RISK = 0.05
# Disturbed trials are alike if the shares of time that they lost differ by no more than this.
_MOST_UNLIKE = 0.1


@dataclass(frozen=True)
class Ratio:
    """Its bounds are NaN unless each side has two values that count.

    `margin` is the half-width of Welch's interval on the logarithms, where that was taken.
    """

    value: float
    low: float
    high: float
    margin: float = math.nan

    @property
    def is_clear(self) -> bool:
        return self.low > 1 or self.high < 1


def ratio_of(sample: Sample, base: Sample, comparisons: int = 1) -> Ratio:
    """The intervals of `comparisons` such ratios all hold together at 95% (Bonferroni)."""
    return product_of([(sample, 1), (base, -1)], comparisons)


def product_of(factors: Sequence[tuple[Sample, int]], comparisons: int = 1) -> Ratio:
    """Multiply the medians of samples, each raised to its power.

    The interval is Welch's on the logarithms, since it needs only two trials. It is stretched to
    hold the value, so that no verdict is at odds with the medians that are shown beside it.
    """
    risk = _RISK / comparisons
    value = _product([(sample.median, power) for sample, power in factors])
    sides = [(sample.sound, power) for sample, power in factors]
    if len(paired := _paired(factors)) > min(len(values) for values, _ in sides):
        sides = [(paired, 1)]
    if min(len(values) for values, _ in sides) < 2:
        return Ratio(value, math.nan, math.nan)

    margin = math.nan
    if all(values.all() for values, _ in sides):
        centre, margin = _sum_of_means([power * np.log(values) for values, power in sides], risk)
        with np.errstate(over="ignore"):
            low, high = np.exp([centre - margin, centre + margin]).tolist()
    else:  # Zero has no logarithm, so each side gets its own interval, and their ends are joined.
        ends = [(_span(values, risk / len(sides)), power) for values, power in sides]
        low = _product([(span[power < 0], power) for span, power in ends])
        high = _product([(span[power > 0], power) for span, power in ends])
    if not any(np.ptp(values) for values, _ in sides):  # Logarithms would blur an exact ratio.
        low = high = _product([(values[0], power) for values, power in sides])
    return Ratio(value, min(low, value), max(high, value), margin)


def _product(factors: Sequence[tuple[float, int]]) -> float:
    """Zero against zero is no change."""
    above = math.prod(float(value) ** power for value, power in factors if power > 0)
    below = math.prod(float(value) ** -power for value, power in factors if power < 0)
    return above / below if below else math.inf if above else 1.0


def _paired(factors: Sequence[tuple[Sample, int]]) -> Floats:
    """Return the product in each round whose trials were all sound, or all disturbed alike."""
    if sum(power for _, power in factors):  # Only in a ratio does a disturbance cancel.
        return np.empty(0)
    places = [dict(zip(each.rounds, range(len(each.rounds)), strict=True)) for each, _ in factors]
    shared = [name for name in places[0] if all(name in each for each in places)]
    losses, terms = [], []
    for (sample, power), place in zip(factors, places, strict=True):
        rows = [place[name] for name in shared]
        if not sample.values[rows].all():
            return np.empty(0)
        losses.append(sample.loss[rows])
        terms.append(sample.values[rows] ** power)
    products: Floats = np.prod(terms, axis=0)[np.ptp(losses, axis=0) <= _MOST_UNLIKE]
    return products


def _span(values: Floats, risk: float) -> tuple[float, float]:
    centre, margin = _sum_of_means([values], risk)
    return max(centre - margin, 0), centre + margin


def _sum_of_means(sides: Sequence[Floats], risk: float) -> tuple[float, float]:
    """Return it and its margin, by Welch."""
    from scipy.special import stdtrit

    total = sum(float(side.mean()) for side in sides)
    variances = [float(side.var(ddof=1)) / len(side) for side in sides]
    if not (variance := sum(variances)):
        return total, 0.0
    shares = (
        (each / variance) ** 2 / (len(side) - 1)
        for each, side in zip(variances, sides, strict=True)
    )
    return total, -float(stdtrit(1 / sum(shares), risk / 2)) * math.sqrt(variance)


def repeats_to_see(change: float, samples: Sequence[Sample], comparisons: int) -> int:
    """Return the trials a side that show a `change` of the log ratio four times in five."""
    variance = sum(float(np.log(sample.sound).var(ddof=1)) for sample in samples)
    luck = NormalDist().inv_cdf(0.8)
    critical = NormalDist().inv_cdf(1 - _RISK / comparisons / 2)
    # The last term makes up for Student's distribution being wider than the normal one.
    return math.ceil(variance * ((critical + luck) / change) ** 2 + critical**2 / 2)
