"""`headrace.windows` beside its rivals, from a DataFrame to a DataFrame."""

import functools
import multiprocessing
import re
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

import headrace
from bench import table_bars, table_matrix
from bench.comparison import Comparison, Measure

ROWS, KEYS, LENGTH, SLIDE = 10_000_000, 2836, 1000, 25


@functools.cache
def _frame(rows: int) -> pd.DataFrame:
    """Row i has time i, so a key has a row every KEYS units on average."""
    random = np.random.default_rng(1)
    columns = {"key": random.integers(KEYS, size=rows), "time": np.arange(rows)}
    return pd.DataFrame(columns | {"value": random.random(rows)}, copy=False)


@functools.cache
def _polars_frame() -> pl.DataFrame:
    return pl.from_pandas(_frame(ROWS)).set_sorted("time")


def _ours_by_count(rows: int = ROWS) -> pd.DataFrame:
    return headrace.windows(_frame(rows), LENGTH, SLIDE, key="key", value="value", aggregate="sum")


def _polars_by_count() -> pl.DataFrame:
    sums = pl.col("value").rolling_sum(LENGTH).slice(LENGTH - 1).gather_every(SLIDE)
    return _polars_frame().group_by("key").agg(sums)


def _ours_by_time() -> pd.DataFrame:
    length, slide = LENGTH * KEYS, SLIDE * KEYS
    return headrace.windows(
        _frame(ROWS), length, slide, key="key", time="time", value="value", aggregate="sum"
    )


def _polars_by_time() -> pl.DataFrame:
    length, slide = LENGTH * KEYS, SLIDE * KEYS
    # Without the offset, Polars leaves out the windows that start before a key's first row.
    windows = _polars_frame().group_by_dynamic(
        "time", every=f"{slide}i", period=f"{length}i", offset=f"{-length}i", group_by="key"
    )
    return windows.agg(pl.col("value").sum())


def _milliseconds(work: Callable[[], object], rows: int = ROWS) -> Measure:
    def measure() -> float:
        _frame(rows)
        start = time.perf_counter()
        work()
        return (time.perf_counter() - start) * 1e3

    return measure


def _speed(ours: Callable[[], pd.DataFrame]) -> Measure:
    milliseconds = _milliseconds(ours)
    return lambda: ROWS / 1e3 / milliseconds()


def _speed_of_polars(work: Callable[[], pl.DataFrame], ours: Callable[[], pd.DataFrame]) -> Measure:
    """Each of its results is checked, since one more for that purpose may take ten seconds."""

    def measure() -> float:
        _polars_frame()
        start = time.perf_counter()
        sums = work()
        seconds = time.perf_counter() - start
        sums = sums.sort("key", "time") if "time" in sums else sums.sort("key").explode("value")
        expected = ours()
        np.testing.assert_array_equal(expected["key"], sums["key"])
        np.testing.assert_allclose(expected["sum"], sums["value"], rtol=1e-9)
        return ROWS / 1e6 / seconds

    return measure


def _status_mib(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def _peak_growth_mib() -> float:
    _frame(ROWS)
    Path("/proc/self/clear_refs").write_text("5")
    before = _status_mib("VmRSS")
    _ours_by_count()
    _ours_by_time()
    return _status_mib("VmHWM") - before


def _extra_mib() -> float:
    # In this process, memory that earlier work freed would hide the growth.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_peak_growth_mib)


def _input_mib() -> float:
    return float(_frame(ROWS)[["key", "value"]].memory_usage(index=False).sum()) / 2**20


COMPARISONS = [
    Comparison(
        "windows by count / Polars",
        _speed(_ours_by_count),
        _speed_of_polars(_polars_by_count, _ours_by_count),
        "M/s",
        least=6,
    ),
    Comparison(
        "windows by time / Polars",
        _speed(_ours_by_time),
        _speed_of_polars(_polars_by_time, _ours_by_time),
        "M/s",
        least=20,
        rounds=1,
    ),
    *table_bars.COMPARISONS,
    Comparison(
        "windows, time for 100M rows / for 10M",
        _milliseconds(lambda: _ours_by_count(10 * ROWS), 10 * ROWS),
        _milliseconds(_ours_by_count),
        "ms",
        most=12,
    ),
    Comparison("windows, extra memory / input", _extra_mib, _input_mib, "MiB", most=2, rounds=1),
    *table_matrix.COMPARISONS,
]
