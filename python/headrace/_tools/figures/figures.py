"""Checking every figure, then running and drawing them, with those that share trials together."""

import io
import shlex
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, redirect_stderr
from dataclasses import replace
from pathlib import Path
from typing import Any

from headrace import _core
from headrace._errors import InputError
from headrace._jupyter import notebook_shell
from headrace._messages import note, printable
from headrace._render.plots.files import remove_outdated_plots
from headrace._run.profilers.recording import complete_profile
from headrace._run.profilers.results import Profile
from headrace._run.slurm.commands import nodes_for, require_slurm
from headrace._run.slurm.ledger import check_folder
from headrace._run.slurm.options import Options
from headrace._run.sweep.rounds import run_due, warn_of_refusals
from headrace._run.sweep.runs import foreseen, opened
from headrace._run.trial.job import Job
from headrace._schema.overrides import Axes, parse_keywords, spell_axes
from headrace._schema.settings import cpus_of
from headrace._store.figure_index import FigureRecord, Request, read_index
from headrace._store.folder import make_folder, new_folder
from headrace._store.manifest import MANIFEST
from headrace._tools.figures.cluster import make_on_slurm
from headrace._tools.figures.conclusion import Made, conclude
from headrace._tools.figures.cost import describe_cost, rough_seconds
from headrace._tools.figures.figure import Figure, check_figure, read_figure, stored_figure
from headrace._tools.figures.profiles import copy_equal_profile
from headrace._tools.figures.records import store_record, stored_records, write_overviews
from headrace._tools.figures.redraw import redraw_figures
from headrace._tools.figures.selection import select_figures, source_of
from headrace._tools.figures.shared_trials import due_trials, families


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
) -> Made | list[dict[str, Any]]:
    """Return what was made or, for a dry run, a row on each figure."""
    overrides = parse_keywords(keys, lists_sweep=True)
    if redraw and not dry_run:
        return redraw_figures(names, overrides, out)
    request = Request("", spell_axes(overrides), scale, with_jvm, _cores(overrides, slurm))
    figures = _checked(names, request, out)
    return _rehearse(figures, out) if dry_run else _make(figures, out, slurm)


def resume_figures(out: Path, slurm: Options | None, retry_failed: bool) -> Made:
    """Continue the figures of a folder, as they were asked for."""
    figures = [
        check_figure(stored_figure(name, record.request), out)
        for name, record in read_index(out).figures.items()
    ]
    return _make(figures, out, slurm, retry_failed)


def _cores(overrides: Axes, slurm: Options | None) -> int:
    """Return how many every trial may use: those that `cpus` allows, or a node's."""
    if slurm is not None:
        require_slurm()
        fewest = min((node.cpus for node in nodes_for(slurm)), default=0)
        if fewest and "cpus" not in overrides:
            return fewest
    choices = overrides.get("cpus", [None])
    return min(_core.usable_cores(cpus_of({"cpus": each})) for each in choices)


def _checked(names: Sequence[str], request: Request, out: Path | None) -> list[Figure]:
    """Refuse bad input in any figure before the first trial. Each fills in the request's source."""
    if out and (out / MANIFEST).exists():
        raise InputError(
            f"{out} is one run, but figures need a folder of runs. Give its parent, or a new one."
        )
    records = stored_records(out)
    figures = []
    for name, path in select_figures(names).items():
        # A figure that has begun keeps its points, wherever it is continued.
        cores = records[name].request.cores if name in records else request.cores
        own = replace(request, source=source_of(path), cores=cores)
        figures.append(check_figure(read_figure(name, path, own), out))
    obstacles = [figure.profile and figure.profile.obstacle for figure in figures]
    if all(obstacles):
        raise InputError(f"Nothing can run: {'; '.join(dict.fromkeys(map(str, obstacles)))}")
    return figures


def _rehearse(figures: Sequence[Figure], out: Path | None) -> list[dict[str, Any]]:
    """Return a row for each figure. A shared trial counts for the first figure that needs it."""
    missing = _missing_trials(figures, out)
    note(describe_cost([job for jobs in missing.values() for job in jobs]) + " Nothing was run.")
    return [
        {
            "figure": figure.name,
            "claims": len(figure.plans),
            "trials": len(missing[figure.name]),
            "rough_s": round(rough_seconds(missing[figure.name])),
        }
        for figure in figures
    ]


def _make(
    figures: Sequence[Figure], out: Path | None, slurm: Options | None, retry_failed: bool = False
) -> Made:
    if slurm is not None:
        check_folder(out or Path())
        return make_on_slurm(figures, _begin(figures, out), slurm, retry_failed)
    note(describe_cost([job for jobs in _missing_trials(figures, out).values() for job in jobs]))
    folder = _begin(figures, out)
    again = f"the same command with --out {shlex.quote(str(folder))}"
    if notebook_shell():
        again = f"the same call with out={str(folder)!r}"
    made = {}
    try:
        for family in families(figures):
            profiles = _run(family, folder, retry_failed=retry_failed)
            for figure in family:
                made[figure.name] = conclude(figure, folder, profiles.get(figure.name))
    except (KeyboardInterrupt, OSError):
        note(f"Finished trials are kept. To continue, give {again}")
        raise
    overviews = write_overviews(folder)
    if out is None:
        note(f"To draw them again without running trials, give {again}")
    return Made([made[figure.name] for figure in figures], overviews)


def _begin(figures: Sequence[Figure], out: Path | None) -> Path:
    """Return the folder, with a record of each figure."""
    folder = make_folder(out) if out else new_folder()
    begun = stored_records(folder)
    for figure in figures:
        name, experiment = figure.name, figure.experiment
        if name not in begun or begun[name].request != figure.request:
            record = FigureRecord(figure.request, experiment.description, figure.claim_run)
            record = replace(record, error="Unfinished.", paper=figure.paper.stated)
            store_record(folder, name, record)
        if (folder / name / MANIFEST).exists():
            remove_outdated_plots(folder / name, experiment.plots)
    return folder


def _missing_trials(figures: Sequence[Figure], out: Path | None) -> dict[str, list[Job]]:
    missing = {figure.name: figure.profiles_to_record for figure in figures}
    with redirect_stderr(io.StringIO()):  # Running names the damaged files again.
        owners = {
            foreseen(sweep, out and out / place): figure.name
            for figure in figures
            for place, sweep in figure.sweeps().items()
        }
    for due in due_trials(list(owners), figures, out):
        if due.takes_time:
            missing[owners[due.places[0][0]]].append(due.job)
    return missing


def _run(family: Sequence[Figure], out: Path, *, retry_failed: bool) -> dict[str, Profile | str]:
    """Run what is missing. For a figure that is a profile, return that or its obstacle."""
    note("")
    profiles: dict[str, Profile | str] = {}
    for figure in family:
        name, description = figure.name, figure.experiment.description
        note(printable(f"{name}: {description}" if description else name))
        if figure.profile and figure.profile.obstacle:
            profiles[name] = figure.profile.obstacle
            continue
        sys.stderr.write(figure.warnings)
        if figure.profile:
            copy_equal_profile(figure.profile, out / name)
            profiles[name] = complete_profile(figure.profile, out / name)
    with ExitStack() as stack:
        runs = [
            stack.enter_context(opened(sweep, out / place))
            for figure in family
            for place, sweep in figure.sweeps().items()
        ]
        if due := due_trials(runs, family, out, retry_failed=retry_failed):
            warn_of_refusals(run_due(runs, due))
    return profiles
