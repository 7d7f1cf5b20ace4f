"""Choosing ticks in which the times and all the bounds are whole numbers."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any, cast

import numpy as np
import pandas as pd

from headrace._errors import InputError
from headrace._windows import float_ticks
from headrace._windows.amounts import DAY_S, SECONDS_IN
from headrace._windows.axis import TimeAxis, timely_rows
from headrace._windows.blocks import Array, extremes, mapped, selected
from headrace._windows.local_days import ROOM_PER_DAY, LocalDays
from headrace._windows.request import Request
from headrace._windows.times import Times, spread_of

_LARGEST = 2**63 - 1
_LONGEST = 2**60
_EXACT_IN_FLOATS = 2**53


def time_axis(times: Times, request: Request) -> TimeAxis:
    return _Ruler(times, request).axis()


class _Ruler:
    """Measures are kept in the column's steps. A step is `per_step` ticks."""

    def __init__(self, times: Times, request: Request) -> None:
        self._times, self._request = times, request
        self._sessions = request.gap is not None
        # A session's bounds are times of the column, so they need all its digits.
        self._needs_all_digits = self._sessions and times.steps.dtype.kind == "f"
        self._length = times.in_steps("length")
        self._slide = times.in_steps("slide")
        self._by_local_days = self._has_local_days()
        if self._by_local_days:
            times.check_one_zone("length", "local midnights")
        origin = times.origin_in_steps(on_wall_clock=self._by_local_days)
        fixed_offset = times.zone.utcoffset(None) if times.zone else None
        if self._by_local_days and fixed_offset is not None and times.step_s:
            # Such days all have the same length.
            origin -= Fraction(fixed_offset.total_seconds()) / times.step_s
            self._by_local_days = False
        self._origin = origin % self._slide
        self._measures = {"length": self._length, "slide": self._slide, "origin": self._origin}
        self._farthest = Fraction(max(-times.earliest, times.latest)) + self._length
        self._unit = self._unit_of_bounds()
        self._per_step = self._ticks_per_step()

    def axis(self) -> TimeAxis:
        times = self._times
        ticks, span, worst_lateness = self._ticks()
        lateness = worst_lateness
        if self._request.lateness is not None:
            asked = times.in_steps("lateness") * self._per_step
            lateness = min(lateness, math.floor(asked))
        if lateness > _LARGEST:
            raise self._out_of_range()
        axis = TimeAxis(
            ticks=ticks,
            span=span,
            length=int(self._length * self._per_step),
            slide=int(self._slide * self._per_step),
            origin=int(self._origin * self._per_step),
            lateness=lateness,
            keep=times.keep,
            to_columns=self._to_columns,
            without_time=0 if times.keep is None else len(times.keep) - len(ticks),
            sessions=self._sessions,
            has_late_rows=lateness < worst_lateness,
        )
        if self._by_local_days:
            axis = self._along_local_days(axis)
        for name, measure in {"length": axis.length, "slide": axis.slide}.items():
            if measure > _LONGEST:
                raise self._request.refusal(
                    name,
                    f"is too long to count in 64 bits at the precision of the {times.label}. "
                    "Give a shorter one, or convert the column to a coarser unit.",
                )
        return axis

    def _has_local_days(self) -> bool:
        step_s = self._times.step_s
        if self._times.zone is None or step_s is None or self._sessions:
            return False
        return self._length * step_s % DAY_S == 0 and self._slide * step_s % DAY_S == 0

    def _unit_of_bounds(self) -> str | None:
        """The coarsest unit of timestamps that holds both the column and the bounds."""
        if (step_s := self._times.step_s) is None:
            return None
        for unit, unit_s in SECONDS_IN.items():
            holds_column = unit == "ns" if self._needs_all_digits else step_s % unit_s == 0
            if holds_column and not self._off_grid(step_s / unit_s):
                return unit
        raise self._request.refusal(
            self._off_grid(step_s / SECONDS_IN["ns"])[0],
            "is not a whole number of nanoseconds, which timestamps need. Round it.",
        )

    def _off_grid(self, per_step: Fraction) -> list[str]:
        return [name for name, steps in self._measures.items() if steps * per_step % 1]

    def _ticks_per_step(self) -> Fraction:
        denominator = math.lcm(*(steps.denominator for steps in self._measures.values()))
        if self._times.steps.dtype.kind == "i":
            return self._units_per_step() if self._unit else Fraction(denominator)
        if self._needs_all_digits:
            denominator //= math.gcd(denominator, 10**100)
        marks = float_ticks.marks_per_step(denominator, self._farthest, self._slide)
        for name in self._off_grid(marks):
            raise self._request.refusal(
                name,
                f"has finer digits than floats can tell apart in the {self._times.label}, which "
                f"runs from {self._times.earliest} to {self._times.latest}. Round it, or bring "
                "the times nearer to zero.",
            )
        if marks < Fraction(1, 10**300):
            raise self._out_of_range()
        return marks * float_ticks.FINE

    def _units_per_step(self) -> Fraction:
        assert self._times.step_s and self._unit
        return self._times.step_s / SECONDS_IN[self._unit]

    def _ticks(self) -> tuple[Array, int, int]:
        """Return the times in ticks, their span and their worst lateness."""
        times = self._times
        if times.steps.dtype.kind == "f":
            ticks = float_ticks.to_ticks(times.steps, self._per_step / float_ticks.FINE)
            if self._unit and self._farthest * self._units_per_step() > _LARGEST:
                raise self._out_of_range()
            earliest, latest, worst_lateness = spread_of(ticks, self._request)
            return ticks, latest - earliest, worst_lateness
        ticks, factor = times.steps, int(self._per_step)
        if factor > 1:
            limit = _LARGEST if self._unit or times.steps_per_number > 1 else _EXACT_IN_FLOATS
            if self._farthest * factor > limit or factor > limit:
                raise self._out_of_range()
            ticks = mapped(lambda block: block * factor, np.int64, ticks)
        return ticks, (times.latest - times.earliest) * factor, times.worst_lateness * factor

    def _along_local_days(self, axis: TimeAxis) -> TimeAxis:
        times = self._times
        assert times.zone and self._unit
        ticks_per_s = int(1 / SECONDS_IN[self._unit])
        margin = axis.slide + 4 * DAY_S * ticks_per_s
        # Counting days from the middle of the input leaves the most room on either side.
        middle = int((times.earliest + times.latest) * self._per_step / 2)
        days = LocalDays(times.zone, ticks_per_s, middle - (middle - axis.origin) % axis.slide)
        farthest = int(self._farthest * self._per_step) + margin
        if farthest > _LARGEST or ROOM_PER_DAY * (axis.span // 2 + margin) > _LARGEST:
            raise self._out_of_range()
        ticks, keep = axis.ticks, axis.keep
        if axis.has_late_rows:  # Lateness is in elapsed time, which the new axis does not keep.
            timely = timely_rows(ticks, axis.lateness)
            ticks, keep = selected(ticks, timely), _narrowed(keep, timely)
        positions = self._within_calendar(days.positions, ticks)
        earliest, latest, lateness = spread_of(positions, self._request)
        if lateness > _LARGEST:
            raise self._out_of_range()
        return replace(
            axis,
            ticks=positions,
            span=latest - earliest,
            length=axis.length * ROOM_PER_DAY,
            slide=axis.slide * ROOM_PER_DAY,
            origin=0,
            lateness=lateness,
            keep=keep,
            to_columns=lambda starts, ends: self._to_columns(
                self._within_calendar(days.times, starts), self._within_calendar(days.times, ends)
            ),
            has_late_rows=False,
            late_already=axis.rows - len(ticks),
        )

    def _within_calendar(self, convert: Callable[[Array], Array], ticks: Array) -> Array:
        try:
            return convert(ticks)
        except (ValueError, OverflowError, NotImplementedError):
            raise InputError(
                f"The {self._times.label} or its windows reach beyond the years 1 to 9999, where "
                f"{self._times.zone} has no local days. Correct those times, or remove the zone."
            ) from None

    def _to_columns(self, starts: Array, ends: Array) -> tuple[Any, Any]:
        if self._unit:
            return self._as_times(starts), self._as_times(ends)
        stored = self._times.stored
        if stored.kind == "f":
            marks = self._per_step / float_ticks.FINE
            starts = float_ticks.time_of(starts // float_ticks.FINE, marks)
            ends = float_ticks.time_of(ends // float_ticks.FINE, marks)
        elif self._times.steps_per_number > 1:
            per_number = int(self._per_step) * self._times.steps_per_number
            return _quotients(starts, per_number), _quotients(ends, per_number)
        elif self._per_step > 1:
            return starts / int(self._per_step), ends / int(self._per_step)
        if stored != starts.dtype and _holds(stored, starts) and _holds(stored, ends):
            return starts.astype(stored), ends.astype(stored)
        return starts, ends

    def _as_times(self, ticks: Array) -> Any:
        units_per_tick = self._units_per_step() / self._per_step
        if self._needs_all_digits:
            ticks, units_per_tick = ticks // float_ticks.FINE, units_per_tick * float_ticks.FINE
        if units_per_tick != 1:
            ticks = ticks // units_per_tick.denominator * units_per_tick.numerator
        if self._times.zone is None:
            kind = "timedelta64" if self._times.stored.kind == "m" else "datetime64"
            return ticks.view(f"{kind}[{self._unit}]")
        dtype = pd.DatetimeTZDtype(cast(Any, self._unit), self._times.zone)
        return pd.DatetimeIndex(ticks, dtype=dtype, copy=False).array

    def _out_of_range(self) -> InputError:
        return InputError(
            f"The bounds of windows of {self._request.shown('length')} over the "
            f"{self._times.label} cannot be exact in 64 bits. Give a coarser or shorter window, "
            "or bring the times nearer to zero."
        )


def _quotients(ticks: Array, divisor: int) -> Array:
    """The nearest floats, even of ticks that a float could not hold."""
    common = np.gcd(ticks, divisor)
    quotients: Array = (ticks // common) / (divisor // common)
    return quotients


def _narrowed(keep: Array | None, among_kept: Array) -> Array:
    if keep is None:
        return among_kept
    both = keep.copy()
    both[keep] = among_kept
    return both


def _holds(dtype: np.dtype[Any], bounds: Array) -> bool:
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return np.array_equal(float_ticks.as_printed(bounds.astype(dtype)), bounds)
    least, greatest = extremes(bounds)
    return bool(np.iinfo(dtype).min <= least and greatest <= np.iinfo(dtype).max)
