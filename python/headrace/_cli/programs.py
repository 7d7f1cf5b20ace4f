"""The command that measures a user's program."""

from typing import Annotated

import typer

from headrace._cli.command import program_in
from headrace._cli.comparisons import Baseline, By, FailBeyond, GateMetric, Summary
from headrace._cli.options import (
    Cleanup,
    Commands,
    DryRun,
    FailFast,
    Input,
    OutFolder,
    Prepare,
    Ready,
    Requirements,
    Service,
    Setup,
    Words,
    flag,
    option,
    words,
)
from headrace._cli.sweeps import run_experiment
from headrace._errors import InputError


def exec_program(
    context: typer.Context,
    keys: Annotated[
        Words,
        words(
            "KEY=V1,V2",
            "allocator (by default all that are installed), env.NAME, param.NAME (put in for "
            "{NAME}), cpus, repeats, precision, budget, warmup, timeout, ready_timeout, seed and "
            "timeline.interval.",
        ),
    ] = None,
    out: OutFolder = None,
    commands: Commands = None,
    setup: Setup = None,
    prepare: Prepare = None,
    cleanup: Cleanup = None,
    service: Service = None,
    ready: Ready = None,
    metric: Annotated[
        Words,
        option(
            "--metric",
            "NAME=REGEX",
            "A number that the program prints, in the one group of REGEX. May be repeated; the "
            "first ranks the points.",
        ),
    ] = None,
    higher_is_better: Annotated[
        Words,
        option("--higher-is-better", "NAME", "More of this metric is better. May be repeated."),
    ] = None,
    input: Input = None,
    same_output: Annotated[
        bool, flag("--same-output", "Fail a run whose output is not that of the first.")
    ] = False,
    dry_run: DryRun = False,
    fail_fast: FailFast = False,
    require: Requirements = None,
    by: By = None,
    baseline: Baseline = None,
    gate_metric: GateMetric = None,
    fail_beyond: FailBeyond = None,
    summary: Summary = None,
) -> None:
    """Rank several programs, or the mallocs under one.

    Example: headrace exec param.N=1,2 -- sort --parallel={N} big.txt
    """
    from headrace._api.programs import exec_experiment
    from headrace._schema.overrides import keywords_of

    if not ((command := program_in(context)) or commands):
        raise InputError(
            "There is no program to run. Put it after --, as in: headrace exec repeats=3 -- ls -l"
        )
    experiment = exec_experiment(keywords_of(keys or []), command, locals())
    run_experiment(experiment, out, None, dry_run, fail_fast)
