"""The commands that help to choose: compare, explain and tune."""

from pathlib import Path
from time import monotonic
from typing import Annotated

import typer

from headrace._cli.options import (
    ConfigDir,
    OutFolder,
    Requirements,
    Setting,
    Words,
    option,
    words,
)
from headrace._cli.output import print_rows
from headrace._cli.status import FAILED, exit_unless_passed
from headrace._cli.sweeps import read_experiment
from headrace._files import path_if_given
from headrace._messages import note


def compare(
    old: Annotated[Path, words("OLD", "The folder of the earlier run.")],
    new: Annotated[Path, words("NEW", "The folder of the later run.")],
    metric: Annotated[
        str | None,
        option(
            "--metric",
            "METRIC",
            "By default each point's own: throughput; at a set rate, p99 latency; of a program, "
            "its time.",
        ),
    ] = None,
    fail_beyond: Annotated[
        float | None,
        option(
            "--fail-beyond",
            "PERCENT",
            "Exit with 0 only if no point is worse by more than this; with 1 if one is, has "
            "failed or is missing; and with 3 if the trials cannot tell.",
        ),
    ] = None,
) -> None:
    """Give the ratios between two runs' points, with intervals.

    Example: headrace compare results/before results/after --fail-beyond 5
    """
    from headrace._api.decisions import compared
    from headrace._tools.compare.text import conclusion_of, rows_of

    comparison = compared(old, new, metric, fail_beyond)
    print_rows(rows_of(comparison))
    print("", *conclusion_of(comparison), sep="\n")
    if fail_beyond is not None:
        exit_unless_passed(comparison.outcome)


def explain(keys: Setting = None, out: OutFolder = None, config_dir: ConfigDir = None) -> None:
    """Measure a setting's threads, draw them, and name the bottleneck.

    Example: headrace explain workload=skyline workers=2
    """
    from headrace._schema.overrides import keywords_of
    from headrace._schema.request import requested_experiment
    from headrace._tools.explain.explanation import explain_setting

    requested = requested_experiment(None, keywords_of(keys or []), config_dir)
    explanation = explain_setting(requested, path_if_given(out))
    print(explanation.text)
    if explanation.failures:
        raise typer.Exit(FAILED)


def tune(
    arguments: Annotated[
        Words,
        words("EXPERIMENT | KEY=VALUE", "The work. One value fixes a key; several are choices."),
    ] = None,
    goal: Annotated[
        str | None,
        option("--goal", "GOAL", "throughput (default), latency (at a set rate), power or memory."),
    ] = None,
    require: Requirements = None,
    budget: Annotated[str, option("--budget", "TIME", "The most time to take.")] = "2min",
    out: OutFolder = None,
    config_dir: ConfigDir = None,
) -> None:
    """Search for the best setting, and print it as keys.

    Example: headrace tune rate=1M --goal power --require 'latency_p99_us<500'
    """
    began = monotonic()
    from headrace._tools.tune.tuner import tune_experiment

    experiment = read_experiment(arguments or [], require, config_dir)
    tuned = tune_experiment(experiment, goal, budget, path_if_given(out), began)
    note(tuned.text)
    exit_unless_passed(tuned.finalists.attrs["outcome"])
    print(tuned.finalists["overrides"].iloc[0])
