"""Finding the trials that figures have in common."""

import io
from collections.abc import Sequence
from contextlib import redirect_stderr, suppress
from dataclasses import replace
from pathlib import Path

from headrace._errors import InputError
from headrace._machine.facts import build_facts, machine_facts
from headrace._run.sweep.schedule import Due, Run, Work, schedule, works_of
from headrace._run.trial.conditions import Conditions
from headrace._schema.columns import FAILURES
from headrace._schema.identity import work_of
from headrace._schema.keys.environment import variables_of
from headrace._store.figure_index import CLAIM_RUNS
from headrace._store.manifest import MANIFEST, read_manifest
from headrace._store.trials import Trial, own_attempt, read_trial, read_trials, trial_path
from headrace._tools.figures.figure import Figure


def families(figures: Sequence[Figure]) -> list[list[Figure]]:
    """Group the figures that share points, directly or through others. The order is kept."""
    leader = list(range(len(figures)))
    first_holder: dict[object, int] = {}
    for index, figure in enumerate(figures):
        for sweep in figure.sweeps().values():
            for point in sweep.grid.points:
                joined = {leader[index], leader[first_holder.setdefault(work_of(point), index)]}
                leader = [min(joined) if each in joined else each for each in leader]
    groups: dict[int, list[Figure]] = {}
    for figure, group in zip(figures, leader, strict=True):
        groups.setdefault(group, []).append(figure)
    return list(groups.values())


def due_trials(
    runs: Sequence[Run], figures: Sequence[Figure], out: Path | None, *, retry_failed: bool = False
) -> list[Due]:
    """Schedule the figures' runs. A trial that `out` holds elsewhere need not run again."""
    due = schedule(runs, retry_failed=retry_failed)
    if retry_failed or not (due and out):
        return due
    works = {run: works_of([job.point for job in run.jobs]) for run in runs}
    wanted = [
        (works[run][slot.point], slot.repeat) for run, slot in (each.places[0] for each in due)
    ]
    spares = _spare_trials(set(wanted), figures, out)
    return [replace(each, spare=spares.get(key)) for each, key in zip(due, wanted, strict=True)]


def _spare_trials(
    wanted: set[tuple[Work, int]], figures: Sequence[Figure], out: Path
) -> dict[tuple[Work, int], Trial]:
    """Find those that ran as they would now, under the same conditions."""
    sweeps = [sweep for figure in figures for sweep in figure.sweeps().values()]
    hashes = {path: digest for sweep in sweeps for path, digest in sweep.hashes.items()}
    machine, engine = machine_facts(), build_facts()["engine_sha256"]
    conditions = Conditions()
    spares: dict[tuple[Work, int], Trial] = {}
    for path in sorted([*out.glob(f"*/{MANIFEST}"), *out.glob(f"{CLAIM_RUNS}/*/{MANIFEST}")]):
        # A run that is damaged is none of this command's business, unless it is named.
        with suppress(InputError, IndexError), redirect_stderr(io.StringIO()):
            manifest = read_manifest(path.parent)
            works = works_of(manifest.points)
            if (
                manifest.machine != machine
                or any(hashes.get(name, then) != then for name, then in manifest.inputs.items())
                or {work for work, _ in wanted}.isdisjoint(works)
            ):
                continue
            for slot, attempts in read_trials(path.parent, details=False).items():
                attempt = own_attempt(attempts)
                key, trial = (works[slot.point], slot.repeat), attempts[attempt]
                status = trial.columns["status"]
                # A failure is shared too, or running the figures one by one would hide it.
                is_usable = status == "ok" or (status in FAILURES and key not in spares)
                is_alike = not conditions.unlike(trial.columns, variables_of(trial.keys))
                if key in wanted and is_usable and is_alike and trial.engine_sha256 == engine:
                    whole = read_trial(trial_path(path.parent, slot, attempt))
                    # It gets a new number when it is stored, as do the others of its group.
                    group = {"group": (path, trial.columns.get("group"))}
                    spares[key] = replace(whole, columns=trial.columns | group)
    return spares
