"""Sending work to this machine or to Slurm. The commands and the Python calls share this."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from headrace._config.experiment import Experiment
from headrace._config.overrides import Axes
from headrace._errors import InputError
from headrace._results.figure_index import holds_figures
from headrace._slurm.commands import nodes_for, require_slurm
from headrace._slurm.completing import resume_on_slurm, sweep_on_slurm
from headrace._slurm.ledger import was_submitted
from headrace._slurm.options import Options, read_options
from headrace._sweep.runs import Completion, resume_sweep, run_sweep

if TYPE_CHECKING:  # Figures need matplotlib, which is slow to import.
    from headrace._figures.checking import Figure
    from headrace._figures.making import Made


def start_sweep(
    experiment: Experiment, out: Path | None, slurm: Options | None, *, fail_fast: bool
) -> Completion:
    if slurm is None:
        return run_sweep(experiment, out, fail_fast=fail_fast)
    if fail_fast:
        raise InputError("On Slurm, rounds run side by side, so none can fail fast. Leave it out.")
    return sweep_on_slurm(experiment, out, slurm)


def checked_figures(
    names: Sequence[str],
    overrides: Axes,
    scale: str,
    out: Path | None,
    slurm: Options | None,
    *,
    with_jvm: bool,
) -> list["Figure"]:
    from headrace._figures.making import check_figures

    cores = None
    if slurm is not None:
        require_slurm()
        fewest = min((node.cpus for node in nodes_for(slurm)), default=None)
        cores = None if "cpus" in overrides else fewest
    return check_figures(names, overrides, scale, out, with_jvm=with_jvm, cores=cores)


def start_figures(
    figures: Sequence["Figure"],
    out: Path | None,
    slurm: Options | None,
    *,
    retry_failed: bool = False,
) -> "Made":
    from headrace._figures.making import make_figures
    from headrace._figures.submitting import make_figures_on_slurm

    if slurm is None:
        return make_figures(figures, out, retry_failed=retry_failed)
    return make_figures_on_slurm(figures, out, slurm, retry_failed=retry_failed)


def resume_folder(
    folder: Path, slurm_keys: Mapping[str, object], *, retry_failed: bool
) -> "Completion | Made":
    """What went to Slurm is continued there."""
    slurm = read_options(slurm_keys) if was_submitted(folder) else None
    if slurm_keys and slurm is None:
        raise InputError(f"{folder} was not sent to Slurm, so it takes no keys. Leave them out.")
    if holds_figures(folder):
        from headrace._figures.making import begun_figures

        return start_figures(begun_figures(folder), folder, slurm, retry_failed=retry_failed)
    if slurm is None:
        return resume_sweep(folder, retry_failed=retry_failed)
    return resume_on_slurm(folder, slurm, retry_failed=retry_failed)
