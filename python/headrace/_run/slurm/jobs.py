"""Submitting the rounds that runs lack, and collecting their trials."""

import functools
import io
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stderr
from dataclasses import replace
from pathlib import Path

from headrace._errors import InputError
from headrace._messages import counted, note, printable, warn
from headrace._run.slurm.commands import nodes_for, require_slurm
from headrace._run.slurm.ledger import Ledger, check_folder
from headrace._run.slurm.node import NODE_FACTS, NODE_HARDWARE, Task, run_round
from headrace._run.slurm.options import Options
from headrace._run.sweep.progress import Progress
from headrace._run.sweep.request import CheckedSweep, stored_jobs
from headrace._run.sweep.runs import Completion, begin_run
from headrace._schema.columns import FAILURES
from headrace._schema.grid import repeats_of
from headrace._schema.keys.goal import goal_keys
from headrace._store.folder import new_folder
from headrace._store.manifest import read_manifest, write_manifest
from headrace._store.trials import TRIALS, Slot, Trial, read_trial, read_trials, trial_path

# Runs that share their rounds, by a name for their jobs.
Groups = Mapping[str, Sequence[Path]]


def refuse_goal(keys: Mapping[str, object]) -> None:
    for name in keys:
        raise InputError(
            f"On Slurm, all rounds are submitted at once, so {name} can add none. Leave it out; "
            "the same sweep with more repeats adds to the run."
        )


def sweep_on_slurm(sweep: CheckedSweep, out: Path | None, options: Options) -> Completion:
    refuse_goal(goal_keys(sweep.grid.experiment))
    require_slurm()
    check_folder(out or Path())
    nodes_for(options)
    folder = out or new_folder()
    begin_run(sweep, folder)
    return _complete_run(folder, options, retry_failed=False)


def resume_on_slurm(folder: Path, changes: Options, *, retry_failed: bool) -> Completion:
    stored_jobs(read_manifest(folder))  # What a node would refuse is refused now.
    return _complete_run(folder, changes, retry_failed=retry_failed)


def _complete_run(folder: Path, options: Options, *, retry_failed: bool) -> Completion:
    lost = complete(folder, {"round": [folder]}, options, retry_failed=retry_failed)
    failed = sum(trial.columns["status"] in FAILURES for trial in _latest(folder).values())
    return Completion(folder, failed + lost)


def complete(
    folder: Path,
    groups: Groups,
    options: Options,
    *,
    retry_failed: bool,
    other_tasks: Callable[[], list[Task]] = list,
) -> int:
    """Wait for the folder's jobs, submit what is still missing, and wait again.

    Return the number of trials that even then are missing.
    """
    require_slurm()
    runs = [run for group in groups.values() for run in group]
    again = f"headrace resume {shlex.quote(str(folder))}"
    with Ledger.of(folder, options) as ledger:
        try:
            if ledger.is_busy():
                note(f"Waiting for the jobs named {ledger.job_name}.")
                _wait(ledger, runs, retry_failed=False)
            if tasks := [*_rounds(groups, retry_failed=retry_failed), *other_tasks()]:
                ledger.submit(tasks)
                note(f"They go on if this command ends. Collect them with: {again}")
                _wait(ledger, runs, retry_failed=retry_failed)
        except (KeyboardInterrupt, OSError):
            stop = f"scancel --name {ledger.job_name}"
            note(f"The jobs go on. Collect them with `{again}`, or stop them with `{stop}`.")
            raise
        for error in ledger.errors(tasks):
            warn(printable(f"A job stopped: {error}", keep="\n"))
    for run in runs:
        _describe_nodes(run)
    if lost := sum(len(_missing(run, retry_failed=False)) for run in runs):
        warn(
            f"The jobs ended without {counted(lost, 'trial')}: they were cancelled, ran out of "
            f"time or lost their node. See {folder / 'slurm' / 'logs'}, and submit the rest with: "
            f"{again}"
        )
    return lost


def _stored(run: Path) -> dict[Slot, dict[int, Trial]]:
    with redirect_stderr(io.StringIO()):  # Damaged files count as missing.
        return read_trials(run, details=False)


def _latest(run: Path) -> dict[Slot, Trial]:
    return {slot: attempts[max(attempts)] for slot, attempts in _stored(run).items()}


def _missing(run: Path, *, retry_failed: bool) -> list[Slot]:
    retried = (*FAILURES, "unavailable") if retry_failed else ()
    done = {slot for slot, trial in _latest(run).items() if trial.columns["status"] not in retried}
    points = enumerate(read_manifest(run).points)
    slots = (Slot(index, repeat) for index, point in points for repeat in range(repeats_of(point)))
    return [slot for slot in slots if slot not in done]


def _rounds(groups: Groups, *, retry_failed: bool) -> list[Task]:
    tasks = []
    for name, runs in groups.items():
        due = {slot.repeat for run in runs for slot in _missing(run, retry_failed=retry_failed)}
        folders, rounds = [run.resolve() for run in runs], max(due, default=0) + 1
        tasks += [
            Task(
                f"{name}-{repeat}",
                functools.partial(run_round, folders, repeat, rounds, retry_failed),
            )
            for repeat in sorted(due)
        ]
    return tasks


def _wait(ledger: Ledger, runs: Sequence[Path], *, retry_failed: bool) -> None:
    def files() -> int:
        names = "*.json" if retry_failed else "*-0.json"  # Links and retries are not counted.
        return sum(len(list((run / TRIALS).glob(names))) for run in runs)

    seen = files()

    def look() -> None:
        nonlocal seen
        for _ in range(min(files(), end) - seen):
            seen += 1
            progress.advance()

    end = seen + sum(len(_missing(run, retry_failed=retry_failed)) for run in runs)
    with Progress(end - seen) as progress:
        ledger.wait(look)


def _describe_nodes(run: Path) -> None:
    """A run that never saw the submitting machine is described by its first node."""
    stored = _stored(run)
    if stored and all(each[max(each)].columns.get(NODE_HARDWARE) for each in stored.values()):
        slot = min(stored)
        first = read_trial(trial_path(run, slot, max(stored[slot])))
        if facts := first.details.get(NODE_FACTS):
            write_manifest(run, replace(read_manifest(run), machine=facts))
