"""One trial, a new sweep or the rest of an old one: from the request to the finished work."""

import io
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from headrace._errors import InputError
from headrace._io.inputs.fingerprints import fingerprint_files, fingerprint_sources
from headrace._jupyter import notebook_shell
from headrace._machine.facts import build_facts, machine_facts
from headrace._messages import counted, note
from headrace._run.sweep.checks import (
    check_conditions,
    check_jobs,
    check_output,
    warn_of_changes,
    warn_of_results,
)
from headrace._run.sweep.goal import pursue, split_goal, with_further_goal
from headrace._run.sweep.growth import as_asked, describe_growth
from headrace._run.sweep.programs import announce_commands, program_grid
from headrace._run.sweep.progress import Progress
from headrace._run.sweep.rounds import Rounds, run_trial, warn_of_refusals
from headrace._run.sweep.schedule import Run, schedule
from headrace._run.trial.calibration import CalibratedRunner
from headrace._run.trial.job import Job, prepare_jobs
from headrace._run.trial.parts import declarations_for
from headrace._run.trial.program_job import prepare_program_jobs
from headrace._schema.columns import CONDITIONS, FAILURES
from headrace._schema.comparison import Question
from headrace._schema.experiment import Experiment, as_yaml
from headrace._schema.grid import VARIANT, Grid, expand, repeats_of
from headrace._schema.identity import place_of
from headrace._schema.keys import find_key, key_names
from headrace._schema.keys.goal import goal_of, with_goal
from headrace._schema.keys.programs import find_stored_program_key
from headrace._schema.programs import is_program
from headrace._schema.values import Point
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


def one_trial(experiment: Experiment) -> Experiment:
    """Refuse what makes more than one."""
    experiment = replace(experiment, axes=experiment.axes | {"repeats": [1]})
    if swept := experiment.swept_keys + [VARIANT] * (len(experiment.variants) > 1):
        raise InputError(
            f"{swept[0]} has several values, but `run` runs one trial. Give one, or use `sweep`."
        )
    if experiment.axes.get("retries", [None]) != [None]:
        raise InputError("retries is set, but `run` runs one trial. Leave it out, or use `sweep`.")
    return experiment


def run_once(experiment: Experiment) -> dict[str, Any]:
    """Run one trial; return the keys that apply to it, then its result columns."""
    (job,) = check_sweep(replace(one_trial(experiment), plots=[]), None).jobs
    keys = {name: value for name, value in job.point.items() if name != "repeats"}
    columns = run_trial(job, 0, CalibratedRunner()).columns
    if columns["status"] in ("unsupported", "unavailable"):
        raise InputError(f"Nothing can run: {columns['error']}")
    warn_of_results([(job.point, columns)])
    return keys | columns


@dataclass(frozen=True)
class CheckedSweep:
    """A sweep in which nothing is left to refuse. `hashes` are those of its input files."""

    grid: Grid
    jobs: list[Job]
    hashes: dict[str, str]


def check_sweep(
    experiment: Experiment, out: Path | None, *, adds_rounds: bool = False
) -> CheckedSweep:
    """Unless the caller `adds_rounds`, a precision and a budget are keys that do not apply."""
    sweep = _prepared(_checked_grid(experiment, adds_rounds), out)
    check_jobs(sweep.jobs)
    return sweep


def resolved_yaml(experiment: Experiment) -> str:
    """Return the file that a run of `experiment` would store, which needs no other."""
    return as_yaml(_checked_grid(experiment, adds_rounds=True).experiment)


def rehearse(experiment: Experiment, out: Path | None) -> tuple[Grid, list[Job]]:
    """Check all that a sweep would, and run nothing."""
    sweep = check_sweep(experiment, out, adds_rounds=True)
    trials = counted(sum(each.takes_time for each in schedule([foreseen(sweep, out)])), "trial")
    more = " or more" * bool(goal_of(sweep.grid.experiment))
    note(f"{counted(len(sweep.jobs), 'point')}, {trials}{more}. Nothing was run.")
    return sweep.grid, sweep.jobs


def check_points(experiment: Experiment, out: Path | None) -> CheckedSweep:
    """As `check_sweep`, for points that we chose: all may be unable to run, and nothing warns."""
    with redirect_stderr(io.StringIO()):
        return _prepared(expand(experiment, declarations_for(experiment)), out)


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
        furnish(folder, manifest, _sources_of(sweep.jobs))
        yield run


