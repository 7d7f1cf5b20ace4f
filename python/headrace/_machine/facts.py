"""The facts that a result depends on. None names the host or a user; what is unknown is None."""

import functools
import os
import platform
import re
from pathlib import Path
from typing import Any

from headrace import _core
from headrace._config.values import cpu_set
from headrace._files import sha256_of

_LIBRARIES = ("hydra-core", "matplotlib", "numpy", "pandas", "pyarrow")


def sysfs_root() -> str:
    """Where trials look for energy counters; a container may mount the host's elsewhere."""
    return os.environ.get("HEADRACE_SYSFS") or "/sys"


def machine_facts() -> dict[str, Any]:
    allowed = _core.allowed_cpus()
    cpus = Path("/sys/devices/system/cpu")
    topologies = [cpus / f"cpu{cpu}" / "topology" for cpu in allowed]
    return {
        "cpu": _search("/proc/cpuinfo", r"model name\s*: (.*)"),
        "architecture": platform.machine(),
        "kernel": platform.release(),
        "cpus": cpu_set(allowed),
        "usable_cores": _core.usable_cores(allowed),
        "physical_cores": _count_distinct(topologies, "thread_siblings_list"),
        "sockets": _count_distinct(topologies, "physical_package_id"),
        "numa_nodes": len(list(Path("/sys/devices/system/node").glob("node[0-9]*"))) or None,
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


def _search(path: Path | str, pattern: str = r"(\S+)") -> str | None:
    try:
        match = re.search(pattern, Path(path).read_text(errors="replace"))
    except OSError:
        return None
    return match[1] if match else None


def _count_distinct(folders: list[Path], name: str) -> int | None:
    return len({_search(folder / name) for folder in folders} - {None}) or None


def _turbo(cpus: Path) -> bool | None:
    if no_turbo := _search(cpus / "intel_pstate" / "no_turbo"):
        return no_turbo == "0"
    boost = _search(cpus / "cpufreq" / "boost")
    return None if boost is None else boost == "1"


def machine_label(facts: dict[str, Any]) -> str:
    """Name the hardware in `facts`, which a run may have stored. Like machines get one label."""
    gibibytes = round(facts["memory_bytes"] / 2**30)
    return f"{facts['cpu'] or facts['architecture']}, {gibibytes} GiB"
