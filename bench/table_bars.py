"""Bars of a minute for each symbol: open, high, low, close, volume and VWAP.

Each way reads its library's own form of a day's trades, and makes the sorted bars in that form.
"""

import functools
from collections.abc import Callable
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import polars as pl

import headrace

ROWS, SYMBOLS, DAY_US = 10_000_000, 100, 23_400 * 10**6
_ENDS = {"open": "first", "high": "max", "low": "min", "close": "last"}
_COLUMNS = [*_ENDS, "volume", "vwap"]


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
    database = duckdb.connect()
    database.from_df(_trades()).create("trades")
    return database


def ours() -> pd.DataFrame:
    named: dict[str, tuple[str, ...]] = {name: ("price", how) for name, how in _ENDS.items()}
    named |= {"volume": ("size", "sum"), "vwap": ("price", "weighted_mean", "size")}
    return headrace.windows(_trades(), "1min", time="time", key="symbol", aggregate=named)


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


RIVALS: dict[str, Callable[[], Any]] = {
    "Polars": functools.partial(_polars, "in-memory"),
    "Polars, streaming": functools.partial(_polars, "streaming"),
    "pandas": _pandas,
    "DuckDB": _duckdb,
}


@functools.cache
def check_same_bars() -> None:
    expected = ours()
    for name, rival in RIVALS.items():
        bars = rival()
        for column in _COLUMNS:
            np.testing.assert_allclose(bars[column], expected[column], rtol=1e-9, err_msg=name)
