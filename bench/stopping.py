"""How often an interval holds the truth when `precision` has ended the run, by simulation."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bench.comparison import Comparison
from headrace._schema.keys.goal import MOST_ROUNDS_WITHOUT_BUDGET
from headrace._stats.gate import median_interval
from headrace._stats.precision import margin_of, next_look
from headrace._stats.ratios import ratio_of
from headrace._stats.samples import Sample

_PRECISION = 0.02
_REPEATS = 6
_TRUE_RATIO = 1.02
_RUNS = 4000
_SHAPE = (2, MOST_ROUNDS_WITHOUT_BUDGET)

# Gives the logarithms of two points' errors in each round, of about this size.
Noise = Callable[[np.random.Generator, float], Any]


def _normal(chance: np.random.Generator, size: float) -> Any:
    return chance.normal(0, size, _SHAPE)


def _heavy_tails(chance: np.random.Generator, size: float) -> Any:
    """Student's with two degrees of freedom has no variance."""
    return 0.6 * size * chance.standard_t(2, _SHAPE)


def _moving_states(chance: np.random.Generator, size: float) -> Any:
    """A state lasts five rounds or so. The slow one halves the speed, and is noisier.

    In a round in which it changes, one trial gets more of the new state than the other.
    """
    moves = chance.random(_SHAPE[1]) < 0.2
    is_slow = (np.cumsum(moves) + chance.integers(2)) % 2
    slow_share = is_slow + moves * chance.uniform(-0.1, 0.1, _SHAPE)
    return chance.normal(0, size, _SHAPE) * (0.6 + 0.6 * is_slow) - np.log(2) * slow_share


NOISES: dict[str, Noise] = {
    "normal noise": _normal,
    "heavy tails": _heavy_tails,
    "moving states": _moving_states,
}


def coverage(noise: Noise, runs: int, *, is_lone: bool = False, is_naive: bool = False) -> float:
    """The noise ranges from what the repeats settle to what takes some 100 rounds.

    A naive run ends in the first round whose interval is narrow enough.
    """
    chance, held = np.random.default_rng(1), 0
    for size in _PRECISION * np.geomspace(0.6, 3, runs):
        values = np.exp(noise(chance, size)) * [[_TRUE_RATIO], [1]]
        rounds = _REPEATS if is_naive else next_look(_REPEATS, _REPEATS)
        while True:
            sample, base = (
                Sample(each[:rounds], range(rounds), np.zeros(rounds)) for each in values
            )
            margin = margin_of(sample, None if is_lone else base)
            is_done = margin.share <= _PRECISION if is_naive else margin.settles(_PRECISION)
            if is_done or rounds == _SHAPE[1]:
                break
            rounds = min(rounds + 1 if is_naive else next_look(rounds + 1, _REPEATS), _SHAPE[1])
        ratio = ratio_of(sample, base)
        low, high = median_interval(sample) if is_lone else (ratio.low, ratio.high)
        held += low <= _TRUE_RATIO <= high
    return held / runs


def _row(name: str, noise: Noise, least: float | None = 0.99, **options: bool) -> Comparison:
    """Of 4,000 runs, chance alone takes up to a hundredth from the share."""
    return Comparison(
        f"stopping, coverage, {name} / 95%",
        lambda: 100 * coverage(noise, _RUNS, **options),
        lambda: 95,
        "%",
        least=least,
        rounds=1,
    )


COMPARISONS = [
    *(_row(name, noise) for name, noise in NOISES.items()),
    _row("a lone point", _heavy_tails, is_lone=True),
    _row("at first narrow interval", _normal, least=None, is_naive=True),
]
