"""Several runs as one frame."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from headrace._errors import InputError
from headrace._messages import counted, note, printable
from headrace._schema.columns import CONDITIONS, TRIAL_FILE
from headrace._schema.identity import place_of
from headrace._schema.programs import is_program
from headrace._store.frame import Slots, frame_of_runs
from headrace._store.manifest import Manifest, read_manifest
from headrace._store.trials import TRIALS, read_trials

RUN = "run"
# Where the plots and the report of several runs go, in the folder of the first.
COMBINED = "combined"


def read_manifests(folders: Sequence[Path]) -> dict[Path, Manifest]:
    """A run that is named twice counts once. Raises InputError unless they can be combined."""
    if not folders:
        raise InputError("The list of runs is empty. Give the folder of at least one.")
    distinct: dict[Path, tuple[Path, Manifest]] = {}
    for folder in folders:
        manifest = read_manifest(folder)
        distinct.setdefault(folder.resolve(), (folder, manifest))
    kinds = {is_program(manifest.points[0]): folder for folder, manifest in distinct.values()}
    if len(kinds) > 1:
        raise InputError(
            f"{kinds[True]} measures a program and {kinds[False]} a workload, which have no main "
            "result in common. Give runs of one kind."
        )
    return dict(distinct.values())


def load_runs(runs: dict[Path, Manifest]) -> pd.DataFrame:
    stored = [(folder, each, read_trials(folder, details=False)) for folder, each in runs.items()]
    trials, remark = combine(stored)
    if remark:
        note(remark)
    return trials


def combine(stored: Sequence[tuple[Path, Manifest, Slots]]) -> tuple[pd.DataFrame, str]:
    """Equal points pool, unless the runs knew other files by one name. A remark says which."""
    trials, runs = frame_of_runs(stored), {folder: manifest for folder, manifest, _ in stored}
    if len(runs) == 1:
        return trials, ""
    if trials["repeats"].nunique() > 1:  # It would keep equal points apart.
        del trials["repeats"]
    versions = {item for manifest in runs.values() for item in manifest.inputs.items()}
    paths = Counter(path for path, _ in versions)
    if changed := [path for path, count in paths.items() if count > 1]:
        names = {str(folder / TRIALS): name for folder, name in names_of(list(runs)).items()}
        folders = (file.rpartition("/")[0] for file in trials[TRIAL_FILE])
        trials.insert(0, RUN, pd.Series([names[each] for each in folders], dtype=object))
        trials.attrs["axes"] = {RUN: list(names.values()), **trials.attrs["axes"]}
        files = printable(", ".join(sorted(changed)))
        return trials, f"The column {RUN} keeps the runs apart, as files differ in them: {files}."
    holders = Counter(
        point
        for _, manifest, slots in stored
        for point in {
            (place_of(manifest.points[slot.point]), *map(trial.columns.get, CONDITIONS))
            for slot, attempts in slots.items()
            for trial in attempts.values()
        }
    )
    shared = sum(count > 1 for count in holders.values())
    return trials, bool(shared) * (
        f"The runs have {counted(shared, 'point')} in common, whose trials are pooled. To set one "
        "run against another, use compare."
    )


def names_of(folders: Sequence[Path]) -> dict[Path, str]:
    """Name each by as few of its path's last parts as tell them apart."""
    paths = {folder: folder.resolve().parts for folder in folders}
    depth = 1
    while len({parts[-depth:] for parts in paths.values()}) < len(set(paths.values())):
        depth += 1
    return {folder: str(Path(*parts[-depth:])) for folder, parts in paths.items()}


def common_plots(runs: dict[Path, Manifest]) -> list[dict[str, object]]:
    """A plot that only some of the experiments ask for may not suit the others' points."""
    first, *others = (manifest.experiment.get("plots") or [] for manifest in runs.values())
    return [plot for plot in first if all(plot in plots for plots in others)]
