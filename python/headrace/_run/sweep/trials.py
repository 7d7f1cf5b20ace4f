"""Running jobs once, whole or in turns, with nothing stored. `run` needs no more than this."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from headrace._errors import InputError
from headrace._machine.facts import build_facts
from headrace._run.sweep.checks import warn_of_results
from headrace._run.sweep.request import check_sweep, one_trial
from headrace._run.trial.calibration import CalibratedRunner
from headrace._run.trial.job import Job
from headrace._run.trial.outcome import Outcome
from headrace._schema.experiment import Experiment
from headrace._store.manifest import timestamp
from headrace._store.trials import Trial, engine_column

if TYPE_CHECKING:  # It needs pandas, which `run` does without.
    from headrace._run.trial.program_runner import ProgramRunner

_Named = TypeVar("_Named")


def run_once(experiment: Experiment) -> dict[str, Any]:
    """Run one trial; return the keys that apply to it, then its result columns."""
    (job,) = check_sweep(replace(one_trial(experiment), plots=[]), None).jobs
    keys = {name: value for name, value in job.point.items() if name != "repeats"}
    columns = run_trial(job, 0, CalibratedRunner()).columns
    if columns["status"] in ("unsupported", "unavailable"):
        raise InputError(f"Nothing can run: {columns['error']}")
    warn_of_results([(job.point, columns)])
    return keys | columns


def run_trial(job: Job, repeat: int, runner: "CalibratedRunner | ProgramRunner") -> Trial:
    started = timestamp()
    return _trial_of(job, started, runner.run(job, repeat))


def take_turns(
    wanted: Mapping[_Named, tuple[Job, int]], runner: CalibratedRunner, seed: int
) -> dict[_Named, Trial]:
    """Run jobs, each as some repeat, as one group. Leave out those that do not fit in memory."""
    fitted = {}
    with runner.turn_group(seed) as group:
        for name, (job, repeat) in wanted.items():
            started = timestamp()
            if group.add(job, repeat):
                fitted[name] = started
        outcomes = group.finish()
    return {
        name: _trial_of(wanted[name][0], fitted[name], outcome)
        for name, outcome in zip(fitted, outcomes, strict=True)
    }


def _trial_of(job: Job, started: str, outcome: Outcome) -> Trial:
    engine = build_facts()["engine_sha256"]
    columns = outcome.columns | engine_column(engine, job.point)
    return Trial(started, engine, job.point, columns, outcome.details)
