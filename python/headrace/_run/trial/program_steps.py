"""The untimed commands around a program's run, and how any of its steps fails a trial."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from headrace._messages import printable
from headrace._run.trial.job import Job
from headrace._run.trial.launch import Ending, launch
from headrace._run.trial.outcome import ALONE
from headrace._run.trial.worker_process import describe_death, describe_timeout

LONGEST_ERROR = 300


class NotMeasuredError(Exception):
    """`status` is that of the trial, and `kept` holds the columns that it still gets."""

    def __init__(self, status: str, reason: str, **kept: Any) -> None:
        super().__init__(printable(reason))
        self.status, self.kept = status, kept


def run_step(job: Job, flag: str, command: Sequence[str]) -> None:
    """An empty `command` is no step."""
    if command:
        variables = {ALONE: "1", **job.environment}
        with Path(os.devnull).open("wb") as nowhere:
            ending = launch(command, timeout_s=job.timeout_s, environment=variables, stdout=nowhere)
        require_success(ending, job, f"{flag} ")


def require_success(ending: Ending, job: Job, subject: str = "") -> None:
    if ending.timed_out:
        raise NotMeasuredError("timeout", subject + describe_timeout(job.timeout_s))
    if error := ending.usage.get("start_error"):
        raise NotMeasuredError("failed", f"{subject}could not be started: {os.strerror(error)}")
    if ending.exit_code != 0:
        kept = {} if subject else {"exit_code": ending.exit_code}
        raise NotMeasuredError("failed", subject + describe_death(ending)[:LONGEST_ERROR], **kept)


def cpu_options(job: Job) -> list[str]:
    cpus = job.settings["cpus"] if "cpus" in job.point else []
    return [word for cpu in cpus for word in ("--cpu", str(cpu))]
