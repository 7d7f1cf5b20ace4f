"""A column of numbers or times, however it is stored, as one NumPy array."""

import numbers
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, date, time, timedelta, tzinfo
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from headrace._errors import InputError
from headrace._io.tables.cells import decoded
from headrace._windows.blocks import Array, blocks, joined, mapped, selected
from headrace._windows.table import Column

_GAPS = {"f": np.nan, "M": "NaT", "m": "NaT"}
_CELLS_LOOKED_AT = 1000


@dataclass(frozen=True)
class Plain:
    """Floats and times mark a gap as NaN or NaT. Integers and flags hold 0 where `missing`."""

    values: Array
    missing: Array | None = None
    zone: tzinfo | None = None
    offsets_differ: bool = False


class _NotPlain(Exception):
    pass


def plain(column: Column) -> Plain | None:
    """Return None for text and the like. The array is the column's own where that is possible."""
    try:
        return _from_cells(column.cells)
    except _NotPlain:
        return None
    except (OverflowError, pd.errors.OutOfBoundsDatetime, pd.errors.OutOfBoundsTimedelta):
        raise InputError(
            f"The {column} has a cell that does not fit in 64 bits, so it cannot be read exactly. "
            "Scale the column, or convert it to floats."
        ) from None
    except KeyError:  # The base of zoneinfo's error, and of pytz's under pandas 2.
        raise InputError(
            f"The {column} holds {column.type_name}, but that zone is not known here. "
            "Convert it to UTC, or update the tzdata package."
        ) from None


def holds_numbers(column: Column) -> bool:
    start = plain(Column(column.name, column.cells[:_CELLS_LOOKED_AT]))
    return start is not None and start.values.dtype.kind in "biuf"


def arrow_form(cells: Any) -> pa.ChunkedArray | None:
    """The cells in Arrow's form, if they have one that shares their memory."""
    if isinstance(cells, pa.ChunkedArray):
        return cells
    masked = pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray
    if not isinstance(cells, masked | pd.arrays.ArrowExtensionArray):
        return None
    array = pa.array(cells)
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def _from_cells(cells: Any) -> Plain:
    if (chunked := arrow_form(cells)) is not None:
        return _from_arrow(chunked)
    if isinstance(cells, pd.arrays.DatetimeArray):
        return Plain(cells.to_numpy(f"datetime64[{cells.unit}]"), zone=cells.tz)
    if isinstance(cells, pd.arrays.PeriodArray):
        return _from_cells(cells.to_timestamp())
    if isinstance(cells, pd.Categorical):
        categories = _from_cells(cells.categories.array)
        if not len(categories.values):
            return _all_missing(len(cells))
        values = mapped(categories.values.take, categories.values.dtype, cells.codes)
        return _with_gaps(replace(categories, values=values), cells.codes < 0)
    if isinstance(cells, np.ma.MaskedArray):
        inner = _from_cells(cells.data)
        mask = np.ma.getmaskarray(cells)
        return _with_gaps(inner, mask if inner.missing is None else mask | inner.missing)
    array = np.asarray(cells)
    if array.dtype.kind == "O":
        return _from_objects(array)
    if array.dtype.kind not in "biufMm":
        raise _NotPlain
    return Plain(array)


def _all_missing(rows: int) -> Plain:
    return Plain(np.full(rows, np.nan))


def _with_gaps(whole: Plain, missing: Array) -> Plain:
    if not missing.any():
        return whole
    dtype = whole.values.dtype
    gap = np.array(_GAPS.get(dtype.kind, 0), dtype)
    values = mapped(lambda gaps, block: np.where(gaps, gap, block), dtype, missing, whole.values)
    return replace(whole, values=values, missing=None if dtype.kind in _GAPS else missing)


