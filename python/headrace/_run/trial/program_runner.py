"""Running a user's program once, and deciding what its numbers are worth."""

import hashlib
import os
import re
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, cast

from headrace._messages import printable, warn
from headrace._run.trial.conditions import Conditions
from headrace._run.trial.job import Job
from headrace._run.trial.launch import Ending, launch
from headrace._run.trial.outcome import ALONE, Outcome, alone, columns_of, say_waiting
from headrace._run.trial.program_job import ProgramJob, bind_program, input_file, not_in_effect
from headrace._run.trial.watcher import UNWATCHED, Watcher
from headrace._run.trial.worker_process import describe_death, describe_timeout
from headrace._schema.keys.programs import OWN, SAME_OUTPUT
from headrace._schema.values import Point, nanoseconds

_OUTPUT = "output_sha256"
_LONGEST_ERROR = 300


class NotMeasuredError(Exception):
    """`status` is that of the trial, and `kept` holds the columns that it still gets."""

    def __init__(self, status: str, reason: str, **kept: Any) -> None:
        super().__init__(printable(reason))
        self.status, self.kept = status, kept


def run_program(
    job: ProgramJob, *, output: IO[bytes] | None = None, watcher: Watcher = UNWATCHED
) -> Ending:
    """Prepare, then run the program once. Raises NotMeasuredError if that cannot even begin.

    Standard output goes to `output`, or nowhere. The caller should be `alone`.
    """
    invocation = job.invocation
    variables = {ALONE: "1", **invocation.environment}
    with ExitStack() as files:
        nowhere = files.enter_context(Path(os.devnull).open("wb"))
        if invocation.prepare:
            ending = launch(
                invocation.prepare, timeout_s=job.timeout_s, environment=variables, stdout=nowhere
            )
            require_success(ending, job, "--prepare ")
        try:
            source = files.enter_context(input_file(invocation).open("rb"))
        except OSError as error:
            reason = f"the input {invocation.input} cannot be read: {error.strerror}"
            raise NotMeasuredError("failed", reason) from None
        return launch(
            invocation.command,
            timeout_s=job.timeout_s,
            preload=job.library.preload,
            environment=variables,
            stdin=source,
            stdout=output or nowhere,
            options=_launcher_options(job),
            watcher=watcher,
        )


def require_success(ending: Ending, job: Job, subject: str = "") -> None:
    if ending.timed_out:
        raise NotMeasuredError("timeout", subject + describe_timeout(job.timeout_s))
    if error := ending.usage.get("start_error"):
        raise NotMeasuredError("failed", f"{subject}could not be started: {os.strerror(error)}")
    if ending.exit_code != 0:
        kept = {} if subject else {"exit_code": ending.exit_code}
        raise NotMeasuredError("failed", subject + describe_death(ending)[:_LONGEST_ERROR], **kept)


def _launcher_options(job: Job) -> list[str]:
    options = ["--meters", job.settings["sysfs"]]
    if "timeline.interval" in job.point:
        options += ["--interval", repr(job.point["timeline.interval"])]
    if "perf.events" in job.point:
        options += ["--events", str(job.point["perf.events"])]
    if "cpus" in job.point:
        options += [word for cpu in job.settings["cpus"] for word in ("--cpu", str(cpu))]
    return options


