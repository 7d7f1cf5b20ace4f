"""The commands that help to choose: compare, explain and tune."""

import shutil
from pathlib import Path
from time import monotonic
from typing import Annotated

import typer

from headrace._cli.comparisons import Baseline, By, ComparedMetric, FailBeyond, Summary
from headrace._cli.options import (
    ConfigDir,
    OutFolder,
    Requirements,
    Setting,
    Words,
    option,
    words,
)
from headrace._cli.status import FAILED, exit_unless_passed
from headrace._cli.sweeps import read_experiment
from headrace._errors import InputError
from headrace._files import path_if_given
from headrace._messages import note


def compare(
    old: Annotated[Path, words("OLD", "The folder of the earlier run, or of the only one.")],
    new: Annotated[Path | None, words("NEW", "The folder of the later run.")] = None,
    by: By = None,
    baseline: Baseline = None,
    metric: ComparedMetric = None,
    fail_beyond: FailBeyond = None,
    format: Annotated[str, option("--format", "FORMAT", "table or markdown.")] = "table",
    summary: Summary = None,
) -> None:
    """Give the ratios between the points of one run, or of two.

    Example: headrace compare results/first --by allocator --baseline glibc --fail-beyond 5
    """
    from headrace._api.comparisons import announce, compared, summary_file
    from headrace._schema.comparison import read_question
    from headrace._tools.compare.text import as_markdown, as_text

    if format not in ("table", "markdown"):
        raise InputError(f"A comparison has no format {format!r}. Choose table or markdown.")
    question = read_question(
        {"by": by, "baseline": baseline, "metric": metric, "fail_beyond": fail_beyond}
    )
    comparison = compared(old, new, question)
    announce(comparison, summary_file(summary))
    width = shutil.get_terminal_size((100, 0)).columns
    print(as_text(comparison, width) if format == "table" else as_markdown(comparison))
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
        option(
            "--goal", "GOAL", "throughput (default), latency (at a set rate), cpu, power or memory."
        ),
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
