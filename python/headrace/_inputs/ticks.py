"""The integers in which the engine counts a file's times."""

import math
from dataclasses import dataclass

from headrace._config.values import Point
from headrace._config.windows import MEASURES, magnitude
from headrace._errors import InputError
from headrace._inputs.cache import Times

_DAY_NS = 86_400 * 10**9
_WIDEST_SPAN = 2**61


@dataclass(frozen=True)
class Ticks:
    """Tick 0 is the file's earliest time. `settings` is the window in ticks, for the engine."""

    tick_ns: int
    settings: dict[str, int]


def choose_ticks(point: Point, times: Times) -> Ticks:
    """Return the coarsest ticks in which the times and the window are whole numbers.

    Every lap adds the file's span, so in nanoseconds a small file would outrun int64 in seconds.
    """
    measures = {"window.lateness": times.worst_lateness_ns}
    measures |= {name: magnitude(point[name]) for name in MEASURES if name in point}
    length, slide = measures["window.length"], measures["window.slide"]
    origin = 0
    if times.zone and length % _DAY_NS == 0 and slide % _DAY_NS == 0:
        origin = -_steady_offset_ns(point, times, length)
    measures["window.origin"] = (origin - times.earliest_ns) % slide

    tick_ns = math.gcd(times.grain_ns, *measures.values())
    if times.span_ns // tick_ns > _WIDEST_SPAN:
        raise InputError(
            f"The times of {point['input.path']} span too long to count in steps of {tick_ns}ns. "
            "Round them, or select a part with input.from and input.to."
        )
    return Ticks(tick_ns, {name: measure // tick_ns for name, measure in measures.items()})


def _steady_offset_ns(point: Point, times: Times, length_ns: int) -> int:
    """Windows of whole days follow local midnights, which a trial needs evenly spaced."""
    import pandas as pd

    first, last = times.earliest_ns - length_ns, times.earliest_ns + times.span_ns + length_ns
    seconds = [each // 10**9 for each in (*range(first, last, _DAY_NS), last)]
    instants = pd.DatetimeIndex(pd.Series(seconds, dtype="datetime64[s]"))
    offsets = instants.tz_localize("UTC").tz_convert(times.zone).tz_localize(None) - instants
    if offsets.nunique() > 1:
        raise InputError(
            f"window.length={point['window.length']} follows the midnights of {times.zone}, whose "
            f"clocks change within the windows of {point['input.path']}, and a trial needs days "
            "of one length. Save the times in UTC, or select a part with input.from and input.to."
        )
    return int(offsets[0].total_seconds()) * 10**9