class ProgramRunner:
    """Runs the jobs of one sweep, which share the output that is expected of them."""

    def __init__(
        self, when_busy: Callable[[], None] = say_waiting, conditions: Conditions | None = None
    ) -> None:
        self._when_busy = when_busy
        self._conditions = conditions or Conditions()
        self._expected_output: str | None = None
        self._warm: set[int] = set()
        self._refusals: dict[int, NotMeasuredError] = {}
        self._warnings: set[str] = set()

    def recall(self, point: Point, columns: Mapping[str, Any]) -> None:
        """Take the output of a stored trial, so that a resumed sweep expects the same."""
        if columns["status"] == "ok":
            self._expected_output = self._expected_output or columns.get(_OUTPUT)

    def run(self, job: Job, repeat: int) -> Outcome:
        assert isinstance(job, ProgramJob)
        return self._conditions.added_to(self._run(job, repeat), job)

    def _run(self, job: ProgramJob, repeat: int) -> Outcome:
        if job.obstacle:
            return Outcome(columns_of(repeat, *job.obstacle, {}))
        try:
            measured = self._measure(job)
        except NotMeasuredError as error:
            if error.status == "unsupported":
                self._refusals[id(job)] = error
            return Outcome(columns_of(repeat, error.status, str(error), error.kept))
        columns = columns_of(repeat, "ok", None, measured) | {"verified": measured["verified"]}
        return Outcome(columns, {"timeline": measured.get("timeline", {})})

    def _measure(self, job: ProgramJob) -> dict[str, Any]:
        if id(job) in self._refusals:
            raise self._refusals[id(job)]
        checks_output = SAME_OUTPUT in job.point
        with tempfile.TemporaryFile() as output:
            with alone(self._when_busy):
                self._warm_up(job)
                ending = run_program(
                    job, output=output if checks_output else None, watcher=job.watcher
                )
            require_success(ending, job)
            measured = _results(ending.usage) | {"verified": None}
            measured["malloc_library"] = self._proved_malloc(job, ending.usage["executables"])
            if checks_output:
                measured |= self._compare(output)
        if ending.usage["left_running"]:
            self._warn_once(
                "The program left processes running. They were killed when it ended, so their "
                "work is not timed in full. Make it wait for them."
            )
        return measured

    def _warm_up(self, job: ProgramJob) -> None:
        """A run that fails ends the warm-up; the timed one that follows is on record."""
        if id(job) in self._warm:
            return
        self._warm.add(id(job))
        warmup = job.point.get("warmup", 0)
        runs_left = warmup if isinstance(warmup, int) else 0
        end = time.monotonic_ns() + (0 if isinstance(warmup, int) else nanoseconds(warmup))
        while (runs_left > 0 or time.monotonic_ns() < end) and run_program(job).exit_code == 0:
            runs_left -= 1

    def _compare(self, output: IO[bytes]) -> dict[str, Any]:
        output.seek(0)
        digest = hashlib.file_digest(cast(Any, output), "sha256").hexdigest()
        if self._expected_output is None:
            self._expected_output = digest
            return {_OUTPUT: digest}
        if digest != self._expected_output:
            reason = "its output differs from that of the first run"
            raise NotMeasuredError("failed", reason, exit_code=0, **{_OUTPUT: digest})
        return {_OUTPUT: digest, "verified": True}

    def _proved_malloc(self, job: ProgramJob, executables: list[dict[str, Any]]) -> str | None:
        """Check the program, and each process that was sampled, now that the clock has stopped."""
        binding = bind_program(job.invocation, job.library, job.prover)
        served_by = Path(binding.server).name if binding and binding.server else None
        if job.point["allocator"] == OWN:
            return served_by
        if problem := binding and binding.problem(job.library.preload):
            raise NotMeasuredError("unsupported", not_in_effect(job.point, problem))
        all_ticks = sum(each["cpu_ticks"] for each in executables)
        largest = max((each["peak_bytes"] for each in executables), default=0)
        for each in executables:
            if not (problem := _problem_of(each, job)):
                continue
            if each["peak_bytes"] == largest or 2 * each["cpu_ticks"] > all_ticks:
                raise NotMeasuredError("unsupported", not_in_effect(job.point, problem))
            self._warn_once(f"The allocator does not reach a lesser part of the run: {problem}.")
        return served_by

    def _warn_once(self, text: str) -> None:
        if text not in self._warnings:
            self._warnings.add(text)
            warn(printable(text))


def _problem_of(executable: Mapping[str, Any], job: ProgramJob) -> str | None:
    path, preload = os.fsdecode(executable["path"].encode("latin-1")), job.library.preload
    if executable["lacks_preload"]:
        return f"{Path(path).name} was started without LD_PRELOAD"
    if not path:
        return "a process is setuid or the like, and cannot be examined" if preload else None
    if not os.path.exists(path):  # noqa: PTH110 (one that the program built and removed)
        return None
    return job.prover.prove(path, preload, job.invocation.environment).problem(preload)


def _results(usage: Mapping[str, Any]) -> dict[str, Any]:
    results = {**usage, "exit_code": 0, "power_w": usage["energy_j"] / usage["wall_s"]}
    # The kernel never sees the peak of a child that nobody waits for; a sample may.
    sampled = (each["peak_bytes"] for each in usage["executables"])
    results["peak_rss_bytes"] = peak = max([usage["peak_rss_bytes"], *sampled])
    if "peak_total_rss_bytes" in usage:  # The sum was at least that, even between two samples.
        results["peak_total_rss_bytes"] = max(usage["peak_total_rss_bytes"], peak)
    for zone, joules in usage["zones"].items():
        results[re.sub(r"(?<=\d)-", "_", zone).replace("-", "") + "_energy_j"] = joules
    return results
