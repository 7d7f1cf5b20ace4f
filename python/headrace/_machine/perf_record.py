"""The `perf record` command that suits this perf and this user."""

import mmap
import os
import re
import resource
import subprocess
from pathlib import Path

from headrace import _core

# No ~/.perfconfig may change what is recorded or printed, and no symbol is fetched from a server.
SETTINGS = {"PERF_CONFIG": os.devnull, "DEBUGINFOD_URLS": ""}

# Neither Debian's libraries nor most programs keep frame pointers, and few machines have branch
# records. So each sample copies this much of the stack, to be unwound by the code's own tables.
_STACK_BYTES = 32768
_LARGEST_BUFFER_BYTES = 16 * 2**20
_ALL_BUFFERS_BYTES = 256 * 2**20


def record_command(output: Path, rate_hz: int, *further: str) -> list[str]:
    """Return the words that go before the program."""
    built_with = _build_options()
    sees_kernel = _core.probe_counter("context-switches")[0]
    return [
        *("env", *(f"{name}={value}" for name, value in SETTINGS.items())),
        *("perf", "record", "--event=cpu-clock", f"--count={10**9 // rate_hz}"),
        *("--clockid=monotonic", f"--call-graph=dwarf,{_STACK_BYTES}"),
        *(f"--mmap-pages={_buffer_pages()}", "--no-buildid", "--no-buildid-cache"),
        # perf's own retreat to user space still asks for the kernel's callers, and is refused.
        *["--all-user", "--user-callchains"] * (not sees_kernel),
        *["--compression-level=1"] * ("zstd" in built_with),
        *["--no-bpf-event"] * ("bpf" in built_with),  # Its thread takes a second to end.
        *(*further, f"--output={output}", "--"),
    ]


def _build_options() -> list[str]:
    said = subprocess.run(["perf", "version", "--build-options"], capture_output=True, text=True)
    return re.findall(r"(\S+): \[ on ", said.stdout)


def _buffer_pages() -> int:
    """Return the size of each CPU's buffer: a power of two, within what this user may lock."""
    allowed = _ALL_BUFFERS_BYTES
    limit = resource.getrlimit(resource.RLIMIT_MEMLOCK)[0]
    if limit != resource.RLIM_INFINITY and not _may_lock_any_amount():
        allowed = min(allowed, limit)
    # By default the kernel grants each CPU 512 KiB beyond that limit, but all of a user's perfs
    # share that. A buffer also has a page of header.
    each = max(allowed // (os.cpu_count() or 1) - mmap.PAGESIZE, 512 * 1024)
    each = min(each, _LARGEST_BUFFER_BYTES)
    return 1 << max((each // mmap.PAGESIZE).bit_length() - 1, 0)


def _may_lock_any_amount() -> bool:
    cap_ipc_lock = 14
    status = re.search(r"^CapEff:\s*(\w+)", Path("/proc/self/status").read_text("latin-1"), re.M)
    return status is not None and bool(int(status[1], 16) >> cap_ipc_lock & 1)
