"""The integers in which the engine counts a file's times."""

import math
from dataclasses import dataclass
from typing import cast

from headrace._errors import InputError
from headrace._io.inputs.cache import CachedInput, Times
from headrace._schema.values import Point
from headrace._schema.windows import MEASURES, by_time, magnitude
from headrace._schema.workloads import traits_of

_DAY_NS = 86_400 * 10**9
_MILLISECOND_NS = 10**6
_WIDEST_SPAN = 2**61
_FASTEST_TUPLES_PER_S = 10**9


@dataclass(frozen=True)
class Ticks:
    """Tick 0 is the file's earliest time. `settings` are those of a time window, in ticks."""

    tick_ns: int
    settings: dict[str, int]


def choose_ticks(point: Point, cached: CachedInput) -> Ticks:
    """Return ticks in which the times and a time window's measures are whole numbers.

    Every lap adds the file's span, so in nanoseconds a small file would outrun int64 in seconds.
    """
    times = cached.times
    assert times
    if not by_time(point) and times.span_ns * _most_laps(point, cached.rows) <= _WIDEST_SPAN:
        return Ticks(1, {})

    measures = _measures_ns(point, times) if by_time(point) else {}
    # A function that reads times groups them by the millisecond.
    coarsest_ns = _MILLISECOND_NS if traits_of(point).always_reads_times else 0
    tick_ns = math.gcd(times.grain_ns, coarsest_ns, *measures.values())
    if times.span_ns // tick_ns > _WIDEST_SPAN:
        raise InputError(
            f"The times of {point['input.path']} span too long to count in steps of {tick_ns}ns. "
            "Round them, or select a part with input.from and input.to."
        )
    return Ticks(tick_ns, {name: measure // tick_ns for name, measure in measures.items()})


def _most_laps(point: Point, rows: int) -> float:
    """Under count windows, where a key with one row takes a lap for each row of its window."""
    if "duration" not in point and "tuples" not in point:
        return 1
    seconds = cast(float, point.get("duration", 0)) + cast(float, point["warmup"])
    tuples = cast(int, point.get("tuples", 0)) + seconds * _FASTEST_TUPLES_PER_S
    # Twice, since a lap's shift is its span and a gap, which can be as long again.
    return 2 * (magnitude(point.get("window.length", 0)) + tuples / rows)


def _measures_ns(point: Point, times: Times) -> dict[str, int]:
    measures = {"window.lateness": times.worst_lateness_ns}
    measures |= {name: magnitude(point[name]) for name in MEASURES if name in point}
    if "window.gap" in point:
        return measures
    length, slide = measures["window.length"], measures["window.slide"]
    origin = 0
    if times.zone and length % _DAY_NS == 0 and slide % _DAY_NS == 0:
        if times.offsets_differ:
            raise InputError(
                f"window.length={point['window.length']} needs local midnights, but the offsets "
                f"in {point['input.path']} differ, so its zone is not known. Name it, as in "
                "input.time_zone=UTC."
            )
        origin = -_steady_offset_ns(point, times, length)
    measures["window.origin"] = (origin - times.earliest_ns) % slide
    return measures


def _steady_offset_ns(point: Point, times: Times, length_ns: int) -> int:
    """Windows of whole days follow local midnights, which a trial needs evenly spaced."""
    import numpy as np

    from headrace._io.tables.dates import on_wall_clock

    first, last = times.earliest_ns - length_ns, times.earliest_ns + times.span_ns + length_ns
    seconds = np.array([each // 10**9 for each in (*range(first, last, _DAY_NS), last)])
    offsets = on_wall_clock(seconds, times.zone) - seconds
    if np.ptp(offsets):
        raise InputError(
            f"window.length={point['window.length']} follows the midnights of {times.zone}, whose "
            f"clocks change within the windows of {point['input.path']}, and a trial needs days "
            "of one length. Give input.time_zone=UTC, or select a part with input.from and "
            "input.to."
        )
    return int(offsets[0]) * 10**9
