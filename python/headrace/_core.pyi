"""The native module. Private: its functions change with the engine."""

from collections.abc import Mapping, Sequence
from typing import Any

Setting = bool | int | float | str | Sequence[int]

class Unsupported(Exception):
    """The settings are each valid, but cannot work together."""

def describe_trial(settings: Mapping[str, Setting]) -> dict[str, Any]:
    """Check `settings` and return `threads`, `channels` and `plan` (text), running nothing."""

def run_trial(settings: Mapping[str, Setting], columns: Mapping[str, Any]) -> dict[str, Any]:
    """Run one trial in this process; `columns` are buffers that stand for generated input."""

def wait_policies() -> list[str]: ...
def message_allocators() -> list[str]: ...
def malloc_library() -> str:
    """The path of the library that serves `malloc` in this process."""

def allowed_cpus() -> list[int]: ...
def usable_cores(cpus: Sequence[int]) -> int:
    """How many of `cpus` this process can keep busy under its cgroup quota."""

def probe_energy(sysfs: str) -> dict[str, Any]:
    """Which `source` of energy a trial would use, and the `reason` if that is an estimate."""

def build_info() -> dict[str, Any]:
    """`compiler`, `commit`, `build_type`, and this machine's `vector_isa` and `membarrier`."""
