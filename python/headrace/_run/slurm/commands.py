"""Asking Slurm's own programs."""

import importlib.util
import shutil
import subprocess
import time
from typing import NamedTuple

from headrace._errors import InputError
from headrace._messages import printable, warn
from headrace._run.slurm.environment import for_queries, partitions_of, target_clusters
from headrace._run.slurm.options import Options

_PATIENCE_S = 10
_LONGEST_PAUSE_S = 30
# Any other state or suffix may last for days: see NODE STATE CODES in sinfo(1).
_WORKING_STATES = ("idle", "allocated", "mixed", "completing", "planned")


class Node(NamedTuple):
    partition: str
    name: str
    cpus: int
    state: str

    @property
    def takes_jobs(self) -> bool:
        return self.state.rstrip("+-") in _WORKING_STATES


class QueuedJob(NamedTuple):
    """`id` is the array's, for a job of an array."""

    id: str
    state: str
    required_node: str
    reason: str
    name: str


def require_slurm() -> None:
    programs = ("sbatch", "squeue", "sinfo", "scontrol")
    if missing := [name for name in programs if not shutil.which(name)]:
        raise InputError(
            f"Slurm's {missing[0]} is not on the PATH. Run this on a machine that can submit jobs."
        )
    if importlib.util.find_spec("submitit") is None:
        raise InputError("Jobs are sent through submitit, which is missing: pip install submitit")


def queued_jobs(clusters: str, patience_s: float = _PATIENCE_S) -> list[QueuedJob]:
    """All that have not ended. Asked for an id that it has forgotten, squeue would fail."""
    rows = _table(["squeue"], ["%F", "%T", "%n", "%r", "%j"], clusters, patience_s)
    return [QueuedJob(*row) for row in rows]


def all_nodes(clusters: str, patience_s: float = _PATIENCE_S) -> list[Node]:
    """A node is listed once for each of its partitions."""
    rows = _table(["sinfo", "--Node"], ["%R", "%N", "%c", "%T"], clusters, patience_s)
    return [Node(group, name, int(cpus.rstrip("+")), state) for group, name, cpus, state in rows]


def nodes_for(options: Options) -> list[Node]:
    """Those on which the jobs may run. Refuses a partition that does not exist."""
    clusters = target_clusters()
    marked = [name for name, _ in _table(["sinfo"], ["%P", "%a"], clusters, _PATIENCE_S)]
    known = sorted({name.rstrip("*") for name in marked})
    wanted = partitions_of(options) or [name[:-1] for name in marked if name.endswith("*")]
    if unknown := [name for name in wanted if name not in known]:
        raise InputError(
            f"Slurm has no partition {unknown[0]!r}. Set slurm.partition to one of: "
            f"{', '.join(known)}."
        )
    # A cluster with no default may choose by a rule of its own.
    return [node for node in all_nodes(clusters) if node.partition in (wanted or known)]


def allow_any_node(job: QueuedJob, clusters: str) -> str:
    """Return Slurm's complaint, if it has one."""
    ended = _run(["scontrol", "update", f"JobId={job.id}", "ReqNodeList="], clusters)
    return ended.stderr.strip() if ended.returncode else ""


def _table(
    command: list[str], fields: list[str], clusters: str, patience_s: float
) -> list[list[str]]:
    """No answer must never pass for an empty queue, or trials would be submitted twice."""
    command = [*command, "--noheader", "--all", f"--format={'|'.join(fields)}"]
    deadline, pause_s = time.monotonic() + patience_s, 0.0
    while (ended := _run(command, clusters)).returncode:
        failure = printable(f"{command[0]} failed: {ended.stderr.strip()}")
        if time.monotonic() > deadline:
            raise OSError(failure)
        if not pause_s:
            warn(f"{failure}. Trying again.")
        pause_s = min(2 * pause_s + 0.25, _LONGEST_PAUSE_S)
        time.sleep(pause_s)
    rows = (line.split("|", len(fields) - 1) for line in ended.stdout.splitlines())
    return [row for row in rows if len(row) == len(fields)]  # Other lines name a cluster.


def _run(command: list[str], clusters: str) -> "subprocess.CompletedProcess[str]":
    environment = for_queries(clusters)
    return subprocess.run(
        command, capture_output=True, text=True, errors="replace", env=environment
    )
