"""The keys that say where memory comes from, and who frees it."""

from headrace._schema import patterns
from headrace._schema.allocators import SLOTS, read_allocator
from headrace._schema.key import Key, Scope
from headrace._schema.keys.parts import NameOrFile, is_selected, keys_of
from headrace._schema.parts import Part, parts_of
from headrace._schema.values import Point, one_of
from headrace._schema.workloads import STREAMING, traits_of


def _ownership_matters(point: Point) -> bool:
    """With one receiver to a message, wrapper and copy are the same."""
    if point.get("ownership") == "shared_ptr" or traits_of(point).multicasts:
        return True
    return "pattern" in point and patterns.multicasts(point)


def _keys_of(allocator: Part) -> list[Key]:
    text = f"where an allocator is {allocator.name}"
    return keys_of(allocator, Scope(text, lambda point: is_selected(allocator.name, point)))


def _external_allocators() -> dict[str, str]:
    return {name: "" for name in parts_of("allocator") if name != SLOTS}


_OWNED = Scope(
    "to multicast, applications, where overlapping windows are dealt to several replicas of a "
    "win_farm or of the second stage of a pane_farm, and as shared_ptr wherever there is a channel",
    _ownership_matters,
    needs_channel=True,
    kinds=STREAMING,
)
_AROUND_PATTERN = Scope(
    "with chain=false, to workloads with windows, applications and multicast",
    lambda point: (
        point.get("chain") is False and ("pattern" in point or traits_of(point).multicasts)
    ),
    needs_channel=True,
    kinds=STREAMING,
)

# fmt: off
KEYS = [
    Key("ownership", one_of(wrapper="", shared_ptr="", copy=""),
        "A message is shared under a preset count (wrapper) or a std::shared_ptr, or copied for "
        "each receiver.", _OWNED),
    Key("allocator", read_allocator,
        "What serves messages or blocks (such as slab, or a .cpp file), every allocation (a "
        "malloc's name or a .so path), or one on top of the other (slab+jemalloc). Where a stream "
        "has no channel, only the malloc applies. A sweep takes installed for every malloc that "
        "this machine has.", is_text=True),
    Key("external_allocator", NameOrFile(_external_allocators),
        "What serves the messages before the pattern's emitter and after its collector; by "
        "default the same as inside it.", _AROUND_PATTERN),
    *(key for allocator in parts_of("allocator").values() for key in _keys_of(allocator)),
]
# fmt: on