def begin_run(sweep: CheckedSweep, folder: Path) -> None:
    """For trials that others add. An existing run is not locked, as they may be writing."""
    if holds_run(folder):
        old = read_manifest(folder)
        _grow(folder, old, as_asked(folder, old, sweep.grid, sweep.hashes))
        keep_sources(folder, _sources_of(sweep.jobs))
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
        _check_overwrites(manifest.points, manifest.experiment)
        warn_of_changes(manifest)
        revise(folder, old, manifest)
        furnish(folder, manifest, _sources_of(jobs))
        run = Run.read(folder, manifest, jobs)
        check_conditions(run, is_answer=False)
        return _complete(run, retry_failed=retry_failed, fail_fast=False)


def stored_jobs(manifest: Manifest) -> list[Job]:
    """Raises InputError if a file has changed since the run began."""
    runs_program = any(map(is_program, manifest.points[:1]))
    find = find_stored_program_key if runs_program else find_key
    for point in manifest.points:
        for name in point.keys() - {VARIANT}:
            find(name).parse(point[name])  # A later version may know keys that we do not.
    if runs_program:
        announce_commands(manifest.points)
    return _jobs(manifest.points, manifest.inputs)[0]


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


def _checked_grid(experiment: Experiment, adds_rounds: bool) -> Grid:
    experiment, goal = split_goal(experiment) if adds_rounds else (experiment, {})
    grid = program_grid(experiment) if is_program(experiment.axes) else _workload_grid(experiment)
    if experiment.require:  # Stored with the run, so that `resume` judges it too.
        grid.experiment["require"] = experiment.require
    if experiment.compare:
        grid.experiment["compare"] = _settled(experiment.compare, grid).section
    return replace(grid, experiment=with_goal(grid.experiment, goal))


def _settled(question: Question, grid: Grid) -> Question:
    """Name what is left to defaults, and refuse now what could not be answered afterwards."""
    import pandas as pd

    from headrace._stats.baselines import baseline_of
    from headrace._stats.requirements import numeric_metric
    from headrace._stats.summary import group_trials
    from headrace._stats.values import show_setting
    from headrace._store.frame import key_columns

    if question.metric:
        numeric_metric(question.metric, grid.points[0])
    planned = pd.DataFrame(key_columns(grid.points))
    planned.attrs["axes"] = grid.axes
    points = group_trials(planned, settings=planned.columns)
    found = baseline_of(points, question.by, question.baseline)
    value = "null" if found.value is None else show_setting(found.by, found.value)
    return replace(question, by=found.by, baseline=value)


def _workload_grid(experiment: Experiment) -> Grid:
    if experiment.plots:
        from headrace._schema.plot_spec import check_spec

        names = key_names(experiment.named_keys)
        for spec in experiment.plots:
            check_spec(spec, [*names, *CONDITIONS, *[VARIANT] * bool(experiment.variants)])
    grid = expand(experiment, declarations_for(experiment))
    if any(spec.get("kind") == "timeline" for spec in experiment.plots) and not any(
        "timeline.interval" in point or point.get("rate") == "trace" for point in grid.points
    ):
        raise InputError("A plot is a timeline, but no trial takes samples. Set timeline.interval.")
    return grid


def _jobs(points: Sequence[Point], recorded: Mapping[str, str]) -> tuple[list[Job], dict[str, str]]:
    check_output(points, sum(map(repeats_of, points)))
    jobs: Sequence[Job]
    if any(map(is_program, points)):
        jobs, hashes = prepare_program_jobs(points, recorded)
    else:
        hashes = fingerprint_files(points, recorded)
        jobs = prepare_jobs(points, hashes)
        hashes |= fingerprint_sources(_sources_of(jobs), recorded)
    return list(jobs), hashes


def _sources_of(jobs: Sequence[Job]) -> dict[tuple[str, str], bytes]:
    return {path: content for job in jobs for path, content in job.sources.items()}


def _prepared(grid: Grid, out: Path | None) -> CheckedSweep:
    _check_overwrites(grid.points, grid.experiment)
    recorded = as_asked(out, read_manifest(out), grid, {}).inputs if out and holds_run(out) else {}
    return CheckedSweep(grid, *_jobs(grid.points, recorded))


def _check_overwrites(points: Sequence[Point], experiment: Mapping[str, Any]) -> None:
    if goal_of(experiment) and any("output.path" in point for point in points):
        raise InputError(
            "output.path would be overwritten in each round that precision or budget adds. Leave "
            "it out, or them."
        )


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
