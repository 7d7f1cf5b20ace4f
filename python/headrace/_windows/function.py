"""The public function."""

import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import fields
from datetime import date, timedelta
from typing import Any

import pandas as pd

from headrace._errors import InputError
from headrace._messages import did_you_mean
from headrace._schema.read_options import ReadOptions
from headrace._windows.compute import compute
from headrace._windows.request import Request
from headrace._windows.sources import table_of

_Aggregate = str | Callable[..., Any]


def windows(
    data: Any,
    length: float | str | timedelta | None = None,
    slide: float | str | timedelta | None = None,
    *,
    gap: float | str | timedelta | None = None,
    key: Hashable | Sequence[Hashable] | None = None,
    time: Hashable | None = None,
    value: Hashable | Sequence[Hashable] | None = None,
    aggregate: _Aggregate | Sequence[_Aggregate] | Mapping[str, Sequence[Any]] = "mean",
    pattern: str = "auto",
    workers: int | None = None,
    lateness: float | str | timedelta | None = None,
    partial: bool = False,
    origin: float | str | date | timedelta | None = None,
    time_unit: str | None = None,
    missing_time: str = "error",
    time_zone: str | None = None,
    **read_options: str | int,
) -> pd.DataFrame:
    """Aggregate each key's rows over windows of `length` that start every `slide`, or sessions.

    Args:
        data: A DataFrame, Series, NumPy array, dict of arrays, Polars or Arrow table, or a path.
        length: A number of rows. With `time`, a number in that column's units, a timedelta, or
            text such as "10ms".
        slide: In the same terms; by default `length`.
        gap: In place of those two: a key's session ends where its rows pause for this long.
        key: A column or a list of columns. Missing keys form a group of their own.
        time: The column, or index level, that makes these time windows.
        value: A column or a list of columns; by default the only other column of numbers.
        aggregate: One or a list of count, sum, mean, min, max, var, std, first, last and median.
            Each skips missing values. A function gets an array of a window's rows for each column
            of `value`, with NaN where one is missing, and gives a column that has its name. Or a
            dict of named results, all computed in one pass, such as {"high": ("price", "max"),
            "p95": ("price", "quantile", 0.95), "vwap": ("price", "weighted_mean", "size")}.
        pattern: How the work is spread over threads. It does not change the results.
        workers: Replicas of the pattern; by default the usable cores, when that pays.
        lateness: Drop, with a warning, the rows that are more than this behind the largest time
            before them. None drops nothing.
        partial: Also give the count windows that the input leaves incomplete.
        origin: A time at which a window starts; by default 0, or the start of 1970. For local
            days, a duration such as "6h" counts from midnight.
        time_unit: "s", "ms", "us" or "ns", for a column of numbers that count from 1970.
        missing_time: "error", or "drop" to leave out such rows with a warning.
        time_zone: The zone whose days the windows follow, such as "Europe/Berlin"; by default the
            time column's own.
        **read_options: For a path: format, encoding, delimiter, header, footer, decimal and
            date_order.

    Returns:
        A row per window, sorted by key and start: the key columns, `start`, `end`, `rows` and a
        column per aggregate, named as in `price_mean` if `value` is a list. `attrs["late"]`
        counts the late rows.

    Raises:
        InputError: For bad input, or a result that could not fit in memory.
    """
    request = Request(
        length=length,
        slide=slide,
        gap=gap,
        key=key,
        time=time,
        value=value,
        aggregate=aggregate,
        pattern=pattern,
        workers=workers,
        lateness=lateness,
        partial=partial,
        origin=origin,
        time_unit=time_unit,
        missing_time=missing_time,
        time_zone=time_zone,
    )
    table = table_of(data, _as_read_options({**read_options, "time_zone": request.time_zone}))
    for note in table.notes:
        warnings.warn(note, stacklevel=2)
    result, cautions = compute(table, request)
    for caution in cautions:
        warnings.warn(caution, stacklevel=2)
    return result


def _as_read_options(given: dict[str, Any]) -> ReadOptions:
    options = [option.name for option in fields(ReadOptions)]
    for name in given:
        if name not in options:
            known = [*options, *(windows.__kwdefaults__ or ()), "length", "slide"]
            raise InputError(f"windows() has no argument {name!r}.{did_you_mean(name, known)}")
    return ReadOptions(**given)
