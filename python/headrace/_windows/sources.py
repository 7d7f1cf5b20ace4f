"""Each kind of data in memory as a Table. Only the columns in use are touched."""

import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from headrace._errors import InputError
from headrace._io.tables.reader import open_table
from headrace._io.tables.table import Role
from headrace._schema.read_options import ReadOptions
from headrace._windows.files import FileTable
from headrace._windows.plain import holds_numbers
from headrace._windows.table import Column, Table

_UNNAMED = "value"
_ONE_TYPE = ("integer", "floating", "boolean", "string", "datetime", "timedelta")


def table_of(data: Any, options: ReadOptions) -> Table:
    if isinstance(data, str | os.PathLike):
        return FileTable(open_table(data, options))
    for option, given in vars(options).items():
        if given is not None and option != "time_zone":
            raise InputError(f"{option}={given!r} is for files, not for this data. Leave it out.")
    if isinstance(data, pd.Series):
        data = data.to_frame(_UNNAMED if data.name is None else data.name)
    if isinstance(data, pd.DataFrame):
        return _pandas_table(data)
    if isinstance(data, Mapping):
        return _Arrays(list(data), list(data.values()).__getitem__)
    if isinstance(data, np.ndarray):
        return _numpy_table(data)
    if hasattr(data, "collect_schema") and hasattr(data, "lazy"):
        return _Polars(data)
    if isinstance(data, list | tuple | range | pd.Index | pd.api.extensions.ExtensionArray):
        return _Arrays([_UNNAMED], lambda _: data)
    if hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__"):
        return _arrow_table(data)
    raise InputError(
        f"The data is of type {type(data).__name__}, which is not a table. Give a DataFrame, a "
        "Series, a NumPy array, a dict of arrays, a Polars or Arrow table, or a file's path."
    )


class _Arrays(Table):
    def __init__(
        self,
        names: Sequence[Hashable],
        array_at: Callable[[int], Any],
        index_names: Sequence[Hashable] = (),
    ) -> None:
        super().__init__(names, index_names)
        self._array_at = array_at

    def read(self, wanted: Sequence[tuple[int, Role]]) -> list[Column]:
        return [self._column(position) for position, _ in wanted]

    def holds_numbers(self, position: int) -> bool:
        return holds_numbers(self._column(position))

    def _column(self, position: int) -> Column:
        name = self.names[position]
        return Column(name, _cells_of(self._array_at(position), name))


class _Polars(Table):
    """A frame, lazy or not. A lazy one computes only the columns in use, and those once."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self._schema = frame.collect_schema()
        super().__init__(self._schema.names())

    def read(self, wanted: Sequence[tuple[int, Role]]) -> list[Column]:
        names = [self.names[position] for position, _ in wanted]
        frame = self._frame
        if hasattr(frame, "collect"):
            unused = [name for name in self.names if name not in names]
            frame = frame.drop(unused).collect()
        return [Column(name, _cells_of(frame.get_column(name), name)) for name in names]

    def holds_numbers(self, position: int) -> bool:
        dtype = self._schema.dtypes()[position]
        return bool(dtype.is_numeric()) or str(dtype) == "Boolean"


def _pandas_table(frame: pd.DataFrame) -> Table:
    index, names = frame.index, frame.columns.tolist()
    width = len(names)
    # The names that reset_index() would give.
    index_names = [
        name if name is not None else "index" if index.nlevels == 1 else f"level_{level}"
        for level, name in enumerate(index.names)
    ]

    def array_at(position: int) -> Any:
        if position < width:
            name = names[position]
            # By name is twice as fast, but under other labels it could mean several columns.
            is_plain = type(name) is str and frame.columns.is_unique
            return frame[name] if is_plain else frame.iloc[:, position]
        # Without names, a level's number cannot be taken for another level's name.
        return index.set_names([None] * index.nlevels).get_level_values(position - width)

    return _Arrays(names, array_at, index_names)


def _numpy_table(array: Any) -> Table:
    if not isinstance(array, np.ma.MaskedArray):
        array = np.asarray(array)  # The columns of a matrix would keep two dimensions.
    if (names := array.dtype.names) and array.ndim == 1:
        return _Arrays(names, lambda position: array[names[position]])
    if array.ndim == 1:
        return _Arrays([0], lambda _: array)
    if array.ndim == 2 and not names:
        return _Arrays(range(array.shape[1]), lambda position: array[:, position])
    raise InputError(
        f"The array has shape {array.shape}, which is not a table's. Give one column, a 2-D array "
        "of rows and columns, or a 1-D array of records."
    )


def _arrow_table(data: Any) -> Table:
    if not isinstance(data, pa.Table):
        cells = _cells_of(data, _UNNAMED)
        if not pa.types.is_struct(cells.type):
            return _Arrays([_UNNAMED], lambda _: cells)
        data = pa.Table.from_arrays(cells.flatten(), [field.name for field in cells.type])
    return _Arrays(data.column_names, data.column)


def _cells_of(array: Any, name: Hashable) -> Any:
    if isinstance(array, range):
        array = np.arange(array.start, array.stop, array.step)
    if isinstance(array, list | tuple):
        # As objects, since NumPy and pandas would turn integers beside a None into floats.
        array = np.fromiter(array, object, len(array))
        if pd.api.types.infer_dtype(array, skipna=False) in _ONE_TYPE:
            with suppress(UnicodeError):  # Arrow's text cannot hold a lone surrogate.
                array = pd.Series(array, dtype=object).infer_objects()
    if isinstance(array, pd.Series | pd.Index):
        array = array.to_numpy() if isinstance(array.dtype, np.dtype) else array.array
    if isinstance(array, pd.api.extensions.ExtensionArray | pa.ChunkedArray):
        return array
    if str(getattr(array, "dtype", "")) == "Object":  # Polars exports these as bare pointers.
        return array.to_numpy()
    try:
        if hasattr(array, "__arrow_c_stream__"):
            return pa.chunked_array(array)
        if hasattr(array, "__arrow_c_array__"):
            return pa.chunked_array([pa.array(array)])
    except pa.ArrowException as error:
        raise InputError(
            f"Arrow cannot read the column {name!r}: {error}. Convert it to a plainer type."
        ) from None
    if not isinstance(array, np.ma.MaskedArray):
        array = np.asarray(array)
    if array.ndim != 1:
        raise InputError(
            f"The column {name!r} has shape {array.shape}, but needs one cell for each row. "
            "Give a 1-D array."
        )
    return array
