"""Key columns as the engine's ids, which rise with the keys, and ids as key columns again."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from headrace._errors import InputError
from headrace._windows.blocks import Array, blocks, contiguous, interruptibly, mapped, selected
from headrace._windows.plain import arrow_form, plain
from headrace._windows.ranks import Ranks, rank, rank_numbers
from headrace._windows.table import Column
from headrace._windows.take import take


@dataclass(frozen=True)
class Keys:
    """An unsigned id for each row. Unless `checked`, some may turn out to reach `limit`."""

    ids: Array | None
    limit: int
    columns_of: Callable[[Array], list[Any]]
    checked: bool = True

    def engine_columns(self) -> dict[str, Array]:
        return {} if self.ids is None else {f"keys{8 * self.ids.itemsize}": self.ids}

    def rows_of_each(self, rows: int) -> Array:
        """Count the rows of each id. The ids must be known to stay below the limit."""
        if self.ids is None:
            return np.array([rows])
        totals = np.zeros(self.limit, np.int64)
        for block in blocks(rows):
            np.add.at(totals, self.ids[block].astype(np.intp), 1)
        return totals


def own_ids(columns: list[Column], keep: Array | None) -> Keys | None:
    """Let one column of integers serve as the ids, in the hope that they are small."""
    if len(columns) != 1:
        return None
    cells = columns[0].cells
    if isinstance(cells, pa.ChunkedArray):
        has_integers = pa.types.is_integer(cells.type)
    else:
        has_integers = cells.dtype.kind in "iu"
    if not has_integers or (read := plain(columns[0])) is None or read.missing is not None:
        return None
    stored = read.values.dtype.newbyteorder("=")
    wide = stored if stored.itemsize >= 4 else np.dtype(np.int32)
    ids = contiguous(selected(read.values, keep), wide).view(f"u{wide.itemsize}")

    def columns_of(found: Array) -> list[Any]:
        keys = contiguous(found, stored)
        is_extension = isinstance(cells, pd.api.extensions.ExtensionArray)
        return [pd.array(keys, dtype=cells.dtype) if is_extension else keys]

    return Keys(ids, _most_ids(len(ids)), columns_of, checked=False)


def numbered(columns: list[Column], keep: Array | None) -> Keys:
    if not columns:
        return Keys(None, 1, lambda _: [])
    ranks = rank(columns[0])
    for column in columns[1:]:
        ranks = _paired(ranks, rank(column))
    if ranks.limit > max(len(ranks.ids) + 1, _most_ids(0)):  # Mostly unused categories.
        ranks = rank_numbers(ranks.ids)
    rows = ranks.first_rows()

    def columns_of(found: Array) -> list[Any]:
        def spread() -> list[Any]:
            return [_labels_of(column, rows).take(found) for column in columns]

        return interruptibly(max(len(found), len(ranks.ids)), spread)

    return Keys(selected(ranks.ids, keep), ranks.limit, columns_of)


def _most_ids(rows: int) -> int:
    # The engine keeps about 100 bytes for every id up to the largest, used or not.
    return min(max(4096, rows // 16), 2**31 - 1)


def _paired(major: Ranks, minor: Ranks) -> Ranks:
    def pair(high: Array, low: Array) -> Array:
        return np.asarray(high.astype(np.uint64) * np.uint64(minor.limit) + low)

    if (limit := major.limit * minor.limit) <= _most_ids(len(major.ids)):
        return Ranks(mapped(pair, np.uint32, major.ids, minor.ids), limit)
    return rank_numbers(mapped(pair, np.uint64, major.ids, minor.ids))


def _labels_of(column: Column, rows: Array) -> Any:
    try:
        return _labels(column.cells, rows)
    except (TypeError, ValueError, NotImplementedError, AssertionError) as error:
        raise InputError(
            f"The {column} holds {column.type_name}, which a DataFrame cannot ({error}). "
            "Convert it to a plainer type."
        ) from None


def _labels(cells: Any, rows: Array) -> Any:
    """The cells of some rows, as an array that a DataFrame can hold."""
    if isinstance(cells, pa.ChunkedArray):
        return _to_pandas(take(cells, rows))
    if isinstance(cells, pd.arrays.ArrowExtensionArray) and isinstance(cells.dtype, pd.ArrowDtype):
        return pd.arrays.ArrowExtensionArray(take(arrow_form(cells), rows))
    labels = cells.take(rows)
    if not isinstance(labels, np.ndarray):
        return labels
    if labels.dtype.names:
        return np.fromiter(labels.tolist(), object, len(labels))
    mask = np.ma.getmaskarray(labels)
    labels = np.ma.getdata(labels)
    if labels.dtype.kind in "iub" and mask.any():
        return _to_pandas(pa.array(labels.astype(labels.dtype.newbyteorder("=")), mask=mask))
    if labels.dtype.kind in "OSUTV":
        objects = np.fromiter(labels.tolist(), object, len(labels))
        objects[mask] = None
        return objects if labels.dtype.kind == "O" else pd.Series(objects).array
    native = pd.Series(labels.astype(labels.dtype.newbyteorder("=")))
    return (native.mask(mask) if mask.any() else native).to_numpy()


def _to_pandas(labels: Any) -> Any:
    # Left to itself, Arrow turns integers beside a missing one into floats.
    if labels.null_count and pa.types.is_integer(labels.type):
        name = str(labels.type).replace("uint", "UInt").replace("int", "Int")
        return labels.to_pandas(types_mapper=lambda _: pd.api.types.pandas_dtype(name)).array
    series = labels.to_pandas()
    return series.to_numpy() if isinstance(series.dtype, np.dtype) else series.array
