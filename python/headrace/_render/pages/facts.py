"""The stored facts about a machine and a build, in words."""

from collections.abc import Mapping
from typing import Any

from headrace._messages import counted
from headrace._stats.units import show_quantity
from headrace._store.figure_index import FigureIndex
from headrace._store.manifest import Manifest

_LABELS = {
    "cpu": "CPU",
    "cpu_model": "CPU model",
    "installed_cpus": "Installed CPUs",
    "cpus": "Allowed CPUs",
    "numa_nodes": "NUMA nodes",
    "memory_bytes": "Memory",
    "vector_isa": "Vector ISA",
    "engine_sha256": "Engine SHA-256",
    "libc": "C library",
}


def facts_of(stored: Manifest | FigureIndex, size: str) -> dict[str, Any]:
    """Return what every page has. Stored times are in UTC."""
    cores = stored.machine.get("usable_cores")
    cpu = stored.machine.get("cpu")
    where = [isinstance(cpu, str) and cpu, isinstance(cores, int) and counted(cores, "core")]
    byline = [size, *filter(None, where), f"{stored.created[:16].replace('T', ' ')} UTC"]
    return {
        "byline": byline,
        "machine": _labelled(stored.machine),
        "build": _labelled(stored.build),
    }


def _labelled(facts: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [
        (_LABELS.get(name) or name.replace("_", " ").capitalize(), _spelled(name, value))
        for name, value in facts.items()
    ]


def _spelled(name: str, value: object) -> str:
    if value is None:
        return "unknown"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):  # Of each run in turn.
        return " / ".join(_spelled(name, each) for each in value)
    if isinstance(value, dict):
        return ", ".join(f"{part} {_spelled(part, each)}" for part, each in value.items())
    if name.endswith("_bytes") and isinstance(value, int):
        return show_quantity(value, "B")
    return str(value)
