"""A goal with its limits, and how near a setting's trials come to it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from headrace._errors import InputError
from headrace._messages import did_you_mean, warn
from headrace._schema.columns import PREDICTED
from headrace._schema.criteria import SUSTAINABLE
from headrace._schema.keys.prediction import CORES, obstacle_to_prediction
from headrace._schema.metrics import METRICS, Metric
from headrace._schema.runtimes import JVM_RUNTIMES
from headrace._schema.values import Point
from headrace._schema.workloads import traits_of
from headrace._stats.ranking import Named, rank
from headrace._stats.requirements import Requirement
from headrace._stats.samples import PointTrials

_GOALS = {
    "throughput": "throughput_per_s",
    "latency": "latency_p99_us",
    "cpu": "graph_cpu_s",
    "power": "power_w",
    "memory": "peak_rss_bytes",
}


@dataclass(frozen=True)
class Aim:
    goal: str
    metric: Metric
    requirements: Sequence[Requirement]

    def best_first(self, trials: Mapping[Named, PointTrials]) -> list[Named]:
        """Order those that have a value for the goal: by shortfall, and then by that value."""
        return sorted(rank(trials, self.metric.name), key=lambda each: self.shortfall(trials[each]))

    def shortfall(self, trials: PointTrials) -> float:
        """0 if every trial keeps up and meets the limits. It steers a search, and shows nothing."""
        behind = 100 * int(trials.ok.missed_rate.sum()) / len(trials)
        return behind + sum(max(_excess(each, trials), 0) for each in self.requirements)

    def risk(self, trials: PointTrials) -> float:
        """How near the closest limit is; below 0 if all are met."""
        return max(_excess(each, trials) for each in self.requirements)


def _excess(requirement: Requirement, trials: PointTrials) -> float:
    values = trials.sample(requirement.metric.name).values.tolist()
    return max(map(requirement.excess, values), default=math.inf)


def aim_for(goal: str | None, requirements: Sequence[Requirement], point: Point) -> Aim:
    rate = point.get("rate", "max")
    is_paced = rate not in ("max", "sustainable")
    goal = goal or ("latency" if is_paced else "throughput")
    if not isinstance(goal, str) or goal not in _GOALS:
        raise InputError(
            f"The goal {goal!r} is not known.{did_you_mean(str(goal), _GOALS)} Choose from "
            f"{', '.join(_GOALS)}."
        )
    if CORES in point:
        _check_is_predicted(goal, is_paced, point)
        return Aim(goal, METRICS[PREDICTED], requirements)
    if goal == "throughput" and is_paced:
        raise InputError(
            f"At rate={rate}, every setting that keeps up has the same throughput. Leave the rate "
            "out, or choose another goal."
        )
    if goal == "cpu" and not is_paced:
        raise InputError(
            "The goal cpu is the least CPU time that keeps up with a rate, and a streaming "
            "workload's rate is not set. Give one, such as rate=100k."
        )
    if goal == "cpu" and point.get("runtime") in JVM_RUNTIMES:
        raise InputError(
            f"Under runtime={point['runtime']}, the graph's CPU time cannot be told from the "
            "sources'. Choose another goal."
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
    return Aim(goal, METRICS[SUSTAINABLE if is_searched else _GOALS[goal]], requirements)


def _check_is_predicted(goal: str, is_paced: bool, point: Point) -> None:
    if obstacle := obstacle_to_prediction(point):
        raise InputError(f"Nothing can be predicted: {obstacle}. Leave {CORES} out.")
    if is_paced:
        raise InputError(
            f"With {CORES}, tune seeks the most throughput, so leave the rate out. Then run the "
            "winner at that rate, for the cores that it needs."
        )
    if goal != "throughput":
        raise InputError(f"Only throughput is predicted. Leave out the goal {goal}, or {CORES}.")
