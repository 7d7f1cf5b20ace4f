"""Running a sweep here or on Slurm, and judging it, for the commands and the Python calls."""

import shlex
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from headrace._api.comparisons import announce, compared
from headrace._errors import InputError
from headrace._jupyter import notebook_shell
from headrace._messages import note, note_paragraphs, warn
from headrace._render.pages.answer import answer_of
from headrace._render.pages.best import best_settings
from headrace._render.pages.stored import StoredRun
from headrace._run.slurm.jobs import refuse_goal, resume_on_slurm, sweep_on_slurm
from headrace._run.slurm.ledger import was_submitted
from headrace._run.slurm.options import Options, read_options
from headrace._run.sweep.request import check_sweep
from headrace._run.sweep.runs import Completion, resume_sweep, run_checked
from headrace._schema.comparison import read_question
from headrace._schema.experiment import Experiment
from headrace._schema.keys.goal import KEYS, goal_of
from headrace._stats.gate import BEST_FIRST, FAIL, PASS, absences, judge_points, outcome_of
from headrace._stats.precision import describe_precision, margins_of
from headrace._stats.requirements import read_requirements
from headrace._stats.summary import counted_trials
from headrace._store.figure_index import holds_figures
from headrace._store.frame import load_frame
from headrace._store.manifest import MANIFEST, read_manifest
from headrace._tools.compare.text import as_text

if TYPE_CHECKING:  # Figures need matplotlib, which is slow to import.
    from headrace._tools.figures.conclusion import Made

Limits = str | Iterable[str] | None
# Gets the trials of a run that has ended, before its verdict is given.
Present = Callable[[pd.DataFrame], None]


def with_limits(experiment: Experiment, given: Limits) -> Experiment:
    keys = experiment.axes
    return replace(experiment, require=_checked(experiment.require + _checked(given, keys), keys))


def _checked(given: Limits, keys: Collection[str]) -> list[str]:
    return list(dict.fromkeys(each.text for each in read_requirements(given, keys)))


def start_sweep(
    experiment: Experiment,
    out: Path | None,
    slurm: Options | None,
    fail_fast: bool,
    present: Present | None = None,
) -> pd.DataFrame:
    if fail_fast and slurm is not None:
        raise InputError("On Slurm, rounds run side by side, so none can fail fast. Leave it out.")
    sweep = check_sweep(experiment, out, adds_rounds=True)
    if out and (out / MANIFEST).exists() and read_manifest(out).experiment.get("plots"):
        from headrace._render.plots.files import remove_outdated_plots

        remove_outdated_plots(out, experiment.plots)
    if slurm is None:
        completion = run_checked(sweep, out, fail_fast=fail_fast)
    else:
        completion = sweep_on_slurm(sweep, out, slurm)
    return _judged(completion, experiment.require, present, experiment.summary)


def resume_folder(
    folder: Path,
    slurm_keys: Mapping[str, object],
    goal_keys: Mapping[str, object],
    retry_failed: bool,
    require: Limits,
    present: Present | None = None,
) -> "pd.DataFrame | Made":
    """What went to Slurm is continued there."""
    slurm = read_options(slurm_keys) if was_submitted(folder) else None
    if slurm_keys and slurm is None:
        raise InputError(f"{folder} was not sent to Slurm, so it takes no keys. Leave them out.")
    goal = {name: KEYS[name].parse(each) for name, each in goal_keys.items() if each is not None}
    if slurm is not None:
        refuse_goal(goal)
    if holds_figures(folder):
        from headrace._tools.figures.figures import resume_figures

        if require:
            raise InputError(
                f"{folder} holds figures, which have claims and no limits. Drop the limit."
            )
        for name in goal:
            raise InputError(f"{folder} holds figures, which get no added rounds. Drop {name}.")
        return resume_figures(folder, slurm, retry_failed)
    manifest = read_manifest(folder)
    limits = _checked(require or manifest.experiment.get("require"), manifest.points[0])
    if slurm is None:
        return _judged(resume_sweep(folder, goal, retry_failed=retry_failed), limits, present)
    return _judged(resume_on_slurm(folder, slurm, retry_failed=retry_failed), limits, present)


def _tell_precision(trials: pd.DataFrame, folder: Path) -> None:
    experiment = read_manifest(folder).experiment
    goal = goal_of(experiment)
    if not (goal and (margins := margins_of(trials, experiment))):
        return
    trials.attrs["precision"] = margins[0].share
    text = describe_precision(trials, margins[0], goal.precision)
    if goal.precision and margins[0].share > goal.precision:
        call = f"headrace resume {shlex.quote(str(folder))} budget=10min"
        if notebook_shell():
            call = f'headrace.resume({str(folder)!r}, budget="10min")'
        warn(f"{text} Give it more time, as in: {call}")
    else:
        note(text)


def _judged(
    completion: Completion, limits: list[str], present: Present | None, summary: Path | None = None
) -> pd.DataFrame:
    """Say how the run went, and return its trials with that in their `attrs`."""
    trials, reasons = load_frame(completion.folder), []
    run = StoredRun(read_manifest(completion.folder), counted_trials(trials))
    note_paragraphs(answer_of(run, best_settings(run)[0]))
    if present:
        present(trials)
    _tell_precision(trials, completion.folder)
    if limits:
        reasons = absences(run.manifest.points, trials)
        reasons += judge_points(trials, read_requirements(limits, trials.columns))
        trials.attrs["missed"] = [reason.text for reason in reasons if reason.outcome != PASS]
    trials.attrs["outcome"] = FAIL if completion.failures else outcome_of(reasons)
    for reason in reasons:
        note(reason.sentence)
    if limits and trials.attrs["outcome"] == PASS:
        note(f"Every point{' that was judged' * bool(reasons)} meets {' and '.join(limits)}.")
    if section := run.manifest.experiment.get("compare"):
        comparison = compared(completion.folder, None, read_question(section))
        announce(comparison, summary)
        (print if present else note)(f"\n{as_text(comparison)}")
        if comparison.fail_beyond is not None:
            outcomes = trials.attrs["outcome"], comparison.outcome
            trials.attrs["outcome"] = max(outcomes, key=BEST_FIRST.index)
    return trials
