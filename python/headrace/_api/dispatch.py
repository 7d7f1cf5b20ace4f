"""Sending work to this machine or to Slurm. The commands and the Python calls share this."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from headrace._errors import InputError
from headrace._run.slurm.commands import nodes_for, require_slurm
from headrace._run.slurm.jobs import resume_on_slurm, sweep_on_slurm
from headrace._run.slurm.ledger import was_submitted
from headrace._run.slurm.options import Options, read_options
from headrace._run.sweep.runs import Completion, resume_sweep, run_sweep
from headrace._schema.experiment import Experiment
from headrace._schema.overrides import Axes
from headrace._store.figure_index import holds_figures

if TYPE_CHECKING:  # Figures need matplotlib, which is slow to import.
    from headrace._tools.figures.checks import Figure
    from headrace._tools.figures.figures import Made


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
    from headrace._tools.figures.figures import check_figures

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
    from headrace._tools.figures.cluster import make_figures_on_slurm
    from headrace._tools.figures.figures import make_figures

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
        from headrace._tools.figures.figures import begun_figures

        return start_figures(begun_figures(folder), folder, slurm, retry_failed=retry_failed)
    if slurm is None:
        return resume_sweep(folder, retry_failed=retry_failed)
    return resume_on_slurm(folder, slurm, retry_failed=retry_failed)
