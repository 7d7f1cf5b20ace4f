"""Checking every figure, then running and drawing each in turn."""

import io
import shlex
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass
from pathlib import Path

from headrace._analysis.values import printable
from headrace._config.experiment import Experiment
from headrace._config.experiment_file import load_experiment
from headrace._config.overrides import Axes
from headrace._errors import InputError
from headrace._figures.cost import describe_cost
from headrace._figures.selection import select_figures
from headrace._messages import note, warn
from headrace._results.folder import new_folder
from headrace._results.frame import load_frame
from headrace._results.manifest import MANIFEST
from headrace._sweep.runs import CheckedSweep, check_sweep, missing_trials, run_checked
from headrace._trial.job import Job


@dataclass(frozen=True)
class MadeFigure:
    """`failed` counts trials, `error` says why nothing was drawn, and `folder` holds the run."""

    figure: str
    failed: int
    error: str | None
    folder: str
    files: list[str]


@dataclass(frozen=True)
class _CheckedFigure:
    name: str
    experiment: Experiment
    sweep: CheckedSweep
    missing: list[Job]
    warnings: str


def make_figures(
    names: Sequence[str], overrides: Axes, scale: str, out: Path | None
) -> list[MadeFigure]:
    """Bad input in any figure is refused before the first trial of the first."""
    if out and (out / MANIFEST).exists():
        raise InputError(
            f"{out} is one run, but figures need a folder of runs. Give its parent, or a new one."
        )
    figures = [
        _check(name, load_experiment(path, scale), overrides, out)
        for name, path in select_figures(names).items()
    ]
    note(describe_cost([job for figure in figures for job in figure.missing]))
    folder = out or new_folder()
    again = f"the same command with --out {shlex.quote(str(folder))}"
    try:
        made = [_make(figure, folder) for figure in figures]
    except KeyboardInterrupt:
        note(f"To continue all the figures, give {again}")
        raise
    if out is None:
        note(f"\nTo draw them again without running trials, give {again}")
    return made


def _check(name: str, experiment: Experiment, overrides: Axes, out: Path | None) -> _CheckedFigure:
    folder = out and out / name
    try:
        # Warnings wait for their figure's heading, which says what they are about.
        with redirect_stderr(io.StringIO()) as warnings:
            experiment = experiment.overridden(overrides)
            sweep = check_sweep(experiment, folder)
        with redirect_stderr(io.StringIO()):  # Running names the damaged files again.
            missing = missing_trials(sweep, folder)
    except InputError as error:
        raise InputError(f"In the figure {name}: {error}") from None
    return _CheckedFigure(name, experiment, sweep, missing, warnings.getvalue())


def _make(figure: _CheckedFigure, out: Path) -> MadeFigure:
    from headrace._plots import write_picture

    name, description = figure.name, printable(figure.experiment.description)
    note(f"\n{name}: {description}" if description else f"\n{name}")
    sys.stderr.write(figure.warnings)
    completion = run_checked(figure.sweep, out / name, fail_fast=False)
    paths, problem = [], None
    try:
        # The file's plots, not those stored with the run: a changed plot needs no new trial.
        paths = write_picture(load_frame(completion.folder), out, name, figure.experiment.plots)
    except InputError as error:
        problem = str(error)
        warn(f"{name} was not drawn. {problem}")
    files = list(map(str, paths))
    return MadeFigure(name, completion.failures, problem, str(completion.folder), files)
