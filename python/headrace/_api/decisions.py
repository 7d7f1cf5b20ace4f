"""The calls that help to choose."""

import os
from collections.abc import Sequence
from time import monotonic
from typing import Any

import pandas as pd

from headrace._api.comparisons import announce, compared, summary_file
from headrace._api.dispatch import with_limits
from headrace._api.results import Folder
from headrace._files import path_if_given
from headrace._messages import note, warn
from headrace._schema.comparison import read_question
from headrace._schema.request import requested_experiment
from headrace._tools.compare.text import as_markdown


def compare(
    old: pd.DataFrame | Folder,
    new: pd.DataFrame | Folder | None = None,
    *,
    by: str | None = None,
    baseline: object = None,
    metric: str | None = None,
    fail_beyond: float | str | None = None,
    summary: Folder | None = None,
) -> pd.DataFrame:
    """Compare the points of two runs, or those of one run, and return a row for each.

    In one run, each point meets the one that differs from it only in that the key `by` is
    `baseline`. `by` defaults to the command or the only swept key, `baseline` to its first value.

    The columns are the swept keys, the `metric` that suits the point and whether it is `estimated`,
    the medians `old` and `new`, the `ratio` with `low` and `high`, `detectable_percent`, `pairing`
    ("paired", "linked" or "unpaired"), `verdict` and `notes`. `attrs["metric"]` names the metric if
    all points have the same. `attrs["markdown"]` is a summary, also written to the file `summary`.

    With `fail_beyond`, a percentage, each point has an `outcome`: "pass", "fail" or "cannot tell".
    `fails` marks all but a pass, and `repeats_needed` is about how many would decide a point.
    `attrs["outcome"]` is that of the whole comparison.
    """
    question = read_question(
        {"by": by, "baseline": baseline, "metric": metric, "fail_beyond": fail_beyond}
    )
    comparison = compared(old, new, question)
    announce(comparison, summary_file(summary))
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
    table.attrs["markdown"] = as_markdown(comparison)
    return table


def explain(
    *, out: Folder | None = None, config_dir: Folder | None = None, **keys: Any
) -> pd.DataFrame:
    """Measure one setting, print its graph and bottleneck, and return a row per thread.

    The columns are `nodes`, `sends_to`, `serial`, `cost_ns` for each tuple of the input, the shares
    of time `busy`, `waiting` and `blocked`, and `bottleneck`. `attrs` has the columns of the
    prediction, which is for a core a thread unless `predict.cores` is given; the `ceiling_per_s`
    that more workers would meet, the `workers_at_ceiling`, and the path of the `picture`.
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
    cpu, power or memory, and `require` has limits such as "latency_p99_us<500". The rows are those
    of `summarize`, after `overrides`, `outcome` ("pass", "fail" or "cannot tell") and `meets`,
    which is true of a pass. `attrs["outcome"]` is that of the first. If the budget ends before a
    finalist has run, there are no rows, and it is "cannot tell". With `predict.cores`, it searches
    up to that many cores, and ranks by the predicted throughput.
    """
    began = monotonic()
    from headrace._tools.tune.tuner import tune_experiment

    requested = with_limits(requested_experiment(experiment, keys, config_dir), require)
    tuned = tune_experiment(requested, goal, budget, path_if_given(out), began)
    note(tuned.text)
    return tuned.finalists
