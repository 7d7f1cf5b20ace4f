"""Sending work to this machine or to Slurm. The commands and the Python calls share this."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from headrace._api.limits import judge_run, limits_to_resume
from headrace._errors import InputError
from headrace._run.slurm.commands import nodes_for, require_slurm
from headrace._run.slurm.jobs import resume_on_slurm, sweep_on_slurm
from headrace._run.slurm.ledger import was_submitted
from headrace._run.slurm.options import Options, read_options
from headrace._run.sweep.runs import Completion, check_sweep, resume_sweep, run_checked
from headrace._schema.experiment import Experiment
from headrace._schema.overrides import parse_keywords
from headrace._store.figure_index import holds_figures
from headrace._store.frame import load_frame
from headrace._store.manifest import MANIFEST, read_manifest

if TYPE_CHECKING:  # Figures need matplotlib, which is slow to import.
    from headrace._tools.figures.conclusion import Made
    from headrace._tools.figures.figure import Figure

# Gets the trials of a run that has ended, before its verdict is given.
Present = Callable[[pd.DataFrame], None]


def start_sweep(
    experiment: Experiment,
    out: Path | None,
    slurm: Options | None,
    fail_fast: bool,
    present: Present | None = None,
) -> pd.DataFrame:
    if fail_fast and slurm is not None:
        raise InputError("On Slurm, rounds run side by side, so none can fail fast. Leave it out.")
    sweep = check_sweep(experiment, out)
    _remove_outdated_plots(out, experiment)
    if slurm is None:
        return _judged(run_checked(sweep, out, fail_fast=fail_fast), experiment.require, present)
    return _judged(sweep_on_slurm(sweep, out, slurm), experiment.require, present)


def resume_folder(
    folder: Path,
    slurm_keys: Mapping[str, object],
    retry_failed: bool,
    require: str | Sequence[str] | None,
    present: Present | None = None,
) -> "pd.DataFrame | Made":
    """What went to Slurm is continued there."""
    limits = limits_to_resume(folder, require)
    slurm = read_options(slurm_keys) if was_submitted(folder) else None
    if slurm_keys and slurm is None:
        raise InputError(f"{folder} was not sent to Slurm, so it takes no keys. Leave them out.")
    if holds_figures(folder):
        from headrace._tools.figures.figures import begun_figures

        return _start_figures(begun_figures(folder), folder, slurm, retry_failed)
    if slurm is None:
        return _judged(resume_sweep(folder, retry_failed=retry_failed), limits, present)
    return _judged(resume_on_slurm(folder, slurm, retry_failed=retry_failed), limits, present)


def _judged(completion: Completion, limits: list[str], present: Present | None) -> pd.DataFrame:
    trials = load_frame(completion.folder)
    if present:
        present(trials)
    judge_run(completion, trials, limits)
    return trials


def _remove_outdated_plots(folder: Path | None, experiment: Experiment) -> None:
    """The run is about to take the plots that its experiment has now."""
    if folder and (folder / MANIFEST).exists():
        stored = read_manifest(folder).experiment.get("plots") or []
        if stored != experiment.plots:
            from headrace._render.plots.files import outdated_files

            for name in outdated_files(stored, experiment.plots):
                (folder / "plots" / name).unlink(missing_ok=True)


def requested_figures(
    names: Sequence[str],
    keys: Mapping[str, object],
    scale: str,
    out: Path | None,
    slurm: Options | None,
    *,
    with_jvm: bool,
    dry_run: bool,
    redraw: bool,
) -> "Made | list[dict[str, Any]]":
    """Return what was made or, for a dry run, a row on each figure."""
    from headrace._tools.figures.figures import check_figures, redraw_figures, rehearse_figures

    overrides, cores = parse_keywords(keys, lists_sweep=True), None
    if redraw and not dry_run:
        return redraw_figures(names, overrides, out)
    if slurm is not None:
        require_slurm()
        fewest = min((node.cpus for node in nodes_for(slurm)), default=None)
        cores = None if "cpus" in overrides else fewest
    figures = check_figures(names, overrides, scale, out, with_jvm=with_jvm, cores=cores)
    return rehearse_figures(figures, out) if dry_run else _start_figures(figures, out, slurm)


def _start_figures(
    figures: Sequence["Figure"], out: Path | None, slurm: Options | None, retry_failed: bool = False
) -> "Made":
    from headrace._tools.figures.cluster import make_figures_on_slurm
    from headrace._tools.figures.figures import make_figures

    for figure in figures:
        if figure.sweep:
            _remove_outdated_plots(out and out / figure.name, figure.experiment)
    if slurm is None:
        return make_figures(figures, out, retry_failed=retry_failed)
    return make_figures_on_slurm(figures, out, slurm, retry_failed=retry_failed)
