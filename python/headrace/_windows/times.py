"""Reading the time column, and putting the window's measures in its units."""

import math
from collections.abc import Callable
from contextlib import suppress
from datetime import date, tzinfo
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from headrace import _core
from headrace._errors import InputError
from headrace._io.tables.numbers import DIGITS_BELOW, decimal_steps
from headrace._windows.amounts import SECONDS_IN, parse_amount, seconds_per_step, steps_of
from headrace._windows.blocks import Array, contiguous, extremes, mapped, selected
from headrace._windows.float_ticks import as_printed
from headrace._windows.patterns import scanning_threads
from headrace._windows.plain import Plain, arrow_form, plain
from headrace._windows.request import Request
from headrace._windows.table import Column

_NOT_A_TIME = np.iinfo(np.int64).min


class Times:
    """The rows that have a time, as int64 or float64 `steps`. `keep` marks them among all.

    A step is the column's unit, except that long decimals have several `steps_per_number`. It lasts
    `step_s`, unless the times are plain numbers.
    """

    def __init__(self, column: Column, request: Request, locate: Callable[[int], str]) -> None:
        self.label, self._request = str(column), request
        column, self.steps_per_number = _with_exact_decimals(column, request)
        read = _plain_times(column, request)
        self.stored = read.values.dtype.newbyteorder("=")
        self.steps = _steps_of(read.values, column)
        self.earliest, self.latest, self.worst_lateness = spread_of(self.steps, request)
        self.keep: Array | None = None
        if (missing := self._missing_in(read)) is not None:
            if request.missing_time == "error":
                raise InputError(
                    f"The {column} has no time in {locate(int(missing.argmax()))}, so that row "
                    f"fits no window. Fill it in, or give {request.option('missing_time', 'drop')}."
                )
            self.keep = ~missing
            self.steps = selected(self.steps, self.keep)
            self.earliest, self.latest, self.worst_lateness = spread_of(self.steps, request)
        if math.isinf(self.earliest) or math.isinf(self.latest):
            row = int(mapped(np.isinf, bool, read.values).argmax())
            raise InputError(
                f"The {column} has an infinite time in {locate(row)}, so that row fits no window. "
                "Correct or remove it."
            )
        self.step_s = self._seconds_per_step()
        self.zone = _zone_of(read, column, request)
        self._offsets_differ = column.offsets_differ or read.offsets_differ

    def in_steps(self, name: str) -> Fraction:
        amount = self._request.amount(name)
        if not amount.in_seconds:
            return amount.number * self.steps_per_number
        if self.step_s is None:
            raise self._request.refusal(
                name,
                f"is a duration, but the {self.label} holds plain numbers. Give a number in its "
                f"units, or name them, as in {self._request.option('time_unit', 'ms')}.",
            )
        return amount.number / self.step_s

    def origin_in_steps(self, *, on_wall_clock: bool) -> Fraction:
        """Count from the start of 1970: in UTC, or on the wall clock of the column's zone."""
        given, refusal = self._request.origin, partial(self._request.refusal, "origin")
        if given is None:
            return Fraction()
        if self.step_s is None or self.stored.kind == "m" or parse_amount(given) is not None:
            if isinstance(given, date | np.datetime64):
                raise refusal(
                    f"is a date, but the {self.label} holds none. Give one of its own values."
                )
            return self.in_steps("origin")
        moment = _moment_of(given)
        if not isinstance(moment, pd.Timestamp):
            raise refusal("is not a time. Give one such as 2024-01-31T09:30.")
        if moment.tz is None:
            self.check_one_zone("origin", "an offset or a zone")
            if self.zone is not None and not on_wall_clock:
                moment = moment.tz_localize(self.zone, ambiguous="NaT", nonexistent="NaT")
        elif self.zone is None and self.stored.kind == "M":
            raise refusal(f"has a zone, but the {self.label} has none. Give a time without one.")
        elif on_wall_clock:
            moment = moment.tz_convert(self.zone).tz_localize(None)
        if not isinstance(moment, pd.Timestamp):
            raise refusal(f"is skipped or repeated by the clocks of {self.zone}. Add its offset.")
        return steps_of(moment.to_datetime64()) * SECONDS_IN[moment.unit] / self.step_s

    def check_one_zone(self, name: str, needs: str) -> None:
        request = self._request
        if self._offsets_differ and request.time_zone is None:
            raise request.refusal(
                name,
                f"needs {needs}, but the offsets in the {self.label} differ, so its zone is not "
                f"known. Name it, as in {request.option('time_zone', 'Europe/Berlin')} or "
                f"{request.option('time_zone', 'UTC')}.",
            )

    def _missing_in(self, read: Plain) -> Array | None:
        if self.stored.kind in "Mm" and self.earliest == _NOT_A_TIME:
            return mapped(lambda block: block == _NOT_A_TIME, bool, self.steps)
        return mapped(np.isnan, bool, self.steps) if math.isnan(self.earliest) else read.missing

    def _seconds_per_step(self) -> Fraction | None:
        if self.stored.kind in "Mm":
            return seconds_per_step(self.stored)
        # A column without one time, such as that of a file without rows, has no type of its own.
        is_open = not len(self.steps) and self._request.amount("length").in_seconds
        unit = self._request.time_unit or ("us" if is_open else None)
        return SECONDS_IN[unit] / self.steps_per_number if unit else None


