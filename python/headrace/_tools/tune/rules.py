"""The patterns that are worth trying on a job's input."""

import numpy as np

from headrace._run.trial.job import Job
from headrace._schema.pattern_rules import Stream, sample_of
from headrace._schema.patterns import LATE_MERGE

_SAMPLED_ROWS = 1_000_000


def suitable_patterns(job: Job, cores: int) -> list[str]:
    """Those that need a function that splits are dropped later, if it does not."""
    settings, count = job.settings, job.settings.get("keys", 1)
    if "window.gap" in settings:
        return ["seq", "key_farm"]
    if job.input and count > 1:
        column = np.memmap(job.input.columns["keys"], np.uint32, "r")
        keys, shares = sample_of(column, _SAMPLED_ROWS), None
    else:
        keys, shares = np.arange(count), np.arange(1.0, count + 1) ** -settings.get("skew", 0)
    rows = _rows_per_tick(job) / count if settings["window.by_time"] else 1
    stream = Stream(settings["window.length"], settings["window.slide"], rows, keys, shares)
    # Time windows are merged from any shares of the rows, but count windows need a key each.
    can_merge_late = settings["window.by_time"] or count > 1
    return stream.suitable_patterns(cores) + [LATE_MERGE] * can_merge_late


def _rows_per_tick(job: Job) -> float:
    if job.input and job.input.times and job.tick_ns:
        return job.input.rows / (job.input.times.span_ns / job.tick_ns + 1)
    return float(1 / job.settings["time_step"])
