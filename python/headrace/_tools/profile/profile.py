"""From a request to a finished profile: check everything, then run the points that are missing."""

import functools
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from headrace._errors import InputError
from headrace._machine.profilers import OBSTACLES
from headrace._messages import note, printable, warn
from headrace._run.sweep.runs import CheckedSweep, check_sweep
from headrace._run.trial.job import Job
from headrace._run.trial.program_files import FileWatch, check_unchanged
from headrace._run.trial.program_job import ProgramJob
from headrace._schema.experiment import Experiment
from headrace._schema.keys.programs import OWN
from headrace._schema.malloc_settings import malloc_settings
from headrace._schema.overrides import Axes
from headrace._schema.programs import is_program
from headrace._store.folder import new_folder, writing_to
from headrace._tools.profile import store
from headrace._tools.profile.recorder import record, runner_for, subject_of
from headrace._tools.profile.results import Profile, ProfiledPoint, label_of
from headrace._tools.profile.tool import Findings
from headrace._tools.profile.tools import TOOLS, find_tool

_MOST_POINTS = 7  # As many as there are colours.


@dataclass(frozen=True)
class CheckedProfile:
    """`missing` are the jobs still to run, and `obstacle` says why the tool cannot run them."""

    tool: str
    subject: str
    sweep: CheckedSweep
    missing: list[Job]
    obstacle: str | None


def check_profile(tool: str, experiment: Experiment, out: Path | None) -> CheckedProfile:
    """Raises InputError for anything but a tool that does not work here."""
    find_tool(tool)
    axes: Axes = {**experiment.axes, "repeats": [1]}
    if is_program(axes) and axes.get("allocator", [None]) == [None]:
        axes["allocator"] = [OWN]
    sweep = check_sweep(replace(experiment, axes=axes), None)
    if len(sweep.jobs) > _MOST_POINTS:
        raise InputError(
            f"This profile has {len(sweep.jobs):,} points, and its pictures can tell "
            f"{_MOST_POINTS} apart. Sweep fewer values."
        )
    if out:
        store.check_folder(out, tool, sweep.grid.points, sweep.hashes)
        programs = [job.invocation for job in sweep.jobs if isinstance(job, ProgramJob)]
        check_unchanged(programs, store.program_files(out))
    missing = [
        job
        for index, job in enumerate(sweep.jobs)
        if not job.obstacle and not (out and store.is_finished(store.point_folder(out, index)))
    ]
    obstacle = OBSTACLES[tool]() if missing else None
    subject = subject_of(experiment, sweep.grid)
    return CheckedProfile(tool, subject, sweep, missing, obstacle and ". ".join(obstacle))


def run_profile(tool: str, experiment: Experiment, out: Path | None) -> Profile:
    if experiment.axes.get("repeats", [1]) not in ([1], [None]):
        raise InputError(
            "repeats is set, but a profile runs each point once. Leave it out; for more samples, "
            "make the run longer."
        )
    checked = check_profile(tool, experiment, out)
    if checked.obstacle:
        raise InputError(checked.obstacle)
    if out:
        _check_malloc_settings(checked, out)
    return complete_profile(checked, out or new_folder())


def _check_malloc_settings(checked: CheckedProfile, folder: Path) -> None:
    for index, job in enumerate(checked.sweep.jobs):
        if store.is_finished(place := store.point_folder(folder, index)):
            now = malloc_settings(job.environment)
            if (then := store.read_result(place).columns.get("malloc_settings", now)) != now:
                raise InputError(
                    printable(f"{folder} was profiled with the malloc settings {then or 'default'}")
                    + ", which have changed. Choose another folder."
                )


def complete_profile(checked: CheckedProfile, folder: Path) -> Profile:
    tool, grid = TOOLS[checked.tool], checked.sweep.grid
    runner = runner_for(grid)
    points = []
    with writing_to(folder):
        store.claim_folder(folder, checked.tool, grid.points, checked.sweep.hashes)
        save = functools.partial(store.write_program_files, folder)
        watch = FileWatch(store.program_files(folder), save)
        for index, job in enumerate(checked.sweep.jobs):
            swept = {name: job.point.get(name) for name in grid.axes}
            name = label_of(swept) or checked.subject
            place = store.point_folder(folder, index)
            raw = place / tool.raw_file
            if store.is_finished(place):
                result = store.read_result(place)
                runner.recall(job.point, result.columns)
            elif job.obstacle:
                result = store.PointResult(runner.run(job, 0).columns, Findings())
            else:
                note(f"Profiling {name} with {checked.tool}, into {folder}.")
                store.start_point(place)
                with watch.around(job.invocation) if isinstance(job, ProgramJob) else nullcontext():
                    recorded = record(tool, job, raw.absolute(), runner)
                store.write_result(place, recorded)
                result = store.read_result(place)
            if result.columns["status"] != "ok" and not job.obstacle:
                warn(f"{name} has no profile: {result.columns['error']}")
            raw_file = str(raw.relative_to(folder)) if raw.exists() else None
            points.append(ProfiledPoint(result.columns, result.findings, swept, raw_file))
    settings = dict.fromkeys(filter(None, (each.columns.get("malloc_settings") for each in points)))
    if settings:
        note(printable(f"Malloc settings: {'; '.join(settings)}."))
    return Profile(tool, folder, checked.subject, points)