def _from_arrow(chunked: pa.ChunkedArray) -> Plain:
    chunks = [chunk for chunk in chunked.chunks if len(chunk)] or [pa.nulls(0, chunked.type)]
    shares_memory = pa.types.is_primitive(chunked.type) and not chunked.null_count
    if not shares_memory:
        chunks = [chunk[block] for chunk in chunks for block in blocks(len(chunk))]
    parts = list(map(_from_arrow_chunk, chunks))
    whole = replace(parts[0], values=joined([part.values for part in parts]))
    if all(part.missing is None for part in parts):
        return whole
    masks = [np.zeros(len(p.values), bool) if p.missing is None else p.missing for p in parts]
    return replace(whole, missing=joined(masks))


def _from_arrow_chunk(cells: pa.Array) -> Plain:
    cells, kind = decoded(cells), pa.types
    if kind.is_null(cells.type):
        return _all_missing(len(cells))
    if kind.is_decimal(cells.type):
        try:
            # Through text, because Arrow's direct cast can miss the nearest float.
            has_fraction = cells.type.scale > 0
            cells = cells.cast("string").cast("float64") if has_fraction else cells.cast("int64")
        except pa.ArrowInvalid:
            raise OverflowError from None
    if kind.is_time(cells.type):
        steps = cells.cast(f"int{cells.type.bit_width}").cast("int64")
        cells = steps.cast(pa.duration(cells.type.unit))
    if not kind.is_primitive(cells.type) or kind.is_interval(cells.type):
        raise _NotPlain
    missing = None
    if cells.null_count and (kind.is_integer(cells.type) or kind.is_boolean(cells.type)):
        missing = cells.is_null().to_numpy(zero_copy_only=False)
        cells = cells.fill_null(pa.scalar(0).cast(cells.type))
    name = cells.type.tz if kind.is_timestamp(cells.type) else None
    zone = pd.DatetimeTZDtype(tz=name).tz if name else None
    return Plain(cells.to_numpy(zero_copy_only=False), missing, zone)


def _from_objects(cells: Array) -> Plain:
    missing, types = np.empty(len(cells), bool), set[type]()
    for block in blocks(len(cells)):
        missing[block] = pd.isna(cells[block])
        types.update(map(type, cells[block][~missing[block]]))
        convert = _converter_for(types)  # Within the loop, so that text is found out at once.
    if not types:
        return _all_missing(len(cells))
    present = selected(cells, ~missing) if missing.any() else cells
    converted = joined([convert(present[block]) for block in blocks(len(present))])
    values = np.zeros(len(cells), converted.dtype)
    values[~missing] = converted
    zone, offsets_differ = _zone_of(present) if values.dtype.kind == "M" else (None, False)
    return _with_gaps(Plain(values, None, zone, offsets_differ), missing)


def _converter_for(types: set[type]) -> Callable[[Array], Array]:
    def all_are(*wanted: type) -> bool:
        return all(issubclass(each, wanted) for each in types)

    if all_are(timedelta, np.timedelta64):
        return lambda cells: pd.to_timedelta(cells).to_numpy()
    if types == {date}:
        return lambda cells: cells.astype("datetime64[D]")
    if types == {time}:
        return lambda cells: _from_arrow_chunk(pa.array(cells)).values
    if all_are(date, np.datetime64):
        return lambda cells: pd.to_datetime(cells, utc=True).tz_localize(None).to_numpy()
    # NumPy files its durations under integers.
    if np.timedelta64 in types or not all_are(numbers.Real, Decimal, np.bool_):
        raise _NotPlain
    if all_are(numbers.Integral, np.bool_):
        return lambda cells: np.fromiter(map(int, cells), np.int64, len(cells))
    return lambda cells: cells.astype(np.float64)


def _zone_of(moments: Array) -> tuple[tzinfo | None, bool]:
    """Return their zone, and whether that is UTC only because they have several."""
    zones = (getattr(moment, "tzinfo", None) for moment in moments)
    # By identity first, since some zones cannot be hashed.
    first, *others = {id(zone): zone for zone in zones}.values()
    if all(zone == first for zone in others):
        return first, False
    if None in (first, *others):
        raise _NotPlain
    return UTC, True
