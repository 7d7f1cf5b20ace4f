"""Count windows of 1000/25 in Polars, pandas, DuckDB and Bottleneck, in each one's fastest ways.

The aggregate is `sum`, `count`, `first` or `median`.

A way reads its library's own form of the table and makes the whole result in that form: the key,
`start`, `end`, `rows` and the aggregate, sorted. It skips missing values, as `headrace.windows`
does. A way "by panes" first reduces every 25 rows to one, which these libraries never do unasked.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import bottleneck as bn
import duckdb
import numpy as np
import pandas as pd
import polars as pl

LENGTH, SLIDE = 1000, 25
PANES = LENGTH // SLIDE
_BY_PANES = ("count", "sum")

Way = Callable[[], Any]


class Rivals:
    """`frame` has a column `value`, and may have one named `key`."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self._keyed = "key" in frame

    def ways(self, aggregate: str) -> dict[str, Way]:
        ways: dict[str, Callable[[str], Any]] = {
            "Polars": partial(self._polars, _polars_rolling),
            "pandas": self._pandas,
            "DuckDB": partial(self._duckdb, _sql_rolling),
            "Bottleneck": partial(self._bottleneck, _bottleneck_moving),
        }
        if aggregate in _BY_PANES:
            ways["Polars by panes"] = partial(self._polars, _polars_by_panes)
            ways["DuckDB by panes"] = partial(self._duckdb, _sql_by_panes)
            ways["Bottleneck by panes"] = partial(self._bottleneck, _bottleneck_by_panes)
        if self._keyed:
            ways["Polars in groups"] = self._polars_in_groups
        return {name: partial(way, aggregate) for name, way in ways.items()}

    @cached_property
    def _polars_frame(self) -> pl.DataFrame:
        return pl.from_pandas(self.frame).rechunk()

    @cached_property
    def _database(self) -> duckdb.DuckDBPyConnection:
        database = duckdb.connect()
        database.from_df(self.frame).create("data")
        return database

    def _polars(self, windows_of: Callable[[pl.Series, str], pl.Series], name: str) -> pl.DataFrame:
        """Keys are laid end to end for one pass, and windows that span two are left out."""
        frame = self._polars_frame
        if not self._keyed:
            return _polars_table({}, None, windows_of(frame["value"], name).alias(name))
        whole_panes = pl.col("value").head(pl.len() // SLIDE * SLIDE)
        groups = frame.group_by("key").agg(whole_panes).sort("key")
        panes = groups["value"].list.len().to_numpy().astype(np.int64) // SLIDE
        owners, numbers, places = _windows_within_keys(panes)
        results = windows_of(groups["value"].explode(), name).gather(places)
        return _polars_table({"key": groups["key"].gather(owners)}, numbers, results.alias(name))

    def _polars_in_groups(self, name: str) -> pl.DataFrame:
        results = _polars_rolling(pl.col("value"), name).alias(name)
        groups = self._polars_frame.lazy().group_by("key").agg(results).sort("key")
        sizes = pl.col(name).list.len().cast(pl.Int64)
        return (
            groups.filter(sizes > 0)
            .with_columns(start=pl.int_ranges(0, sizes * SLIDE, SLIDE))
            .explode("start", name)
            .select("key", "start", end=pl.col("start") + LENGTH, rows=LENGTH, **{name: name})
            .collect()
        )

    def _pandas(self, name: str) -> pd.DataFrame:
        if not self._keyed:
            return _pandas_table({}, None, name, _pandas_rolling(self.frame["value"], name))
        return self._per_key(lambda values: _pandas_rolling(pd.Series(values), name), name)

    def _bottleneck(self, windows_of: Callable[[Any, str], Any], name: str) -> pd.DataFrame:
        if not self._keyed:
            return _pandas_table({}, None, name, windows_of(self.frame["value"].to_numpy(), name))
        return self._per_key(lambda values: windows_of(values, name), name)

    def _per_key(self, windows_of: Callable[[Any], Any], name: str) -> pd.DataFrame:
        """Faster than `groupby().rolling()`, which has no `step`, and builds a MultiIndex."""
        codes, keys = pd.factorize(self.frame["key"], sort=True)
        # NumPy sorts 16-bit numbers by radix.
        order = np.argsort(codes.astype(np.min_scalar_type(len(keys))), kind="stable")
        sizes = np.bincount(codes)
        groups = np.split(self.frame["value"].to_numpy().take(order), np.cumsum(sizes)[:-1])
        results = np.concatenate([windows_of(group) for group in groups if len(group) >= LENGTH])
        owners, numbers, _ = _windows_within_keys(sizes // SLIDE)
        return _pandas_table({"key": keys.take(owners)}, numbers, name, results)

    def _duckdb(self, windows_of: Callable[[str, str], str], name: str) -> Any:
        key, partition = ("key,", "PARTITION BY key") if self._keyed else ("", "")
        number = "row_number() OVER (PARTITION BY key ORDER BY rowid) - 1" if key else "rowid"
        query = (
            f"WITH numbered AS (SELECT {key} {number} AS n, value FROM data) "
            f'SELECT {key} start, start + {LENGTH} AS "end", {LENGTH} AS "rows", '
            f"result AS {name} FROM ({windows_of(name, key)}) ORDER BY {key} start"
        )
        return self._database.sql(query.replace("$partition", partition)).to_arrow_table()


def _windows_within_keys(panes: Any) -> tuple[Any, Any, Any]:
    """Each window's key, its number within that key, and its first pane among all."""
    windows = np.maximum(panes - (PANES - 1), 0)
    owners = np.repeat(np.arange(len(panes)), windows)
    numbers = np.arange(len(owners)) - np.repeat(np.cumsum(windows) - windows, windows)
    return owners, numbers, numbers + np.repeat(np.cumsum(panes) - panes, windows)


def _bounds(numbers: Any, windows: int) -> dict[str, Any]:
    starts = np.arange(0, windows * SLIDE, SLIDE) if numbers is None else numbers * SLIDE
    return {"start": starts, "end": starts + LENGTH, "rows": np.full(windows, LENGTH)}


def _polars_table(key: dict[str, Any], numbers: Any, results: pl.Series) -> pl.DataFrame:
    return pl.DataFrame({**key, **_bounds(numbers, len(results)), results.name: results})


def _pandas_table(key: dict[str, Any], numbers: Any, name: str, results: Any) -> pd.DataFrame:
    return pd.DataFrame({**key, **_bounds(numbers, len(results)), name: results}, copy=False)


def _polars_rolling(values: Any, name: str) -> Any:
    """`values` is a Series or an expression. Polars fills a column without nulls at no cost."""
    if name == "first":
        filled = values.fill_null(strategy="backward", limit=LENGTH - 1)
        return filled.gather_every(SLIDE).head(values.len() // SLIDE - (PANES - 1))
    if name == "count":
        rolled = values.is_not_null().cast(pl.Int32).rolling_sum(LENGTH, min_samples=1)
    else:
        rolled = getattr(values, f"rolling_{name}")(LENGTH, min_samples=1)
    return rolled.gather_every(SLIDE, LENGTH - 1)


def _polars_by_panes(values: pl.Series, name: str) -> pl.Series:
    if name == "count":
        values = values.is_not_null()
    panes = values.head(len(values) // SLIDE * SLIDE).reshape((-1, SLIDE)).arr.sum()
    return panes.rolling_sum(PANES, min_samples=1).slice(PANES - 1)


def _pandas_rolling(values: "pd.Series[float]", name: str) -> Any:
    if name == "first":
        return values.bfill(limit=LENGTH - 1).to_numpy()[: 1 - LENGTH : SLIDE]
    # Without `step`, which can end windows only on rows 0, 25, 50 and so on, and is no faster.
    rolled = getattr(values.rolling(LENGTH, min_periods=0), name)()
    return rolled.to_numpy()[LENGTH - 1 :: SLIDE]


def _bottleneck_moving(values: Any, name: str) -> Any:
    if name == "first":
        return bn.push(values[::-1], LENGTH - 1)[::-1][: 1 - LENGTH : SLIDE]
    if name == "count":
        moved = bn.move_sum((~np.isnan(values)).astype(np.int32), LENGTH)
    else:
        moved = getattr(bn, f"move_{name}")(values, LENGTH, min_count=1)
    return moved[LENGTH - 1 :: SLIDE]


def _bottleneck_by_panes(values: Any, name: str) -> Any:
    rows = values[: len(values) // SLIDE * SLIDE].reshape(-1, SLIDE)
    if name == "count":
        missing = np.einsum("ij->i", np.isnan(rows).view(np.uint8))
        return LENGTH - bn.move_sum(missing.astype(np.int32), PANES)[PANES - 1 :]
    return bn.move_sum(bn.nansum(rows, axis=1), PANES, min_count=1)[PANES - 1 :]


def _sql_rolling(name: str, _key: str) -> str:
    call = "first_value(value IGNORE NULLS)" if name == "first" else f"{name}(value)"
    return (
        f"SELECT *, n - {LENGTH - 1} AS start, "
        f"{call} OVER ($partition ORDER BY n ROWS {LENGTH - 1} PRECEDING) AS result "
        f"FROM numbered QUALIFY start >= 0 AND start % {SLIDE} = 0"
    )


def _sql_by_panes(name: str, key: str) -> str:
    result = "(sum(counted) OVER panes)::BIGINT" if name == "count" else "sum(part) OVER panes"
    return (
        f"SELECT *, (pane - {PANES - 1}) * {SLIDE} AS start, {result} AS result FROM ("
        f"SELECT {key} n // {SLIDE} AS pane, sum(value) AS part, count(value) AS counted "
        f"FROM numbered GROUP BY ALL HAVING count(*) = {SLIDE}) "
        f"WINDOW panes AS ($partition ORDER BY pane ROWS {PANES - 1} PRECEDING) QUALIFY start >= 0"
    )
