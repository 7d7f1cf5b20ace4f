"""A folder's dealings with Slurm, which outlast the process that submitted its jobs."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from headrace._errors import InputError
from headrace._files import locked, write_atomically
from headrace._messages import counted, note, printable, warn
from headrace._slurm.commands import has_jobs, usable_nodes
from headrace._slurm.node import Task
from headrace._slurm.options import Options, read_options

_LEDGER = "slurm"
_REQUEST = "request.json"
# Slurm refuses more than 1,001 by default.
_LARGEST_ARRAY = 1000
_SHORTEST_PAUSE_S, _LONGEST_PAUSE_S = 0.5, 30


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
    """All jobs of one folder have one name, by which the queue alone tells whether any is left."""

    def __init__(self, folder: Path, changes: Options) -> None:
        self._folder = folder.resolve() / _LEDGER
        self.job_name = f"headrace-{os.urandom(6).hex()}"
        self._options: Options = {}
        if was_submitted(folder):
            self._read()
        self._options |= changes
        stored = {"job_name": self.job_name, "options": self._options}
        write_atomically(self._folder / _REQUEST, json.dumps(stored, indent=1) + "\n")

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
        return has_jobs(self.job_name)

    def wait(self, look: Callable[[], None]) -> None:
        pause_s = _SHORTEST_PAUSE_S
        while self.is_busy():
            time.sleep(pause_s)
            pause_s = min(1.05 * pause_s, _LONGEST_PAUSE_S)
            look()

    def submit(self, tasks: Sequence[Task]) -> None:
        """A task that was cut short goes back to its node, so that its points still share one."""
        by_node: dict[str, list[Task]] = {}
        usable = usable_nodes()
        for task in tasks:
            task.error_file(self._folder).unlink(missing_ok=True)
            record = task.node_file(self._folder)
            node = record.read_text() if record.exists() else ""
            if node and node not in usable:
                warn(printable(f"{task.name} began on {node}, which is down, and ends elsewhere."))
            by_node.setdefault(node if node in usable else "", []).append(task)
        for node, own in by_node.items():
            for first in range(0, len(own), _LARGEST_ARRAY):
                self._submit_array(own[first : first + _LARGEST_ARRAY], node)
        note(f"Submitted {counted(len(tasks), 'job')} named {self.job_name}.")

    def errors(self, tasks: Sequence[Task]) -> list[str]:
        files = (task.error_file(self._folder) for task in tasks)
        return list(dict.fromkeys(each.read_text() for each in files if each.exists()))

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
        except (ValueError, LookupError, TypeError):
            raise InputError(f"{path} is damaged. Restore it from a copy.") from None

    def _submit_array(self, tasks: Sequence[Task], node: str) -> None:
        import submitit
        from submitit.core.utils import FailedJobError, FailedSubmissionError

        executor = submitit.SlurmExecutor(self._folder / "logs")
        executor.update_parameters(
            **{"time": None, **self._options},
            job_name=self.job_name,
            nodelist=node or None,
            exclusive=True,
            mem="0",
            # The batch step has all CPUs of its node.
            use_srun=False,
            wckey=None,
            additional_parameters={"no-requeue": True},
        )
        try:
            executor.map_array(Task.run, tasks, [self._folder] * len(tasks))
        except (FailedSubmissionError, FailedJobError) as error:
            reason = re.sub(r"(?m)^sbatch: (error: )?", "", str(error)).strip()
            raise InputError(
                f"Slurm refused the jobs: {reason}. Set slurm.partition, slurm.time and "
                "slurm.account to what this cluster allows."
            ) from None
