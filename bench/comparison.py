"""A target, and how it is judged."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass

Measure = Callable[[], float]

# With nine rounds, the second lowest and second highest ratio bound the median at 96%.
ROUNDS = 9


class UnavailableError(Exception):
    """A peer is not installed."""


@dataclass(frozen=True)
class Comparison:
    """`ours` divided by `peer` must be at least `least` or at most `most`, if one is given."""

    name: str
    ours: Measure
    peer: Measure
    unit: str
    least: float | None = None
    most: float | None = None
    once: bool = False  # For what is itself a count or a total over many trials.


@dataclass(frozen=True)
class Verdict:
    comparison: Comparison
    ours: float
    peer: float
    ratios: list[float]

    @property
    def ratio(self) -> float:
        return statistics.median(self.ratios)

    @property
    def met(self) -> bool:
        least, most = self.comparison.least, self.comparison.most
        return (least is None or self.ratio >= least) and (most is None or self.ratio <= most)

    def __str__(self) -> str:
        least, most = self.comparison.least, self.comparison.most
        target = f">= {least:g}" if least else f"<= {most:g}" if most else ""
        outcome = ("met" if self.met else "MISSED") if target else ""
        inner = self.ratios[1:-1]
        interval = f"[{inner[0]:.2f}, {inner[-1]:.2f}]" if inner else ""
        return (
            f"{self.comparison.name:<56} {self.ratio:6.2f} "
            f"{interval:<12}  {target:<8} {outcome:<7}"
            f"{self.ours:.4g} / {self.peer:.4g} {self.comparison.unit}"
        )


def judge(comparison: Comparison) -> Verdict:
    """Measure the two sides in turn, so that drift hits both alike."""
    ours: list[float] = []
    peer: list[float] = []
    for round_number in range(1 if comparison.once else ROUNDS):
        turns = [(ours, comparison.ours), (peer, comparison.peer)]
        for results, measure in turns[:: 1 if round_number % 2 else -1]:
            results.append(measure())
    ratios = sorted(mine / theirs for mine, theirs in zip(ours, peer, strict=True))
    return Verdict(comparison, statistics.median(ours), statistics.median(peer), ratios)
