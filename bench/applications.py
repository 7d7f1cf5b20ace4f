"""The papers' applications."""

from bench.comparison import Comparison
from bench.engine import millions_a_second, trial
from bench.programs import run_baseline


def _two_workers_to_one(pattern: str) -> Comparison:
    one, two = (
        trial("throughput_per_s", 1e3, workload="skyline", pattern=pattern, workers=workers)
        for workers in (1, 2)
    )
    return Comparison(f"skyline, {pattern}, two workers / one", two, one, "k/s", least=1.7)


COMPARISONS = [
    Comparison(
        "ysb, one worker / plain loop",
        millions_a_second(workload="ysb"),
        lambda: run_baseline("plain_ysb") / 1e6,
        "M/s",
        least=0.25,
    ),
    Comparison(
        "skyline, BSkyTree / block nested loop",
        lambda: run_baseline("skyline_kernels", "bskytree") / 1e6,
        lambda: run_baseline("skyline_kernels", "bnl") / 1e6,
        "M/s",
        least=10,
    ),
    _two_workers_to_one("win_farm"),
    _two_workers_to_one("win_mapreduce"),
]
