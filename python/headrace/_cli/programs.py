"""The command that measures a user's program."""

from pathlib import Path
from typing import Annotated

import typer

from headrace._cli.command import program_in
from headrace._cli.sweeps import DryRun, FailFast, OutFolder, Requirements, run_experiment
from headrace._errors import InputError

Prepare = Annotated[
    str | None,
    typer.Option(metavar="COMMAND", help="A shell command to run, untimed, before each run."),
]
Input = Annotated[
    Path | None,
    typer.Option("--input", metavar="FILE", readable=False, help="The program's standard input."),
]


def exec_program(
    context: typer.Context,
    keys: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="KEY=V1,V2",
            help="allocator (by default all that are installed), env.NAME, param.NAME (put in for "
            "{NAME}), cpus, repeats, warmup, timeout, seed and timeline.interval.",
        ),
    ] = None,
    out: OutFolder = None,
    prepare: Prepare = None,
    source: Input = None,
    same_output: Annotated[
        bool,
        typer.Option("--same-output", help="Fail a run whose output is not that of the first."),
    ] = False,
    dry_run: DryRun = False,
    fail_fast: FailFast = False,
    require: Requirements = None,
) -> None:
    """Measure any program under each malloc, and rank them.

    Example: headrace exec param.N=1,2 -- sort --parallel={N} big.txt
    """
    from headrace._api.limits import with_limits
    from headrace._schema.keys.programs import find_program_key
    from headrace._schema.overrides import parse_arguments
    from headrace._schema.programs import program_experiment

    if not (command := program_in(context)):
        raise InputError(
            "There is no program to run. Put it after --, as in: headrace exec repeats=3 -- ls -l"
        )
    axes = parse_arguments(keys or [], find_program_key)
    experiment = program_experiment(
        axes, command, prepare=prepare, input=source, same_output=same_output
    )
    run_experiment(with_limits(experiment, require), out, None, dry_run, fail_fast)
