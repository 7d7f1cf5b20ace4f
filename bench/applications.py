"""The papers' applications."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from bench.comparison import Comparison
from bench.engine import millions_a_second, trial
from bench.programs import baseline, run_baseline


def _two_workers_to_one(kernel: str, pattern: str, least: float | None, **keys: Any) -> Comparison:
    one, two = (
        trial("throughput_per_s", 1e3, pattern=pattern, workers=workers, **keys)
        for workers in (1, 2)
    )
    return Comparison(f"{kernel}, {pattern}, two workers / one", two, one, "k/s", least=least)


def _plain_loops_at_once(count: int) -> float:
    """A farm deals its work evenly, so the slowest core sets its pace."""
    baseline("plain_sum")  # Built before two threads ask for it.
    with ThreadPoolExecutor(count) as pool:
        return count * min(pool.map(run_baseline, ["plain_sum"] * count)) / 1e6


COMPARISONS = [
    Comparison(
        "ysb, one worker / plain loop",
        millions_a_second(workload="ysb"),
        lambda: run_baseline("plain_ysb") / 1e6,
        "M/s",
        least=0.5,
    ),
    Comparison(
        "skyline, BSkyTree / block nested loop",
        lambda: run_baseline("skyline_kernels", "bskytree") / 1e6,
        lambda: run_baseline("skyline_kernels", "bnl") / 1e6,
        "M/s",
        least=10,
    ),
    Comparison(
        "the machine: plain loops, two workers / one",
        lambda: _plain_loops_at_once(2),
        lambda: _plain_loops_at_once(1),
        "M/s",
    ),
    _two_workers_to_one("algotrader", "win_farm", 1.7, workload="algotrader"),
    _two_workers_to_one(
        "variance",
        "win_mapreduce",
        1.7,
        aggregate="var",
        evaluation="incremental",
        keys=1,
        window={"length": 100_000, "slide": 1000},
    ),
    # A skyline is bound by memory, and splitting it adds work, so these two have no target.
    _two_workers_to_one("skyline", "win_farm", None, workload="skyline"),
    _two_workers_to_one("skyline", "win_mapreduce", None, workload="skyline"),
]
