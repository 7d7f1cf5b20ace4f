"""From an experiment, or a stored run, to jobs in which nothing is left to refuse."""

import io
from collections.abc import Mapping, Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from headrace._errors import InputError
from headrace._io.inputs.fingerprints import fingerprint_files, fingerprint_sources
from headrace._run.sweep.checks import (
    check_jobs,
    check_output,
)
from headrace._run.sweep.growth import as_asked
from headrace._run.sweep.programs import announce_commands, program_grid
from headrace._run.trial.job import Job, prepare_jobs
from headrace._run.trial.mallocs import with_installed_mallocs
from headrace._run.trial.parts import declarations_for
from headrace._run.trial.program_job import prepare_program_jobs
from headrace._schema.columns import CONDITIONS
from headrace._schema.comparison import Question
from headrace._schema.experiment import Experiment, as_yaml
from headrace._schema.grid import VARIANT, Grid, expand, repeats_of
from headrace._schema.inputs import WRITTEN
from headrace._schema.keys import find_key, key_names
from headrace._schema.keys import goal as goal_keys
from headrace._schema.keys.goal import goal_of, with_goal
from headrace._schema.keys.programs import find_stored_program_key
from headrace._schema.programs import is_program
from headrace._schema.values import Point
from headrace._store.folder import (
    holds_run,
)
from headrace._store.manifest import Manifest, read_manifest


@dataclass(frozen=True)
class CheckedSweep:
    """A sweep in which nothing is left to refuse. `hashes` are those of its input files."""

    grid: Grid
    jobs: list[Job]
    hashes: dict[str, str]


def one_trial(experiment: Experiment) -> Experiment:
    """Refuse what makes more than one."""
    experiment = with_installed_mallocs(
        replace(experiment, axes=experiment.axes | {"repeats": [1]})
    )
    if swept := experiment.swept_keys + [VARIANT] * (len(experiment.variants) > 1):
        raise InputError(
            f"{swept[0]} has several values, but `run` runs one trial. Give one, or use `sweep`."
        )
    if experiment.axes.get("retries", [None]) != [None]:
        raise InputError("retries is set, but `run` runs one trial. Leave it out, or use `sweep`.")
    return experiment


def check_sweep(
    experiment: Experiment, out: Path | None, *, adds_rounds: bool = False
) -> CheckedSweep:
    """Unless the caller `adds_rounds`, a precision and a budget are keys that do not apply."""
    sweep = _prepared(_checked_grid(experiment, adds_rounds), out)
    check_jobs(sweep.jobs)
    return sweep


def check_points(experiment: Experiment, out: Path | None) -> CheckedSweep:
    """As `check_sweep`, for points that we chose: all may be unable to run, and nothing warns."""
    with redirect_stderr(io.StringIO()):
        return _prepared(expand(experiment, declarations_for(experiment)), out)


def resolved_yaml(experiment: Experiment) -> str:
    """Return the file that a run of `experiment` would store, which needs no other."""
    return as_yaml(_checked_grid(experiment, adds_rounds=True).experiment)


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


def sources_of(jobs: Sequence[Job]) -> dict[tuple[str, str], bytes]:
    return {path: content for job in jobs for path, content in job.sources.items()}


def check_overwrites(points: Sequence[Point], experiment: Mapping[str, Any]) -> None:
    for name in WRITTEN:
        if goal_of(experiment) and any(name in point for point in points):
            raise InputError(
                f"{name} would be overwritten in each round that precision or budget adds. Leave "
                "it out, or them."
            )


def _checked_grid(experiment: Experiment, adds_rounds: bool) -> Grid:
    experiment, goal = _split_goal(experiment) if adds_rounds else (experiment, {})
    grid = program_grid(experiment) if is_program(experiment.axes) else _workload_grid(experiment)
    if experiment.require:  # Stored with the run, so that `resume` judges it too.
        grid.experiment["require"] = experiment.require
    if experiment.compare:
        grid.experiment["compare"] = _settled(experiment.compare, grid).section
    return replace(grid, experiment=with_goal(grid.experiment, goal))


def _split_goal(experiment: Experiment) -> tuple[Experiment, dict[str, Any]]:
    """Return the experiment without its precision and budget, and those that it sets."""
    for name in goal_keys.KEYS.keys() & {*experiment.swept_keys, *experiment.variant_keys}:
        raise InputError(f"{name} cannot vary, since it is the whole run's. Give one value.")
    axes = dict(experiment.axes)
    given = {name: key.parse(axes.pop(name, [None])[0]) for name, key in goal_keys.KEYS.items()}
    return replace(experiment, axes=axes), {name: each for name, each in given.items() if each}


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
    experiment = with_installed_mallocs(experiment)
    grid = expand(experiment, declarations_for(experiment))
    if any(spec.get("kind") == "timeline" for spec in experiment.plots) and not any(
        "timeline.interval" in point or point.get("rate") == "trace" for point in grid.points
    ):
        raise InputError("A plot is a timeline, but no trial takes samples. Set timeline.interval.")
    return grid


def _prepared(grid: Grid, out: Path | None) -> CheckedSweep:
    check_overwrites(grid.points, grid.experiment)
    recorded = as_asked(out, read_manifest(out), grid, {}).inputs if out and holds_run(out) else {}
    return CheckedSweep(grid, *_jobs(grid.points, recorded))


def _jobs(points: Sequence[Point], recorded: Mapping[str, str]) -> tuple[list[Job], dict[str, str]]:
    check_output(points, sum(map(repeats_of, points)))
    jobs: Sequence[Job]
    if any(map(is_program, points)):
        jobs, hashes = prepare_program_jobs(points, recorded)
    else:
        hashes = fingerprint_files(points, recorded)
        jobs = prepare_jobs(points, hashes)
        hashes |= fingerprint_sources(sources_of(jobs), recorded)
    return list(jobs), hashes
