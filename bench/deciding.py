"""How well `tune` decides."""

import contextlib
import functools
import io
import shlex
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

import headrace
from bench.comparison import Comparison, Measure
from bench.engine import millions_a_second

# Trials this short are noisier than the default, which makes deciding harder.
DURATION = "0.2s"
GRID = {
    "workers": [1, 2],
    "batch": [128, 1024, 4096],
    "allocator": ["slab", "glibc"],
    "wait": ["adaptive", "spin"],
}


@contextlib.contextmanager
def _quiet_folder() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        yield folder


def _sweep(**keys: Any) -> pd.DataFrame:
    with _quiet_folder() as folder:
        trials: pd.DataFrame = headrace.sweep(out=folder, **keys)
    return trials


@dataclass(frozen=True)
class _Contest:
    tuned: Measure
    grids_best: Measure
    tune_s: float
    grid_s: float


@functools.cache
def _contest(workload: str) -> _Contest:
    grid: dict[str, Any] = {"pattern": list(headrace.list("patterns")["name"]), **GRID}
    began = time.monotonic()
    points = headrace.summarize(_sweep(workload=workload, duration=DURATION, repeats=2, **grid))
    grid_s, began = time.monotonic() - began, time.monotonic()
    with _quiet_folder() as folder:
        found = headrace.tune(workload=workload, duration=DURATION, budget=grid_s / 5, out=folder)
    tune_s = time.monotonic() - began

    def speed(keys: dict[str, Any]) -> Measure:
        return millions_a_second(**{"workload": workload, "duration": DURATION} | keys)

    # The first of so many is partly lucky, so the grid gets further trials, which cost it no time.
    leaders = points.nlargest(5, "throughput_per_s")[list(grid)].to_dict("records")
    settings = [{str(name): value for name, value in each.items()} for each in leaders]
    best = max(settings, key=lambda keys: sorted(speed(keys)() for _ in range(5))[2])
    winner = found["overrides"][0]
    print(f"Of {len(points)} points, the best is {best}.\ntune gives {winner}.", flush=True)
    tuned = dict(word.split("=", 1) for word in shlex.split(winner))
    return _Contest(speed(tuned), speed(best), tune_s, grid_s)


def _tuning(workload: str) -> list[Comparison]:
    return [
        Comparison(
            f"tune, {workload}, its winner / a full grid's",
            lambda: _contest(workload).tuned(),
            lambda: _contest(workload).grids_best(),
            "M/s",
            least=0.9,
        ),
        Comparison(
            f"tune, {workload}, its time / that grid's",
            lambda: _contest(workload).tune_s,
            lambda: _contest(workload).grid_s,
            "s",
            most=0.2,
            rounds=1,
        ),
    ]


COMPARISONS = [each for workload in ("sum", "skyline", "ysb") for each in _tuning(workload)]
