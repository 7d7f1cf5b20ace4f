"""Reading the time column, and putting the window's measures in its units."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, tzinfo
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal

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
from headrace._windows.plain import NO_ONE_ZONE, Plain, arrow_form, plain
from headrace._windows.request import Request
from headrace._windows.table import Column

_NOT_A_TIME = np.iinfo(np.int64).min


@dataclass(frozen=True)
class Times:
    """The rows that have a time, as int64 or float64 `steps`.

    A step is the column's unit, except that long decimals have several `steps_per_number`.
    """

    label: str
    steps: Array
    earliest: Any
    latest: Any
    worst_lateness: int | None  # Known for integers.
    keep: Array | None
    stored: np.dtype[Any]
    meaning: Literal["number", "datetime64", "timedelta64"]
    step_s: Fraction | None
    zone: tzinfo | None
    offsets_differ: bool
    steps_per_number: int


def read_times(column: Column, request: Request, locate: Callable[[int], str]) -> Times:
    column, steps_per_number = _with_exact_decimals(column, request)
    read = _plain_times(column, request)
    stored, keep = read.values.dtype.newbyteorder("="), None
    steps = _steps_of(read.values, column)
    earliest, latest, worst_lateness = _spread_of(steps)
    missing = read.missing
    if stored.kind in "Mm" and earliest == _NOT_A_TIME:
        missing = mapped(lambda block: block == _NOT_A_TIME, bool, steps)
    elif math.isnan(earliest):
        missing = mapped(np.isnan, bool, steps)
    if missing is not None:
        if request.missing_time == "error":
            raise InputError(
                f"The {column} has no time in {locate(int(missing.argmax()))}, so that row fits "
                f"no window. Fill it in, or give {request.option('missing_time', 'drop')}."
            )
        keep = ~missing
        steps = selected(steps, keep)
        earliest, latest, worst_lateness = _spread_of(steps)
    if math.isinf(earliest) or math.isinf(latest):
        row = int(mapped(np.isinf, bool, read.values).argmax())
        raise InputError(
            f"The {column} has an infinite time in {locate(row)}, so that row fits no window. "
            "Correct or remove it."
        )
    meaning, step_s = _meaning_of(stored, request, is_blank=not len(steps))
    offsets_differ = column.offsets_differ or read.zone is NO_ONE_ZONE
    return Times(
        label=str(column),
        steps=steps,
        earliest=earliest,
        latest=latest,
        worst_lateness=worst_lateness,
        keep=keep,
        stored=stored,
        meaning=meaning,
        step_s=step_s and step_s / steps_per_number,
        zone=_zone_of(read, column, request),
        offsets_differ=offsets_differ and request.time_zone is None,
        steps_per_number=steps_per_number,
    )


def in_steps(name: str, request: Request, times: Times) -> Fraction:
    amount = request.amount(name)
    if not amount.in_seconds:
        return amount.number * times.steps_per_number
    if times.step_s is None:
        raise request.refusal(
            name,
            f"is a duration, but the {times.label} holds plain numbers. Give a number in its "
            f"units, or name them, as in {request.option('time_unit', 'ms')}.",
        )
    return amount.number / times.step_s


def origin_in_steps(request: Request, times: Times, *, on_wall_clock: bool) -> Fraction:
    """Count from the start of 1970: in UTC, or on the wall clock of the column's zone."""
    if request.origin is None:
        return Fraction()
    if times.meaning != "datetime64" or times.step_s is None:
        if isinstance(request.origin, date | np.datetime64):
            raise request.refusal(
                "origin",
                f"is a date, but the {times.label} holds none. Give one of its own values.",
            )
        return in_steps("origin", request, times)
    if parse_amount(request.origin) is not None:
        return in_steps("origin", request, times)
    moment = _origin_as_moment(request, times)
    if moment.tz is None:
        check_one_zone(request, times, "origin", "an offset or a zone")
    if on_wall_clock and moment.tz is not None:
        moment = moment.tz_convert(times.zone).tz_localize(None)
    elif not on_wall_clock and moment.tz is None and times.zone is not None:
        local = moment.tz_localize(times.zone, ambiguous="NaT", nonexistent="NaT")
        if not isinstance(local, pd.Timestamp):
            raise request.refusal(
                "origin", f"is skipped or repeated by the clocks of {times.zone}. Add its offset."
            )
        moment = local
    return steps_of(moment.to_datetime64()) * SECONDS_IN[moment.unit] / times.step_s


def _origin_as_moment(request: Request, times: Times) -> pd.Timestamp:
    given: Any = request.origin
    try:
        # Only ISO 8601, since 01/02/2024 reads two ways.
        moment = pd.to_datetime(given, format="ISO8601") if isinstance(given, str) else given
        moment = pd.Timestamp(moment)
    except (ValueError, TypeError):
        moment = None
    if not isinstance(moment, pd.Timestamp):
        raise request.refusal("origin", "is not a time. Give one such as 2024-01-31T09:30.")
    if moment.tz is not None and times.zone is None and times.stored.kind == "M":
        raise request.refusal(
            "origin", f"has a zone, but the {times.label} has none. Give a time without one."
        )
    return moment


def check_one_zone(request: Request, times: Times, name: str, needs: str) -> None:
    if times.offsets_differ:
        raise request.refusal(
            name,
            f"needs {needs}, but the offsets in the {times.label} differ, so its zone is not "
            f"known. Name it, as in {request.option('time_zone', 'Europe/Berlin')} or "
            f"{request.option('time_zone', 'UTC')}.",
        )


def _zone_of(read: Plain, column: Column, request: Request) -> tzinfo | None:
    if request.time_zone is None:
        return UTC if read.zone is NO_ONE_ZONE else read.zone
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


def _spread_of(steps: Array) -> tuple[Any, Any, int | None]:
    if steps.dtype.kind == "f":
        return *extremes(steps), None
    return _core.time_spread(steps) if len(steps) else (0, 0, 0)


def _meaning_of(
    stored: np.dtype[Any], request: Request, is_blank: bool
) -> tuple[Literal["number", "datetime64", "timedelta64"], Fraction | None]:
    if stored.kind in "Mm":
        return "datetime64" if stored.kind == "M" else "timedelta64", seconds_per_step(stored)
    if request.time_unit is not None:
        return "datetime64", SECONDS_IN[request.time_unit]
    # A column without one time, such as that of a file without rows, has no type of its own.
    if is_blank and request.amount("length").in_seconds:
        return "datetime64", SECONDS_IN["us"]
    return "number", None
