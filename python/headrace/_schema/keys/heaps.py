"""The keys of the workloads that only allocate and free."""

from collections.abc import Callable, Mapping
from typing import Any

from headrace._schema.key import Key, Scope, in_workloads
from headrace._schema.values import Count, Number, Value, flag, one_of

WITHOUT_ROUNDS = Scope(
    "unless the workload's rounds are set, or it is shell_model, whose work is fixed",
    lambda point: f"{point['workload']}.rounds" not in point and point["workload"] != "shell_model",
)
_POOLED = Scope(
    "to workload=shell_model with shell_model.pool=true",
    lambda point: point["workload"] == "shell_model" and point.get("shell_model.pool") is True,
)
# About those of the largest dataset, at shell_model.scale=1.
_SHELL_MODEL_ALLOCATIONS = 11_000_000


def allocations_in_rounds(settings: Mapping[str, Any]) -> int:
    """Return how many allocations the workload's `rounds` make; 0 if they are not set.

    For shell_model, whose work is always fixed, it is a rough bound.
    """
    workload = settings["workload"]
    if workload == "shell_model":
        return int(settings["shell_model.scale"] * _SHELL_MODEL_ALLOCATIONS)
    rounds = settings.get(f"{workload}.rounds")
    if rounds is None:
        return 0
    if workload == "knary":
        levels = range(settings["knary.depth"] + 1)
        per_round = sum(settings["knary.fanout"] ** level for level in levels)
    else:
        per_round = settings[
            "larson.replacements" if workload == "larson" else f"{workload}.objects"
        ]
    return int(rounds * per_round * settings["workers"])


def _key(name: str, read: Callable[[object], Value], help: str) -> Key:
    return Key(name, read, help, in_workloads(name.partition(".")[0]))


_SIZE = Count(8, 10**9)
_OBJECTS = Count(1, 10**9)
_ROUNDS = Count(1, 10**12)
_FIXED_WORK = "in place of duration or tuples."

# fmt: off
KEYS = [
    _key("recycle.min_size", _SIZE, "Bytes of the smallest object."),
    _key("recycle.max_size", _SIZE, "Bytes of the largest object."),
    _key("recycle.objects", _OBJECTS, "Objects that a thread allocates before it frees them all."),
    _key("recycle.rounds", _ROUNDS, f"How often each thread does so, {_FIXED_WORK}"),

    _key("larson.min_size", _SIZE, "Bytes of the smallest object."),
    _key("larson.max_size", _SIZE, "Bytes of the largest object."),
    _key("larson.objects", _OBJECTS, "Live objects in each worker's array."),
    _key("larson.replacements", _OBJECTS,
         "Objects that a thread replaces before it leaves the array to a new thread."),
    _key("larson.rounds", _ROUNDS, f"How many threads have each array in turn, {_FIXED_WORK}"),

    _key("consume.size", _SIZE, "Bytes of an object."),
    _key("consume.objects", _OBJECTS, "Objects in a block, which one consumer frees."),
    _key("consume.rounds", _ROUNDS, f"Blocks for each consumer, {_FIXED_WORK}"),

    _key("knary.depth", Count(1, 40), "Levels of a tree below its root."),
    _key("knary.fanout", Count(2, 1000), "Children of a node that is not a leaf."),
    _key("knary.work", Count(0, 10_000), "Steps of an empty loop at each node."),
    _key("knary.rounds", _ROUNDS, f"Trees for each thread, {_FIXED_WORK}"),

    _key("shell_model.dataset", one_of(A="", B="", C="", D=""),
         "The size of the stand-in's matrix: 3,000, 6,000, 10,000 or 16,000 blocks."),
    _key("shell_model.scale", Number(0.001, 1000),
         "Multiplies the blocks, and the coefficients that are cached."),
    _key("shell_model.pool", flag, "RME and calculator objects come from thread-local pools."),
    Key("shell_model.shared_pool", flag,
        "The pools have one free list for all threads, under a lock.", _POOLED),
    _key("shell_model.small_vector", flag,
         "The five hot vectors have inline room for 16 elements."),
    _key("shell_model.exact_buffers", flag,
         "Two short-lived buffers are as long as needed, in place of 1,024 floats."),
]
# fmt: on
