"""Holding a stored run to its limits. The commands and the Python calls share this."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from headrace._errors import InputError
from headrace._messages import counted, note
from headrace._run.sweep.runs import Completion
from headrace._schema.columns import TRIAL_FILE
from headrace._schema.experiment import Experiment
from headrace._schema.grid import repeats_of
from headrace._stats.gate import (
    CANNOT_TELL,
    FAIL,
    PASS,
    Outcome,
    Reason,
    judge_points,
    outcome_of,
)
from headrace._stats.requirements import read_requirements
from headrace._store.figure_index import holds_figures
from headrace._store.manifest import read_manifest

Limits = str | Iterable[str] | None
_LEADS = {PASS: "Passed over", CANNOT_TELL: "Cannot tell", FAIL: "Not met"}


def _checked(given: Limits) -> list[str]:
    return list(dict.fromkeys(each.text for each in read_requirements(given)))


def with_limits(experiment: Experiment, given: Limits) -> Experiment:
    return replace(experiment, require=_checked(experiment.require + _checked(given)))


def limits_to_resume(folder: Path, given: Limits) -> list[str]:
    if not holds_figures(folder):
        return _checked(given or read_manifest(folder).experiment.get("require"))
    if given:
        raise InputError(
            f"{folder} holds figures, which have claims and no limits. Drop the limit."
        )
    return []


def absences(folder: Path, trials: pd.DataFrame) -> list[Reason]:
    """Say what the run should hold and does not, which its frame cannot show."""
    points = read_manifest(folder).points
    slots = {tuple(Path(file).name.split("-")[:2]) for file in trials[TRIAL_FILE]}
    if lacking := max(len(points) - len({point for point, _ in slots}), 0):
        return [Reason(FAIL, f"no trial has run of {lacking} of {counted(len(points), 'point')}")]
    planned = sum(map(repeats_of, points))
    text = f"{planned - len(slots)} of {counted(planned, 'trial')} have not run"
    return [Reason(CANNOT_TELL, text)] * (len(slots) < planned)


def judge_run(completion: Completion, trials: pd.DataFrame, limits: list[str]) -> Outcome:
    """Say how it went, and put that in the frame's `attrs`."""
    reasons = []
    if limits:
        reasons = absences(completion.folder, trials)
        reasons += judge_points(trials, read_requirements(limits))
    outcome = FAIL if completion.failures else outcome_of(reasons)
    for reason in reasons:
        note(f"{_LEADS[reason.outcome]}: {reason.text}.")
    if limits:
        trials.attrs["missed"] = [reason.text for reason in reasons if reason.outcome != PASS]
        if outcome == PASS:
            note(f"Every point{' that was judged' * bool(reasons)} meets {' and '.join(limits)}.")
    trials.attrs["outcome"] = outcome
    return outcome
