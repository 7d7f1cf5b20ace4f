"""The applications beside their plain loops, and what a second worker gains the papers' kernels."""

from typing import Any

from bench.comparison import Comparison, Row
from bench.engine import speed_on_threads
from bench.paired import PairedSweep
from bench.plain_loops import APPLICATIONS, plain_loop
from bench.programs import run_baseline


def _to_plain_loop(name: str) -> Comparison:
    keys = APPLICATIONS[name]
    pattern = "late_merge" if keys["workload"] == "nexmark" else "seq"  # The others have no window.
    ours = speed_on_threads(1, pattern=pattern, **keys)
    return Comparison(
        f"{name}, {pattern} on one thread / plain loop", ours, plain_loop(name), "M/s", least=0.6
    )


def _two_workers_to_one(kernel: str, pattern: str, **keys: Any) -> Row:
    """A slow kernel needs long turns, and so a long trial."""
    sides = {"one": {"workers": 1}, "two": {"workers": 2}}
    sweep = PairedSweep(sides, pattern=pattern, duration="1s", **keys)
    return Row(f"{kernel}, {pattern}, two workers / one", sweep.ratio("two", "one"), "M/s", 1.7)


COMPARISONS: list[Row | Comparison] = [
    *map(_to_plain_loop, APPLICATIONS),
    Comparison(
        "skyline, BSkyTree / block nested loop",
        lambda: run_baseline("skyline_kernels", "bskytree") / 1e6,
        lambda: run_baseline("skyline_kernels", "bnl") / 1e6,
        "M/s",
        least=10,
    ),
    _two_workers_to_one("algotrader", "win_farm", workload="algotrader"),
    _two_workers_to_one(
        "variance",
        "win_mapreduce",
        aggregate="var",
        evaluation="incremental",
        keys=1,
        window={"length": 100_000, "slide": 1000},
    ),
]
