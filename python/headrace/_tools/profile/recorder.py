"""Running one point under a profiler."""

import shlex
from dataclasses import replace
from pathlib import Path

from headrace._run.trial.calibration import CalibratedRunner
from headrace._run.trial.conditions import Conditions
from headrace._run.trial.job import Job
from headrace._run.trial.outcome import failed
from headrace._run.trial.program_runner import ProgramRunner
from headrace._run.trial.watcher import Watcher
from headrace._schema.experiment import Experiment
from headrace._schema.grid import Grid
from headrace._schema.programs import is_program, words_of
from headrace._stats.values import printable, shorten
from headrace._tools.profile.results import label_of
from headrace._tools.profile.store import PointResult
from headrace._tools.profile.tool import (
    Findings,
    MeasuredPart,
    Recorded,
    Tool,
    UnreadableRecordError,
)

Runner = CalibratedRunner | ProgramRunner

_LONGEST_COMMAND = 200
_LONGEST_TIMEOUT_S = 10**9


def runner_for(grid: Grid) -> Runner:
    return ProgramRunner() if is_program(grid.points[0]) else CalibratedRunner()


def subject_of(experiment: Experiment, grid: Grid) -> str:
    """Name the workload or the program, with the keys that were set for all its points."""
    point = grid.points[0]
    given = (name for name in ["workload", *experiment.axes] if not name.startswith("program."))
    keys = {name: point.get(name) for name in given if name not in (*grid.axes, "repeats")}
    if not is_program(point):
        return label_of(keys)
    command = printable(shorten(shlex.join(words_of(point)), _LONGEST_COMMAND))
    return " -- ".join(filter(None, [label_of(keys), command]))


def record(tool: Tool, job: Job, raw: Path, runner: Runner) -> PointResult:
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
