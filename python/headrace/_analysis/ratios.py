"""Intervals on the ratio of two sets of measurements: Welch's, on their logarithms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headrace._analysis.intervals import Floats

# A count of zero has no logarithm.
LEAST_COUNT = 0.5
_RISK = 0.05
_ANGLES = 2**15


@dataclass(frozen=True)
class Ratio:
    """A ratio of geometric means. Its bounds are NaN unless each side has two values."""

    value: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        return self.low > 1 or self.high < 1


def ratio_of(values: Floats, base: Floats, comparisons: int = 1) -> Ratio:
    """The intervals of `comparisons` such ratios all hold together at 95% (Bonferroni)."""
    return product_of([(values, 1), (base, -1)], comparisons)


def product_of(factors: Sequence[tuple[Floats, int]], comparisons: int = 1) -> Ratio:
    """Multiply the geometric means of independent sets of values, each raised to its power."""
    sides = [power * np.log(values) for values, power in factors]
    total = sum(float(side.mean()) for side in sides)
    if min(map(len, sides)) < 2:
        return Ratio(math.exp(total), math.nan, math.nan)
    variances = [float(side.var(ddof=1)) / len(side) for side in sides]
    margin = 0.0
    if variance := sum(variances):
        shares = (
            (each / variance) ** 2 / (len(side) - 1)
            for each, side in zip(variances, sides, strict=True)
        )
        margin = _critical_t(1 / sum(shares), _RISK / comparisons) * math.sqrt(variance)
    with np.errstate(over="ignore"):
        low, high = np.exp([total - margin, total + margin]).tolist()
    return Ratio(math.exp(total), low, high)


def _critical_t(freedom: float, risk: float) -> float:
    """Return the value that |t| exceeds with the probability `risk`.

    With t = sqrt(freedom) / tan(angle), the density is proportional to sin(angle)^(freedom - 1).
    """
    angles = np.linspace(0, math.pi / 2, _ANGLES + 1)
    density = np.sin((angles[:-1] + angles[1:]) / 2) ** (freedom - 1)
    tails = np.append(0, np.cumsum(density))
    return math.sqrt(freedom) / math.tan(np.interp(risk * tails[-1], tails, angles))
