"""Bars of a minute for each symbol: open, high, low, close, volume and VWAP.

Each way reads its library's own form of a day's trades, and makes the sorted bars in that form.
Polars fixes its number of threads at import, so each number has a process of its own.
"""

import functools
import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import polars as pl

import headrace
from bench.comparison import Comparison, UnavailableError

ROWS, SYMBOLS, DAY_US = 10_000_000, 100, 23_400 * 10**6
_ENDS = {"open": "first", "high": "max", "low": "min", "close": "last"}
_COLUMNS = [*_ENDS, "volume", "vwap"]
# A rival that takes this many times the best one's time is not timed again.
_FAR_BEHIND = 1.5


def _threads() -> int:
    return len(os.sched_getaffinity(0))


@functools.cache
def _trades() -> pd.DataFrame:
    random = np.random.default_rng(1)
    names = [f"S{number:03}" for number in range(SYMBOLS)]
    # No two times are equal, since DuckDB would not break the tie by the order of rows.
    times = random.integers(1, 2 * DAY_US // ROWS, ROWS).cumsum()
    columns = {
        "symbol": pd.Categorical.from_codes(random.integers(SYMBOLS, size=ROWS), pd.Index(names)),
        "time": np.datetime64("2024-01-31T09:30", "us") + times,
        "price": 100 + random.random(ROWS),
        "size": random.integers(1, 1000, ROWS),
    }
    return pd.DataFrame(columns, copy=False)


@functools.cache
def _polars_trades() -> pl.DataFrame:
    symbols = pl.Enum(list(_trades()["symbol"].cat.categories))
    return pl.from_pandas(_trades()).cast({"symbol": symbols}).set_sorted("time")


@functools.cache
def _database() -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(config={"threads": _threads()})
    database.from_df(_trades()).create("trades")
    return database


def _ours() -> pd.DataFrame:
    named: dict[str, tuple[str, ...]] = {name: ("price", how) for name, how in _ENDS.items()}
    named |= {"volume": ("size", "sum"), "vwap": ("price", "weighted_mean", "size")}
    return headrace.windows(
        _trades(), "1min", time="time", key="symbol", aggregate=named, workers=_threads()
    )


def _polars(engine: Any) -> Any:
    """`group_by_dynamic` is many times slower."""
    ends = {name: getattr(pl.col("price"), how)() for name, how in _ENDS.items()}
    trades = _polars_trades().lazy().with_columns(paid=pl.col("price") * pl.col("size"))
    groups = trades.group_by("symbol", pl.col("time").dt.truncate("1m"))
    bars = groups.agg(**ends, volume=pl.col("size").sum(), vwap=pl.col("paid").sum())
    bars = bars.with_columns(pl.col("vwap") / pl.col("volume")).sort("symbol", "time")
    return bars.collect(engine=engine)


def _pandas() -> Any:
    trades = _trades()
    paid = trades.assign(paid=trades["price"] * trades["size"])
    groups = paid.groupby(["symbol", trades["time"].dt.floor("1min")], observed=True)
    bars = groups["price"].ohlc().assign(volume=groups["size"].sum())
    return bars.assign(vwap=groups["paid"].sum() / bars["volume"])


def _duckdb() -> Any:
    query = (
        "SELECT symbol, date_trunc('minute', time) AS start, arg_min(price, time) AS open, "
        "max(price) AS high, min(price) AS low, arg_max(price, time) AS close, "
        "sum(size)::BIGINT AS volume, sum(price * size) / sum(size) AS vwap "
        "FROM trades GROUP BY ALL ORDER BY symbol, start"
    )
    return _database().sql(query).to_arrow_table()


_RIVALS: dict[str, Callable[[], Any]] = {
    "Polars": functools.partial(_polars, "in-memory"),
    "Polars, streaming": functools.partial(_polars, "streaming"),
    "pandas": _pandas,
    "DuckDB": _duckdb,
}


def _seconds(way: Callable[[], Any]) -> float:
    start = time.perf_counter()
    way()
    return time.perf_counter() - start


@functools.cache
def _finalists() -> list[Callable[[], Any]]:
    if pl.thread_pool_size() != _threads():
        raise RuntimeError(f"Polars has {pl.thread_pool_size()} threads, and not {_threads()}.")
    expected = _ours()
    for name, rival in _RIVALS.items():
        bars = rival()
        for column in _COLUMNS:
            np.testing.assert_allclose(bars[column], expected[column], rtol=1e-9, err_msg=name)
    heat = {name: _seconds(rival) for name, rival in _RIVALS.items()}
    print("  rivals:", ", ".join(f"{name} {heat[name] * 1e3:.0f} ms" for name in heat), flush=True)
    return [_RIVALS[name] for name in heat if heat[name] < _FAR_BEHIND * min(heat.values())]


def _speed_here(of_rivals: bool) -> float:
    rivals = _finalists()
    return ROWS / 1e6 / min(map(_seconds, rivals if of_rivals else [_ours]))


@functools.lru_cache(maxsize=1)
def _process_with(threads: int) -> ProcessPoolExecutor:
    cpus = sorted(os.sched_getaffinity(0))[:threads]
    if len(cpus) < threads:
        raise UnavailableError(f"it needs {threads} CPUs")
    process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    process.submit(os.sched_setaffinity, 0, cpus).result()
    process.submit(os.putenv, "POLARS_MAX_THREADS", str(threads)).result()
    return process


def _speed(threads: int, of_rivals: bool) -> float:
    return _process_with(threads).submit(_speed_here, of_rivals).result()


COMPARISONS = [
    Comparison(
        f"windows, OHLC and VWAP, {words} / best rival",
        functools.partial(_speed, threads, of_rivals=False),
        functools.partial(_speed, threads, of_rivals=True),
        "M/s",
        least=3,
    )
    for threads, words in {1: "one thread", 2: "two threads"}.items()
]
