"""Checking every figure, then running and drawing each in turn."""

import io
import shlex
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    from headrace._profile.running import CheckedProfile

UNAVAILABLE = "unavailable: "


@dataclass(frozen=True)
class MadeFigure:
    """`failed` counts trials, `error` says why nothing was drawn, and `folder` holds the run."""

    figure: str
    failed: int
    error: str | None
    folder: str
    files: list[str]

    @property
    def is_troubled(self) -> bool:
        """A profiler that is not installed is no failure, as a malloc that is not is none."""
        return bool(self.failed or (self.error and not self.error.startswith(UNAVAILABLE)))


@dataclass(frozen=True)
class _CheckedFigure:
    name: str
    experiment: Experiment
    work: "CheckedSweep | CheckedProfile"
    missing: list[Job]
    warnings: str
    obstacle: str | None = None  # Why its profiler does not work here, and the remedy.


def make_figures(
    names: Sequence[str], overrides: Axes, scale: str, out: Path | None, *, with_jvm: bool
) -> list[MadeFigure]:
    """Bad input in any figure is refused before the first trial of the first."""
    if out and (out / MANIFEST).exists():
        raise InputError(
            f"{out} is one run, but figures need a folder of runs. Give its parent, or a new one."
        )
    figures = [
        _check(name, load_experiment(path, scale, with_jvm=with_jvm), overrides, out)
        for name, path in select_figures(names).items()
    ]
    if all(figure.obstacle for figure in figures):
        obstacles = dict.fromkeys(str(figure.obstacle) for figure in figures)
        raise InputError(f"Nothing can run: {'; '.join(obstacles)}")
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
            if experiment.profile:
                from headrace._figures.profiles import check_profile_figure

                work = check_profile_figure(experiment, folder)
                due = [] if work.obstacle else work.missing
                return _CheckedFigure(
                    name, experiment, work, due, warnings.getvalue(), work.obstacle
                )
            sweep = check_sweep(experiment, folder)
        with redirect_stderr(io.StringIO()):  # Running names the damaged files again.
            missing = missing_trials(sweep, folder)
    except InputError as error:
        raise InputError(f"In the figure {name}: {error}") from None
    return _CheckedFigure(name, experiment, sweep, missing, warnings.getvalue())


def _make(figure: _CheckedFigure, out: Path) -> MadeFigure:
    name, description = figure.name, printable(figure.experiment.description)
    note(f"\n{name}: {description}" if description else f"\n{name}")
    if figure.obstacle:
        warn(f"{name} is {UNAVAILABLE}{figure.obstacle}")
        return MadeFigure(name, 0, UNAVAILABLE + figure.obstacle, str(out / name), [])
    sys.stderr.write(figure.warnings)
    failures, draw = _run(figure, out)
    paths, problem = [], None
    try:
        paths = draw()
    except InputError as error:
        problem = str(error)
        warn(f"{name} was not drawn. {problem}")
    return MadeFigure(name, failures, problem, str(out / name), list(map(str, paths)))


def _run(figure: _CheckedFigure, out: Path) -> tuple[int, Callable[[], list[Path]]]:
    """Run what is missing. Return the number of failed trials, and what draws the figure."""
    from headrace._figures.profiles import write_profile_picture
    from headrace._plots import write_picture
    from headrace._profile.running import complete_profile

    # It shows what its file says now, not what is stored with the run: that needs no new trial.
    name, experiment = figure.name, figure.experiment
    if isinstance(figure.work, CheckedSweep):
        failures = run_checked(figure.work, out / name, fail_fast=False).failures
        return failures, lambda: write_picture(load_frame(out / name), out, name, experiment.plots)
    profile, shown = complete_profile(figure.work, out / name), experiment.profile["show"]
    return profile.failures, lambda: write_profile_picture(profile, out, name, shown)
