"""Built-in parts, loaded as a user's file, beside their built-in form."""

import shutil
import tempfile
from pathlib import Path

from bench.comparison import Estimate, Row
from bench.paired import PairedSweep

SOURCES = Path(__file__).parents[1] / "native" / "src"


def _as_users_file(key: str, name: str, folder: str) -> Row:
    def estimate() -> Estimate:
        with tempfile.TemporaryDirectory() as scratch:
            copy = shutil.copy(SOURCES / folder / f"{name}.cpp", f"{scratch}/my_{name}.cpp")
            sides = {"built in": {key: name}, "file": {key: copy}}
            sweep = PairedSweep(sides, workload="channel", batch=1, duration="0.2s")
            return sweep.ratio("file", "built in")()

    return Row(f"parts, {key}={name}, a file / built in", estimate, "M/s", least=0.9)


COMPARISONS = [
    _as_users_file("wait", "adaptive", "waits"),
    _as_users_file("wait", "futex", "waits"),
    _as_users_file("allocator", "slab", "allocators"),
    _as_users_file("channel.queue", "spsc", "queues"),
]
