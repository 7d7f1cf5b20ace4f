"""The trials of a user's program, and what their numbers are worth."""

import hashlib
import os
import re
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any, cast

from headrace._messages import printable, warn
from headrace._run.trial.conditions import Conditions
from headrace._run.trial.job import Job
from headrace._run.trial.malloc_proof import Binding
from headrace._run.trial.outcome import Outcome, alone, columns_of, say_waiting
from headrace._run.trial.printed_numbers import UnreadableError, as_on_a_terminal, read_number
from headrace._run.trial.program_files import SetupWatch
from headrace._run.trial.program_job import ProgramJob, bind_program, not_in_effect
from headrace._run.trial.program_run import run_program
from headrace._run.trial.program_steps import NotMeasuredError, require_success, run_step
from headrace._run.trial.worker_process import without_folders
from headrace._schema.identity import Identity, work_of
from headrace._schema.keys.programs import OWN, SAME_OUTPUT
from headrace._schema.printed_metrics import metric_declared_by, printed_metrics
from headrace._schema.values import Point, nanoseconds

_OUTPUT = "output_sha256"
_UNITS = "printed_units"


class ProgramRunner:
    """Runs the jobs of one sweep, which are all expected to print the same output and units."""

    def __init__(
        self, when_busy: Callable[[], None] = say_waiting, conditions: Conditions | None = None
    ) -> None:
        self._when_busy = when_busy
        self._conditions = conditions or Conditions()
        self._expected_output: str | None = None
        self._expected_units: str | None = None
        self._begun: set[Identity] = set()
        self._setups = SetupWatch()
        self._refusals: dict[Identity, NotMeasuredError] = {}
        self._warnings: set[str] = set()

    def recall(self, point: Point, columns: Mapping[str, Any]) -> None:
        """Take the output of a stored trial, so that a resumed sweep expects the same."""
        if columns["status"] == "ok":
            self._expected_output = self._expected_output or columns.get(_OUTPUT)
            self._expected_units = columns.get(_UNITS) or ""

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
                self._refusals[work_of(job.point)] = error
            return Outcome(columns_of(repeat, error.status, str(error), error.kept))
        columns = columns_of(repeat, "ok", None, measured)
        columns |= {name: measured[name] for name in ("verified", *printed_metrics(job.point))}
        return Outcome(columns, {"timeline": measured.get("timeline", {})})

    def _measure(self, job: ProgramJob) -> dict[str, Any]:
        if refusal := self._refusals.get(work_of(job.point)):
            raise refusal
        checks_output, prints = SAME_OUTPUT in job.point, printed_metrics(job.point)
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            with alone(self._when_busy):
                self._begin_point(job)
                stdout = output if checks_output or prints else None
                ending = run_program(job, stdout, errors, job.watcher)
            require_success(ending, job)
            executables = ending.usage.get("service", ending.usage)["executables"]
            measured = _results(ending.usage) | {"verified": None}
            measured["malloc_library"] = self._proved_malloc(job, executables)
            if prints:
                measured |= self._printed(job, [output, errors])
            if checks_output:
                measured |= self._compare(output)
        if ending.usage["left_running"]:
            self._warn_once(
                "The program left processes running. They were killed when it ended, so their "
                "work is not timed in full. Make it wait for them."
            )
        return measured

    def _begin_point(self, job: ProgramJob) -> None:
        if (work := work_of(job.point)) in self._begun:
            return
        self._begun.add(work)
        if job.invocation.setup:
            try:
                with self._setups.around(job.invocation):
                    run_step(job, "--setup", job.invocation.setup)
            except NotMeasuredError as error:
                self._refusals[work] = error
                raise
        self._warm_up(job)

    def _warm_up(self, job: ProgramJob) -> None:
        """A run that fails ends the warm-up; the timed one that follows is on record."""
        warmup = job.point.get("warmup", 0)
        runs_left = warmup if isinstance(warmup, int) else 0
        end = time.monotonic_ns() + (0 if isinstance(warmup, int) else nanoseconds(warmup))
        while (runs_left > 0 or time.monotonic_ns() < end) and run_program(job).exit_code == 0:
            runs_left -= 1

    def _printed(self, job: ProgramJob, files: list[IO[bytes]]) -> dict[str, Any]:
        outputs, readings = list(map(as_on_a_terminal, files)), {}
        for key, pattern in job.point.items():
            if metric := metric_declared_by(key):
                try:
                    readings[metric.name] = read_number(
                        metric, str(pattern), outputs, job.invocation.command_environment
                    )
                except UnreadableError as error:
                    reason = without_folders(f"the metric {metric.name} {error}")
                    raise NotMeasuredError("failed", reason, exit_code=0) from None
        units = ", ".join(f"{name} in {each.unit}" for name, each in readings.items() if each.unit)
        if self._expected_units not in (None, units):
            raise NotMeasuredError(
                "failed",
                f"it printed {units or 'no unit'}, and the first run "
                f"{self._expected_units or 'no unit'}; a metric whose name ends in _s, _ms, _us, "
                "_ns or _bytes is converted",
                exit_code=0,
            )
        self._expected_units = units
        return {name: each.value for name, each in readings.items()} | {_UNITS: units or None}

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
        main = binding
        if job.invocation.service and executables:  # A script may have started it.
            main = _binding_of(max(executables, key=lambda each: each["peak_bytes"]), job) or main
        served_by = Path(main.server).name if main and main.server else None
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


def _path_of(executable: Mapping[str, Any]) -> str:
    return os.fsdecode(executable["path"].encode("latin-1"))


def _binding_of(executable: Mapping[str, Any], job: ProgramJob) -> Binding | None:
    if not os.path.exists(path := _path_of(executable)):  # noqa: PTH110 (built, run and removed)
        return None
    return job.prover.prove(path, job.library.preload, job.invocation.environment)


def _problem_of(executable: Mapping[str, Any], job: ProgramJob) -> str | None:
    path, preload = _path_of(executable), job.library.preload
    if executable["lacks_preload"]:
        return f"{Path(path).name} was started without LD_PRELOAD"
    if not path:
        return "a process is setuid or the like, and cannot be examined" if preload else None
    binding = _binding_of(executable, job)
    return binding.problem(preload) if binding else None


def _results(usage: Mapping[str, Any]) -> dict[str, Any]:
    results = {**usage, "exit_code": 0, "power_w": usage["energy_j"] / usage["wall_s"]}
    # The kernel never sees the peak of a child that nobody waits for; a sample may.
    sampled = (each["peak_bytes"] for each in usage["executables"])
    results["peak_rss_bytes"] = peak = max([usage["peak_rss_bytes"], *sampled])
    if "peak_total_rss_bytes" in usage:  # The sum was at least that, even between two samples.
        results["peak_total_rss_bytes"] = max(usage["peak_total_rss_bytes"], peak)
    if service := usage.get("service"):
        results["service_cpu_s"] = service["cpu_s"]
        results["service_peak_rss_bytes"] = service["peak_rss_bytes"]
        results["timeline"] = service.get("timeline", {})
    for zone, joules in usage["zones"].items():
        results[re.sub(r"(?<=\d)-", "_", zone).replace("-", "") + "_energy_j"] = joules
    return results
