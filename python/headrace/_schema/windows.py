"""A point's windows, which count tuples or follow event time as the unit of their length says."""

from headrace import _core
from headrace._errors import InputError
from headrace._schema.values import NO_TIME, Point, Value, nanoseconds

AGGREGATES = tuple(_core.AGGREGATES)
MEASURES = ("window.length", "window.slide", "window.lateness")


def by_time(point: Point) -> bool:
    return isinstance(point.get("window.length"), str)


def magnitude(measure: Value | None) -> int:
    """Return a count as it is, and a time in nanoseconds."""
    return measure if isinstance(measure, int) else nanoseconds(measure)


def windows_overlap(point: Point) -> bool:
    return magnitude(point["window.length"]) > magnitude(point["window.slide"])


def default_slide(length: Value | None, usual: Value | None, most_overlap: float) -> Value | None:
    """Return the workload's `usual` slide if it suits `length`; otherwise windows tumble."""
    if isinstance(length, str) != isinstance(usual, str):
        return length
    return usual if 1 <= magnitude(length) / magnitude(usual) <= most_overlap else length


def check_windows(point: Point) -> None:
    length = point["window.length"]
    for name in MEASURES[1:]:
        measure = point.get(name, NO_TIME)
        if measure != NO_TIME and isinstance(measure, str) != by_time(point):
            kinds = ("a time", "a count") if by_time(point) else ("a count", "a time")
            raise InputError(
                f"window.length={length} is {kinds[0]}, but {name}={measure} is {kinds[1]}. Give "
                "both as times, such as 10ms, or both as counts of tuples."
            )
