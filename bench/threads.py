"""What each kind of thread spends on a tuple, at 1, 8 and 64 workers.

A cost is the sum over all threads of the kind, so one that scales stays level.
"""

import collections
import contextlib
import functools
import io
import itertools
import json
import re
import tempfile
from pathlib import Path
from typing import Any

import headrace
from bench.comparison import Comparison

_WORKERS = (1, 8, 64)


@functools.cache
def _ns_per_tuple(workload: str, pattern: str, sources: int, workers: int) -> dict[str, float]:
    """Threads sleep by the clock: to wake those that lack a core would count as work.

    The more they are the longer they sleep, so that the timers cost all settings about the same.
    """
    naps = {"polls": 0, "sleep": f"{125 * workers}us"}
    keys: dict[str, Any] = {"workload": workload, "pattern": pattern, "workers": workers}
    keys |= {
        "sources": sources,
        "wait": "backoff2",
        "backoff2": naps,
        "duration": "0.2s",
        "repeats": 1,
    }
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        headrace.sweep(out=f"{folder}/run", **keys)
        trial = json.loads(max(Path(folder, "run/trials").glob("*.json")).read_text())
    columns = trial["columns"]
    if not columns["verified"]:
        raise RuntimeError(f"A trial with {keys} failed: {columns['error']}")
    costs: dict[str, float] = collections.defaultdict(float)
    for thread in trial["details"]["threads"]:
        kind = re.split(r"[\d ]", thread["name"])[0]
        # Time outside waits counts a thread that has lost its core, and CPU time its sleeps.
        costs[kind] += 1e9 * min(thread["busy_s"], thread["cpu_s"]) / columns["tuples_in"]
    return dict(costs)


def _growth(workload: str, pattern: str, kind: str, *, one_source: bool) -> list[Comparison]:
    def cost(workers: int) -> float:
        return _ns_per_tuple(workload, pattern, 1 if one_source else workers, workers)[kind]

    setting = f"{workload}, {pattern}, {'one source' if one_source else 'a source each'}"
    return [
        Comparison(
            f"tuple cost, {setting}, {kind}s, {more} / {fewer}",
            functools.partial(cost, more),
            functools.partial(cost, fewer),
            "ns",
            rounds=1,
        )
        for fewer, more in itertools.pairwise(_WORKERS)
    ]


def _rows_of(workload: str) -> list[Comparison]:
    farms = [
        row
        for one_source in (True, False)
        for kind in ("source", "worker")
        for row in _growth(workload, "key_farm", kind, one_source=one_source)
    ]
    return [*farms, *_growth(workload, "late_merge", "source", one_source=False)]


COMPARISONS = [*_rows_of("sum"), *_rows_of("ysb")]
