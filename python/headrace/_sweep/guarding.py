"""Holding a finished sweep to its requirements."""

from collections.abc import Sequence

import pandas as pd

from headrace._analysis.intervals import interval_rank
from headrace._analysis.requirements import Requirement, is_estimate, missed_requirements
from headrace._messages import note, warn


def guard(trials: pd.DataFrame, requirements: Sequence[Requirement]) -> list[str]:
    """Say how it went, and return what was missed."""
    if not requirements:
        return []
    missed = missed_requirements(trials, requirements) if len(trials) else ["no trial has run"]
    if not interval_rank(trials["repeat"].nunique()):
        warn("Under six repeats give no interval, so each point is judged on its worst trial.")
    for each in requirements:
        if is_estimate(each.metric.name, trials):
            warn(f"{each.text} is judged on an estimate from CPU time, not on a measurement.")
    for sentence in missed:
        note(f"Not met: {sentence}.")
    if not missed:
        note(f"Every point meets {' and '.join(each.text for each in requirements)}.")
    return missed
