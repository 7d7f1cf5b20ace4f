"""The commands that help to choose: compare, explain and tune."""

from pathlib import Path
from time import monotonic
from typing import Annotated

import typer

from headrace._cli.output import print_rows
from headrace._cli.status import FAILED, exit_unless_passed
from headrace._cli.sweeps import ConfigDir, Requirements, read_experiment
from headrace._files import path_if_given
from headrace._messages import note

_OutFolder = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="For trials and picture; by default a new one in results/."),
]


def compare(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The folder of the earlier run.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The folder of the later run.")],
    metric: Annotated[
        str | None,
        typer.Option(
            "--metric",
            metavar="METRIC",
            help="By default each point's own: throughput; at a set rate, p99 latency; of a "
            "program, its time.",
        ),
    ] = None,
    fail_beyond: Annotated[
        float | None,
        typer.Option(
            metavar="PERCENT",
            help="Exit with 0 only if no point is worse by more than this; with 1 if one is, has "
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


def explain(
    keys: Annotated[
        list[str] | None,
        typer.Argument(metavar="KEY=VALUE", help="One setting; see `headrace list keys`."),
    ] = None,
    out: _OutFolder = None,
) -> None:
    """Measure a setting's threads, draw them, and name the bottleneck.

    Example: headrace explain workload=skyline workers=2
    """
    from headrace._schema.overrides import parse_arguments
    from headrace._tools.explain.explanation import explain_setting

    explanation = explain_setting(parse_arguments(keys or []), path_if_given(out))
    print(explanation.text)
    if explanation.failures:
        raise typer.Exit(FAILED)


def tune(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="EXPERIMENT | KEY=VALUE",
            help="The work. One value fixes a key, and several are those to choose from.",
        ),
    ] = None,
    goal: Annotated[
        str | None,
        typer.Option(
            "--goal",
            metavar="GOAL",
            help="throughput, latency, power or memory; by default the first, or at a set rate "
            "the second.",
        ),
    ] = None,
    require: Requirements = None,
    budget: Annotated[str, typer.Option(metavar="TIME", help="The most time to take.")] = "2min",
    out: _OutFolder = None,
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
