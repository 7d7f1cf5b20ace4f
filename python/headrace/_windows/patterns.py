"""Choosing a pattern and its workers."""

from functools import lru_cache

import numpy as np

from headrace import _core
from headrace._schema.pattern_rules import Stream, sample_of
from headrace._windows.axis import Axis, RowAxis, TimeAxis
from headrace._windows.keys import Keys
from headrace._windows.request import Request
from headrace._windows.statistics import FROM_ALL_ROWS, Statistic
from headrace._windows.values import Values

_SAMPLED_ROWS = 4096
# In rows read. Below this, starting threads takes a good part of the time.
_WORK_FOR_THREADS = 4_000_000
# One thread folds rows about as fast as another can deal them out, so a folding aggregate gains
# only from several workers beside the source, the emitter and the collector.
_SERVICE_THREADS = 2
_FEWEST_FOLDING_WORKERS = 4
_MOST_FOLDING_WORKERS = 8
_MOST_WORKERS = 256
# Under late_merge, merging one thread's part of a slice takes as long as folding some 30 rows, and
# the last merges take turns.
_FEWEST_ROWS_TO_A_PART = 64
_LATE_MERGE_ROWS_PER_THREAD = 500_000
_MOST_LATE_MERGE_THREADS = 32
_STRIPE_ROWS = 1 << 17
_COLUMN_ROWS_PER_THREAD = 1_000_000
# The time that a row takes, beside that under `sum`.
_COLUMN_COSTS = {"var": 4, "std": 4, "median": 30}


def usable_cores() -> int:
    return _cores_within_quota(*_core.allowed_cpus())


@lru_cache(maxsize=1)
def _cores_within_quota(*cpus: int) -> int:
    return _core.usable_cores(cpus)


def scanning_threads(request: Request, rows: int) -> int:
    """For a pass that only reads a column, and so is soon held up by memory."""
    if rows < _WORK_FOR_THREADS or request.pattern == "seq":
        return 1
    return min(int(request.workers or usable_cores()), _MOST_FOLDING_WORKERS)


def column_threads(request: Request, axis: Axis, keys: Keys, columns: list[Values]) -> int:
    """Threads that each read their own ranges of the columns, or 0 if it takes a pattern."""
    if (
        request.functions
        or request.named
        or request.pattern != "auto"
        or request.workers not in (None, 1)
        or keys.ids is not None
        or not isinstance(axis, RowAxis)
        or axis.partial
        or axis.length % axis.slide
        or any(values.numbers.dtype != np.float64 for values in columns)
    ):
        return 0
    folds = "median" not in request.aggregates
    cost = max(_COLUMN_COSTS.get(aggregate, 1) for aggregate in request.aggregates)
    wanted = int(axis.rows * cost) // _COLUMN_ROWS_PER_THREAD
    if request.workers or wanted < 2:
        return 1
    return min(wanted, usable_cores(), _MOST_FOLDING_WORKERS if folds else _MOST_WORKERS)


def pattern_settings(
    request: Request, statistics: list[Statistic], axis: Axis, keys: Keys
) -> dict[str, int | str]:
    folds = not any(each.aggregate in FROM_ALL_ROWS for each in statistics)
    workers = int(request.workers or _workers_that_pay(axis, folds))
    pattern = request.pattern
    if pattern in ("auto", "late_merge") and folds and request.gap is None:
        threads = int(request.workers or _late_merge_threads(axis.rows))
        if pattern == "late_merge" or _merging_late_pays(axis, keys, threads):
            return {"pattern": "late_merge", "workers": threads}
    if pattern == "auto" and request.gap is not None:
        pattern = "seq" if keys.ids is None or workers == 1 else "key_farm"
    elif pattern == "auto":
        pattern = _pattern_for(axis, keys, folds, workers)
        if request.workers is None and folds and pattern != "key_farm":
            pattern = "seq"  # The other patterns add a stage or copies that cost what they save.
    if pattern == "seq":
        return {"pattern": pattern}
    settings: dict[str, int | str] = {"pattern": pattern, "workers": workers}
    if pattern.endswith(".pane_farm"):
        settings["inner_fusion"] = 1  # Both stages on one thread.
    if pattern.endswith(".win_mapreduce"):
        settings["first_workers"] = 2  # The fewest that split a window.
    return settings


def _late_merge_threads(rows: int) -> int:
    if rows < _WORK_FOR_THREADS:
        return 1
    return min(usable_cores(), -(-rows // _LATE_MERGE_ROWS_PER_THREAD), _MOST_LATE_MERGE_THREADS)


def _merging_late_pays(axis: Axis, keys: Keys, threads: int) -> bool:
    """Under count windows it gains little, since every thread reads all the keys."""
    if threads == 1 or not isinstance(axis, TimeAxis):
        return False
    key_count = 1 if keys.ids is None else int(sample_of(keys.ids, _SAMPLED_ROWS).max()) + 1
    slices = axis.span // axis.slide + 1
    # Each stripe of the table shares slices with the one before it, and more if times are unsorted.
    shared = (axis.rows // _STRIPE_ROWS + threads) * (axis.lateness // axis.slide + 1)
    return key_count * min(slices + shared, slices * threads) * _FEWEST_ROWS_TO_A_PART <= axis.rows


def _workers_that_pay(axis: Axis, folds: bool) -> int:
    work = axis.rows if folds else axis.rows * axis.length // axis.slide
    if work < _WORK_FOR_THREADS:
        return 1
    if not folds:
        return min(usable_cores(), _MOST_WORKERS)
    workers = min(usable_cores() - _SERVICE_THREADS, _MOST_FOLDING_WORKERS)
    return workers if workers >= _FEWEST_FOLDING_WORKERS else 1


def _pattern_for(axis: Axis, keys: Keys, folds: bool, workers: int) -> str:
    if workers == 1:
        return "seq"
    sample = np.zeros(1) if keys.ids is None else sample_of(keys.ids, _SAMPLED_ROWS)
    rows_per_step = 1 if isinstance(axis, RowAxis) else axis.rows / (axis.span + 1)
    stream = Stream(axis.length, axis.slide, rows_per_step, sample)
    return stream.likeliest_pattern(workers, splits=folds)
