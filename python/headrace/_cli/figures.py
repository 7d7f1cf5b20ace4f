"""The command that makes the papers' figures."""

from typing import TYPE_CHECKING, Annotated

import typer

from headrace._cli.options import DryRun, OnSlurm, OutFolder, Words, flag, option, words
from headrace._cli.output import print_rows
from headrace._cli.status import FAILED
from headrace._files import path_if_given
from headrace._messages import counted, note

if TYPE_CHECKING:
    from headrace._tools.figures.conclusion import Made


def figures(
    arguments: Annotated[
        Words,
        words("ID | FILE | KEY=VALUE", "Figures, papers or files, by default all; and their keys."),
    ] = None,
    scale: Annotated[
        str, option("--scale", "SCALE", "quick, or paper for the papers' sizes and threads.")
    ] = "quick",
    out: OutFolder = None,
    with_jvm: Annotated[bool, flag("--with-jvm", "Add Flink and Storm, which are slow.")] = False,
    dry_run: DryRun = False,
    redraw: Annotated[bool, flag("--redraw", "Only draw and judge what --out holds.")] = False,
    slurm: OnSlurm = False,
    only_list: Annotated[bool, flag("--list", "Name the figures; run nothing.")] = False,
) -> None:
    """Run and draw the papers' figures, and judge their claims.

    Example: headrace figures windflow-17 repeats=3 --out results/skyline
    """
    from headrace._run.slurm.options import options_if_asked, split_arguments
    from headrace._schema.experiment_file import load_experiment
    from headrace._schema.overrides import is_keyword, keywords_of
    from headrace._tools.figures.figures import requested_figures
    from headrace._tools.figures.selection import select_figures

    typed, slurm_keys = split_arguments(arguments or [])
    names = [each for each in typed if not is_keyword(each)]
    if only_list:
        print_rows(
            [
                {"figure": name, "description": load_experiment(path, scale).description}
                for name, path in select_figures(names).items()
            ]
        )
        return
    made = requested_figures(
        names,
        keywords_of([each for each in typed if each not in names]),
        scale,
        path_if_given(out),
        options_if_asked(slurm, slurm_keys),
        with_jvm=with_jvm,
        dry_run=dry_run,
        redraw=redraw,
    )
    if isinstance(made, list):
        print_rows([{name: str(value) for name, value in row.items()} for row in made])
    else:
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
