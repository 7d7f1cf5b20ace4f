"""What turns gain, and that they change no result."""

import functools
import itertools
import statistics
from typing import Any

import pandas as pd

import headrace
from bench.comparison import Comparison
from bench.paired import sweep_of_variants

# Whole trials cannot be paired closely, so on a shared machine it takes many to see a bias of 5%.
_REPEATS = 12
_SWEEPS_OF_TWINS = 3
_CASES: dict[str, dict[str, Any]] = {
    "one thread": {"pattern": "seq", "duration": "0.5s"},
    "two threads": {"allocator": "glibc", "duration": "0.5s"},
    # A table of 26 MB, for a last-level cache of 32 MiB.
    "state that fills the cache": {
        "workload": "lookup",
        "lookup": {"entries": 600_000, "insert_share": 0},
        "duration": "1s",
    },
    "a malloc that purges": {"workload": "larson", "allocator": "mimalloc", "duration": "1s"},
    "a malloc that faults": {"workload": "larson", "allocator": "jemalloc", "duration": "0.5s"},
}
_MALLOCS = ["glibc", "jemalloc", "mimalloc"]
_PAIRS = list(itertools.combinations(_MALLOCS, 2))
_PER_TUPLE = ("cpu_s", "energy_j", "minor_faults", "voluntary_switches")


def _widest_bound_of_twins() -> float:
    """Return how far from 1 the interval of their ratio reaches, in percent."""
    twins = sweep_of_variants({"one": {"batch": 1}, "other": {"batch": 1}})
    ratio = headrace.compare(twins, by="variant").iloc[0]
    return float(100 * max(ratio["high"] - 1, 1 - ratio["low"]))


def _both_ways(**keys: Any) -> pd.DataFrame:
    return sweep_of_variants({"turns": {"turn": "auto"}, "whole": {"turn": "none"}}, **keys)


@functools.cache
def _trials_of(case: str) -> pd.DataFrame:
    """Two seeds make two points, so that each has another to take turns with."""
    trials = _both_ways(seed=[1, 2], repeats=_REPEATS, **_CASES[case])
    counts = {name: trials[name] / trials["tuples_in"] for name in _PER_TUPLE}
    return trials.assign(**counts)


def _unbiased(case: str, column: str, within: float) -> Comparison:
    def mean(variant: str) -> float:
        trials = _trials_of(case)
        return statistics.geometric_mean(trials.loc[trials["variant"] == variant, column])

    return Comparison(
        f"turns / whole, {case}, {column}",
        lambda: mean("turns"),
        lambda: mean("whole"),
        "a tuple" if column in _PER_TUPLE else "",
        least=1 - within,
        most=1 + within,
        rounds=1,
    )


def _pairs_of_mallocs_in_order() -> float:
    """Two that whole trials put within a tenth of each other have no order to keep."""
    trials = _both_ways(workload="consume", allocator=_MALLOCS, duration="0.5s")
    speeds = trials.groupby(["variant", "allocator"])["throughput_per_s"].median()
    ratios = [
        [float(speeds[way, one] / speeds[way, other]) for way in ("whole", "turns")]
        for one, other in _PAIRS
    ]
    return sum((whole > 1) == (turns > 1) or abs(whole - 1) < 0.1 for whole, turns in ratios)


COMPARISONS = [
    Comparison(
        "turns, twins at batch=1, their interval's reach / 1%",
        lambda: statistics.median(_widest_bound_of_twins() for _ in range(_SWEEPS_OF_TWINS)),
        lambda: 1,
        "%",
        most=5,
        rounds=1,
    ),
    *(_unbiased(case, "throughput_per_s", 0.05) for case in _CASES),
    *(_unbiased("two threads", name, 0.1) for name in ("cpu_s", "energy_j", "peak_rss_bytes")),
    *(
        _unbiased("two threads", name, 0.25)
        for name in ("latency_p50_us", "latency_p99_us", "minor_faults", "voluntary_switches")
    ),
    _unbiased("a malloc that purges", "peak_rss_bytes", 0.1),
    Comparison(
        "turns, pairs of mallocs that keep their order / all",
        _pairs_of_mallocs_in_order,
        lambda: len(_PAIRS),
        "pairs",
        least=1,
        rounds=1,
    ),
]
