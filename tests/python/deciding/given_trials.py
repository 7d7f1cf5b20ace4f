"""Trials that are given their results, and what the gates make of them."""

import functools
import io
import json
import re
import tempfile
from contextlib import redirect_stderr
from pathlib import Path

import numpy as np
import pandas as pd
from harness_support import edit_json, points_of
from report.folders import store_trials

import headrace

SPREAD = np.exp(np.linspace(-0.01, 0.01, 6))
PACED = {"rate": 100_000, "kept_up": True, "throughput_per_s": 1e5}


def point(count=6, **columns):
    """A list has a value for each trial. The main results vary by 1% unless they are given."""
    spread = np.resize(SPREAD, count)
    usual = {"rate": "max", "repeat": range(count), "status": "ok"}
    usual |= {"throughput_per_s": 1e6 * spread, "latency_p99_us": 100 * spread}
    return pd.DataFrame(usual | columns)


def run_of(*points):
    return pd.concat(points, ignore_index=True)


def some(count, value, otherwise, of=6):
    return [value] * count + [otherwise] * (of - count)


@functools.cache
def usual_keys(rate):
    (keys,) = points_of("workload=channel", "allocator=glibc", f"rate={rate}")
    return keys


def resumed(trials, *limits):
    """Hold a finished run of these trials to limits."""
    (rate,) = set(trials["rate"])
    trials = trials.assign(
        **{key: each for key, each in usual_keys(rate).items() if key not in trials}
    )
    folder = store_trials(Path(tempfile.mkdtemp(dir=".")), trials)
    return headrace.resume(folder, require=limits or "latency_p99_us<200")


def judged(trials, *limits):
    """The outcome, and what was missed or passed over."""
    with redirect_stderr(io.StringIO()) as said:
        found = resumed(trials, *limits).attrs
    passed_over = re.findall("Passed over.*", said.getvalue())
    return found["outcome"], "; ".join(found["missed"] + passed_over)


def gate(old, new, percent=5, **options):
    table = headrace.compare(old, new, fail_beyond=percent, **options)
    return table.attrs["outcome"], "; ".join(table["notes"])


def plant(folder, name, values, point=0):
    paths = sorted(Path(folder).glob(f"trials/{point:05}-*"))
    for path, value in zip(paths, values, strict=True):
        edit_json(path, columns=json.loads(path.read_text())["columns"] | {name: value})
