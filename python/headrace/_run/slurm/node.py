"""What runs on a node."""

import os
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from headrace._errors import InputError
from headrace._files import write_atomically
from headrace._machine.facts import machine_facts
from headrace._messages import counted
from headrace._run.sweep.request import stored_jobs
from headrace._run.sweep.rounds import run_due
from headrace._run.sweep.schedule import Run, schedule
from headrace._schema.columns import FAILURES
from headrace._stats.units import show_quantity
from headrace._store.folder import adding_trials_to
from headrace._store.manifest import read_manifest
from headrace._store.trials import Trial

NODE_FACTS = "machine"
NODE_HARDWARE = "node_hardware"
# Slurm signals a job's processes one by one, so a trial may die of that before we hear of it.
_SECONDS_FOR_A_SIGNAL = 2


@dataclass(frozen=True)
class Task:
    """One job of an array. `work` must survive pickling."""

    name: str
    work: Callable[[], None]

    def node_file(self, ledger: Path) -> Path:
        return ledger / f"{self.name}.node"

    def error_file(self, ledger: Path) -> Path:
        return ledger / f"{self.name}.error"

    def run(self, ledger: Path) -> None:
        # submitit would ignore the first, and ask for a requeue on the second.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        signal.signal(signal.SIGUSR2, lambda *_: None)
        write_atomically(self.node_file(ledger), os.environ.get("SLURMD_NODENAME", ""))
        try:
            self.work()
        except (InputError, OSError) as error:
            write_atomically(self.error_file(ledger), str(error))
            raise


def run_round(folders: Sequence[Path], repeat: int, rounds: int, retry_failed: bool) -> None:
    """Run what is missing of one repeat of these runs, while others may run any below `rounds`."""
    with ExitStack() as stack:
        runs = []
        for folder in folders:
            stack.enter_context(adding_trials_to(folder))
            manifest = read_manifest(folder)
            runs.append(Run.read(folder, manifest, stored_jobs(manifest)))
        due = [each for each in schedule(runs, retry_failed=retry_failed) if each.repeat == repeat]
        run_due(runs, due, amend=_with_hardware, lane=(repeat, rounds))


def _with_hardware(trial: Trial) -> Trial:
    if trial.columns["status"] in FAILURES:
        time.sleep(_SECONDS_FOR_A_SIGNAL)
    facts = machine_facts()
    memory = show_quantity(facts["memory_bytes"], "B")
    parts = [facts["cpu"] or facts["architecture"], counted(facts["usable_cores"], "CPU"), memory]
    return replace(
        trial,
        columns=trial.columns | {NODE_HARDWARE: ", ".join(parts)},
        details=trial.details | {NODE_FACTS: facts},
    )
