"""The command line. Each command imports what it needs, so that `--help` answers at once."""

import sys

import typer

from headrace._cli import (
    deciding,
    executing,
    figures,
    inspecting,
    measuring,
    profiling,
    reading,
    reporting,
    windowing,
)
from headrace._cli.status import BAD_INPUT, FAILED
from headrace._errors import InputError
from headrace._messages import note

_app = typer.Typer(
    help="Measure streaming patterns, allocators and wait policies on this machine.",
    epilog="To begin: headrace sweep quickstart",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_app.command()(measuring.run)
_app.command()(measuring.sweep)
_app.command("exec", cls=executing.EndsInProgram)(executing.exec_program)
_app.command(cls=profiling.MayEndInProgram)(profiling.profile)
_app.command()(measuring.resume)
_app.command()(reading.show)
_app.command()(reading.plot)
_app.command()(reporting.report)
_app.command()(deciding.compare)
_app.command()(deciding.explain)
_app.command()(deciding.tune)
_app.command()(figures.figures)
_app.command()(windowing.windows)
_app.command("list")(inspecting.list_topic)
_app.command()(inspecting.doctor)


def main() -> None:
    try:
        _app(prog_name="headrace")
    except InputError as error:
        note(f"Error: {error}")
        sys.exit(BAD_INPUT)
    except OSError as error:  # A full disk, for one.
        note(f"Error: {error}")
        sys.exit(FAILED)
