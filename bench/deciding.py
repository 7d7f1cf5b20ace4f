"""How well `tune` and `compare` decide."""

import contextlib
import functools
import io
import multiprocessing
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
PAIRS = 20
DEFAULT, SHORT, SIDE_BY_SIDE = "default runs", "short runs in turn", "short runs side by side"
REAL_SLOWDOWNS = 3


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
            once=True,
        ),
    ]


def _short_run(_: object = None) -> pd.DataFrame:
    return _sweep(pattern=["seq", "key_farm"], duration=DURATION)


@functools.cache
def _identical_pairs(way: str) -> list[list[pd.DataFrame]]:
    if way == SIDE_BY_SIDE:
        with multiprocessing.get_context("spawn").Pool(2) as pool:
            return [pool.map(_short_run, range(2), chunksize=1) for _ in range(PAIRS)]
    run = _sweep if way == DEFAULT else _short_run
    return [[run(), run()] for _ in range(PAIRS)]


def _outcome(old: pd.DataFrame, new: pd.DataFrame) -> str:
    with contextlib.redirect_stderr(io.StringIO()):
        return str(headrace.compare(old, new, fail_beyond=5).attrs["outcome"])


def _count(outcome: str, way: str, speed: float) -> float:
    return sum(
        _outcome(old, new.assign(throughput_per_s=speed * new["throughput_per_s"])) == outcome
        for old, new in _identical_pairs(way)
    )


def _real_slowdowns_found() -> float:
    """The ring's one stage is its bottleneck, so its speed is inverse to that stage's work."""
    return sum(
        _outcome(*(_sweep(workload="ring", ring={"cycles": each}) for each in (7000, 10_000)))
        == "fail"
        for _ in range(REAL_SLOWDOWNS)
    )


def _share(name: str, count: Measure, total: int, **target: Any) -> Comparison:
    return Comparison(f"compare, {name}", count, lambda: total, "pairs", once=True, **target)


def _on_pairs(way: str, most: float | None) -> list[Comparison]:
    return [
        _share(f"{way}, false alarms", lambda: _count("fail", way, 1), PAIRS, most=most),
        _share(f"{way}, cannot tell", lambda: _count("cannot tell", way, 1), PAIRS),
        _share(f"{way}, 30% taken off", lambda: _count("fail", way, 0.7), PAIRS),
        _share(f"{way}, 30% off but passed", lambda: _count("pass", way, 0.7), PAIRS, most=0),
    ]


COMPARISONS = [
    *(each for workload in ("sum", "skyline", "ysb") for each in _tuning(workload)),
    *_on_pairs(DEFAULT, most=1 / PAIRS),
    _share("default runs of a ring 30% slower", _real_slowdowns_found, REAL_SLOWDOWNS, least=1),
    *_on_pairs(SHORT, most=None),
    *_on_pairs(SIDE_BY_SIDE, most=None),
]
