"""The one way to a ratio and its interval."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean
from typing import Literal, NamedTuple

from headrace._stats.pairing import paired_steps
from headrace._stats.samples import Sample

Pairing = Literal["paired", "linked", "unpaired"]
PAIRED: Pairing = "paired"
LINKED: Pairing = "linked"
UNPAIRED: Pairing = "unpaired"

_RISK = 0.05
_LARGEST_EXPONENT = 700


@dataclass(frozen=True)
class Ratio:
    """Its bounds are NaN unless each side has two values that count.

    Where the interval was taken on logarithms, `margin` is its half-width there, and `scatter` the
    variance that the logarithm would have with one repeat.
    """

    value: float
    low: float
    high: float
    margin: float = math.nan
    scatter: float = math.nan
    pairing: Pairing = UNPAIRED

    @property
    def is_clear(self) -> bool:
        return self.low > 1 or self.high < 1


class _Mean(NamedTuple):
    value: float
    variance: float
    freedom: int
    size: int


def ratio_of(sample: Sample, base: Sample, comparisons: int = 1) -> Ratio:
    """The intervals of `comparisons` such ratios all hold together at 95% (Bonferroni)."""
    return product_of([(sample, 1), (base, -1)], comparisons)


def product_of(factors: Sequence[tuple[Sample, int]], comparisons: int = 1) -> Ratio:
    """Multiply samples, each raised to its power: within their groups if they can be paired."""
    risk = _RISK / comparisons
    of_medians = _product([(sample.median, power) for sample, power in factors])
    terms = [sorted(steps.values()) for steps in paired_steps(factors)]
    if not terms:
        return _unpaired(factors, of_medians, risk)
    pairing = PAIRED if len(terms) == 1 else LINKED
    if not any(sample.varies for sample, _ in factors):  # Logarithms would blur an exact ratio.
        return Ratio(of_medians, of_medians, of_medians, 0, 0, pairing)
    # One wild trial must not set the value, even where there are too few to trim the interval.
    cuts = [max(_cut(len(term)), len(term) > 2) for term in terms]
    value = _exp(sum(_mean(term, cut).value for term, cut in zip(terms, cuts, strict=True)))
    return _around(value, [_mean(term, _cut(len(term))) for term in terms], risk, pairing)


def _cut(pairs: int) -> int:
    """Return how many to trim at each end: towards a fifth, which outliers need.

    With fewer than ten pairs, a trimmed interval holds the truth only 92 to 94% of the time.
    """
    return max(pairs // 5 - 1, 0)


def _unpaired(factors: Sequence[tuple[Sample, int]], value: float, risk: float) -> Ratio:
    """Welch's interval on the logarithms, since it needs only two trials."""
    sides = [(sorted(sample.sound.tolist()), power) for sample, power in factors]
    if min(len(values) for values, _ in sides) < 2:
        return Ratio(value, math.nan, math.nan)
    margin = math.nan
    if all(values[0] == values[-1] for values, _ in sides):
        low = high = _product([(values[0], power) for values, power in sides])
        margin = 0 if all(values[0] for values, _ in sides) else margin
    elif all(values[0] for values, _ in sides):
        logs = [sorted(power * math.log(each) for each in values) for values, power in sides]
        return _around(value, list(map(_mean, logs)), risk, UNPAIRED)
    else:  # Zero has no logarithm, so each side gets its own interval, and their ends are joined.
        ends = [(_span(_mean(values), risk / len(sides)), power) for values, power in sides]
        low = _product([(span[power < 0], power) for span, power in ends])
        high = _product([(span[power > 0], power) for span, power in ends])
    return Ratio(value, min(low, value), max(high, value), margin, margin)


def _around(value: float, means: Sequence[_Mean], risk: float, pairing: Pairing) -> Ratio:
    """A ratio of medians can lie outside Welch's interval, which then is stretched to hold it."""
    centre, margin = sum(mean.value for mean in means), _margin(means, risk, pairing)
    low, high = min(_exp(centre - margin), value), max(_exp(centre + margin), value)
    return Ratio(
        value, low, high, margin, sum(each.variance * each.size for each in means), pairing
    )


def _mean(ordered: Sequence[float], cut: int = 0) -> _Mean:
    """Trim `cut` values at each end. The variance is Yuen's, widened to keep its coverage.

    From 15 values on it is a little wider still: a run that `precision` ends is more likely to end
    while its spread looks small, which would cost a hundredth of the coverage.
    """
    kept = ordered[cut : len(ordered) - cut]
    clipped = [*[kept[0]] * cut, *kept, *[kept[-1]] * cut]
    centre, freedom = fmean(clipped), len(kept) - 1
    squares = math.fsum((each - centre) ** 2 for each in clipped)
    divisor = freedom - min((cut - 1) / 2, 3) if cut else len(kept)
    variance = squares / (freedom * divisor) if freedom else math.nan
    return _Mean(fmean(kept), variance, freedom, len(ordered))


def _margin(means: Sequence[_Mean], risk: float, pairing: Pairing = UNPAIRED) -> float:
    """Of their sum, by Welch and Satterthwaite."""
    from scipy.special import stdtrit

    if not (variance := sum(mean.variance for mean in means)):
        return 0.0
    freedom = 1 / sum((mean.variance / variance) ** 2 / mean.freedom for mean in means)
    if pairing == LINKED:  # Six groups with unequal noise fall short of 95% otherwise.
        freedom = math.floor(freedom + 1e-9)
    return -float(stdtrit(freedom, risk / 2)) * math.sqrt(variance)


def _span(mean: _Mean, risk: float) -> tuple[float, float]:
    margin = _margin([mean], risk)
    return max(mean.value - margin, 0), mean.value + margin


def _exp(exponent: float) -> float:
    return math.exp(exponent) if exponent < _LARGEST_EXPONENT else math.inf


def _product(factors: Sequence[tuple[float, int]]) -> float:
    """Zero against zero is no change."""
    above = math.prod(float(value) ** power for value, power in factors if power > 0)
    below = math.prod(float(value) ** -power for value, power in factors if power < 0)
    return above / below if below else math.inf if above else 1.0


def repeats_to_see(change: float, ratio: Ratio, comparisons: int) -> int:
    """Return the repeats that show a `change` of the log ratio four times in five."""
    luck = NormalDist().inv_cdf(0.8)
    critical = NormalDist().inv_cdf(1 - _RISK / comparisons / 2)
    # The last term makes up for Student's distribution being wider than the normal one.
    return math.ceil(ratio.scatter * ((critical + luck) / change) ** 2 + critical**2 / 2)


def how_taken(pairings: Iterable[str]) -> str:
    """Say in a sentence or two what ratios rest on."""
    kinds = set(pairings)
    unpaired = (
        "ratios are unpaired: they are of medians, with Welch's interval, and drift of the machine "
        "can look like a difference."
    )
    if kinds <= {UNPAIRED}:
        return f"The {unpaired}"
    linked = ", some through a third point that links their groups" * (LINKED in kinds)
    paired = f"Ratios are paired: each is taken between trials that ran side by side{linked}."
    return paired + f" Where too few did, {unpaired}" * (UNPAIRED in kinds)
