"""The patterns that are worth trying, by section VI-A of the WindFlow paper."""

import math

import numpy as np

from headrace._run.trial.job import Job
from headrace._windows.patterns import SHORTEST_USEFUL_PANE

_SAMPLED_ROWS = 1_000_000
# A key farm is enough if no key is more than this part of one worker's share.
_LARGEST_KEY = 0.5
_FEWEST_CORES_TO_NEST = 4


def suitable_patterns(job: Job, cores: int) -> list[str]:
    """Those that need a function that splits are dropped later, if it does not."""
    keys = job.settings.get("keys", 1)
    if keys > 1 and _share_of_largest_key(job) * cores <= _LARGEST_KEY:
        # Panes still save work where each window is computed from scratch.
        return ["seq", "key_farm", *["key_farm.pane_farm"] * _has_useful_panes(job)]
    farms = ["key_farm"] * (keys > 1) + ["win_farm"]
    stage = "pane_farm" if _has_useful_panes(job) else "win_mapreduce"
    nested = [f"{farm}.{stage}" for farm in farms] * (cores >= _FEWEST_CORES_TO_NEST)
    return ["seq", *farms, stage, *nested]


def _share_of_largest_key(job: Job) -> float:
    if job.input:
        keys = np.memmap(job.input.columns["keys"], np.uint32, "r")
        sample = keys[np.random.default_rng(0).integers(len(keys), size=_SAMPLED_ROWS)]
        return float(np.bincount(sample).max() / _SAMPLED_ROWS)
    ranks = np.arange(1.0, job.settings["keys"] + 1)
    return float(1 / np.sum(ranks ** -job.settings.get("skew", 0)))


def _has_useful_panes(job: Job) -> bool:
    settings = job.settings
    length, slide = settings["window.length"], settings["window.slide"]
    rows = float(math.gcd(length, slide))
    if settings["window.by_time"]:
        rows *= _rows_per_tick(job) / settings.get("keys", 1)
    return bool(slide < length and rows >= SHORTEST_USEFUL_PANE)


def _rows_per_tick(job: Job) -> float:
    if job.input and job.input.times and job.tick_ns:
        return job.input.rows / (job.input.times.span_ns / job.tick_ns + 1)
    return float(1 / job.settings["time_step"])
