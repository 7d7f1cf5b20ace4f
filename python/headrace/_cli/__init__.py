"""The command line. Each command imports what it needs, so that `--help` answers at once."""

import sys
from collections.abc import Callable
from typing import Annotated

import typer

from headrace._cli import catalog, decisions, figures, profiles, programs, results, sweeps, windows
from headrace._cli.command import Command, EndsInProgram, MayEndInProgram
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
_COMMANDS: dict[str, Callable[..., None]] = {
    "run": sweeps.run,
    "sweep": sweeps.sweep,
    "resume": sweeps.resume,
    "show": results.show,
    "plot": results.plot,
    "report": results.report,
    "compare": decisions.compare,
    "explain": decisions.explain,
    "tune": decisions.tune,
    "figures": figures.figures,
    "windows": windows.windows,
    "new": catalog.new,
    "list": catalog.list_topic,
    "doctor": catalog.doctor,
}
for _name, _function in _COMMANDS.items():
    _app.command(_name, cls=Command)(_function)
_app.command("exec", cls=EndsInProgram)(programs.exec_program)
_app.command(cls=MayEndInProgram)(profiles.profile)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"headrace {version('headrace')}")
        raise typer.Exit


@_app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        _app(prog_name="headrace")
    except InputError as error:
        note(f"Error: {error}")
        sys.exit(BAD_INPUT)
    except OSError as error:  # A full disk, for one.
        note(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
        sys.exit(FAILED)
