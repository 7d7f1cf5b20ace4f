"""From samples to where the CPU time went, and when."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from headrace._run.profilers.perf_script import CUT_OFF, Sample, Stack
from headrace._run.profilers.symbols import Frame, qualified_name, shared_names
from headrace._run.profilers.tool import ranked

_MOST_INTERVALS = 100
# Fewer samples of a core in one interval would show mostly their rounding.
_LEAST_SAMPLES = 10

Times = Mapping[Stack, float]
IsAllocator = Callable[[Frame], bool]


def seconds_by_stack(samples: Sequence[Sample]) -> dict[Stack, float]:
    nanoseconds: Counter[Stack] = Counter()
    for sample in samples:
        nanoseconds[sample.stack] += sample.period_ns
    return {stack: time / 1e9 for stack, time in nanoseconds.items()}


def functions_table(times: Times, is_allocator: IsAllocator) -> pd.DataFrame:
    seconds: dict[Frame, list[float]] = {}
    for stack, time in times.items():
        for frame in dict.fromkeys(stack):  # Once, however deep a recursion.
            seconds.setdefault(frame, [0.0, 0.0])[1] += time
        seconds[stack[-1]][0] += time
    seconds.pop(CUT_OFF, None)
    rows = [(*frame, *both, is_allocator(frame)) for frame, both in seconds.items()]
    table = pd.DataFrame(rows, columns=["function", "library", "self_s", "total_s", "in_allocator"])
    whole = sum(times.values())
    shares = {"self_share": table["self_s"] / whole, "total_share": table["total_s"] / whole}
    return ranked(table.assign(**shares), "self_s", "total_s")


def allocator_table(times: Times, is_allocator: IsAllocator) -> pd.DataFrame:
    """Charge a sample to its innermost allocator function, which so pays for its system calls."""
    seconds: dict[Frame, float] = {}
    for stack, time in times.items():
        if frame := next(filter(is_allocator, reversed(stack)), None):
            seconds[frame] = seconds.get(frame, 0) + time
    rows = [(*frame, time) for frame, time in seconds.items()]
    table = pd.DataFrame(rows, columns=["function", "library", "cpu_s"]).astype({"cpu_s": float})
    return ranked(table.assign(share=table["cpu_s"] / sum(times.values())), "cpu_s")


def libraries_table(functions: pd.DataFrame, allocator: pd.DataFrame) -> pd.DataFrame:
    table = functions.groupby("library")[["self_s", "self_share"]].sum()
    within = allocator.groupby("library")[["cpu_s", "share"]].sum()
    within = within.reindex(table.index, fill_value=0.0)
    table = table.assign(allocator_s=within["cpu_s"], allocator_share=within["share"])
    return ranked(table.reset_index(), "self_s")


def stacks_table(times: Times) -> pd.DataFrame:
    frames = {frame for stack in times for frame in stack}
    shared = shared_names(frames)
    labels = {frame: qualified_name(frame, shared).replace(";", ",") for frame in frames}
    folded = [";".join(labels[frame] for frame in stack) for stack in times]
    table = pd.DataFrame({"stack": folded, "cpu_s": list(times.values())})
    return ranked(table.groupby("stack").sum().reset_index(), "cpu_s")


def cores_table(samples: Sequence[Sample], start_ns: int, wall_ns: int) -> pd.DataFrame:
    """Return the CPU seconds per second in equal intervals, each beginning at its `time_s`."""
    periods = np.array([sample.period_ns for sample in samples])
    count = int(np.clip(wall_ns // (_LEAST_SAMPLES * periods.max()), 1, _MOST_INTERVALS))
    edges = np.linspace(0, wall_ns, count + 1)
    # A sample stands for the period that it ends. Spreading it over that avoids a false ripple.
    ends = np.array([sample.time_ns - start_ns for sample in samples])
    busy_ns = np.diff(_time_past(ends - periods, edges) - _time_past(ends, edges))
    width = wall_ns / count
    return pd.DataFrame(
        {"time_s": edges[:-1] / 1e9, "interval_s": width / 1e9, "busy_cores": busy_ns / width}
    )


def _time_past(moments: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return for each edge the sum of how long before it the earlier moments were."""
    ordered = np.sort(moments)
    earlier = np.searchsorted(ordered, edges)
    sums = np.concatenate([[0], np.cumsum(ordered)])
    return np.asarray(earlier * edges.astype(np.int64) - sums[earlier])
