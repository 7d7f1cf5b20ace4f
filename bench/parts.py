"""Built-in parts, loaded as a user's file, beside their built-in form."""

import functools
import tempfile
from pathlib import Path

from bench.comparison import Comparison
from bench.engine import millions_a_second

SOURCES = Path(__file__).parents[1] / "native" / "src"


@functools.cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


def _as_users_file(key: str, name: str, folder: str) -> Comparison:
    keys = {"workload": "channel", "batch": 1, "duration": "0.3s"}

    def loaded() -> float:
        copy = Path(_folder().name, f"my_{name}.cpp")
        copy.write_bytes((SOURCES / folder / f"{name}.cpp").read_bytes())
        return millions_a_second(**keys, **{key: copy})()

    built_in = millions_a_second(**keys, **{key: name})
    return Comparison(f"parts, {key}={name}, a file / built in", loaded, built_in, "M/s", least=0.9)


COMPARISONS = [
    _as_users_file("wait", "adaptive", "waits"),
    _as_users_file("wait", "futex", "waits"),
    _as_users_file("allocator", "slab", "allocators"),
    _as_users_file("channel.queue", "spsc", "queues"),
]
