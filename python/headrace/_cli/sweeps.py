"""The commands that run trials."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from headrace._cli.figures import OnSlurm, conclude_figures
from headrace._cli.output import print_rows, print_trial, print_trial_as_json
from headrace._cli.results import RunFolder, write_all_plots
from headrace._cli.status import FAILED, exit_unless_passed
from headrace._errors import InputError
from headrace._files import user_path
from headrace._messages import note, printable, spell, warn

if TYPE_CHECKING:
    from headrace._run.slurm.options import Options
    from headrace._run.sweep.runs import Completion
    from headrace._schema.experiment import Experiment

OutFolder = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The run's folder; by default a new one under results/."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Check and list the points; run nothing.")]
FailFast = Annotated[bool, typer.Option("--fail-fast", help="Stop at the first trial that fails.")]
Requirements = Annotated[
    list[str] | None,
    typer.Option(
        "--require",
        metavar="COND",
        help="A limit such as 'latency_p99_us<500'. Exit with 1 if it is missed, and with 3 if the "
        "trials cannot tell. May be repeated.",
    ),
]


def run(
    keys: Annotated[
        list[str] | None,
        typer.Argument(metavar="KEY=VALUE", help="See `headrace list keys`."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Run one trial and print it.

    Example: headrace run workers=2 allocator=jemalloc duration=0.5s
    """
    from headrace._run.sweep.runs import run_once
    from headrace._schema.overrides import parse_arguments

    trial = run_once(parse_arguments(keys or []))
    (print_trial_as_json if as_json else print_trial)(trial)
    if trial["status"] != "ok":
        raise typer.Exit(FAILED)


def sweep(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="EXPERIMENT | KEY=V1,V2",
            help="An experiment's name or YAML file, then keys to set or sweep.",
        ),
    ] = None,
    out: OutFolder = None,
    dry_run: DryRun = False,
    fail_fast: FailFast = False,
    require: Requirements = None,
    slurm: OnSlurm = False,
) -> None:
    """Run every combination of keys; print a table and draw plots.

    Example: headrace sweep workers=1,2 allocator=glibc,slab batch=1
    """
    from headrace._run.slurm.options import options_if_asked, split_arguments

    others, slurm_keys = split_arguments(arguments or [])
    run_experiment(
        read_experiment(others),
        out,
        dry_run=dry_run,
        fail_fast=fail_fast,
        require=require,
        slurm=options_if_asked(slurm, slurm_keys),
    )


def run_experiment(
    experiment: "Experiment",
    out: Path | None,
    *,
    dry_run: bool,
    fail_fast: bool,
    require: list[str] | None = None,
    slurm: "Options | None" = None,
) -> None:
    from headrace._api.dispatch import start_sweep
    from headrace._api.limits import with_limits
    from headrace._run.sweep.runs import rehearse

    folder, experiment = out and user_path(out), with_limits(experiment, require)
    if not dry_run:
        _conclude(start_sweep(experiment, folder, slurm, fail_fast=fail_fast), experiment.require)
        return
    grid, jobs = rehearse(experiment, folder)
    print_rows(
        [
            {name: printable(spell(job.point.get(name))) for name in grid.axes}
            | {"status": job.forecast}
            for job in jobs
        ]
    )


def resume(
    folder: RunFolder,
    keys: Annotated[
        list[str] | None,
        typer.Argument(metavar="slurm.KEY=VALUE", help="For a run on Slurm: a new time, say."),
    ] = None,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Also run failed trials again; both are kept.")
    ] = False,
    require: Requirements = None,
) -> None:
    """Run the trials that a sweep, or a folder of figures, lacks.

    For a run of `exec` or of a kernel, this runs its code. What went to Slurm is collected, and
    what was lost there is submitted again. Without --require, the run's own limits hold.
    """
    from headrace._api.dispatch import resume_folder
    from headrace._api.limits import limits_to_resume
    from headrace._run.slurm.options import split_arguments
    from headrace._run.sweep.runs import Completion

    others, slurm_keys = split_arguments(keys or [])
    if others:
        raise InputError(f"A run keeps its keys, so resume cannot take {others[0]!r}. Drop it.")
    limits = limits_to_resume(user_path(folder), require)
    done = resume_folder(user_path(folder), slurm_keys, retry_failed=retry_failed)
    if isinstance(done, Completion):
        _conclude(done, limits)
    else:
        conclude_figures(done)


def read_experiment(arguments: list[str]) -> "Experiment":
    from headrace._schema.experiment import Experiment
    from headrace._schema.experiment_file import load_experiment
    from headrace._schema.overrides import parse_arguments

    if arguments and ("=" not in arguments[0] or os.path.isfile(arguments[0])):  # noqa: PTH113
        return load_experiment(arguments[0]).overridden(parse_arguments(arguments[1:]))
    return Experiment(axes=parse_arguments(arguments))


def _conclude(completion: "Completion", limits: list[str]) -> None:
    from headrace._api.limits import judge_run
    from headrace._api.results import load, show

    trials = load(completion.folder)
    show(trials)
    try:
        if (trials["status"] == "ok").any():
            write_all_plots(trials, completion.folder)
            note(f"Plots are in {completion.folder / 'plots'}.")
    except Exception as error:  # The trials are stored, and they decide the exit status.
        warn(f"The plots were not all written: {error}")
    exit_unless_passed(judge_run(completion, trials, limits))
