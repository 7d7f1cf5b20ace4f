"""A goal with its limits, and how near a setting's trials come to it."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from headrace._analysis.requirements import Requirement
from headrace._config.values import Point
from headrace._config.workloads import traits_of
from headrace._errors import InputError
from headrace._messages import did_you_mean, warn
from headrace._metrics import METRICS, Metric

Columns = Mapping[str, Any]

_GOALS = {
    "throughput": "throughput_per_s",
    "latency": "latency_p99_us",
    "power": "power_w",
    "memory": "peak_rss_bytes",
}


class Standing(NamedTuple):
    """Lower is better. `shortfall` is 0 for a setting that keeps up and meets every limit."""

    shortfall: float
    cost: float


@dataclass(frozen=True)
class Aim:
    goal: str
    metric: Metric
    requirements: Sequence[Requirement]

    def standing(self, trials: Sequence[Columns]) -> Standing:
        values = [trial[self.metric.name] for trial in trials]
        if None in values or any(trial["status"] != "ok" for trial in trials):
            return Standing(math.inf, math.inf)
        shortfall = statistics.mean(trial["kept_up"] is False for trial in trials) * 100.0
        for requirement in self.requirements:
            if not requirement.is_met_by(value := _worse_end(requirement, trials)):
                shortfall += max(requirement.excess(value), 1e-9)
        median = statistics.median(values)
        return Standing(shortfall, -median if self.goal == "throughput" else median)

    def risk(self, trials: Sequence[Columns]) -> float:
        """How near the closest limit is; below 0 if all are met."""
        return max(each.excess(_worse_end(each, trials)) for each in self.requirements)


def _worse_end(requirement: Requirement, trials: Sequence[Columns]) -> float:
    name = requirement.metric.name
    return requirement.worse_end(np.array([trial.get(name) for trial in trials], dtype=float))


def aim_for(goal: str | None, requirements: Sequence[Requirement], point: Point) -> Aim:
    rate = point.get("rate", "max")
    is_paced = rate not in ("max", "sustainable")
    goal = goal or ("latency" if is_paced else "throughput")
    if not isinstance(goal, str) or goal not in _GOALS:
        raise InputError(
            f"The goal {goal!r} is not known.{did_you_mean(str(goal), _GOALS)} Choose from "
            f"{', '.join(_GOALS)}."
        )
    if goal == "throughput" and is_paced:
        raise InputError(
            f"At rate={rate}, every setting that keeps up has the same throughput. Leave the rate "
            "out, or choose another goal."
        )
    if goal == "latency" and traits_of(point).kind == "heap":
        raise InputError(f"workload={point['workload']} has no latency. Choose another goal.")
    has_floor = any(each.metric.name == _GOALS["throughput"] for each in requirements)
    if goal != "throughput" and not is_paced and not has_floor:
        warn(
            f"With no rate, a slow setting may win on {goal}. Set the rate that it must keep, or "
            "require a throughput_per_s."
        )
    is_searched = goal == "throughput" and rate == "sustainable"
    return Aim(
        goal, METRICS["sustainable_low_per_s" if is_searched else _GOALS[goal]], requirements
    )
