"""From a table and a request to the result."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from headrace import _core
from headrace._errors import InputError
from headrace._messages import counted
from headrace._windows import engine
from headrace._windows.axis import Axis, RowAxis, TimeAxis, row_axis
from headrace._windows.blocks import Array
from headrace._windows.callables import WindowArrays
from headrace._windows.files import FileTable
from headrace._windows.float_range import within_range
from headrace._windows.frame import frame_of
from headrace._windows.keys import Keys, numbered, own_ids
from headrace._windows.patterns import column_threads, pattern_settings
from headrace._windows.request import Request
from headrace._windows.size import check_size
from headrace._windows.statistics import BOUNDS_AND_ROWS, Statistic
from headrace._windows.table import Selection, Table, select
from headrace._windows.time_axis import time_axis
from headrace._windows.times import Times
from headrace._windows.values import Values, read_values, values_for_counting

_COUNT = Statistic("count", "count", (0,))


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
            read_values(
                column,
                [each.aggregate for each in selection.statistics if place in each.columns],
                self._axis.keep,
            )
            for place, column in enumerate(selection.values)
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
        request, axis, statistics = self._request, self._axis, self._selection.statistics
        built_in = [each for each in statistics if not callable(each.aggregate)] or [_COUNT]
        passes = [built_in] if request.named else [[each] for each in built_in]
        # The engine holds a further result of one pass in 16 bytes.
        check_size(axis, keys, len(self._names) + 2 * (len(passes[0]) - 1), request)
        threads = 0 if self._tuning else column_threads(request, axis, keys, self._values)
        found: dict[str, Any] = {}  # Every call gives the same windows.

        def fold(wanted: list[Statistic], columns: list[Values]) -> list[Any]:
            if threads:
                [only] = wanted
                numbers, shape = columns[only.columns[0]].numbers, (axis.length, axis.slide)
                with engine.errors_as_input_errors():
                    found.update(
                        _core.window_column(numbers, *shape, only.aggregate, threads, not found)
                    )
                return [found["values"]]
            found.clear()  # Frees the last call's bounds.
            found.update(self._run(keys, columns, wanted))
            return [
                columns[each.columns[0]].result(each.aggregate, *arrays)
                for each, arrays in zip(wanted, found["results"], strict=True)
            ]

        def fold_alone(statistic: Statistic, values: Values) -> Any:
            return fold([replace(statistic, columns=(0,))], [values])[0]

        results = {
            each.name: within_range(
                result, partial(fold_alone, each), self._values[each.columns[0]], each.aggregate
            )
            for wanted in passes
            for each, result in zip(wanted, fold(wanted, self._values), strict=True)
        }
        if threads:
            return [found["starts"], found["ends"], found["rows"], *results.values()], 0
        ids = found["keys"]
        starts, ends = axis.bounds(found["starts"], found.get("ends"))
        if isinstance(axis, RowAxis):
            rows = _rows_in_count_windows(axis, keys, ids, starts)
        else:
            rows = found["rows"]
        if request.functions:
            arrays = WindowArrays(axis, keys.ids, ids, found["starts"], rows)
            for each in statistics:
                if callable(each.aggregate):
                    columns = [self._values[place] for place in each.columns]
                    results[each.name] = arrays.apply(each.aggregate, columns)
        aggregates = [results[each.name] for each in statistics]
        return [*keys.columns_of(ids), starts, ends, rows, *aggregates], found["late"]

    def _run(self, keys: Keys, columns: list[Values], wanted: list[Statistic]) -> dict[str, Any]:
        axis = self._axis
        if not axis.rows:
            nothing = {name: np.empty(0, np.int64) for name in ("keys", "starts", "rows")}
            results = [columns[each.columns[0]].no_results(each.aggregate) for each in wanted]
            return {**nothing, "results": results, "late": 0}
        settings = {
            **pattern_settings(self._request, wanted, axis, keys),
            **self._tuning,
            "key_limit": keys.limit,
        }
        try:
            return engine.run(axis, settings, keys.engine_columns(), columns, wanted)
        except engine.Overflow:
            if not (sums := [each for each in wanted if each.aggregate == "sum"]):
                raise
            # Each of these fails too if it is the cause: the times, or another column's sum.
            for other in (_COUNT, *sums[:-1]):
                self._run(keys, columns, [other])
            raise columns[sums[-1].columns[0]].overflow() from None

    def _name_columns(self, selection: Selection) -> list[Hashable]:
        results = [*BOUNDS_AND_ROWS, *(each.name for each in selection.statistics)]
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
        for name in ("length", "slide", "gap", "lateness"):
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
