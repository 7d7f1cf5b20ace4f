"""A point's windows, which count tuples or follow event time as the unit of their length says."""

from dataclasses import dataclass
from typing import Any

from headrace import _core
from headrace._errors import InputError
from headrace._schema.values import NO_TIME, Choice, Point, Value, nanoseconds
from headrace._schema.workloads import traits_of

AGGREGATES = tuple(_core.AGGREGATES)
MEASURES = ("window.length", "window.slide", "window.lateness", "window.gap")


@dataclass(frozen=True)
class Aggregates(Choice):
    """One name, or several that are computed together."""

    def __call__(self, given: object) -> Any:
        names = tuple(given) if isinstance(given, list | tuple) and given else (given,)
        for name in names:
            if names.count(Choice.__call__(self, name)) > 1:
                raise ValueError(f"has {name} twice. Give it once.")
        return names if len(names) > 1 else names[0]


def by_time(point: Point) -> bool:
    return "window.gap" in point or isinstance(point.get("window.length"), str)


def with_one_kind(point: Point, defaults: Point) -> Point:
    """A gap takes the place of the length and the slide, where the workload has sessions."""
    if "window.gap" not in point:
        return point
    if traits_of(point).has_sessions:
        return {name: value for name, value in point.items() if name != "window.slide"}
    others = {name: value for name, value in point.items() if name != "window.gap"}
    return others | {"window.length": defaults["window.length"]}


def magnitude(measure: Value | None) -> int:
    """Return a count as it is, and a time in nanoseconds."""
    return measure if isinstance(measure, int) else nanoseconds(measure)


def windows_overlap(point: Point) -> bool:
    return magnitude(point.get("window.length", 0)) > magnitude(point.get("window.slide", 0))


def default_slide(length: Value | None, usual: Value | None, most_overlap: float) -> Value | None:
    """Return the workload's `usual` slide if it suits `length`; otherwise windows tumble."""
    if isinstance(length, str) != isinstance(usual, str):
        return length
    return usual if 1 <= magnitude(length) / magnitude(usual) <= most_overlap else length


def check_windows(point: Point) -> None:
    size = "window.gap" if "window.gap" in point else "window.length"
    for name in ("window.slide", "window.lateness"):
        measure = point.get(name, NO_TIME)
        if measure != NO_TIME and isinstance(measure, str) != by_time(point):
            kinds = ("a time", "a count") if by_time(point) else ("a count", "a time")
            raise InputError(
                f"{size}={point[size]} is {kinds[0]}, but {name}={measure} is {kinds[1]}. Give "
                "both as times, such as 10ms, or both as counts of tuples."
            )
