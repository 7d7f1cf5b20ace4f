"""The profilers, by name."""

from headrace._errors import InputError
from headrace._messages import did_you_mean
from headrace._tools.profile.heaptrack import HEAPTRACK
from headrace._tools.profile.perf import PERF
from headrace._tools.profile.strace import STRACE
from headrace._tools.profile.tool import Tool

TOOLS = {"perf": PERF, "heaptrack": HEAPTRACK, "strace": STRACE}


def find_tool(name: object) -> Tool:
    if not isinstance(name, str) or name not in TOOLS:
        raise InputError(
            f"{name!r} is not a profiler.{did_you_mean(str(name), TOOLS)} Choose perf (CPU time), "
            "heaptrack (allocations) or strace (system calls)."
        )
    return TOOLS[name]
