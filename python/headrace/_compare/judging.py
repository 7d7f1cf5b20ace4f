"""The ratio of each pair of points, and what it means."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from headrace._analysis.criteria import higher_is_better
from headrace._analysis.intervals import Floats
from headrace._analysis.ratios import LEAST_COUNT, Ratio, ratio_of
from headrace._analysis.requirements import is_estimate, numeric_metric, ok_trials
from headrace._analysis.summary import Points, group_trials, numbers, ran_program
from headrace._analysis.values import is_number
from headrace._compare.pairing import pair
from headrace._errors import InputError
from headrace._metrics import Metric

MISSING = "missing"
_ONLY_NEW = "new"
_UNCLEAR = "no clear difference"
_FEW_TRIALS = "too few trials"
_MIXED_ENERGY = "measured and estimated"
_UNJUDGED = (MISSING, _FEW_TRIALS, _MIXED_ENERGY)


@dataclass(frozen=True)
class Comparison:
    """`table` has a row per point, which starts with its `axes`."""

    metric: Metric
    is_estimate: bool
    axes: list[str]
    table: pd.DataFrame
    changes: list[str]
    fail_beyond: float | None


@dataclass(frozen=True)
class _Side:
    values: Floats
    is_estimate: bool

    @property
    def median(self) -> float:
        return float(np.median(self.values)) if len(self.values) else math.nan


def compare_trials(
    old: pd.DataFrame, new: pd.DataFrame, name: str | None, fail_beyond: float | None
) -> Comparison:
    if fail_beyond is not None and not (is_number(fail_beyond) and 0 <= fail_beyond < 100):
        raise InputError(
            f"{fail_beyond!r} is no limit to fail beyond. Give a percentage below 100."
        )
    before, after = group_trials(old), group_trials(new)
    metric = numeric_metric(name or _usual_metric(before.trials))
    pairing = pair(before, after)
    axes = list(dict.fromkeys([*before.axes, *after.axes]))
    points = []
    for old_row, new_row in pairing.rows:
        sides = _side(before, old_row, metric), _side(after, new_row, metric)
        if any(len(side.values) for side in sides):
            keys = _keys(after, new_row, axes) | _keys(before, old_row, axes)
            points.append(({name: keys.get(name) for name in axes}, *sides))
    if not any(len(then.values) for _, then, _ in points):
        raise InputError(
            f"No ok trial of the old run has {metric.name}, so there is nothing to compare with. "
            "Choose another metric, or another run."
        )
    judged = sum(min(len(then.values), len(now.values)) > 1 for _, then, now in points)
    table = pd.DataFrame(
        keys | _judge(then, now, metric, max(judged, 1), fail_beyond) for keys, then, now in points
    )
    for name in axes:  # So that counts stay whole beside nulls.
        table[name] = pd.Series([keys[name] for keys, _, _ in points], dtype=object)
    estimated = any(side.is_estimate for _, *sides in points for side in sides)
    return Comparison(metric, estimated, axes, table, pairing.changes, fail_beyond)


def _usual_metric(trials: pd.DataFrame) -> str:
    if ran_program(trials):
        return "wall_s"
    if np.isfinite(numbers(trials, "sustainable_low_per_s")).any():
        return "sustainable_low_per_s"
    # At a set rate, throughput is that rate.
    ran = np.isfinite(numbers(trials, "throughput_per_s"))
    is_paced = ran.any() and np.isfinite(numbers(trials, "kept_up")[ran]).all()
    return "latency_p99_us" if is_paced else "throughput_per_s"


def _keys(points: Points, row: int | None, axes: list[str]) -> dict[str, Any]:
    if row is None:
        return {}
    return {name: points.keys[name].value(row) for name in axes if name in points.keys}


def _side(points: Points, row: int | None, metric: Metric) -> _Side:
    if row is None:
        return _Side(np.empty(0), is_estimate=False)
    trials = ok_trials(points, row)
    values = numbers(trials, metric.name)
    values = values[values >= 0] if metric.kind == "count" else values[values > 0]
    return _Side(values, is_estimate(metric.name, trials))


def _judge(
    old: _Side, new: _Side, metric: Metric, comparisons: int, fail_beyond: float | None
) -> dict[str, Any]:
    ratio = Ratio(math.nan, math.nan, math.nan)
    if not len(old.values) or not len(new.values):
        verdict = MISSING if len(old.values) else _ONLY_NEW
    elif old.is_estimate != new.is_estimate:
        verdict = _MIXED_ENERGY
    else:
        sides = (np.where(side.values > 0, side.values, LEAST_COUNT) for side in (new, old))
        ratio = ratio_of(next(sides), next(sides), comparisons)
        verdict = _verdict(ratio, higher_is_better(metric.name))
    row = {
        "old": old.median,
        "new": new.median,
        "ratio": ratio.value,
        "low": ratio.low,
        "high": ratio.high,
        "detectable_percent": 100 * (ratio.high / ratio.value - 1),
        "verdict": verdict,
    }
    if fail_beyond is None:
        return row
    is_beyond = ratio.high < 1 - fail_beyond / 100 or ratio.low > 1 + fail_beyond / 100
    return row | {"fails": verdict in _UNJUDGED or (is_beyond and verdict != "better")}


def _verdict(ratio: Ratio, higher_is_good: bool | None) -> str:
    if math.isnan(ratio.low):
        return _FEW_TRIALS
    if not ratio.is_clear:
        return _UNCLEAR
    if higher_is_good is None:
        return "higher" if ratio.value > 1 else "lower"
    return "better" if (ratio.value > 1) == higher_is_good else "worse"
