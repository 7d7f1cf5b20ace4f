"""The command that makes the papers' figures."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from headrace._cli.output import print_rows
from headrace._cli.status import FAILED
from headrace._files import user_path
from headrace._messages import counted, note

if TYPE_CHECKING:
    from headrace._tools.figures.figures import Made

OnSlurm = Annotated[
    bool,
    typer.Option(
        "--slurm", help="Submit the rounds as jobs; see slurm.partition, slurm.time, slurm.account."
    ),
]


def figures(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="ID | FILE | KEY=VALUE",
            help="Figures, papers or YAML files, by default all; and keys to set in each.",
        ),
    ] = None,
    scale: Annotated[
        str,
        typer.Option(
            "--scale", metavar="SCALE", help="quick, or paper for the papers' sizes and threads."
        ),
    ] = "quick",
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="For the runs and pictures; by default a new folder under results/."
        ),
    ] = None,
    with_jvm: Annotated[
        bool, typer.Option("--with-jvm", help="Add the series of Flink and Storm, which are slow.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check, and count the trials; run nothing.")
    ] = False,
    redraw: Annotated[
        bool, typer.Option("--redraw", help="Draw and judge what --out holds; run nothing.")
    ] = False,
    slurm: OnSlurm = False,
    only_list: Annotated[
        bool, typer.Option("--list", help="Name the figures; run nothing.")
    ] = False,
) -> None:
    """Run and draw the papers' figures, and judge their claims.

    Example: headrace figures windflow-17 repeats=3 --out results/skyline
    """
    from headrace._run.slurm.options import options_if_asked, split_arguments
    from headrace._schema.experiment_file import load_experiment
    from headrace._schema.overrides import parse_arguments
    from headrace._tools.figures.selection import select_figures

    typed, slurm_keys = split_arguments(arguments or [])
    options = options_if_asked(slurm, slurm_keys)
    names = [each for each in typed if "=" not in each or os.path.isfile(each)]  # noqa: PTH113
    overrides = parse_arguments([each for each in typed if each not in names])
    if only_list:
        print_rows(
            [
                {"figure": name, "description": load_experiment(path, scale).description}
                for name, path in select_figures(names).items()
            ]
        )
        return

    from headrace._api.dispatch import checked_figures, start_figures
    from headrace._tools.figures.figures import rehearse_figures
    from headrace._tools.figures.stored import redraw_figures

    folder = out and user_path(out)
    if redraw and not dry_run:
        made = redraw_figures(names, overrides, folder)
    else:
        checked = checked_figures(names, overrides, scale, folder, options, with_jvm=with_jvm)
        if dry_run:
            rows = rehearse_figures(checked, folder)
            print_rows([{name: str(value) for name, value in row.items()} for row in rows])
            return
        made = start_figures(checked, folder, options)
    conclude_figures(made)


def conclude_figures(made: "Made") -> None:
    for path in [*(path for figure in made.figures for path in figure.files), *made.overviews]:
        print(path)
    troubled = [figure for figure in made.figures if figure.is_troubled]
    for figure in troubled:
        failures = [f"{counted(figure.failed, 'trial')} failed"] * bool(figure.failed)
        problems = " and ".join(failures + ["nothing was drawn"] * bool(figure.error))
        note(f"In {figure.figure}, {problems}. The run is in {figure.folder}.")
    if troubled or made.lost:
        raise typer.Exit(FAILED)
