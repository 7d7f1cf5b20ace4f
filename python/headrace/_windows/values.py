"""A value column as the engine reads it, and the engine's results in their final types."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from headrace._errors import InputError
from headrace._windows.blocks import Array, contiguous, extremes, mapped, selected
from headrace._windows.plain import plain
from headrace._windows.statistics import WITH_ARGUMENT
from headrace._windows.table import Column

_PICKING = ("min", "max", "first", "last")
_SIGN_BIT = np.uint64(2**63)


@dataclass(frozen=True)
class Values:
    """`numbers` are float64, int64 or, only if some exceed that, uint64."""

    label: str
    numbers: Array
    present: Array | None = None

    def engine_columns(self, aggregate: str) -> dict[str, Array]:
        if self.numbers.dtype == np.float64:
            return {"reals": self.numbers}
        present = {} if self.present is None else {"present": self.present}
        if self.numbers.dtype == np.int64:
            return {"integers": self.numbers, **present}
        if aggregate == "sum":
            raise self.overflow()
        if aggregate in ("mean", "median", *WITH_ARGUMENT):
            return {"reals": self._as_reals}
        return {"integers": self._lowered, **present}

    def result(self, aggregate: str, results: Array, present: Any) -> Any:
        if aggregate == "count":
            return contiguous(results, np.int64)
        if aggregate not in _PICKING or self.numbers.dtype == np.float64:
            return results
        if self.numbers.dtype == np.uint64:
            results = results.view(np.uint64) ^ _SIGN_BIT
        if self.present is None:
            return results
        return pd.arrays.IntegerArray(results, ~present)

    def no_results(self, aggregate: str) -> tuple[Array, Array]:
        exact = self.numbers.dtype != np.float64 and aggregate in ("sum", *_PICKING)
        return np.empty(0, np.int64 if exact else float), np.empty(0, bool)

    def overflow(self) -> InputError:
        return InputError(
            f"A sum of the {self.label} does not fit a signed 64-bit integer, so it would not be "
            "exact. Convert the column to floats, or ask for the mean."
        )

    @cached_property
    def _as_reals(self) -> Array:
        reals = contiguous(self.numbers, np.float64)
        if self.present is not None:
            reals[~self.present] = np.nan
        return reals

    @cached_property
    def _lowered(self) -> Array:
        """Less 2^63, which keeps both the order and the variance."""
        return mapped(lambda block: (block ^ _SIGN_BIT).view(np.int64), np.int64, self.numbers)


def read_values(column: Column, aggregates: list[Any], keep: Array | None) -> Values:
    read = plain(column)
    if read is None or read.values.dtype.kind in "Mm":
        if all(each == "count" for each in aggregates):
            return Values(str(column), selected(_nan_where_missing(column.cells), keep))
        raise InputError(
            f"The {column} holds {column.type_name}, but only numbers can be aggregated. "
            "Choose another column, or convert this one, as with pandas.to_numeric."
        )
    numbers = selected(read.values, keep)
    if numbers.dtype.kind == "f":
        return Values(str(column), contiguous(numbers, np.float64))
    present = None if read.missing is None else ~selected(read.missing, keep)
    if numbers.dtype.kind != "u" or numbers.itemsize < 8:
        return Values(str(column), contiguous(numbers, np.int64), present)
    numbers = contiguous(numbers, np.uint64)
    fits = extremes(numbers)[1] < 2**63
    return Values(str(column), numbers.view(np.int64) if fits else numbers, present)


def values_for_counting(rows: int) -> Values:
    # Zeroed pages that are only read take no memory.
    return Values("rows", np.zeros(rows))


def _nan_where_missing(cells: Any) -> Array:
    def is_missing(block: Any) -> Any:
        if isinstance(block, pa.ChunkedArray):
            return block.is_null().to_numpy()
        if isinstance(block, np.ma.MaskedArray):
            return np.ma.getmaskarray(block) | pd.isna(block.data)
        return pd.isna(block)

    return mapped(lambda block: np.where(is_missing(block), np.nan, 0), np.float64, cells)
