"""The command that measures a user's program."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from headrace._cli.measuring import DryRun, FailFast, OutFolder, run_experiment
from headrace._errors import InputError

_PROGRAM = "headrace.program"

Prepare = Annotated[
    str | None,
    typer.Option(metavar="COMMAND", help="A shell command to run, untimed, before each run."),
]
Input = Annotated[
    Path | None,
    typer.Option("--input", metavar="FILE", readable=False, help="The program's standard input."),
]


class EndsInProgram(TyperCommand):
    """Sets aside all that follows the first `--`, which the parser would mix with the keys."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta[_PROGRAM] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "-- PROGRAM [ARG ...]"]


def program_in(context: typer.Context) -> list[str]:
    return list(context.meta[_PROGRAM])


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
) -> None:
    """Measure a program's time, memory and energy under each malloc, and rank them.

    Example: headrace exec allocator=glibc,jemalloc param.N=1,2 -- sort --parallel={N} big.txt
    """
    from headrace._config.keys.programs import find_program_key
    from headrace._config.overrides import parse_arguments
    from headrace._config.programs import program_experiment

    if not (command := program_in(context)):
        raise InputError(
            "There is no program to run. Put it after --, as in: headrace exec repeats=3 -- ls -l"
        )
    axes = parse_arguments(keys or [], find_program_key)
    experiment = program_experiment(
        axes, command, prepare=prepare, input=source, same_output=same_output
    )
    run_experiment(experiment, out, dry_run=dry_run, fail_fast=fail_fast)
