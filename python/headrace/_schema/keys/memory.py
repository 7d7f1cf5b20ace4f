"""The keys that say where memory comes from, and who frees it."""

from headrace import _core
from headrace._schema import patterns
from headrace._schema.allocators import read_allocator, split_allocator
from headrace._schema.key import Key, Scope
from headrace._schema.values import Choice, Point, one_of


def _ownership_matters(point: Point) -> bool:
    """With one receiver to a message, wrapper and copy are the same."""
    if point.get("ownership") == "shared_ptr" or point["workload"] == "multicast":
        return True
    return "pattern" in point and patterns.multicasts(point)


def _uses_streamflow(point: Point) -> bool:
    internal = split_allocator(str(point["allocator"]))[0]
    return "streamflow" in (internal, point.get("external_allocator"))


_OWNED = Scope(
    "to multicast, where overlapping windows are dealt to several replicas of a win_farm or of "
    "the second stage of a pane_farm, and as shared_ptr wherever there is a channel",
    _ownership_matters,
    needs_channel=True,
    kinds=("windows", "stream"),
)
_AROUND_PATTERN = Scope(
    "with chain=false, to workloads with windows and to multicast",
    lambda point: (
        point.get("chain") is False and ("pattern" in point or point["workload"] == "multicast")
    ),
    needs_channel=True,
    kinds=("windows", "stream"),
)

# fmt: off
KEYS = [
    Key("ownership", one_of(wrapper="", shared_ptr="", copy=""),
        "A message is shared under a preset count (wrapper) or a std::shared_ptr, or copied for "
        "each receiver.", _OWNED),
    Key("allocator", read_allocator,
        "What serves messages or blocks (slab, static, pool, streamflow), every allocation (a "
        "malloc's name or a .so path), or one on top of the other (slab+jemalloc). Where a stream "
        "has no channel, only the malloc applies.", is_text=True),
    Key("external_allocator",
        Choice(lambda: dict.fromkeys(["malloc", *_core.message_allocators()], "")),
        "What serves the messages before the pattern's emitter and after its collector; by "
        "default the same as inside it.", _AROUND_PATTERN),
    Key("streamflow.variant", one_of(headers="", headerless="", superpages=""),
        "Objects with a header, without one, or without one and in huge pages.",
        Scope("where an allocator is streamflow", _uses_streamflow)),
]
# fmt: on
