"""Making figures on the nodes of a Slurm cluster."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from headrace._run.profilers.recording import complete_profile
from headrace._run.slurm.jobs import complete
from headrace._run.slurm.node import Task
from headrace._run.slurm.options import Options
from headrace._run.sweep.runs import begin_run
from headrace._store.figure_index import Request
from headrace._store.manifest import read_manifest
from headrace._tools.figures.conclusion import Made, conclude_stored
from headrace._tools.figures.figure import Figure, stored_figure
from headrace._tools.figures.profiles import check_profile_figure
from headrace._tools.figures.records import store_machine
from headrace._tools.figures.shared_trials import families


def make_on_slurm(
    figures: Sequence[Figure], folder: Path, options: Options, retry_failed: bool
) -> Made:
    """Figures that share points have a job for each round, and a profile has one of its own."""
    for figure in figures:
        for place, sweep in figure.sweeps().items():
            begin_run(sweep, folder / place)
    groups = {
        family[0].name: [folder / place for figure in family for place in figure.sweeps()]
        for family in families(figures)
    }
    profiles = functools.partial(_missing_profiles, figures, folder)
    lost = complete(folder, groups, options, retry_failed=retry_failed, other_tasks=profiles)
    if runs := [run for group in groups.values() for run in group]:
        store_machine(folder, read_manifest(runs[0]).machine)
    return replace(conclude_stored(figures, folder), lost=lost + len(profiles()))


def _missing_profiles(figures: Sequence[Figure], out: Path) -> list[Task]:
    return [
        Task(each.name, functools.partial(_profile, each.name, each.request, out.resolve()))
        for each in figures
        if each.profiles_to_record
        if check_profile_figure(each.experiment, out / each.name).missing
    ]


def _profile(name: str, request: Request, out: Path) -> None:
    checked = check_profile_figure(stored_figure(name, request).experiment, out / name)
    complete_profile(checked, out / name)
