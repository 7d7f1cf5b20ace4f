"""The command that profiles a workload or a program."""

from typing import Annotated

import typer

from headrace._cli.command import program_in
from headrace._cli.options import (
    Cleanup,
    Commands,
    ConfigDir,
    Input,
    OutFolder,
    Prepare,
    Ready,
    Service,
    Setup,
    Words,
    option,
    words,
)
from headrace._cli.status import FAILED
from headrace._files import path_if_given
from headrace._messages import note, warn


def profile(
    context: typer.Context,
    tool: Annotated[
        str,
        option("--with", "TOOL", "perf for CPU time, heaptrack for allocations, or strace."),
    ],
    keys: Annotated[
        Words, words("KEY=V1,V2", "As in `sweep` or `exec`. Several values are compared.")
    ] = None,
    out: OutFolder = None,
    commands: Commands = None,
    setup: Setup = None,
    prepare: Prepare = None,
    cleanup: Cleanup = None,
    service: Service = None,
    ready: Ready = None,
    input: Input = None,
    config_dir: ConfigDir = None,
) -> None:
    """Profile a workload or a program; write tables and plots.

    Example: headrace profile --with perf workload=knary allocator=glibc,pool
    """
    from headrace._render.profiles.pictures import write_all
    from headrace._render.profiles.text import profile_text
    from headrace._schema.overrides import keywords_of
    from headrace._tools.profile import profile_experiment, run_profile

    requested = profile_experiment(keywords_of(keys or []), program_in(context) or None, locals())
    made = run_profile(tool, requested, path_if_given(out))
    print(profile_text(made))
    for text in made.notes:
        warn(text)
    write_all(made)
    note(f"Tables, plots and the raw files of {tool} are in {made.folder}.")
    if made.failures:
        raise typer.Exit(FAILED)
