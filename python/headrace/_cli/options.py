"""The arguments and flags that several commands take."""

from pathlib import Path
from typing import Annotated, Any

import typer


def words(metavar: str, help: str) -> Any:
    return typer.Argument(metavar=metavar, help=help)


def option(names: str, metavar: str, help: str) -> Any:
    """Its paths are not checked here, since our own messages say what to do."""
    return typer.Option(*names.split(), metavar=metavar, help=help, readable=False)


def flag(names: str, help: str) -> Any:
    return typer.Option(*names.split(), help=help)


Words = list[str] | None
Setting = Annotated[Words, words("KEY=VALUE", "One setting; see `headrace list keys`.")]
OutFolder = Annotated[
    Path | None, option("--out", "DIR", "The folder for the results; by default new, in results/.")
]
ConfigDir = Annotated[Path | None, option("--config-dir -cd", "DIR", "Your own config groups.")]
DryRun = Annotated[bool, flag("--dry-run", "Check all, and say what would run; run nothing.")]
FailFast = Annotated[bool, flag("--fail-fast", "Stop at the first trial that fails.")]
OnSlurm = Annotated[
    bool,
    flag("--slurm", "Submit the rounds as jobs; see slurm.partition, slurm.time, slurm.account."),
]
Requirements = Annotated[
    Words,
    option(
        "--require",
        "COND",
        "A limit such as 'latency_p99_us<500'. Exit with 1 if it is missed, and with 3 if the "
        "trials cannot tell. May be repeated.",
    ),
]
Prepare = Annotated[
    str | None, option("--prepare", "COMMAND", "A shell command to run, untimed, before each run.")
]
Input = Annotated[Path | None, option("--input", "FILE", "The program's standard input.")]
Commands = Annotated[
    Words, option("--command", "COMMAND", "A program to compare, in place of --. May be repeated.")
]
Setup = Annotated[
    str | None, option("--setup", "COMMAND", "A shell command to run once for each point.")
]
Cleanup = Annotated[
    str | None, option("--cleanup", "COMMAND", "A shell command to run after each run.")
]
Service = Annotated[
    str | None,
    option(
        "--service", "COMMAND", "A server for each run. It alone gets the malloc and variables."
    ),
]
Ready = Annotated[
    str | None,
    option("--ready", "COMMAND", "A shell command that succeeds once the server answers."),
]
