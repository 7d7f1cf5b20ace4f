"""A target, and how it is judged."""

import functools
import statistics
from collections.abc import Callable
from dataclasses import dataclass

Measure = Callable[[], float]

# With nine rounds, the second lowest and second highest ratio bound the median at 96%.
ROUNDS = 9
# For costly trials. The lowest and the highest of five bound it at 94%.
FEW_ROUNDS = 5


class UnavailableError(Exception):
    """A peer is not installed."""


@dataclass(frozen=True)
class Estimate:
    ratio: float
    interval: tuple[float, float] | None
    ours: float
    peer: float
    note: str = ""


@dataclass(frozen=True)
class Row:
    """The ratio must be at least `least` and at most `most`, where they are given."""

    name: str
    estimate: Callable[[], Estimate]
    unit: str
    least: float | Callable[[], float] | None = None
    most: float | None = None


class Rounds:
    """Sides that are measured one after another in each round, so that drift hits all alike.

    They run when the first row asks, and later rows share them. A side that fails takes only its
    own rows with it.
    """

    def __init__(self, sides: dict[str, Measure], rounds: int = ROUNDS) -> None:
        self._sides = sides
        self._rounds = rounds
        self._errors: dict[str, Exception] = {}

    def ratio(self, ours: str, peer: str) -> Callable[[], Estimate]:
        return lambda: _median_ratio(self._values_of(ours), self._values_of(peer))

    def _values_of(self, side: str) -> list[float]:
        values = self._values[side]
        if side in self._errors:
            raise self._errors[side]
        return values

    @functools.cached_property
    def _values(self) -> dict[str, list[float]]:
        values: dict[str, list[float]] = {side: [] for side in self._sides}
        for number in range(self._rounds):
            working = [side for side in self._sides if side not in self._errors]
            for side in working[:: 1 if number % 2 else -1]:
                try:
                    values[side].append(self._sides[side]())
                except Exception as error:
                    self._errors[side] = error
                if len(self._errors) == len(self._sides) - 1:  # No ratio is left to take.
                    self._errors = dict.fromkeys(self._sides, self._errors[side]) | self._errors
                    return values
        return values


def _median_ratio(ours: list[float], peer: list[float]) -> Estimate:
    ratios = sorted(mine / theirs for mine, theirs in zip(ours, peer, strict=True))
    outer = int(len(ratios) >= ROUNDS)
    interval = (ratios[outer], ratios[-1 - outer]) if len(ratios) >= FEW_ROUNDS else None
    median = statistics.median
    return Estimate(median(ratios), interval, median(ours), median(peer))


@dataclass(frozen=True)
class Comparison:
    """A row with rounds of its own, whose ratio is `ours` divided by `peer`."""

    name: str
    ours: Measure
    peer: Measure
    unit: str
    least: float | None = None
    most: float | None = None
    rounds: int = ROUNDS  # 1 for what hardly varies, or is itself a total over many trials.

    def estimate(self) -> Estimate:
        rounds = Rounds({"ours": self.ours, "peer": self.peer}, self.rounds)
        return rounds.ratio("ours", "peer")()


@dataclass(frozen=True)
class Verdict:
    name: str
    estimate: Estimate
    unit: str
    least: float | None
    most: float | None

    @property
    def met(self) -> bool:
        ratio, least, most = self.estimate.ratio, self.least, self.most
        return (least is None or ratio >= least) and (most is None or ratio <= most)

    def __str__(self) -> str:
        found = self.estimate
        bounds = ((">=", self.least), ("<=", self.most))
        target = " ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)
        outcome = ("met" if self.met else "MISSED") if target else ""
        interval = "[{:.2f}, {:.2f}]".format(*found.interval) if found.interval else ""
        return (
            f"{self.name:<60} {found.ratio:6.2f} {interval:<14}  {target:<8} {outcome:<7}"
            f"{found.ours:.4g} / {found.peer:.4g} {self.unit}  {found.note}"
        ).rstrip()


def judge(row: Row | Comparison) -> Verdict:
    estimate = row.estimate()
    least = row.least() if callable(row.least) else row.least
    return Verdict(row.name, estimate, row.unit, least, row.most)
