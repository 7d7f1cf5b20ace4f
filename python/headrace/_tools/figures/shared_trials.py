"""Finding the trials that figures have in common."""

import io
from collections.abc import Sequence
from contextlib import redirect_stderr, suppress
from pathlib import Path

from headrace._errors import InputError
from headrace._machine.facts import build_facts, machine_facts
from headrace._run.sweep.schedule import Spares, Work, works_of
from headrace._run.trial.conditions import Conditions
from headrace._schema.identity import work_of
from headrace._schema.keys.environment import variables_of
from headrace._store.figure_index import CLAIM_RUNS
from headrace._store.manifest import MANIFEST, read_manifest
from headrace._store.trials import FAILURES, Trial, latest_trials
from headrace._tools.figures.checks import Figure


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


def spare_trials(out: Path | None, figures: Sequence[Figure]) -> Spares:
    """Return the trials in `out` that the figures would run now, under the same conditions."""
    sweeps = [sweep for figure in figures for sweep in figure.sweeps().values()]
    wanted = {work_of(point) for sweep in sweeps for point in sweep.grid.points}
    hashes = {path: digest for sweep in sweeps for path, digest in sweep.hashes.items()}
    machine, engine = machine_facts(), build_facts()["engine_sha256"]
    conditions = Conditions()
    spares: dict[tuple[Work, int], Trial] = {}
    for path in _manifests(out) if out else []:
        # A run that is damaged is none of this command's business, unless it is named.
        with suppress(InputError, IndexError), redirect_stderr(io.StringIO()):
            manifest = read_manifest(path.parent)
            works = works_of(manifest.points)
            if (
                manifest.machine != machine
                or any(hashes.get(name, then) != then for name, then in manifest.inputs.items())
                or wanted.isdisjoint(work for work, _ in works)
            ):
                continue
            for slot, trial in latest_trials(path.parent, details=True).items():
                key = (works[slot.point], slot.repeat)
                status = trial.columns["status"]
                # A failure is shared too, or running the figures one by one would hide it.
                is_wanted = status == "ok" or (status in FAILURES and key not in spares)
                is_alike = not conditions.unlike(trial.columns, variables_of(trial.keys))
                if is_wanted and is_alike and trial.engine_sha256 == engine:
                    spares[key] = trial
    return spares


def _manifests(out: Path) -> list[Path]:
    return sorted([*out.glob(f"*/{MANIFEST}"), *out.glob(f"{CLAIM_RUNS}/*/{MANIFEST}")])
