"""A column of numbers or times, however it is stored, as one NumPy array."""

import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from headrace._errors import InputError
from headrace._io.tables.cells import decoded
from headrace._windows.blocks import Array, blocks
from headrace._windows.table import Column

_GAPS = {"f": np.nan, "M": "NaT", "m": "NaT"}
_CELLS_LOOKED_AT = 1000


@dataclass(frozen=True)
class Plain:
    """Floats and times mark a gap as NaN or NaT. Integers and flags hold 0 where `missing`."""

    values: Array
    missing: Array | None = None
    zone: tzinfo | None = None


NO_ONE_ZONE = timezone(timedelta(0), "UTC")
"""Stands, by identity, for the zone of times whose offsets differ."""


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
        codes = (cells.codes[block] for block in blocks(len(cells)))
        return _joined(_decoded(categories, part) for part in codes)
    if isinstance(cells, np.ma.MaskedArray):
        inner = _from_cells(cells.data)
        mask = np.ma.getmaskarray(cells)
        return _with_gaps(inner, mask if inner.missing is None else mask | inner.missing)
    array = np.asarray(cells)
    if array.dtype.kind == "O":
        return _joined(_from_objects(array[block]) for block in blocks(len(array)))
    if array.dtype.kind not in "biufMm":
        raise _NotPlain
    return Plain(array)


def _decoded(categories: Plain, codes: Array) -> Plain:
    if not len(categories.values):
        return _all_missing(len(codes))
    return _with_gaps(Plain(categories.values[codes], zone=categories.zone), codes < 0)


def _all_missing(rows: int) -> Plain:
    return Plain(np.full(rows, np.nan))


def _with_gaps(whole: Plain, missing: Array) -> Plain:
    if not missing.any():
        return whole
    dtype = whole.values.dtype
    gap = np.array(_GAPS.get(dtype.kind, 0), dtype)
    values = np.empty(len(missing), dtype)
    for block in blocks(len(values)):
        values[block] = np.where(missing[block], gap, whole.values[block])
    return Plain(values, None if dtype.kind in _GAPS else missing, whole.zone)


def _from_arrow(chunked: pa.ChunkedArray) -> Plain:
    chunks = [chunk for chunk in chunked.chunks if len(chunk)] or [pa.nulls(0, chunked.type)]
    shares_memory = pa.types.is_primitive(chunked.type) and not chunked.null_count
    if shares_memory:
        return _joined(map(_from_arrow_chunk, chunks))
    return _joined(
        _from_arrow_chunk(chunk[block]) for chunk in chunks for block in blocks(len(chunk))
    )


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
    missing = pd.isna(cells)
    if missing.all():
        return _all_missing(len(cells))
    present = _from_present_objects(cells[~missing])
    values = np.zeros(len(cells), present.values.dtype)
    values[~missing] = present.values
    return _with_gaps(Plain(values, zone=present.zone), missing)


def _from_present_objects(cells: Array) -> Plain:
    types = set(map(type, cells))

    def all_are(*wanted: type) -> bool:
        return all(issubclass(each, wanted) for each in types)

    if all_are(timedelta, np.timedelta64):
        return Plain(pd.to_timedelta(cells).to_numpy())
    if types == {date}:
        return Plain(cells.astype("datetime64[D]"))
    if types == {time}:
        return _from_arrow_chunk(pa.array(cells))
    if all_are(date, np.datetime64):
        zone = _common_zone(cell.tzinfo if isinstance(cell, datetime) else None for cell in cells)
        moments = pd.to_datetime(cells, utc=True).tz_localize(None)
        return Plain(moments.to_numpy(), zone=zone)
    # NumPy files its durations under integers.
    if np.timedelta64 in types or not all_are(numbers.Real, Decimal, np.bool_):
        raise _NotPlain
    if all_are(numbers.Integral, np.bool_):
        return Plain(np.fromiter(map(int, cells), np.int64, len(cells)))
    return Plain(cells.astype(np.float64))


def _common_zone(zones: Iterable[tzinfo | None]) -> tzinfo | None:
    # By identity first, since some zones cannot be hashed.
    first, *others = {id(zone): zone for zone in zones}.values()
    if all(zone == first and zone is not NO_ONE_ZONE for zone in others):
        return first
    if None in (first, *others):
        raise _NotPlain
    return NO_ONE_ZONE


def _joined(pieces: Iterable[Plain]) -> Plain:
    parts = list(pieces)
    if len(parts) == 1:
        return parts[0]
    # A part without a single value says nothing about the column's type.
    blank = [part.values.dtype.kind == "f" and _is_blank(part.values) for part in parts]
    telling = [part for part, is_blank in zip(parts, blank, strict=True) if not is_blank] or parts
    dtypes = {part.values.dtype for part in telling}
    if len({dtype.kind if dtype.kind in "Mm" else "number" for dtype in dtypes}) > 1:
        raise _NotPlain
    values = np.empty(sum(len(part.values) for part in parts), np.result_type(*dtypes))
    missing = np.zeros(len(values), bool)
    gap, start = _GAPS.get(values.dtype.kind, 0), 0
    for part, is_blank in zip(parts, blank, strict=True):
        span = slice(start, start + len(part.values))
        start = span.stop
        if is_blank:
            values[span], missing[span] = gap, True
            continue
        for block in blocks(len(part.values)):
            values[span][block] = part.values[block]
        if part.missing is not None:
            missing[span] = part.missing
            values[span][part.missing] = gap
    needs_mask = values.dtype.kind not in _GAPS and missing.any()
    zone = _common_zone(part.zone for part in telling)
    return Plain(values, missing if needs_mask else None, zone)


def _is_blank(floats: Array) -> bool:
    return bool(np.isnan(floats[:1]).all() and np.isnan(floats).all())
