"""The engine's channel beside the queue libraries, with both ends polling."""

from typing import Any

from bench.comparison import Comparison, Measure
from bench.engine import millions_a_second

OURS = "native"
QUEUE_LIBRARIES = ("boost", "moodycamel", "atomic_queue")

# Tokens in a message, and messages in the channel. A library's queue holds as many tokens.
SHAPES: dict[str, dict[str, Any]] = {
    "batch=1": {"batch": 1, "capacity": 4096},
    "batches": {"batch": 1024, "capacity": 64},
}


def _speed(queue: str, shape: str, **keys: Any) -> Measure:
    keys |= SHAPES[shape] | {"wait": "spin"}
    return millions_a_second(workload="channel", channel={"queue": queue}, duration="0.2s", **keys)


def _best_library(shape: str) -> Measure:
    """Which is best changes with the distance between the cores, so each round runs them all."""
    return lambda: max(_speed(library, shape)() for library in QUEUE_LIBRARIES)


def _to(name: str, ours: Measure, peer: Measure, least: float | None = None) -> Comparison:
    return Comparison(f"queues, {name}", ours, peer, "M/s", least=least)


_SINGLY = _speed(OURS, "batch=1")
_IN_BATCHES = _speed(OURS, "batches")

COMPARISONS = [
    *(
        _to(f"batch=1, ours / {library}", _SINGLY, _speed(library, "batch=1"), least=0.9)
        for library in QUEUE_LIBRARIES
    ),
    _to("batches, ours / best library at batch=1", _IN_BATCHES, _best_library("batch=1"), least=2),
    _to(
        "batches, ours / best library with batches", _IN_BATCHES, _best_library("batches"), least=2
    ),
    _to("batch=1, a message each / slots", _speed(OURS, "batch=1", allocator="slab"), _SINGLY),
    _to("batch=1, spsc behind the interface / inlined", _speed("spsc", "batch=1"), _SINGLY),
]
