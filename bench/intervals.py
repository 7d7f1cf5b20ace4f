"""How often a ratio's 95% interval holds the truth, on simulated trials."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.comparison import Comparison
from headrace._stats.ratios import ratio_of
from headrace._stats.samples import PointTrials

_RUNS = 2500
# 95%, less what chance takes off so many runs once in a hundred times.
_LEAST = 0.94
_TRUTH = 1.02
_Noise = Callable[[np.random.Generator, str], float]


@dataclass(frozen=True)
class _Case:
    """The ratio is that of a to b. `noise` is in percent, and `groups` are those of a round."""

    noise: _Noise = lambda random, _: random.normal()
    groups: tuple[str, ...] = ("ab",)
    missing: float = 0
    disturbed: float = 0

    def trials(self, random: np.random.Generator, rounds: int, run: int) -> list[list[Any]]:
        rows: dict[str, list[Any]] = {name: [] for name in "abl"}
        for number, members in enumerate(self.groups * rounds):
            level, group = random.choice([1, 3]), run * 1000 + number
            for name in members:
                lost = random.uniform(0.1, 0.4) * (random.random() < self.disturbed)
                speed = level * (1 - lost) * math.exp(self.noise(random, name) / 100)
                row = {"speed": speed * (_TRUTH if name == "a" else 1), "group": group}
                row |= {"disturbed": lost > 0, "disturbed_share": lost}
                rows[name] += [row] * (random.random() >= self.missing)
        return list(rows.values())


def _outliers(random: np.random.Generator, _: str) -> float:
    return random.normal() - random.exponential(15) * (random.random() < 0.1)


_CASES = {
    "normal noise": _Case(),
    "heavy tails": _Case(lambda random, _: random.standard_t(2)),
    "outliers": _Case(_outliers),
    "unequal noise": _Case(lambda random, name: random.normal(0, 5 if name == "a" else 1)),
    "linked": _Case(lambda random, name: random.normal(0, 5 if name == "a" else 1), ("al", "bl")),
    "linked outliers": _Case(_outliers, ("al", "bl")),
    "missing trials": _Case(missing=0.15),
    "disturbed trials": _Case(disturbed=0.2),
}


def _covered(case: _Case, rounds: int) -> float:
    """A ratio with no interval claims nothing, and counts on neither side."""
    random = np.random.default_rng(rounds)
    rows = [each for run in range(_RUNS) for each in case.trials(random, rounds, run)]
    points = PointTrials.of_each(rows)
    pairs = zip(points[::3], points[1::3], strict=True)
    ratios = (ratio_of(a.sample("speed"), b.sample("speed")) for a, b in pairs)
    return float(np.mean([each.low <= _TRUTH <= each.high for each in ratios if each.low >= 0]))


COMPARISONS = [
    Comparison(
        f"coverage, {name}, {rounds} groups",
        functools.partial(_covered, case, rounds),
        lambda: 1,
        "of the intervals",
        least=_LEAST,
        rounds=1,
    )
    for name, case in _CASES.items()
    for rounds in (6, 15)
]
