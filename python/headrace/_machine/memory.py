"""How much more memory this process can have."""

import os
import re
import resource
from collections.abc import Iterator
from pathlib import Path

from headrace._files import text_if_readable

# For cgroup versions 2 and 1: the folder, the limit, the use, and the cache that can be dropped.
_CGROUP_FILES = {
    "": ("", "memory.max", "memory.current", "inactive_file"),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def free_bytes(root: Path = Path("/")) -> int:
    """The least of what the machine, the cgroups and the resource limits leave."""
    available_kib = _number(root / "proc/meminfo", "MemAvailable:")
    if available_kib is None:
        available_kib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 1024
    return max(0, min([available_kib * 1024, *_left_by_cgroups(root), *_left_by_limits(root)]))


def _left_by_limits(root: Path) -> Iterator[int]:
    for kind, used in ((resource.RLIMIT_AS, "VmSize:"), (resource.RLIMIT_DATA, "VmData:")):
        limit, _ = resource.getrlimit(kind)
        if limit != resource.RLIM_INFINITY:
            yield limit - 1024 * (_number(root / "proc/self/status", used) or 0)


def _left_by_cgroups(root: Path) -> Iterator[int]:
    for controllers, path in re.findall(
        r"(?m)^\d+:([^:]*):/(.*)$", text_if_readable(root / "proc/self/cgroup")
    ):
        for controller in _CGROUP_FILES.keys() & controllers.split(","):
            mount, limit_file, used_file, cache_field = _CGROUP_FILES[controller]
            for group in (Path(path), *Path(path).parents):
                folder = root / "sys/fs/cgroup" / mount / group
                if (limit := _number(folder / limit_file)) is not None:
                    cache = _number(folder / "memory.stat", cache_field) or 0
                    yield limit - (_number(folder / used_file) or 0) + cache


def _number(path: Path, field: str = "") -> int | None:
    match = re.search(rf"(?m)^{field}\s*(\d+)", text_if_readable(path))
    return int(match[1]) if match else None
