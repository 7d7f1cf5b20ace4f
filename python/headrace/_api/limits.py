"""Holding a stored run to its limits. The commands and the Python calls share this."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from headrace._errors import InputError
from headrace._messages import note
from headrace._run.sweep.runs import Completion
from headrace._schema.experiment import Experiment
from headrace._stats.gate import (
    FAIL,
    PASS,
    Outcome,
    absences,
    judge_points,
    outcome_of,
)
from headrace._stats.requirements import read_requirements
from headrace._store.figure_index import holds_figures
from headrace._store.manifest import read_manifest

Limits = str | Iterable[str] | None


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


def judge_run(completion: Completion, trials: pd.DataFrame, limits: list[str]) -> Outcome:
    """Say how it went, and put that in the frame's `attrs`."""
    reasons = []
    if limits:
        reasons = absences(read_manifest(completion.folder).points, trials)
        reasons += judge_points(trials, read_requirements(limits))
    outcome = FAIL if completion.failures else outcome_of(reasons)
    for reason in reasons:
        note(reason.sentence)
    if limits:
        trials.attrs["missed"] = [reason.text for reason in reasons if reason.outcome != PASS]
        if outcome == PASS:
            note(f"Every point{' that was judged' * bool(reasons)} meets {' and '.join(limits)}.")
    trials.attrs["outcome"] = outcome
    return outcome
