"""Streamflow beside the mallocs, on the four benchmarks of its paper, with two threads."""

from typing import Any

from bench.comparison import Comparison, Measure
from bench.engine import millions_a_second, trial
from bench.messages import best_malloc

# The producer of `consume` is a thread beside its workers.
WORKERS = {"recycle": 2, "larson": 2, "consume": 1, "knary": 2}


def _keys(workload: str, allocator: str, duration: str) -> dict[str, Any]:
    return {
        "workload": workload,
        "workers": WORKERS[workload],
        "allocator": allocator,
        "duration": duration,
    }


def _speed(workload: str, allocator: str) -> Measure:
    return millions_a_second(**_keys(workload, allocator, "0.2s"))


def _memory(workload: str, allocator: str, duration: str = "0.2s") -> Measure:
    return trial("peak_rss_bytes", 2**20, **_keys(workload, allocator, duration))


def _comparisons(workload: str) -> list[Comparison]:
    best = best_malloc(workload, lambda malloc: _speed(workload, malloc))
    speed = _speed(workload, "streamflow")
    memory = _memory(workload, "streamflow")
    return [
        Comparison(
            f"{workload}, streamflow / glibc", speed, _speed(workload, "glibc"), "M/s", least=1
        ),
        Comparison(
            f"{workload}, streamflow / best malloc",
            speed,
            lambda: _speed(workload, best())(),
            "M/s",
            least=0.9,
        ),
        Comparison(
            f"{workload}, memory, streamflow / best malloc",
            memory,
            lambda: _memory(workload, best())(),
            "MiB",
            most=1.5,
        ),
        Comparison(
            f"{workload}, memory, streamflow, 2 s / 0.2 s",
            _memory(workload, "streamflow", "2s"),
            memory,
            "MiB",
            most=1.1,
        ),
    ]


COMPARISONS = [comparison for workload in WORKERS for comparison in _comparisons(workload)]
