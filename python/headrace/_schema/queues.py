"""What carries a lone tuple between threads: a message, a channel's slot, or a library's queue."""

from dataclasses import dataclass

from headrace._schema.allocators import SLOTS, split_allocator
from headrace._schema.parts import is_key_of
from headrace._schema.values import Point
from headrace._schema.windows import by_time

OURS = "native"


@dataclass(frozen=True)
class QueueLibrary:
    title: str
    debian_package: str


QUEUE_LIBRARIES = {
    "boost": QueueLibrary("Boost.Lockfree's spsc_queue", "libboost-dev"),
    "moodycamel": QueueLibrary("moodycamel's ReaderWriterQueue", "libreaderwriterqueue-dev"),
    "atomic_queue": QueueLibrary("atomic_queue", "libatomic-queue-dev"),
}
_MESSAGE_KEYS = ("wait", "ownership", "trace.capacity_of")


def queue_library_of(point: Point) -> str | None:
    queue = str(point.get("channel.queue", OURS))
    return None if queue == OURS else queue


def with_carrier_in_effect(point: Point) -> Point:
    """A library has no message and no wait policy. Where no tuple fits a slot, slab serves all."""
    allocator = str(point["allocator"])
    messages, malloc = split_allocator(allocator)
    if queue_library_of(point):
        return {
            name: value
            for name, value in (point | {"allocator": malloc}).items()
            if name not in _MESSAGE_KEYS
            and not any(is_key_of(name, kind, point) for kind in ("wait", "allocator"))
        }
    if messages == SLOTS and not _fits_slots(point):
        return point | {"allocator": allocator.replace(SLOTS, "slab", 1)}
    return point


def _fits_slots(point: Point) -> bool:
    if point.get("batch") != 1 or point.get("ownership") == "shared_ptr":
        return False
    if point["workload"] == "sum":
        # Under the other patterns, and time windows, each row takes its position along.
        return point.get("pattern") in ("seq", "key_farm") and not by_time(point)
    return point["workload"] in ("channel", "pipeline")
