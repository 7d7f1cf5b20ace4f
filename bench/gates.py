"""How small a slowdown `compare` finds, and how often it sees one that is not there.

Each run holds a base, the same again, and a side with more work. HEADRACE_BENCH_RUNS and
HEADRACE_BENCH_BUDGET replace the 20 runs and their minute.
"""

import contextlib
import functools
import io
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

import headrace
from bench.comparison import Comparison
from bench.paired import sweep_of_variants
from bench.programs import ROOT, compile_cpp

RUNS = int(os.environ.get("HEADRACE_BENCH_RUNS", "20"))
BUDGET = os.environ.get("HEADRACE_BENCH_BUDGET", "1min")
_WORK = ROOT / "bench" / "extra_work.cpp"
_DURATION = "0.2s"
_PROGRAM_S = 0.1


def _goal(percent: int) -> dict[str, Any]:
    """A run may end once its intervals are clearly narrower than what it looks for."""
    return {"precision": f"{0.75 * percent}%", "budget": BUDGET}


def _sweep(usual: dict[str, Any], more: dict[str, Any], **keys: Any) -> pd.DataFrame:
    variants = {"base": usual, "same": usual, "more": more}
    return sweep_of_variants(variants, duration=_DURATION, **keys)


def _one_thread(percent: int) -> pd.DataFrame:
    """A window takes so many steps that the engine's share of its time is under a hundredth."""
    usual, more = ({"extra_work.steps": 200 * share} for share in (100, 100 + percent))
    window = {"length": 10, "slide": 10}
    keys = {"workload": str(_WORK), "pattern": "seq", "keys": 1, "window": window, "batch": 100}
    return _sweep(usual, more, **keys, **_goal(percent))


def _two_threads(percent: int) -> pd.DataFrame:
    """Each result of `sum` takes more tuples, and so more of all that a message costs.

    Work that was added to one thread would be no known share, and would hide the channel's noise.
    """
    lengths = (2 * share for share in (100, 100 + percent))
    usual, more = ({"window": {"length": length, "slide": length}} for length in lengths)
    keys = {"workload": "sum", "pattern": "key_farm", "workers": 1, "keys": 4, "batch": 1}
    trials = _sweep(usual, more, **keys, **_goal(percent))
    return trials.assign(throughput_per_s=trials["results_out"] / trials["wall_s"])


@functools.cache
def _program() -> tuple[str, int]:
    """Return it with a hundredth of the steps that take 0.1 s here."""
    program, steps = str(compile_cpp(_WORK, "-DAS_PROGRAM", "-static")), 10**8
    with tempfile.TemporaryDirectory() as folder:
        wall_s = headrace.exec([program, steps], allocator="own", out=folder)["wall_s"].median()
    return program, round(steps * _PROGRAM_S / wall_s / 100)


def _exec(percent: int) -> pd.DataFrame:
    """Starting the program takes under a hundredth of its time."""
    program, steps = _program()
    commands = [[program, str(steps * share)] for share in (100, 100, 100 + percent)]
    with tempfile.TemporaryDirectory() as folder:
        return headrace.exec(commands=commands, out=folder, **_goal(percent))


@dataclass(frozen=True)
class _Case:
    name: str
    percent: int
    run: Callable[[int], pd.DataFrame]

    def verdicts(self) -> dict[str, Any]:
        began = time.monotonic()
        with contextlib.redirect_stderr(io.StringIO()):
            trials = self.run(self.percent)
            ((key, (base, *others)),) = trials.attrs["axes"].items()
            # One at a time, as someone with two sides would, and not widened for two comparisons.
            same, more = (
                headrace.compare(trials[trials[key].isin([base, each])], by=key).iloc[0]
                for each in others
            )
        return {
            "found": more["verdict"] == "worse",
            "alarm": same["verdict"] in ("better", "worse"),
            "percent": 100 * ((more["ratio"] if key == "command" else 1 / more["ratio"]) - 1),
            "seconds": time.monotonic() - began,
        }


@functools.cache
def _runs(case: _Case) -> list[dict[str, Any]]:
    return [case.verdicts() for _ in range(RUNS)]


def _rows(case: _Case) -> list[Comparison]:
    def row(what: str, column: str, whole: float, unit: str, **target: Any) -> Comparison:
        gather: Any = sum if unit == "runs" else statistics.median
        return Comparison(
            f"compare, {case.name}, {what}",
            lambda: gather(each[column] for each in _runs(case)),
            lambda: whole,
            unit,
            rounds=1,
            **target,
        )

    return [
        row(f"{case.percent}% more work found", "found", RUNS, "runs", least=18 / 20),
        row("false alarms", "alarm", RUNS, "runs", most=3 / 20),
        row("time added / work added", "percent", case.percent, "%"),
        row("time of a run / a minute", "seconds", 60, "s"),
    ]


_CASES = [
    _Case("one thread", 2, _one_thread),
    _Case("two threads", 5, _two_threads),
    _Case("exec of 0.1 s", 5, _exec),
]
COMPARISONS = [row for case in _CASES for row in _rows(case)]
