"""Recording a profile: check everything, then run the missing points under the profiler."""

import functools
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from headrace._errors import InputError
from headrace._machine.profilers import OBSTACLES
from headrace._messages import did_you_mean, note, printable, warn
from headrace._run.profilers.heaptrack import HEAPTRACK
from headrace._run.profilers.perf import PERF
from headrace._run.profilers.results import Profile, ProfiledPoint, label_of
from headrace._run.profilers.strace import STRACE
from headrace._run.profilers.tool import MeasuredPart, Recorded, Tool, UnreadableRecordError
from headrace._run.sweep.request import CheckedSweep, check_sweep
from headrace._run.trial.calibration import CalibratedRunner
from headrace._run.trial.conditions import Conditions
from headrace._run.trial.job import Job
from headrace._run.trial.outcome import failed
from headrace._run.trial.program_files import FileWatch, check_unchanged
from headrace._run.trial.program_job import ProgramJob
from headrace._run.trial.program_runner import ProgramRunner
from headrace._run.trial.watcher import Watcher
from headrace._schema.experiment import Experiment
from headrace._schema.grid import Grid
from headrace._schema.keys.programs import LINE, OWN, SERVICE
from headrace._schema.overrides import Axes
from headrace._schema.programs import is_program, typed_command
from headrace._stats.values import shorten
from headrace._store import profiles as store
from headrace._store.folder import writing_to
from headrace._store.profiles import Findings, PointResult

TOOLS = {"perf": PERF, "heaptrack": HEAPTRACK, "strace": STRACE}
_MOST_POINTS = 7  # As many as there are colours.
_LONGEST_COMMAND = 200
_LONGEST_TIMEOUT_S = 10**9


@dataclass(frozen=True)
class CheckedProfile:
    """`missing` are the jobs still to run, and `obstacle` says why the tool cannot run them."""

    tool: str
    subject: str
    sweep: CheckedSweep
    missing: list[Job]
    obstacle: str | None


def find_tool(name: object) -> Tool:
    if not isinstance(name, str) or name not in TOOLS:
        raise InputError(
            f"{name!r} is not a profiler.{did_you_mean(str(name), TOOLS)} Choose perf (CPU time), "
            "heaptrack (allocations) or strace (system calls)."
        )
    return TOOLS[name]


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
    subject = _subject_of(experiment, sweep.grid)
    return CheckedProfile(tool, subject, sweep, missing, obstacle and ". ".join(obstacle))


def complete_profile(checked: CheckedProfile, folder: Path) -> Profile:
    tool, grid = TOOLS[checked.tool], checked.sweep.grid
    runner = ProgramRunner() if is_program(grid.points[0]) else CalibratedRunner()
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
                result = PointResult(runner.run(job, 0).columns, Findings())
            else:
                note(f"Profiling {name} with {checked.tool}, into {folder}.")
                store.start_point(place)
                with watch.around(job.invocation) if isinstance(job, ProgramJob) else nullcontext():
                    recorded = _record(tool, job, raw.absolute(), runner)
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


def _subject_of(experiment: Experiment, grid: Grid) -> str:
    """Name the workload or the program, with the keys that were set for all its points."""
    point = grid.points[0]
    given = (name for name in ["workload", *experiment.axes] if not name.startswith("program."))
    keys = {name: point.get(name) for name in given if name not in (*grid.axes, "repeats", LINE)}
    if not is_program(point):
        return label_of(keys)
    typed = point.get(SERVICE) or (
        "several commands" if LINE in grid.axes else typed_command(point)
    )
    command = printable(shorten(str(typed), _LONGEST_COMMAND))
    return " -- ".join(filter(None, [label_of(keys), command]))


def _record(
    tool: Tool, job: Job, raw: Path, runner: CalibratedRunner | ProgramRunner
) -> PointResult:
    """A trial that is not ok keeps its raw file, but has no findings."""
    try:
        with tool.attach(raw, job) as watcher:
            outcome = runner.run(_watched(job, watcher, tool.slowdown), 0)
        if outcome.columns["status"] != "ok":
            return PointResult(outcome.columns, Findings())
        part = outcome.details.get("measured_part")
        if part is None and not is_program(job.point):
            raise UnreadableRecordError("this runtime does not say which part it measures")
        recorded = Recorded(raw, job, outcome.columns, part and MeasuredPart(**part))
        return PointResult(outcome.columns, tool.read(recorded))
    except UnreadableRecordError as error:
        columns = failed(0, printable(str(error))).columns
        return PointResult(columns | Conditions().of(job.environment), Findings())


def _watched(job: Job, watcher: Watcher, slowdown: float) -> Job:
    job = replace(job, watcher=watcher)
    if is_program(job.point):
        return job
    slowed_s = min(job.timeout_s * slowdown, _LONGEST_TIMEOUT_S)
    return replace(
        job,
        settings=job.settings | {"profiled": True},
        timeout_s=job.timeout_s if "timeout" in job.point else slowed_s,
    )
