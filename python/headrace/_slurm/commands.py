"""Asking Slurm's own programs."""

import importlib.util
import shutil
import subprocess
import time

from headrace._errors import InputError
from headrace._slurm.options import Options

_TRIES = 4
_SECONDS_BETWEEN_TRIES = 2
_USABLE_STATES = "idle,alloc,mix,comp"


def require_slurm() -> None:
    if missing := [name for name in ("sbatch", "squeue", "sinfo") if not shutil.which(name)]:
        raise InputError(
            f"Slurm's {missing[0]} is not on the PATH. Run this on a machine that can submit jobs."
        )
    if importlib.util.find_spec("submitit") is None:
        raise InputError("Jobs are sent through submitit, which is missing: pip install submitit")


def has_jobs(name: str) -> bool:
    """Whether any job of this name is still pending, running or ending."""
    return bool(_ask("squeue", "--noheader", "--all", f"--name={name}", "--format=%i").strip())


def usable_nodes() -> set[str]:
    return set(_ask("sinfo", "--noheader", "-N", f"--states={_USABLE_STATES}", "-o", "%N").split())


def cpus_of_nodes(options: Options) -> int:
    """The fewest that a node of the partition has."""
    rows = [line.split() for line in _ask("sinfo", "--noheader", "-N", "-o", "%P %c").splitlines()]
    wanted = options.get("partition")
    counts = [
        int(cpus.rstrip("+"))
        for partition, cpus in rows
        if (partition.rstrip("*") == wanted if wanted else partition.endswith("*"))
    ]
    if not counts:
        known = ", ".join(sorted({partition.rstrip("*") for partition, _ in rows}))
        seen = f"has no partition {wanted!r}" if wanted else "has no default partition"
        raise InputError(f"Slurm {seen}. Set slurm.partition to one of: {known}.")
    return min(counts)


def _ask(*command: str) -> str:
    """No answer must never pass for an empty queue, or trials would be submitted twice."""
    for attempt in range(_TRIES):
        time.sleep(attempt * _SECONDS_BETWEEN_TRIES)
        ended = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if ended.returncode == 0:
            return ended.stdout
    raise OSError(f"{command[0]} failed: {ended.stderr.strip()}")
