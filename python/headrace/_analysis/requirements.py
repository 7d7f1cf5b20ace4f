"""Limits on results, such as latency_p99_us<500, and whether points keep them."""

import math
import operator
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from headrace._analysis.intervals import Floats, interval_rank
from headrace._analysis.summary import (
    ESTIMATED,
    NUMERIC_METRICS,
    Points,
    group_trials,
    is_energy,
    numbers,
    texts,
)
from headrace._analysis.units import multiples_of, show_quantity
from headrace._analysis.values import show_setting
from headrace._errors import InputError
from headrace._extra_metrics import extra_metric
from headrace._messages import did_you_mean, printable
from headrace._metrics import METRICS, Metric

_RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_FORM = re.compile(
    r"\s*(?P<metric>\w+)\s*(?P<relation>[<>]=?)\s*"
    r"(?P<number>(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)\s*(?P<unit>[^\W\d]*)\s*"
)
_PREFIXES = {"": 1.0, "k": 1e3, "M": 1e6, "G": 1e9}


def numeric_metric(name: str) -> Metric:
    if metric := METRICS[name] if name in NUMERIC_METRICS else extra_metric(name):
        return metric
    raise InputError(
        f"{name!r} is not a result with numbers.{did_you_mean(name, NUMERIC_METRICS)} "
        "`headrace list metrics` names them all."
    )


@dataclass(frozen=True)
class Requirement:
    text: str
    metric: Metric
    relation: str
    limit: float

    @property
    def is_ceiling(self) -> bool:
        return self.relation.startswith("<")

    def worse_end(self, values: Floats) -> float:
        """Of the median's interval. Under six values have none, so it is the worst of them."""
        ordered = np.sort(values[np.isfinite(values)])
        rank = max(interval_rank(len(ordered)), 1)
        return float(ordered[-rank if self.is_ceiling else rank - 1]) if len(ordered) else math.nan

    def is_met_by(self, value: float) -> bool:
        return bool(_RELATIONS[self.relation](value, self.limit))

    def excess(self, value: float) -> float:
        """The logarithm of the factor by which `value` is on the wrong side; inf for a null."""
        if math.isnan(value):
            return math.inf
        distance = math.log(max(value, 1e-12) / max(self.limit, 1e-12))
        return distance if self.is_ceiling else -distance

    def miss(self, trials: pd.DataFrame) -> str | None:
        """Say how the ok trials of one point miss it, if they do."""
        value = self.worse_end(numbers(trials, self.metric.name))
        if math.isnan(value):
            return f"{self.text} cannot be checked: no ok trial has {self.metric.name}"
        if self.is_met_by(value):
            return None
        estimated = is_estimate(self.metric.name, trials)
        shown = show_quantity(value, self.metric.unit) + " (estimated)" * estimated
        return f"{self.text} is missed, at {shown}"


def is_estimate(name: str, trials: pd.DataFrame) -> bool:
    return is_energy(name) and ESTIMATED in texts(trials, "energy_source")


def read_requirements(given: str | Iterable[str] | None) -> list[Requirement]:
    is_one = isinstance(given, str) or not isinstance(given, Iterable | None)
    return list(map(_requirement, [given] if is_one else given or []))


def _requirement(text: object) -> Requirement:
    parts = _FORM.fullmatch(text) if isinstance(text, str) else None
    if parts is None:
        raise InputError(
            f"The requirement {text!r} cannot be read. Give a result, one of < <= > >= and a "
            "number, in quotes that hide it from the shell: 'latency_p99_us<500'."
        )
    metric = numeric_metric(parts["metric"])
    own = {name.replace("µ", "u"): size for size, name in multiples_of(metric.unit)}
    units = _PREFIXES | {name: size for name, size in own.items() if name.isalpha()}
    if (unit := parts["unit"].replace("µ", "u")) not in units:
        raise InputError(
            f"In the requirement {text!r}, {unit!r} is no unit of {metric.name}. Leave it out, or "
            f"choose from {', '.join(filter(None, units))}."
        )
    limit = float(parts["number"].replace("_", "")) * units[unit]
    return Requirement(parts[0].strip(), metric, parts["relation"], limit)


def ok_trials(points: Points, row: int) -> pd.DataFrame:
    is_ok = texts(points.trials, "status", default="ok") == "ok"
    return points.trials.iloc[np.flatnonzero((points.point_of_trial == row) & is_ok)]


def name_of_point(points: Points, row: int) -> str:
    values = ((name, points.keys[name].value(row)) for name in points.axes)
    return " ".join(
        f"{printable(name)}={show_setting(name, value)}"
        for name, value in values
        if value is not None
    )


def missed_requirements(trials: pd.DataFrame, requirements: Sequence[Requirement]) -> list[str]:
    """Return a sentence for each point and limit. A point that cannot exist has none to keep."""
    points = group_trials(trials)
    return [
        ": ".join(filter(None, [name_of_point(points, row), miss]))
        for row, status in enumerate(points.summary["status"])
        for requirement in requirements
        if status != "unsupported" and (miss := requirement.miss(ok_trials(points, row)))
    ]
