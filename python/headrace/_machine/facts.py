"""The facts that a result depends on. None names the host or a user; what is unknown is None."""

import functools
import math
import os
import platform
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from headrace import _core
from headrace._files import sha256_of, text_if_readable
from headrace._machine.processor import Processor
from headrace._messages import counted
from headrace._schema.values import cpu_numbers, cpu_set

_LIBRARIES = ("hydra-core", "matplotlib", "numpy", "pandas", "pyarrow")
_HARDWARE = ("architecture", "cpu", "cpu_model", "installed_cpus", "numa_nodes")


def sysfs_root() -> str:
    """Where the hardware is described; a container may mount the host's /sys elsewhere."""
    return os.environ.get("HEADRACE_SYSFS") or "/sys"


def processor() -> Processor:
    beside = Path(sysfs_root(), "..", "proc", "cpuinfo")
    return Processor(beside if os.access(beside, os.R_OK) else Path("/proc/cpuinfo"))


def machine_facts() -> dict[str, Any]:
    allowed = _core.allowed_cpus()
    sysfs = Path(_core.sysfs_of_cpus(sysfs_root()))
    cpus = sysfs / "devices/system/cpu"
    topologies = [cpus / f"cpu{cpu}" / "topology" for cpu in allowed]
    present = _search(cpus / "present")
    described = processor()
    return {
        "cpu": described.name,
        "cpu_model": described.model,
        "architecture": platform.machine(),
        "kernel": platform.release(),
        "installed_cpus": len(cpu_numbers(present)) if present else None,
        "cpus": cpu_set(allowed),
        "usable_cores": _core.usable_cores(allowed),
        "physical_cores": _count_distinct(topologies, "thread_siblings_list"),
        "sockets": _count_distinct(topologies, "physical_package_id"),
        "numa_nodes": len(list(sysfs.glob("devices/system/node/node[0-9]*"))) or None,
        "memory_bytes": os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"),
        "governor": _search(cpus / f"cpu{allowed[0]}" / "cpufreq" / "scaling_governor"),
        "turbo": _turbo(cpus),
        "huge_pages": _search("/sys/kernel/mm/transparent_hugepage/enabled", r"\[(\w+)\]"),
    }


@functools.cache
def build_facts() -> dict[str, Any]:
    from importlib.metadata import version

    return {
        "version": version("headrace"),
        **_core.build_info(),
        "engine_sha256": sha256_of(Path(_core.__file__)),
        "python": platform.python_version(),
        "libc": " ".join(platform.libc_ver()),
        "libraries": {name: version(name) for name in _LIBRARIES},
    }


def machine_label(facts: Mapping[str, Any]) -> str:
    """Name the hardware in `facts`, which a run may have stored. Like machines get one label."""
    name = facts["cpu"] or facts["architecture"]
    name = " ".join(re.sub(r"\((R|TM|tm)\)|\b(CPU|Processor|\d+-Core)\b", "", name).split())
    if facts.get("cpu_model") and not re.search(r"\d\d", name):
        name += f" ({facts['cpu_model']})"
    # Format 1 began with only the allowed CPUs, which mostly are all.
    cpus = facts.get("installed_cpus") or len(cpu_numbers(facts["cpus"]))
    nodes = [f"{facts['numa_nodes']} NUMA nodes"] if (facts["numa_nodes"] or 1) > 1 else []
    memory = f"{_installed_gibibytes(facts['memory_bytes']):g} GiB"
    return ", ".join([name, counted(cpus, "CPU"), *nodes, memory])


def label_in_run(began_on: Mapping[str, Any], now: Mapping[str, Any]) -> str:
    """Label the machine `now` as the run's first trials are, unless it is known to be another.

    A run's facts may be fewer than today's, and its kernel may have kept other memory to itself.
    """
    differs = any(began_on.get(name) not in (None, now.get(name)) for name in _HARDWARE)
    if differs or not math.isclose(began_on["memory_bytes"], now["memory_bytes"], rel_tol=0.03):
        return machine_label(now)
    highest = max(cpu_numbers(began_on["cpus"]))
    return machine_label(began_on if highest < (now.get("installed_cpus") or math.inf) else now)


def _installed_gibibytes(usable_bytes: int) -> float:
    """Round up to 16, 20, 24, 28, 32, 40 and so on: the kernel keeps a varying few percent."""
    gibibytes = 0.995 * usable_bytes / 2**30
    step = 2.0 ** (math.floor(math.log2(gibibytes)) - 2)
    return math.ceil(gibibytes / step) * step


def _search(path: Path | str, pattern: str = r"(\S+)") -> str | None:
    match = re.search(pattern, text_if_readable(path))
    return match[1] if match else None


def _count_distinct(folders: list[Path], name: str) -> int | None:
    return len({_search(folder / name) for folder in folders} - {None}) or None


def _turbo(cpus: Path) -> bool | None:
    if no_turbo := _search(cpus / "intel_pstate" / "no_turbo"):
        return no_turbo == "0"
    boost = _search(cpus / "cpufreq" / "boost")
    return None if boost is None else boost == "1"
