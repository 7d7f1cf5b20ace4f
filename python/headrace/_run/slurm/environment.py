"""The variables that Slurm's programs read, as far as they may have a say."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from headrace._run.slurm.options import Options

_VARIABLE_OF_KEY = {
    "partition": "SBATCH_PARTITION",
    "time": "SBATCH_TIMELIMIT",
    "account": "SBATCH_ACCOUNT",
}
# With these, a job would share its node, run twice, run in another environment than was checked,
# or not be found. Those of SLURM_ARRAY are left over from a job in which headrace itself runs.
_OVERRULED = (
    *("SBATCH_ARRAY_INX", "SBATCH_ERROR", "SBATCH_EXCLUSIVE", "SBATCH_EXPORT", "SBATCH_JOB_NAME"),
    *("SBATCH_GET_USER_ENV", "SBATCH_NO_REQUEUE", "SBATCH_OPEN_MODE", "SBATCH_OUTPUT"),
    *("SBATCH_OVERCOMMIT", "SBATCH_REQUEUE", "SBATCH_SIGNAL", "SBATCH_WAIT"),
    *("SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID"),
)


def partitions_of(options: Options) -> list[str]:
    """Those that sbatch will be asked for. With none, the cluster chooses."""
    names = options.get("partition") or os.environ.get(_VARIABLE_OF_KEY["partition"], "")
    return [name for name in str(names).split(",") if name]


def target_clusters() -> str:
    """Where sbatch sends jobs; empty for the local cluster."""
    return os.environ.get("SLURM_CLUSTERS") or os.environ.get("SBATCH_CLUSTERS", "")


def asks_for_memory() -> bool:
    return any(name.startswith("SBATCH_MEM_PER_") for name in os.environ)


def for_queries(clusters: str) -> dict[str, str]:
    """A user's filters would hide jobs and nodes."""
    filters = ("SQUEUE_", "SINFO_", "SCONTROL_", "SLURM_CLUSTERS")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(filters)}
    return kept | ({"SLURM_CLUSTERS": clusters} if clusters else {})


@contextmanager
def for_sbatch(options: Options) -> Iterator[None]:
    """A variable beats a line of the script, which is the only way that submitit gives options."""
    names = [*_OVERRULED, *(_VARIABLE_OF_KEY[key] for key in options)]
    hidden = {name: os.environ.pop(name) for name in names if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(hidden)
