"""The engine's channel beside the queue libraries, with both ends polling."""

from typing import Any

from bench.comparison import Row
from bench.paired import PairedSweep

OURS = "native"
LIBRARIES = ("boost", "moodycamel", "atomic_queue")
_LEVEL = 0.9

# Tokens in a message, and messages in the channel. A library's queue holds as many tokens.
_SINGLY = {"batch": 1, "capacity": 4096}
_IN_BATCHES = {"batch": 1024, "capacity": 64}
_KEYS: dict[str, Any] = {"workload": "channel", "wait": "spin", "duration": "0.2s"}

_BESIDE_LIBRARIES = PairedSweep(
    {
        f"{queue}{suffix}": {"channel.queue": queue} | shape
        for suffix, shape in (("", _SINGLY), (" in batches", _IN_BATCHES))
        for queue in (OURS, *LIBRARIES)
    },
    **_KEYS,
)
_OWN_FORMS = PairedSweep(
    {
        "slots": _SINGLY,
        "slab": _SINGLY | {"allocator": "slab"},
        "spsc": _SINGLY | {"channel.queue": "spsc"},
    },
    **_KEYS,
)


def _to(name: str, ours: str, *peers: str, least: float) -> Row:
    return Row(f"queues, {name}", _BESIDE_LIBRARIES.ratio(ours, *peers), "M/s", least)


COMPARISONS = [
    *(_to(f"batch=1, ours / {library}", OURS, library, least=_LEVEL) for library in LIBRARIES),
    _to("batches, ours / best library at batch=1", f"{OURS} in batches", *LIBRARIES, least=2),
    # Ours and Boost's bulk calls are both one copy and one read.
    _to(
        "batches, ours / best library with batches",
        f"{OURS} in batches",
        *(f"{library} in batches" for library in LIBRARIES),
        least=_LEVEL,
    ),
    Row("queues, batch=1, a message each / slots", _OWN_FORMS.ratio("slab", "slots"), "M/s"),
    Row(
        "queues, batch=1, spsc behind the interface / inlined",
        _OWN_FORMS.ratio("spsc", "slots"),
        "M/s",
    ),
]
