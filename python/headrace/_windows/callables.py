"""A user's Python function as an aggregate."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from headrace._windows.axis import Axis, TimeAxis, timely_rows
from headrace._windows.blocks import Array
from headrace._windows.statistics import name_of
from headrace._windows.values import Values


class WindowArrays:
    """The rows of the windows that the engine found: `ids`, `starts` and `rows` have one each."""

    def __init__(
        self, axis: Axis, row_ids: Array | None, ids: Array, starts: Array, rows: Array
    ) -> None:
        row_ids = np.zeros(axis.rows, np.uint32) if row_ids is None else row_ids
        if isinstance(axis, TimeAxis):
            timely = np.flatnonzero(timely_rows(axis.ticks, axis.lateness))
            self._order = timely[np.lexsort((axis.ticks[timely], row_ids[timely]))]
        else:
            self._order = np.argsort(row_ids, kind="stable")
        in_order, ids = row_ids[self._order], ids.astype(row_ids.dtype)
        self._firsts = np.searchsorted(in_order, ids)
        if isinstance(axis, TimeAxis):
            ticks, ends = axis.ticks[self._order], np.searchsorted(in_order, ids, "right")
            for own in _runs(ids):
                first, end = self._firsts[own.start], ends[own.start]
                self._firsts[own] += np.searchsorted(ticks[first:end], starts[own])
        else:
            self._firsts += starts
        self._rows = rows

    def apply(self, function: Callable[..., Any], columns: Sequence[Values]) -> Any:
        arrays = [_with_nan_for_missing(values)[self._order] for values in columns]
        for array in arrays:
            array.flags.writeable = False  # Windows overlap, so a change would reach the next.
        results = []
        for first, rows in zip(self._firsts.tolist(), self._rows.tolist(), strict=True):
            try:
                results.append(function(*(array[first : first + rows] for array in arrays)))
            except Exception as error:
                error.add_note(f"In {name_of(function)}, for row {len(results)} of the result.")
                raise
        column = pd.Series(results, dtype=None if results else float)
        return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def _runs(ids: Array) -> Iterator[slice]:
    bounds = [0, *(np.flatnonzero(ids[1:] != ids[:-1]) + 1).tolist(), len(ids)]
    return map(slice, bounds[:-1], bounds[1:]) if len(ids) else iter(())


def _with_nan_for_missing(values: Values) -> Array:
    if values.present is None:
        return values.numbers
    return np.where(values.present, values.numbers, np.nan)
