"""Running the trials that runs still lack."""

import functools
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import cast

from headrace._machine.facts import build_facts
from headrace._messages import printable, spell, warn
from headrace._run.sweep.checks import warn_of_results
from headrace._run.sweep.progress import Progress
from headrace._run.sweep.queue import TrialQueue
from headrace._run.sweep.schedule import Due, Run
from headrace._run.trial.calibration import CalibratedRunner
from headrace._run.trial.conditions import Conditions
from headrace._run.trial.job import Job
from headrace._run.trial.outcome import say_waiting
from headrace._run.trial.program_files import FileWatch
from headrace._run.trial.program_job import ProgramJob
from headrace._run.trial.program_runner import ProgramRunner
from headrace._schema.columns import FAILURES
from headrace._schema.marks import DISTURBED
from headrace._schema.programs import is_program
from headrace._store.manifest import read_manifest, timestamp, write_manifest
from headrace._store.trials import Trial, write_trial


def run_due(
    runs: Sequence[Run],
    due: Sequence[Due],
    *,
    fail_fast: bool = False,
    amend: Callable[[Trial], Trial] = lambda trial: trial,
) -> dict[str, str]:
    """Store each trial in all of its places, and run a disturbed one again at the end of its round.

    Some limits, such as memory for the static allocator, show only once a trial has begun. Return
    the first reason for each status that such trials got.
    """
    runner, watching = _runner_for(runs, due), _watch_of(runs)
    finished = {}
    refusals: dict[str, str] = {}
    queue = TrialQueue(due)
    with Progress(sum(each.takes_time for each in due)) as progress:
        for each in queue:
            with watching(each.job):
                trial = each.spare or amend(run_trial(each.job, each.repeat, runner))
            _store(each, trial)
            if not each.takes_time:
                continue
            finished[each.places[0]] = (each.job.point, trial.columns)
            status, error = trial.columns["status"], trial.columns["error"]
            if status == "ok" and DISTURBED.is_on(trial.columns) and queue.retry(each):
                progress.add_retry()
            progress.advance(f"{_name(each)} failed: {error}" if status in FAILURES else None)
            if status in FAILURES and fail_fast:
                break
            if status in ("unsupported", "unavailable"):
                refusals.setdefault(status, error)
    warn_of_results(list(finished.values()))
    return refusals


def _watch_of(runs: Sequence[Run]) -> Callable[[Job], AbstractContextManager[None]]:
    """A program's run is always the only one, and learns from its trials which files it reads."""
    if not (runs and isinstance(runs[0].jobs[0], ProgramJob)):
        return lambda _: nullcontext()
    folder, manifest = runs[0].folder, read_manifest(runs[0].folder)
    watch = FileWatch(
        manifest.inputs, lambda hashes: write_manifest(folder, replace(manifest, inputs=hashes))
    )
    return lambda job: (
        nullcontext() if job.obstacle else watch.around(cast(ProgramJob, job).invocation)
    )


def warn_of_refusals(refusals: dict[str, str]) -> None:
    for status, reason in refusals.items():
        warn(f"Some trials were {status}: {reason}")


def _runner_for(runs: Sequence[Run], due: Sequence[Due]) -> CalibratedRunner | ProgramRunner:
    kind = ProgramRunner if due and is_program(due[0].job.point) else CalibratedRunner
    conditions = Conditions(read_manifest(runs[0].folder).machine if runs else None)
    runner = kind(functools.cache(say_waiting), conditions)
    stored = [trial for run in runs for each in run.stored.values() for trial in each.values()]
    for trial in [*stored, *(each.spare for each in due if each.spare)]:
        runner.recall(trial.keys, trial.columns)
    return runner


def run_trial(job: Job, repeat: int, runner: CalibratedRunner | ProgramRunner) -> Trial:
    started = timestamp()
    outcome = runner.run(job, repeat)
    engine = build_facts()["engine_sha256"]
    return Trial(started, engine, job.point, outcome.columns, outcome.details)


def _store(due: Due, trial: Trial) -> None:
    for run, slot in due.places:
        # What ran stays on record; a note that the point could not run is replaced.
        attempt = max(run.stored.get(slot, [0])) + (run.status(slot) in ("ok", *FAILURES))
        own = replace(trial, keys=run.jobs[slot.point].point)
        write_trial(run.folder, slot, attempt, own)
        run.stored.setdefault(slot, {})[attempt] = replace(own, details={})


def _name(due: Due) -> str:
    point, axes = due.job.point, due.places[0][0].axes
    keys = " ".join(f"{name}={spell(point[name])}" for name in axes if name in point)
    return f"Repeat {due.repeat} of {printable(keys)}" if keys else f"Repeat {due.repeat}"