def spread_of(steps: Array, request: Request) -> tuple[Any, Any, int]:
    """The earliest, the latest and, for integers only, the worst lateness."""
    if steps.dtype.kind == "f" or not len(steps):
        return *extremes(steps), 0
    return _core.time_spread(steps, scanning_threads(request, len(steps)))


def _moment_of(given: Any) -> object:
    with suppress(ValueError, TypeError):
        # Only ISO 8601, since 01/02/2024 reads two ways.
        is_text = isinstance(given, str)
        return pd.to_datetime(given, format="ISO8601") if is_text else pd.Timestamp(given)
    return None


def _zone_of(read: Plain, column: Column, request: Request) -> tzinfo | None:
    if request.time_zone is None:
        return read.zone
    if read.zone is None and request.time_unit is None and len(read.values):
        raise request.refusal(
            "time_zone",
            f"needs instants, but the {column} holds {column.type_name}. Give numbers their unit, "
            f"as in {request.option('time_unit', 's')}, and timestamps a zone with tz_localize.",
        )
    return pd.DatetimeTZDtype(tz=request.time_zone).tz


def _with_exact_decimals(column: Column, request: Request) -> tuple[Column, int]:
    """Turn decimals with more digits than a float has into integers. Also return the factor."""
    cells = arrow_form(column.cells)
    if cells is None and len(column.cells) and isinstance(column.cells[0], Decimal):
        with suppress(pa.ArrowException, TypeError):  # Among other objects they are floats.
            cells = pa.chunked_array([pa.array(column.cells, from_pandas=True)])
    if cells is None or not pa.types.is_decimal(cells.type):
        return column, 1
    largest = pc.max(pc.abs(cells)).as_py() or 0
    digits = min(cells.type.scale, DIGITS_BELOW[request.time_unit or "s"])
    while digits >= 0 and largest * 10**digits >= 2**62:
        digits -= 1
    if digits < 0 or cells.type.scale == 0 or largest * 10**digits < 10**15:
        return column, 1
    steps = pa.chunked_array(decimal_steps(chunk, digits) for chunk in cells.chunks)
    return Column(column.name, steps), 10**digits


def _plain_times(column: Column, request: Request) -> Plain:
    read = plain(column)
    if read is None:
        raise InputError(
            f"The {column} holds {column.type_name}, but times must be numbers, durations, or "
            "timestamps that all have a zone or all lack one. Convert it, as with "
            "pandas.to_datetime."
        )
    dtype = read.values.dtype
    if dtype.kind == "b":
        raise InputError(f"The {column} holds flags, which are not times. Choose another column.")
    if dtype.kind not in "Mm":
        return read
    if request.time_unit is not None:
        raise request.refusal(
            "time_unit", f"is for numbers, but the {column} holds times already. Leave it out."
        )
    if dtype.kind == "M" and np.datetime_data(dtype)[0] in ("Y", "M", "generic"):
        return Plain(contiguous(read.values, "datetime64[D]"))
    if seconds_per_step(dtype) is None:
        raise InputError(
            f"The {column} holds {dtype}, whose unit is not a whole number of nanoseconds. "
            "Convert it to s, ms, us or ns."
        )
    return read


def _steps_of(values: Array, column: Column) -> Array:
    dtype = values.dtype.newbyteorder("=")
    if dtype.kind == "f":
        return as_printed(values)
    if dtype.itemsize < 8:
        return contiguous(values, np.int64)
    if dtype.kind == "u" and (latest := extremes(values)[1]) >= 2**63:
        raise InputError(
            f"The {column} holds {latest}, but times must fit a signed 64-bit integer. "
            "Subtract the earliest time from the column."
        )
    return contiguous(values, dtype).view(np.int64)
