"""Streamflow beside the mallocs, on the four benchmarks of its paper, with two threads."""

from typing import Any

from bench.comparison import Comparison, Row
from bench.engine import flat_memory
from bench.messages import MALLOCS, sweep_beside_mallocs

# The producer of `consume` is a thread beside its workers.
WORKERS = {"recycle": 2, "larson": 2, "consume": 1, "knary": 2}
OURS = "streamflow"


def _rows(workload: str) -> list[Row | Comparison]:
    keys: dict[str, Any] = {"workload": workload, "workers": WORKERS[workload]}
    sweep = sweep_beside_mallocs(OURS, duration="0.2s", **keys)
    memory = sweep.ratio(OURS, *MALLOCS, column="peak_rss_bytes")
    return [
        Row(f"{workload}, {OURS} / glibc", sweep.ratio(OURS, "glibc"), "M/s", least=1),
        Row(f"{workload}, {OURS} / best malloc", sweep.ratio(OURS, *MALLOCS), "M/s", least=0.9),
        Row(f"{workload}, memory, {OURS} / best malloc", memory, "MiB", most=1.5),
        flat_memory(f"{workload}, memory, {OURS}", 2, allocator=OURS, **keys),
    ]


COMPARISONS = [row for workload in WORKERS for row in _rows(workload)]
