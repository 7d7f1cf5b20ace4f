"""Finding perf, heaptrack and strace, and saying what keeps one from working."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from headrace import _core
from headrace._files import text_if_readable
from headrace._machine.perf_record import record_command

# What was found, and the remedy.
Obstacle = tuple[str, str]

_PROBE_TIMEOUT_S = 60
_PTRACE_SCOPE = Path("/proc/sys/kernel/yama/ptrace_scope")


@dataclass(frozen=True)
class Heaptrack:
    library: Path
    interpreter: Path


def find_heaptrack() -> Heaptrack | None:
    """Its script names its parts. We use them without it: it may open a window, or hang."""
    if (found := shutil.which("heaptrack")) is None:
        return None
    script = Path(found).resolve()
    folders = dict(re.findall(r'^(LIB\w*)_REL_PATH="(.*)"', script.read_text("latin-1"), re.M))
    library = script.parent / folders.get("LIB", "") / "libheaptrack_preload.so"
    interpreter = script.parent / folders.get("LIBEXEC", "") / "heaptrack_interpret"
    if not (library.is_file() and interpreter.is_file()):
        return None
    return Heaptrack(library.resolve(), interpreter.resolve())


def _complaint_of(*command: str) -> str | None:
    """Run a command, and return what it said if it failed."""
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PROBE_TIMEOUT_S
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    said = done.stderr.decode(errors="replace").removeprefix("Error:").strip().splitlines()
    return None if done.returncode == 0 else (said or [f"status {done.returncode}"])[0]


def _not_installed(tool: str, package: str) -> Obstacle:
    return f"{tool} is not installed", f"On Debian: sudo apt-get install {package}"


def counter_obstacle(event: str) -> Obstacle | None:
    """Say why `event` cannot be counted in full, in the words of a trial's perf_note."""
    note = _core.probe_counter(event)[1].removeprefix(f"{event}: ")
    if not note:
        return None
    if found := re.fullmatch(r"(.*?) \((.*?); (.*)\)", note):
        return f"{found[1]}: {found[2]}", found[3][0].upper() + found[3][1:]
    return note, "Use a physical machine, or a virtual one that passes its counters on."


def _perf_obstacle() -> Obstacle | None:
    if shutil.which("perf") is None:
        return _not_installed("perf", "linux-perf")
    if complaint := _complaint_of("perf", "version"):  # Ubuntu's is a script, for one kernel.
        remedy = "Install linux-perf (Debian) or linux-tools-$(uname -r) (Ubuntu)."
        return f"perf does not start ({complaint})", remedy
    if not _core.probe_counter("cpu-clock")[0] and (obstacle := counter_obstacle("cpu-clock")):
        return f"sampling is {obstacle[0]}", obstacle[1]
    with tempfile.TemporaryDirectory() as folder:
        complaint = _complaint_of(*record_command(Path(folder, "perf.data"), 100), "true")
    if complaint:
        remedy = "Install the perf of this kernel's version, end other perfs, or raise `ulimit -l`."
        return f"perf cannot record ({complaint})", remedy
    return None


def _heaptrack_obstacle() -> Obstacle | None:
    return None if find_heaptrack() else _not_installed("heaptrack", "heaptrack")


def _strace_obstacle() -> Obstacle | None:
    if shutil.which("strace") is None:
        return _not_installed("strace", "strace")
    if complaint := _complaint_of("strace", "-qq", "-e", "trace=none", "strace", "-V"):
        remedy = "Run outside any other tracer or debugger; a container needs --cap-add SYS_PTRACE."
        if text_if_readable(_PTRACE_SCOPE).strip() == "2":
            remedy = "Run: sudo sysctl kernel.yama.ptrace_scope=1"
        return f"strace cannot trace ({complaint})", remedy
    return None


OBSTACLES: dict[str, Callable[[], Obstacle | None]] = {
    "perf": _perf_obstacle,
    "heaptrack": _heaptrack_obstacle,
    "strace": _strace_obstacle,
}
