"""Running one trial, a new sweep or the rest of an old one."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from headrace._errors import InputError
from headrace._jupyter import notebook_shell
from headrace._machine.facts import build_facts, machine_facts
from headrace._messages import counted, note
from headrace._run.sweep.checks import (
    check_conditions,
    check_jobs,
    warn_of_changes,
)
from headrace._run.sweep.goal import pursue, with_further_goal
from headrace._run.sweep.growth import as_asked, describe_growth
from headrace._run.sweep.progress import Progress
from headrace._run.sweep.request import (
    CheckedSweep,
    check_overwrites,
    check_sweep,
    sources_of,
    stored_jobs,
)
from headrace._run.sweep.rounds import Rounds, warn_of_refusals
from headrace._run.sweep.schedule import Run, schedule
from headrace._run.trial.job import Job
from headrace._schema.columns import FAILURES
from headrace._schema.experiment import Experiment
from headrace._schema.grid import Grid
from headrace._schema.identity import place_of
from headrace._schema.keys.goal import goal_of
from headrace._store.folder import (
    furnish,
    holds_run,
    keep_sources,
    new_folder,
    revise,
    start_run,
    writing_to,
)
from headrace._store.manifest import Manifest, read_manifest, timestamp


@dataclass(frozen=True)
class Completion:
    """`failures` counts the repeats whose latest attempt failed or timed out."""

    folder: Path
    failures: int


def rehearse(experiment: Experiment, out: Path | None) -> tuple[Grid, list[Job]]:
    """Check all that a sweep would, and run nothing."""
    sweep = check_sweep(experiment, out, adds_rounds=True)
    trials = counted(sum(each.takes_time for each in schedule([foreseen(sweep, out)])), "trial")
    more = " or more" * bool(goal_of(sweep.grid.experiment))
    note(f"{counted(len(sweep.jobs), 'point')}, {trials}{more}. Nothing was run.")
    return sweep.grid, sweep.jobs


def run_checked(sweep: CheckedSweep, out: Path | None, *, fail_fast: bool = False) -> Completion:
    with opened(sweep, out or new_folder(), is_answer=True) as run:
        return _complete(run, retry_failed=False, fail_fast=fail_fast)


def foreseen(sweep: CheckedSweep, folder: Path | None) -> Run:
    """Return the run as `opened` would, but write nothing."""
    if folder and holds_run(folder):
        manifest = as_asked(folder, read_manifest(folder), sweep.grid, sweep.hashes)
        return _run_in(folder, manifest, sweep.jobs)
    return Run(folder or Path(), sweep.jobs, list(sweep.grid.axes), {})


@contextmanager
def opened(sweep: CheckedSweep, folder: Path, *, is_answer: bool = False) -> Iterator[Run]:
    """Start the run in `folder` unless it is there already, and be its only writer."""
    with writing_to(folder):
        if holds_run(folder):
            old = read_manifest(folder)
            manifest = as_asked(folder, old, sweep.grid, sweep.hashes)
            warn_of_changes(old)
        else:
            old = manifest = _new_manifest(sweep.grid, sweep.hashes)
            start_run(folder, manifest)
        run = _run_in(folder, manifest, sweep.jobs)
        check_conditions(run, is_answer=is_answer and not schedule([run]))
        _grow(folder, old, manifest)
        furnish(folder, manifest, sources_of(sweep.jobs))
        yield run


def begin_run(sweep: CheckedSweep, folder: Path) -> None:
    """For trials that others add. An existing run is not locked, as they may be writing."""
    if holds_run(folder):
        old = read_manifest(folder)
        _grow(folder, old, as_asked(folder, old, sweep.grid, sweep.hashes))
        keep_sources(folder, sources_of(sweep.jobs))
    else:
        with opened(sweep, folder):
            pass


def _grow(folder: Path, old: Manifest, new: Manifest) -> None:
    revise(folder, old, new)
    if growth := describe_growth(old, new):
        note(growth)


def resume_sweep(folder: Path, goal: Mapping[str, Any], *, retry_failed: bool) -> Completion:
    """`goal` has any precision or budget that is asked for now."""
    read_manifest(folder)  # What is no run is refused before anything is written to it.
    with writing_to(folder):
        old = read_manifest(folder)
        jobs, manifest = stored_jobs(old), with_further_goal(old, goal)
        check_jobs(jobs)
        check_overwrites(manifest.points, manifest.experiment)
        warn_of_changes(manifest)
        revise(folder, old, manifest)
        furnish(folder, manifest, sources_of(jobs))
        run = Run.read(folder, manifest, jobs)
        check_conditions(run, is_answer=False)
        return _complete(run, retry_failed=retry_failed, fail_fast=False)


def _complete(run: Run, *, retry_failed: bool, fail_fast: bool) -> Completion:
    due = schedule([run], retry_failed=retry_failed)
    trials, goal = (
        sum(each.takes_time for each in due),
        goal_of(read_manifest(run.folder).experiment),
    )
    more = ", then any added rounds" * bool(goal)
    note(f"{counted(trials, 'trial')} to run in {run.folder}{more}.")
    try:
        with Progress(trials) as progress:
            rounds = Rounds([run], progress, fail_fast=fail_fast)
            if goal:
                pursue(run, due, rounds, progress)
            else:
                rounds.run(due)
    except (KeyboardInterrupt, OSError):
        folder = str(run.folder)
        call = f".resume({folder!r})" if notebook_shell() else f" resume {shlex.quote(folder)}"
        note(f"Finished trials are kept. Continue with: headrace{call}")
        raise
    refusals, statuses = rounds.conclude(), list(map(run.status, run.stored))
    if refusals and not {"ok", *FAILURES} & set(statuses):
        raise InputError(f"Nothing can run: {next(iter(refusals.values()))}")
    warn_of_refusals(refusals)
    return Completion(run.folder, sum(status in FAILURES for status in statuses))


def _run_in(folder: Path, manifest: Manifest, jobs: Sequence[Job]) -> Run:
    by_place = {place_of(job.point): job for job in jobs}
    return Run.read(folder, manifest, [by_place[place_of(point)] for point in manifest.points])


def _new_manifest(grid: Grid, hashes: dict[str, str]) -> Manifest:
    return Manifest(
        created=timestamp(),
        machine=machine_facts(),
        build=build_facts(),
        inputs=hashes,
        experiment=grid.experiment,
        axes=grid.axes,
        variant_keys=grid.variant_keys,
        points=grid.points,
    )
