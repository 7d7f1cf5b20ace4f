"""Frames shaped like those of `headrace.load`, with results that a test can predict."""

from itertools import product

import numpy as np
import pandas as pd
from listed import METRICS

DEFAULTS = {
    "workload": "sum",
    "pattern": "key_farm",
    "workers": 1,
    "window.length": 1000,
    "window.slide": 25,
    "skew": 0.0,
    "allocator": "slab",
    "ownership": "wrapper",
    "rate": "max",
    "pacing": "sleep",
    "input.values": ["price", "size"],
    "seed": 1,
}
SPEEDS = {"glibc": 4e6, "jemalloc": 9e6}


def make_trials(repeats=6, variants=None, cores=2, **axes):
    """Return a shuffled sweep over `axes`. Results vary by a few percent between repeats."""
    if variants:
        axes["variant"] = list(variants)
    points = []
    for values in product(*axes.values()):
        point = DEFAULTS | dict(zip(axes, values, strict=True))
        point |= variants[point["variant"]] if variants else {}
        if point["pattern"] == "seq":
            point["workers"] = None
        if point["rate"] == "max":
            point["pacing"] = None
        if point not in points:
            points.append(point)

    random = np.random.default_rng(7)
    rows = [
        point | dict.fromkeys(METRICS) | _results(point, repeat, cores, random)
        for point in points
        for repeat in range(repeats)
    ]
    trials = pd.DataFrame([rows[index] for index in random.permutation(len(rows))])
    trials.attrs["axes"] = axes
    trials.attrs["variant_keys"] = sorted(
        {key for each in (variants or {}).values() for key in each}
    )
    return trials


def _results(point, repeat, cores, random):
    threads = (point["workers"] or 0) + 1
    fastest = SPEEDS.get(point["allocator"], 20e6) * min(threads, cores) ** 0.8
    fastest *= random.lognormal(0, 0.05) / (1 if point["ownership"] == "wrapper" else 1.6)
    paced = point["rate"] != "max"
    throughput = min(point["rate"], fastest) if paced else fastest
    latency = (30 if paced else 4e10 / fastest) * random.lognormal(0, 0.1)
    return {
        "repeat": repeat,
        "status": "ok",
        "verified": True,
        "throughput_per_s": throughput,
        "kept_up": point["rate"] <= fastest if paced else None,
        "latency_p50_us": latency,
        "latency_p99_us": latency * 4,
        "peak_rss_bytes": int((40 + 3 * threads) * 2**20 + 4096 * random.integers(900)),
        "baseline_rss_bytes": 30 * 2**20,
        "malloc_library": "libc.so.6",
        "power_w": 1.5 + 2.7 * min(threads, cores) * throughput / fastest + random.random() / 5,
        "energy_source": "estimated",
        "energy_note": "no energy counters were found",
        "oversubscribed": threads > cores,
    }


def spoil(trials, rows, status="failed", error="killed by SIGSEGV"):
    """Return a copy in which `rows` ended with `status` and have no measurements."""
    trials = trials.copy()
    for name in set(METRICS) - {"repeat", "group", "link", "machine", "engine", "malloc_settings"}:
        trials[name] = trials[name].mask(rows)
    trials["status"] = trials["status"].mask(rows, status)
    trials["error"] = trials["error"].mask(rows, error)
    return trials


def without_attrs(trials):
    trials = trials.copy()
    trials.attrs = {}
    return trials
