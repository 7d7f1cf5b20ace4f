"""The slab allocator beside the mallocs, where one thread allocates and another frees."""

import os
import subprocess
from typing import Any

from bench.comparison import Comparison, Row
from bench.engine import flat_memory
from bench.paired import PairedSweep
from bench.programs import baseline
from headrace._run.trial.mallocs import find_malloc

MALLOCS = ("glibc", "jemalloc", "tcmalloc", "mimalloc", "tbb")


def sweep_beside_mallocs(ours: str, **keys: Any) -> PairedSweep:
    return PairedSweep({name: {"allocator": name} for name in (ours, *MALLOCS)}, **keys)


def _handoff(allocator: str) -> float:
    is_ours = allocator not in MALLOCS
    library = find_malloc("glibc" if is_ours else allocator)
    command = [str(baseline("handoff")), allocator if is_ours else "malloc"]
    environment = os.environ | {"LD_PRELOAD": library.preload}
    rate, server = subprocess.check_output(command, env=environment, text=True).split()
    if server != library.server:
        raise RuntimeError(f"{server} served malloc, not {allocator}. {library.remedy}")
    return float(rate) / 1e6


COMPARISONS: list[Row | Comparison] = [
    Comparison(
        "handoff of 64 bytes, slab / best malloc",
        lambda: _handoff("slab"),
        # All run in each round, since a winner chosen beforehand may only have been lucky.
        lambda: max(map(_handoff, MALLOCS)),
        "M/s",
        least=3,
    ),
    Row(
        "multicast, slab / best malloc",
        sweep_beside_mallocs("slab", workload="multicast").ratio("slab", *MALLOCS),
        "M/s",
        least=2,
    ),
    *(
        flat_memory(
            f"multicast, memory, {ours}", 2, workload="multicast", workers=2, allocator=ours
        )
        for ours in ("slab", "streamflow")
    ),
]
