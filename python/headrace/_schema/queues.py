"""What crosses a channel: messages, tuples in its slots, or bare tuples in a queue."""

from headrace._schema.allocators import SLOTS, split_allocator
from headrace._schema.parts import is_key_of, parts_of, with_trait
from headrace._schema.settings import engine_settings, shape_of
from headrace._schema.values import Point
from headrace._schema.windows import by_time
from headrace._schema.workloads import traits_of

QUEUE = "channel.queue"
(INLINED,) = with_trait("queue", "inlined")
# What a library's queue ran under in runs that stored no wait policy for it.
POLLING: Point = {"wait": "spin", "spin.yield": True, "trace.capacity_of": "spin"}


def has_queue(point: Point) -> bool:
    return point.get(QUEUE, INLINED) != INLINED


def with_carrier_in_effect(point: Point) -> Point:
    """A queue of bare tuples has no message. Where no tuple fits a slot, all are messages."""
    allocator = str(point["allocator"])
    messages, malloc = split_allocator(allocator)
    # The smallest channel, since a larger one may be refused.
    if has_queue(point) and shape_of(engine_settings(point | {"capacity": 1})).sends_words:
        return {
            name: value
            for name, value in (point | {"allocator": malloc}).items()
            if name != "ownership" and not is_key_of(name, "allocator", point)
        }
    if messages == SLOTS and (has_queue(point) or not _fits_slots(point)):
        fallback = parts_of("allocator")[SLOTS].traits["in_channel"]
        return point | {"allocator": allocator.replace(SLOTS, fallback, 1)}
    return point


def _fits_slots(point: Point) -> bool:
    if point.get("batch") != 1 or point.get("ownership") == "shared_ptr":
        return False
    if traits_of(point).kind == "windows" and traits_of(point).small_tuples:
        # Under the other patterns, and time windows, each row takes its position along.
        return point.get("pattern") in ("seq", "key_farm") and not by_time(point)
    return traits_of(point).small_tuples
