"""Running the trials that a run still lacks."""

import functools
import random
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from headrace._config.grid import repeats_of
from headrace._config.keys.programs import SAME_OUTPUT
from headrace._config.programs import is_program
from headrace._config.values import Point
from headrace._errors import InputError
from headrace._machine.facts import build_facts
from headrace._messages import counted, note, printable, spell, warn
from headrace._results.manifest import Manifest, timestamp
from headrace._results.trials import FAILURES, Slot, Trial, read_trials, write_trial
from headrace._sweep.checks import warn_of_results
from headrace._sweep.progress import Progress
from headrace._trial.calibration import CalibratedRunner
from headrace._trial.job import Job
from headrace._trial.program_running import ProgramRunner
from headrace._trial.running import say_waiting


@dataclass(frozen=True)
class Completion:
    """`failures` counts the repeats whose latest attempt failed or timed out."""

    folder: Path
    failures: int


def shuffled_rounds(points: Sequence[Point]) -> Iterator[Slot]:
    """Yield one repeat of every point per round, so that drift hits all points alike."""
    generator = random.Random(cast(int, points[0]["seed"]))
    for repeat in range(repeats_of(points[0])):
        order = generator.sample(range(len(points)), len(points))
        if repeat == 0 and SAME_OUTPUT in points[0]:
            order.sort(key=bool)  # The first point's output is the one that all must match.
        for point in order:
            yield Slot(point, repeat)


def latest_statuses(stored: Mapping[Slot, Mapping[int, Trial]]) -> dict[Slot, str]:
    return {slot: trials[max(trials)].columns["status"] for slot, trials in stored.items()}


def due_slots(
    manifest: Manifest, jobs: Sequence[Job], statuses: Mapping[Slot, str], *, retry_failed: bool
) -> list[Slot]:
    return [
        slot
        for slot in shuffled_rounds(manifest.points)
        if _is_due(statuses.get(slot), jobs[slot.point], retry_failed)
    ]


def run_missing(
    folder: Path, manifest: Manifest, jobs: Sequence[Job], *, retry_failed: bool, fail_fast: bool
) -> Completion:
    stored = read_trials(folder)
    statuses = latest_statuses(stored)
    due = due_slots(manifest, jobs, statuses, retry_failed=retry_failed)
    runnable = sum(not jobs[slot.point].obstacle for slot in due)
    note(f"{counted(runnable, 'trial')} to run in {folder}.")

    kind = ProgramRunner if is_program(jobs[0].point) else CalibratedRunner
    runner = kind(functools.cache(say_waiting))
    for attempts in stored.values():
        for trial in attempts.values():
            runner.recall(trial.keys, trial.columns)
    finished = []
    refusals = []
    try:
        with Progress(runnable) as progress:
            for slot in due:
                job = jobs[slot.point]
                # A failure stays on record; a note that the point could not run is replaced.
                attempt = max(stored.get(slot, [0])) + (statuses.get(slot) in FAILURES)
                columns = _run_and_store(folder, slot, attempt, job, runner).columns
                finished.append((job.point, columns))
                statuses[slot] = columns["status"]
                if statuses[slot] in FAILURES:
                    progress.advance(f"{_name(slot, manifest)} failed: {columns['error']}")
                    if fail_fast:
                        break
                elif not job.obstacle:
                    progress.advance()
                    if statuses[slot] in ("unsupported", "unavailable"):
                        refusals.append((statuses[slot], columns["error"]))
    except (KeyboardInterrupt, OSError):
        note(f"Finished trials are kept. Continue with: headrace resume {shlex.quote(str(folder))}")
        raise
    warn_of_results(finished)
    _tell_of_refusals(refusals, statuses.values())
    return Completion(folder, sum(status in FAILURES for status in statuses.values()))


def _tell_of_refusals(reasons: Sequence[tuple[str, str]], statuses: Iterable[str]) -> None:
    """Some limits, such as memory for the static allocator, show only once a trial has begun."""
    if reasons and not {"ok", *FAILURES} & set(statuses):
        raise InputError(f"Nothing can run: {reasons[0][1]}")
    for status, reason in dict(reversed(reasons)).items():
        warn(f"Some trials were {status}: {reason}")


def _is_due(status: str | None, job: Job, retry_failed: bool) -> bool:
    if status is None:
        return True
    if job.obstacle or status == "ok":
        return False
    return retry_failed or status not in FAILURES


def _run_and_store(
    folder: Path, slot: Slot, attempt: int, job: Job, runner: CalibratedRunner | ProgramRunner
) -> Trial:
    started = timestamp()
    outcome = runner.run(job, slot.repeat)
    engine = build_facts()["engine_sha256"]
    trial = Trial(started, engine, job.point, outcome.columns, outcome.details)
    write_trial(folder, slot, attempt, trial)
    return trial


def _name(slot: Slot, manifest: Manifest) -> str:
    point = manifest.points[slot.point]
    keys = " ".join(f"{name}={spell(point[name])}" for name in manifest.axes if name in point)
    return f"Repeat {slot.repeat} of {printable(keys)}" if keys else f"Repeat {slot.repeat}"
