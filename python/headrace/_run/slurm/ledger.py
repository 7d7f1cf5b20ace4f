"""A folder's dealings with Slurm, which outlast the process that submitted its jobs."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from headrace._errors import InputError
from headrace._files import locked, write_atomically
from headrace._messages import counted, note, printable, warn
from headrace._run.slurm import environment
from headrace._run.slurm.commands import (
    QueuedJob,
    all_nodes,
    allow_any_node,
    nodes_for,
    queued_jobs,
)
from headrace._run.slurm.node import Task
from headrace._run.slurm.options import Options, read_options

_LEDGER = "slurm"
_REQUEST = "request.json"
# Slurm refuses more than 1,001 by default.
_LARGEST_ARRAY = 1000
_SHORTEST_PAUSE_S, _LONGEST_PAUSE_S = 0.5, 30
# A controller that restarts, or hands over to its backup, is silent for minutes.
_LONGEST_SILENCE_S = 900


def was_submitted(folder: Path) -> bool:
    return (folder / _LEDGER / _REQUEST).exists()


def check_folder(folder: Path) -> None:
    """Its path goes into the lines of a script, where sbatch gives these characters a meaning."""
    path = str(folder.resolve())
    if not path.isprintable() or re.search(r"[%\\'\"]", path):
        raise InputError(
            f"Slurm cannot write its logs under {path!r}. Choose a folder whose path has no %, "
            "backslash, quote or control character."
        )


class Ledger:
    """Jobs are followed by their ids, and by the folder's own name for them.

    The name finds a job whose id was never stored, because its submitter ended just then.
    """

    def __init__(self, folder: Path, changes: Options) -> None:
        self._folder = folder.resolve() / _LEDGER
        self.job_name = f"headrace-{os.urandom(6).hex()}"
        self._options: Options = {}
        self._job_ids: list[str] = []
        self._clusters = environment.target_clusters()
        self._released: set[str] = set()
        if was_submitted(folder):
            self._read()
        self._options |= changes
        if "partition" in changes:
            nodes_for(changes)  # A wrong one is refused, not stored.
        self._write()

    @classmethod
    @contextmanager
    def of(cls, folder: Path, changes: Options) -> Iterator["Ledger"]:
        def refuse() -> None:
            raise InputError(f"Another headrace waits for the jobs of {folder}. Let it end.")

        check_folder(folder)
        (folder / _LEDGER).mkdir(exist_ok=True)
        with locked(folder / _LEDGER / ".lock", refuse):
            yield cls(folder, changes)

    def is_busy(self) -> bool:
        return bool(self._own(queued_jobs(self._clusters)))

    def wait(self, look: Callable[[], None]) -> None:
        pause_s = _SHORTEST_PAUSE_S
        while jobs := self._own(queued_jobs(self._clusters, _LONGEST_SILENCE_S)):
            self._release_stranded(jobs)
            time.sleep(pause_s)
            pause_s = min(1.05 * pause_s, _LONGEST_PAUSE_S)
            look()
        self._job_ids = []  # Slurm will give them to other jobs one day.
        self._write()

    def submit(self, tasks: Sequence[Task]) -> None:
        """A task that was cut short goes back to its node, so that its points still share one."""
        by_node: dict[str, list[Task]] = {}
        usable = {node.name for node in nodes_for(self._options) if node.takes_jobs}
        self._job_ids, self._clusters = [], environment.target_clusters()
        self._write()
        for task in tasks:
            task.error_file(self._folder).unlink(missing_ok=True)
            record = task.node_file(self._folder)
            by_node.setdefault(record.read_text() if record.exists() else "", []).append(task)
        for node, own in by_node.items():
            for first in range(0, len(own), _LARGEST_ARRAY):
                array = own[first : first + _LARGEST_ARRAY]
                if node in usable:
                    with suppress(InputError):  # It may not meet a new constraint.
                        self._submit_array(array, node)
                        continue
                    if self._has_unknown_job():  # sbatch can time out after its job was taken.
                        continue
                self._submit_array(array, None)
                if node:
                    _warn_of_move(", ".join(task.name for task in array), node)
        note(f"Submitted {counted(len(tasks), 'job')} named {self.job_name}.")

    def errors(self, tasks: Sequence[Task]) -> list[str]:
        files = (task.error_file(self._folder) for task in tasks)
        return list(dict.fromkeys(each.read_text() for each in files if each.exists()))

    def _own(self, jobs: Sequence[QueuedJob]) -> list[QueuedJob]:
        return [job for job in jobs if job.id in self._job_ids or job.name == self.job_name]

    def _has_unknown_job(self) -> bool:
        return any(job.id not in self._job_ids for job in self._own(queued_jobs(self._clusters)))

    def _release_stranded(self, jobs: Sequence[QueuedJob]) -> None:
        """Let a job that waits in vain for its node run on any."""
        tied = [job for job in jobs if job.state == "PENDING" and job.required_node]
        if not tied:
            return
        nodes = {node.name: node for node in all_nodes(self._clusters, _LONGEST_SILENCE_S)}
        for job in tied:
            node = nodes.get(job.required_node)
            # An idle node is held back when the job would reach into a reservation.
            is_withheld = node and node.state == "idle" and job.reason.startswith("ReqNodeNotAvail")
            if node and node.takes_jobs and not is_withheld:
                continue
            complaint = allow_any_node(job, self._clusters)
            if job.id not in self._released:
                self._released.add(job.id)
                _warn_of_move(f"Job {job.id}", job.required_node)
                if complaint:
                    warn(printable(f"If job {job.id} stays, cancel it and resume: {complaint}"))

    def _write(self) -> None:
        stored = {
            "job_name": self.job_name,
            "options": self._options,
            "job_ids": self._job_ids,
            "clusters": self._clusters,
        }
        write_atomically(self._folder / _REQUEST, json.dumps(stored, indent=1) + "\n")

    def _read(self) -> None:
        path = self._folder / _REQUEST
        try:
            stored = json.loads(path.read_bytes())
            options = dict(stored["options"])
            self._options = read_options(
                options | ({"time": f"{options['time']}min"} if "time" in options else {})
            )
            if not re.fullmatch(r"headrace-\w+", stored["job_name"], re.ASCII):
                raise ValueError(path)
            self.job_name = stored["job_name"]
            self._job_ids = [str(int(each)) for each in stored.get("job_ids", [])]
            self._clusters = str(stored.get("clusters", self._clusters))
        except (ValueError, LookupError, TypeError):
            raise InputError(f"{path} is damaged. Restore it from a copy.") from None

    def _submit_array(self, tasks: Sequence[Task], node: str | None) -> None:
        import submitit
        from submitit.core.utils import FailedJobError, FailedSubmissionError

        executor = submitit.SlurmExecutor(self._folder / "logs")
        executor.update_parameters(
            **{"time": None, **self._options},
            job_name=self.job_name,
            nodelist=node,
            exclusive=True,
            mem=None if environment.asks_for_memory() else "0",
            # The batch step has all CPUs of its node.
            use_srun=False,
            wckey=None,
            additional_parameters={"no-requeue": True},
        )
        try:
            with environment.for_sbatch(self._options):
                jobs = executor.map_array(Task.run, tasks, [self._folder] * len(tasks))
        except (FailedSubmissionError, FailedJobError) as error:
            reason = re.sub(r"(?m)^sbatch: (error: )?", "", str(error)).strip()
            raise InputError(
                f"Slurm refused the jobs: {reason}. Set slurm.partition, slurm.time and "
                "slurm.account to what this cluster allows."
            ) from None
        self._job_ids.append(jobs[0].job_id.partition("_")[0])
        self._write()


def _warn_of_move(work: str, node: str) -> None:
    warn(printable(f"{work} began on {node}, which cannot take it now, and will end elsewhere."))
