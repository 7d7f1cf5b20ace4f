"""`wait=adaptive` beside the other policies, one tuple to a message."""

import functools
import itertools
import statistics
from collections.abc import Callable, Iterator
from typing import Any

from bench.comparison import FEW_ROUNDS, Comparison, Measure, Row
from bench.engine import millions_a_second, verified_trial
from bench.paired import PairedSweep
from headrace import _core

Trial = dict[str, Any]

CORES = _core.usable_cores(_core.allowed_cpus())
GRAPHS: dict[str, dict[str, Any]] = {
    "channel": {"workload": "channel"},
    "pipeline": {"workload": "pipeline", "workers": 2},
}


def _two_columns(run: Callable[[], Trial], first: str, second: str) -> tuple[Measure, Measure]:
    """Two measures that read the same trials, whichever is used first."""

    def reader(trials: Iterator[Trial], column: str) -> Measure:
        return lambda: float(next(trials)[column])

    one, other = itertools.tee(run() for _ in itertools.count())
    return reader(one, first), reader(other, second)


def _flat_out(name: str, other: str, **keys: Any) -> Row:
    sweep = PairedSweep({wait: {"wait": wait} for wait in ("adaptive", other)}, **keys)
    return Row(f"waits, {name}, adaptive / {other}", sweep.ratio("adaptive", other), "M/s", 0.9)


def _sparse(graph: str, rate: int) -> list[Comparison]:
    def under(wait: str) -> Trial:
        return verified_trial(wait=wait, rate=rate, duration="0.5s", **GRAPHS[graph])

    @functools.cache
    def cheaper() -> str:
        sleepers = ("block", "futex")
        return min(sleepers, key=lambda wait: sum(under(wait)["cpu_s"] for _ in range(3)))

    our_cpu, our_transit = _two_columns(lambda: under("adaptive"), "cpu_s", "transit_p50_us")
    cpu, transit = _two_columns(lambda: under(cheaper()), "cpu_s", "transit_p50_us")
    name = f"waits, {graph}, {rate}/s, {{}}, adaptive / sleeper"
    return [
        Comparison(name.format("CPU"), our_cpu, cpu, "s", most=1.5),
        Comparison(name.format("transit"), our_transit, transit, "us", most=1.1),
    ]


def _over_a_day() -> list[Comparison]:
    @functools.cache
    def peak() -> int:
        capacity = millions_a_second(workload="channel", wait="block", duration="0.3s")
        return round(1.5e6 * statistics.median(capacity() for _ in range(5)))

    def day(**keys: Any) -> Callable[[], Trial]:
        return lambda: verified_trial(
            workload="channel", rate="trace", duration="4s", trace={"peak": peak()}, **keys
        )

    our_tuples, our_cpu = _two_columns(day(wait="adaptive"), "tuples_in", "cpu_s")
    managed = day(wait="managed", managed={"interval": "20ms"})
    tuples, cpu = _two_columns(managed, "tuples_in", "cpu_s")
    name = "waits, a day, {}, adaptive / managed"
    return [
        Comparison(name.format("tuples"), our_tuples, tuples, "", least=1, rounds=FEW_ROUNDS),
        Comparison(name.format("CPU"), our_cpu, cpu, "s", most=1, rounds=FEW_ROUNDS),
    ]


COMPARISONS: list[Row | Comparison] = [
    *(_flat_out(f"{graph}, flat out", "spin", **keys) for graph, keys in GRAPHS.items()),
    *(each for graph in GRAPHS for rate in (100, 1000) for each in _sparse(graph, rate)),
    *_over_a_day(),
    _flat_out("4 threads a core", "block", workload="pipeline", workers=4 * CORES - 1),
]
