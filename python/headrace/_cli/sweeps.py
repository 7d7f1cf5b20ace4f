"""The commands that run trials."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from headrace._cli.comparisons import Baseline, By, FailBeyond, GateMetric, Summary
from headrace._cli.figures import conclude_figures
from headrace._cli.options import (
    ConfigDir,
    DryRun,
    FailFast,
    OnSlurm,
    OutFolder,
    Requirements,
    Setting,
    Words,
    flag,
    option,
    words,
)
from headrace._cli.output import print_rows, print_trial, print_trial_as_json
from headrace._cli.results import RunFolder
from headrace._cli.status import FAILED, exit_unless_passed
from headrace._errors import InputError
from headrace._files import path_if_given, user_path
from headrace._messages import note, printable, spell, warn

if TYPE_CHECKING:
    import pandas as pd

    from headrace._run.slurm.options import Options
    from headrace._schema.experiment import Experiment

_Cfg = Annotated[bool, flag("--cfg -c --resolve", "Print the experiment as YAML; run nothing.")]
_Multirun = Annotated[bool, flag("--multirun -m", "Sweep, as in Hydra.")]


def run(
    keys: Setting = None,
    as_json: Annotated[bool, flag("--json", "Print one JSON object.")] = False,
    config_dir: ConfigDir = None,
    cfg: _Cfg = False,
    multirun: _Multirun = False,
) -> None:
    """Run one trial and print it.

    Example: headrace run workers=2 allocator=jemalloc duration=0.5s
    """
    from headrace._run.sweep.request import one_trial, resolved_yaml
    from headrace._run.sweep.trials import run_once
    from headrace._schema.overrides import keywords_of
    from headrace._schema.request import requested_experiment

    if multirun:
        if as_json:
            raise InputError("--json prints one trial. For a sweep's, use `show --format json`.")
        sweep(keys, config_dir=config_dir, cfg=cfg)
        return
    experiment = requested_experiment(None, keywords_of(keys or []), config_dir)
    if cfg:
        print(resolved_yaml(one_trial(experiment)), end="")
        return
    trial = run_once(experiment)
    (print_trial_as_json if as_json else print_trial)(trial)
    if trial["status"] != "ok":
        raise typer.Exit(FAILED)


def sweep(
    arguments: Annotated[
        Words, words("EXPERIMENT | KEY=V1,V2", "A name or YAML file, then keys to set or sweep.")
    ] = None,
    out: OutFolder = None,
    dry_run: DryRun = False,
    fail_fast: FailFast = False,
    require: Requirements = None,
    by: By = None,
    baseline: Baseline = None,
    gate_metric: GateMetric = None,
    fail_beyond: FailBeyond = None,
    summary: Summary = None,
    slurm: OnSlurm = False,
    config_dir: ConfigDir = None,
    config_name: Annotated[str | None, option("--config-name -cn", "NAME", "As in Hydra.")] = None,
    cfg: _Cfg = False,
    multirun: _Multirun = False,
) -> None:
    """Run every combination of keys; print a table and draw plots.

    Example: headrace sweep workers=1,2 allocator=glibc,slab batch=1
    """
    from headrace._api.comparisons import with_comparison
    from headrace._run.slurm.options import options_if_asked, split_arguments
    from headrace._run.sweep.request import resolved_yaml

    others, slurm_keys = split_arguments(arguments or [])
    experiment = read_experiment(others, require, config_dir, config_name)
    experiment = with_comparison(
        experiment, summary, by=by, baseline=baseline, metric=gate_metric, fail_beyond=fail_beyond
    )
    if cfg:
        print(resolved_yaml(experiment), end="")
    else:
        run_experiment(experiment, out, options_if_asked(slurm, slurm_keys), dry_run, fail_fast)


def run_experiment(
    experiment: "Experiment",
    out: Path | None,
    slurm: "Options | None",
    dry_run: bool,
    fail_fast: bool,
) -> None:
    from headrace._api.dispatch import start_sweep
    from headrace._run.sweep.runs import rehearse

    if not dry_run:
        trials = start_sweep(experiment, path_if_given(out), slurm, fail_fast, _present)
        exit_unless_passed(trials.attrs["outcome"])
        return
    grid, jobs = rehearse(experiment, path_if_given(out))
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
        Words,
        words("KEY=VALUE", "A new precision, a further budget or, on Slurm, slurm.time and so on."),
    ] = None,
    retry_failed: Annotated[
        bool, flag("--retry-failed", "Also run failed trials again; both are kept.")
    ] = False,
    require: Requirements = None,
) -> None:
    """Run the trials that a sweep, or a folder of figures, lacks.

    For a run of `exec` or of a kernel, this runs its code. What went to Slurm is collected, and
    what was lost there is submitted again. Without --require, the run's own limits hold.
    """
    import pandas as pd

    from headrace._api.dispatch import resume_folder
    from headrace._run.slurm.options import split_arguments
    from headrace._schema.keys import goal
    from headrace._schema.overrides import keywords_of

    others, slurm_keys = split_arguments(keys or [])
    for other in others:
        if other.partition("=")[0] not in goal.KEYS:
            raise InputError(
                f"A run keeps its keys, so resume cannot take {other!r}. For more repeats or "
                "values, give the sweep again with them, into the same folder."
            )
    asked = keywords_of(others)
    done = resume_folder(user_path(folder), slurm_keys, asked, retry_failed, require, _present)
    if isinstance(done, pd.DataFrame):
        exit_unless_passed(done.attrs["outcome"])
    else:
        conclude_figures(done)


def read_experiment(
    arguments: list[str],
    require: list[str] | None,
    config_dir: Path | None,
    config_name: str | None = None,
) -> "Experiment":
    from headrace._api.dispatch import with_limits
    from headrace._schema.overrides import is_keyword, keywords_of
    from headrace._schema.request import requested_experiment

    name = arguments[0] if arguments and not is_keyword(arguments[0]) else None
    keys = keywords_of(arguments[name is not None :])
    return with_limits(
        requested_experiment(name, keys, config_dir, config_name=config_name), require
    )


def _present(trials: "pd.DataFrame") -> None:
    from headrace._api.results import show
    from headrace._store.manifest import read_manifest

    folder = Path(trials.attrs["folder"])
    show(trials)
    try:
        if (trials["status"] == "ok").any():
            from headrace._render.plots import write_plots

            write_plots(trials, folder / "plots", read_manifest(folder).experiment.get("plots", ()))
            note(f"Plots are in {folder / 'plots'}.")
    except Exception as error:  # The trials are stored, and they decide the exit status.
        warn(f"The plots were not all written: {error}")
