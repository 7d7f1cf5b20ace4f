"""The calls that help to choose."""

import os
from collections.abc import Sequence
from time import monotonic
from typing import Any

import pandas as pd

from headrace._api.dispatch import with_limits
from headrace._api.results import Folder, as_frame
from headrace._files import path_if_given, user_path
from headrace._messages import note, warn
from headrace._schema.request import requested_experiment
from headrace._stats.gate import CANNOT_TELL, Reason, absences
from headrace._store.manifest import read_manifest
from headrace._tools.compare.comparison import Comparison, compare_trials
from headrace._tools.compare.text import cautions_of


def compare(
    old: pd.DataFrame | Folder,
    new: pd.DataFrame | Folder,
    *,
    metric: str | None = None,
    fail_beyond: float | None = None,
) -> pd.DataFrame:
    """Pair the points of two runs, and return a row for each.

    The columns are the swept keys, the `metric` that suits the point and whether it is `estimated`,
    the medians `old` and `new`, their `ratio` with `low` and `high`, `detectable_percent`,
    `verdict` and `notes`. `attrs["metric"]` names the metric if all points have the same.

    With `fail_beyond`, a percentage, each point has an `outcome`: "pass", "fail" or "cannot tell".
    `fails` marks all but a pass, and `repeats_needed` is about how many would decide a point.
    `attrs["outcome"]` is that of the whole comparison.
    """
    comparison = compared(old, new, metric, fail_beyond)
    table = comparison.table
    for name in table["metric"][table["estimated"]].unique():
        warn(f"{name} is an estimate from CPU time, not a measurement.")
    for reason in comparison.reasons:
        warn(f"{reason.text.capitalize()}.")
    if fail_beyond is None:
        table = table.drop(columns=["outcome", "fails", "repeats_needed"])
    else:
        table.attrs["outcome"] = comparison.outcome
    table.attrs["metric"] = table["metric"][0] if table["metric"].nunique() == 1 else None
    return table


def compared(
    old: pd.DataFrame | Folder,
    new: pd.DataFrame | Folder,
    metric: str | None,
    fail_beyond: float | None,
) -> Comparison:
    before, after = as_frame(old), as_frame(new)
    comparison = compare_trials(before, after, metric, fail_beyond)
    for name, given, trials in (("old", old, before), ("new", new, after)):
        if not isinstance(given, str | os.PathLike):
            continue  # A frame may have been filtered on purpose.
        for lack in absences(read_manifest(user_path(given)).points, trials):
            outcome = lack.outcome if name == "new" else CANNOT_TELL
            comparison.reasons.append(Reason(outcome, f"in the {name} run, {lack.text}"))
    for caution in cautions_of(comparison, before, after):
        warn(caution)
    return comparison


def explain(
    *, out: Folder | None = None, config_dir: Folder | None = None, **keys: Any
) -> pd.DataFrame:
    """Measure one setting, print its graph and bottleneck, and return a row per thread.

    The columns are `nodes`, `sends_to`, `serial`, `cost_ns` for each tuple of the input, the shares
    of time `busy`, `waiting` and `blocked`, and `bottleneck`. `attrs` has the predicted upper bound
    `ceiling_per_s`, the `workers_at_ceiling` and the path of the `picture`.
    """
    from headrace._tools.explain.explanation import explain_setting

    requested = requested_experiment(None, keys, config_dir, lists_sweep=False)
    explanation = explain_setting(requested, path_if_given(out))
    print(explanation.text)
    return explanation.threads


def tune(
    experiment: str | os.PathLike[str] | None = None,
    *,
    goal: str | None = None,
    require: str | Sequence[str] | None = None,
    budget: str | float = "2min",
    out: Folder | None = None,
    config_dir: Folder | None = None,
    **keys: Any,
) -> pd.DataFrame:
    """Search for the best setting, and return a row per finalist, the winner or nearest first.

    One value fixes a key, and a list holds those to choose from. `goal` is throughput, latency,
    power or memory, and `require` has limits such as "latency_p99_us<500". The rows are those of
    `summarize`, after `overrides`, `outcome` ("pass", "fail" or "cannot tell") and `meets`, which
    is true of a pass. `attrs["outcome"]` is that of the first. If the budget ends before a finalist
    has run, there are no rows, and it is "cannot tell".
    """
    began = monotonic()
    from headrace._tools.tune.tuner import tune_experiment

    requested = with_limits(requested_experiment(experiment, keys, config_dir), require)
    tuned = tune_experiment(requested, goal, budget, path_if_given(out), began)
    note(tuned.text)
    return tuned.finalists
