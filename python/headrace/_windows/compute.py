"""From a table and a request to the result."""

from collections.abc import Hashable, Mapping
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from headrace import _core
from headrace._errors import InputError
from headrace._messages import counted
from headrace._windows import engine
from headrace._windows.axis import Axis, RowAxis, TimeAxis, row_axis
from headrace._windows.blocks import Array
from headrace._windows.callables import WindowArrays, name_of
from headrace._windows.files import FileTable
from headrace._windows.float_range import fold_in_range
from headrace._windows.frame import frame_of
from headrace._windows.keys import Keys, numbered, own_ids
from headrace._windows.patterns import column_threads, pattern_settings
from headrace._windows.request import Request
from headrace._windows.size import check_size
from headrace._windows.table import Selection, Table, select
from headrace._windows.time_axis import time_axis
from headrace._windows.times import Times
from headrace._windows.values import Values, read_values, values_for_counting


def compute(
    table: Table, request: Request, tuning: Mapping[str, int | str] | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """Return the result, and what the user should be warned of.

    `tuning` overrides the engine's settings, such as `fusion`, `batch` and `wait`.
    """
    try:
        return _Query(table, request, tuning or {}).answer()
    except MemoryError:
        raise InputError(
            "The memory ran out. Give a longer slide, fewer columns, or a part of the data at a "
            "time."
        ) from None


class _Query:
    def __init__(self, table: Table, request: Request, tuning: Mapping[str, int | str]) -> None:
        self._request, self._tuning = request, tuning
        self._cautions: list[str] = []
        self._selection = selection = select(table, request)
        self._names = self._name_columns(selection)
        self._axis: Axis
        if selection.time is None:
            self._axis = row_axis(request, selection.rows)
        else:
            times = Times(selection.time, request, table.locate)
            self._axis = time_axis(times, request)
            self._caution_about_bare_numbers(times, isinstance(table, FileTable))
        self._values = [
            read_values(column, request.aggregate, self._axis.keep) for column in selection.values
        ] or [values_for_counting(self._axis.rows)]

    def answer(self) -> tuple[pd.DataFrame, list[str]]:
        arrays, late = self._columns_and_late_rows()
        result = frame_of(arrays, self._names)
        result.attrs["late"] = late
        if isinstance(self._axis, TimeAxis):
            self._report_dropped_rows(result, self._axis)
        return result, self._cautions

    def _columns_and_late_rows(self) -> tuple[list[Any], int]:
        columns, keep = self._selection.keys, self._axis.keep
        if keys := own_ids(columns, keep):
            try:
                return self._compute_with(keys)
            except _core.KeysNotDense:
                pass
        return self._compute_with(numbered(columns, keep))

    def _compute_with(self, keys: Keys) -> tuple[list[Any], int]:
        request, axis = self._request, self._axis
        check_size(axis, keys, len(self._names), request)
        threads = 0 if self._tuning else column_threads(request, axis, keys, self._values)
        found: dict[str, Any] = {}  # Every call gives the same windows.

        def fold(aggregate: str, values: Values) -> Any:
            if threads:
                shape = axis.length, axis.slide, aggregate, threads
                with engine.errors_as_input_errors():
                    found.update(_core.window_column(values.numbers, *shape, not found))
            else:
                found.clear()  # Frees the last call's bounds.
                found.update(self._run(keys, values, aggregate))
            return values.result(aggregate, found)

        aggregates = [
            fold_in_range(partial(fold, aggregate), values, aggregate)
            for values in self._values
            for aggregate in request.aggregates
        ]
        if threads:
            return [found["starts"], found["ends"], found["rows"], *aggregates], 0
        if not aggregates:
            fold("count", self._values[0])
        ids = found["keys"]
        starts, ends = axis.bounds(found["starts"])
        if isinstance(axis, RowAxis):
            rows = _rows_in_count_windows(axis, keys, ids, starts)
        else:
            rows = found["rows"]
        if request.functions:
            arrays = WindowArrays(axis, keys.ids, ids, found["starts"], rows)
            aggregates += [arrays.apply(function, self._values) for function in request.functions]
        return [*keys.columns_of(ids), starts, ends, rows, *aggregates], found["late"]

    def _run(self, keys: Keys, values: Values, aggregate: str) -> dict[str, Any]:
        axis = self._axis
        if not axis.rows:
            nothing = {name: np.empty(0, np.int64) for name in ("keys", "starts", "rows")}
            return {**nothing, **values.no_results(aggregate), "late": 0}
        settings = {
            **pattern_settings(self._request, aggregate, axis, keys),
            **self._tuning,
            "aggregate": aggregate,
            "key_limit": keys.limit,
        }
        try:
            return engine.run(
                axis, settings, keys.engine_columns() | values.engine_columns(aggregate)
            )
        except engine.Overflow:
            if aggregate != "sum":
                raise
            self._run(keys, values, "count")  # If the times are the cause, this fails too.
            raise values.overflow() from None

    def _name_columns(self, selection: Selection) -> list[Hashable]:
        aggregates = self._request.aggregates
        if selection.values_are_listed:
            stems = [_as_text(column.name) for column in selection.values]
            aggregates = [f"{stem}_{aggregate}" for stem in stems for aggregate in aggregates]
            for stem in stems:
                if stems.count(stem) > 1:
                    raise InputError(
                        f"Two value columns would both give results named {stem}_*. Rename one."
                    )
        results = ["start", "end", "rows", *aggregates]
        for stem in map(name_of, self._request.functions):
            names_to_try = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
            results.append(next(name for name in names_to_try if name not in results))
        names = [column.name for column in selection.keys]
        for position, own in enumerate(names):
            if isinstance(own, str) and own in results:
                name = f"key_{own}"
                while name in results or name in names:
                    name = f"key_{name}"
                names[position] = name
                self._cautions.append(
                    f"The result has its own column {own!r}, so the key is named {name!r} there."
                )
        return [*names, *results]

    def _caution_about_bare_numbers(self, times: Times, from_file: bool) -> None:
        """Whether timestamps count in us or ns is seldom the user's choice, or known to them."""
        if times.stored.kind not in "Mm":
            return
        for name in ("length", "slide", "lateness"):
            if getattr(self._request, name) is None:
                continue
            if (amount := self._request.amount(name)).number and not amount.in_seconds:
                if from_file:
                    raise self._request.refusal(
                        name,
                        f"has no unit, but the {times.label} holds times. Give one, as in 10s.",
                    )
                self._cautions.append(
                    f"{self._request.shown(name)} has no unit, so it counts in that of the "
                    f"{times.label}, which is {times.stored}. To be sure, give one, as in 10s."
                )

    def _report_dropped_rows(self, result: pd.DataFrame, axis: TimeAxis) -> None:
        request = self._request
        result.attrs["late"] += axis.late_already
        if request.missing_time == "drop":
            result.attrs["missing_time"] = axis.without_time
        if axis.without_time:
            self._cautions.append(
                f"Dropped {counted(axis.without_time, 'row')} without a time in the "
                f"{self._selection.time}."
            )
        if late := result.attrs["late"]:
            self._cautions.append(
                f"Dropped {counted(late, 'late row')} of {self._selection.rows:,}: more than "
                f"{request.shown('lateness')} behind the largest time so far. To keep every row, "
                "leave out the lateness."
            )


def _rows_in_count_windows(axis: RowAxis, keys: Keys, ids: Array, starts: Array) -> Array:
    if not axis.partial:
        return np.full(len(starts), axis.length, np.int64)
    rows: Array = np.minimum(keys.rows_of_each(axis.rows)[ids] - starts, axis.length)
    return rows


def _as_text(name: Hashable) -> str:
    return "_".join(map(str, name)) if isinstance(name, tuple) else str(name)
