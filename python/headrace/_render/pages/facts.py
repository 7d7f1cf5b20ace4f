"""The stored facts about a machine and a build, in words."""

from collections.abc import Mapping
from typing import Any

from headrace._messages import counted
from headrace._stats.units import show_quantity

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


def spelled_facts(facts: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [
        (_LABELS.get(name) or name.replace("_", " ").capitalize(), _spelled(name, value))
        for name, value in facts.items()
    ]


def _spelled(name: str, value: object) -> str:
    if value is None:
        return "unknown"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return ", ".join(f"{part} {_spelled(part, each)}" for part, each in value.items())
    if name.endswith("_bytes") and isinstance(value, int):
        return show_quantity(value, "B")
    return str(value)


def byline(created: str, machine: Mapping[str, Any]) -> list[str]:
    """Say when and on what. Stored times are in UTC."""
    cores = machine.get("usable_cores")
    parts = [machine.get("cpu"), counted(cores, "core") if isinstance(cores, int) else None]
    return [*map(str, filter(None, parts)), f"{created[:16].replace('T', ' ')} UTC"]
