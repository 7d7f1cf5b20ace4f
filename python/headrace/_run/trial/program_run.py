"""One run of a user's program, from --prepare to --cleanup."""

import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from headrace._run.trial.launch import Ending, started
from headrace._run.trial.outcome import ALONE
from headrace._run.trial.program_job import ProgramJob, input_file
from headrace._run.trial.program_service import serving
from headrace._run.trial.program_steps import NotMeasuredError, cpu_options, run_step
from headrace._run.trial.watcher import UNWATCHED, Watcher


def run_program(
    job: ProgramJob,
    stdout: IO[bytes] | None = None,
    stderr: IO[bytes] | None = None,
    watcher: Watcher = UNWATCHED,
) -> Ending:
    """Raises NotMeasuredError if anything but the program fails. The caller should be `alone`."""
    ending = None
    try:
        run_step(job, "--prepare", job.invocation.prepare)
        ending = _run(job, stdout, stderr, watcher)
        return ending
    finally:
        # The first failure is the one that explains the trial.
        with suppress(*[NotMeasuredError] * (ending is None or ending.exit_code != 0)):
            run_step(job, "--cleanup", job.invocation.cleanup)


def _run(
    job: ProgramJob, stdout: IO[bytes] | None, stderr: IO[bytes] | None, watcher: Watcher
) -> Ending:
    invocation = job.invocation
    with ExitStack() as stack:
        try:
            source = stack.enter_context(input_file(invocation).open("rb"))
        except OSError as error:
            reason = f"the input {invocation.input} cannot be read: {error.strerror}"
            raise NotMeasuredError("failed", reason) from None
        # The malloc, the variables, the CPUs and the profiler are the server's, if there is one.
        server = stack.enter_context(serving(job, watcher)) if invocation.service else None
        program = stack.enter_context(
            started(
                invocation.command,
                timeout_s=job.timeout_s,
                preload="" if server else job.library.preload,
                environment={ALONE: "1", **invocation.command_environment},
                stdin=source,
                stdout=stdout or stack.enter_context(Path(os.devnull).open("wb")),
                stderr=stderr,
                options=[*_meter_options(job), *(server.options if server else cpu_options(job))],
                watcher=UNWATCHED if server else watcher,
            )
        )
        return server.wait_for(program) if server else program.wait()


def _meter_options(job: ProgramJob) -> list[str]:
    options = ["--meters", job.settings["sysfs"]]
    if "timeline.interval" in job.point:
        options += ["--interval", repr(job.point["timeline.interval"])]
    if "perf.events" in job.point:
        options += ["--events", str(job.point["perf.events"])]
    return options
