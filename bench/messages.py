"""The slab allocator beside the mallocs, where one thread allocates and another frees."""

import functools
import os
import subprocess
from collections.abc import Callable

from bench.comparison import Comparison, Measure
from bench.engine import millions_a_second, trial
from bench.programs import baseline
from headrace._run.trial.mallocs import find_malloc

MALLOCS = ("glibc", "jemalloc", "tcmalloc", "mimalloc", "tbb")


def best_malloc(what: str, speed_under: Callable[[str], Measure]) -> Callable[[], str]:
    @functools.cache
    def name() -> str:
        """Noise only slows a run, so each malloc is judged by its fastest of three."""
        _, best = max((speed_under(malloc)(), malloc) for malloc in MALLOCS * 3)
        print(f"The best malloc on {what} is {best}.", flush=True)
        return best

    return name


def _handoff(allocator: str) -> Measure:
    is_ours = allocator not in MALLOCS

    def measure() -> float:
        library = find_malloc("glibc" if is_ours else allocator)
        command = [str(baseline("handoff")), allocator if is_ours else "malloc"]
        environment = os.environ | {"LD_PRELOAD": library.preload}
        rate, server = subprocess.check_output(command, env=environment, text=True).split()
        if server != library.server:
            raise SystemExit(f"{server} served malloc, not {allocator}. {library.remedy}")
        return float(rate) / 1e6

    return measure


def _multicast(allocator: str) -> Measure:
    return millions_a_second(workload="multicast", allocator=allocator, duration="0.3s")


def _slab_to_best(what: str, speed_under: Callable[[str], Measure], least: float) -> Comparison:
    best = best_malloc(what, speed_under)
    return Comparison(
        f"{what}, slab / best malloc",
        speed_under("slab"),
        lambda: speed_under(best())(),
        "M/s",
        least=least,
    )


def _flat_memory(allocator: str) -> Comparison:
    keys = {"workload": "multicast", "workers": 2, "allocator": allocator}
    return Comparison(
        f"multicast, memory, {allocator}, 2 s / 0.2 s",
        trial("peak_rss_bytes", 2**20, duration="2s", **keys),
        trial("peak_rss_bytes", 2**20, duration="0.2s", **keys),
        "MiB",
        most=1.1,
    )


COMPARISONS = [
    _slab_to_best("handoff of 64 bytes", _handoff, least=3),
    _slab_to_best("multicast", _multicast, least=2),
    _flat_memory("slab"),
    _flat_memory("streamflow"),
]
