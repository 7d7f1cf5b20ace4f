"""When two points are the same."""

from headrace._schema.grid import VARIANT
from headrace._schema.keys import KEYS
from headrace._schema.keys.retries import RETRIES
from headrace._schema.queues import POLLING, has_queue
from headrace._schema.values import Point

Identity = frozenset[tuple[str, object]]


def identity_of(point: Point) -> Identity:
    """A point that was stored before a key existed equals one with that key's implied value."""
    point = dict(point.items() - POLLING.items()) if has_queue(point) else point
    return frozenset(
        (name, value)
        for name, value in point.items()
        if name != RETRIES.name and (name not in KEYS or value != KEYS[name].implied)
    )


def place_of(point: Point) -> Identity:
    """What a point of a run is, however often it is measured."""
    return identity_of(point | {"repeats": 1})


def work_of(point: Point) -> Identity:
    """What a trial of the point does, whatever its run calls it and however often."""
    return frozenset(item for item in identity_of(point) if item[0] not in (VARIANT, "repeats"))
