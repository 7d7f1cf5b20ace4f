"""A stored run, as the parts of a page need it."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from headrace._render.pages.privacy import shareable
from headrace._schema.grid import VARIANT, repeats_of
from headrace._schema.identity import place_of
from headrace._schema.programs import is_program
from headrace._stats.gate import missing_trials
from headrace._stats.keys import NULL
from headrace._stats.summary import Mask, Points, counted_trials, group_trials, texts
from headrace._stats.values import show_setting
from headrace._store.combined import combine, common_plots, names_of, read_manifests
from headrace._store.frame import Slots, frame_of
from headrace._store.manifest import Manifest
from headrace._store.trials import read_trials


@dataclass(frozen=True)
class StoredRun:
    """It may stand for several, its `parts`, and then has a `remark` on how they were joined."""

    manifest: Manifest
    trials: pd.DataFrame  # Those that count.
    engines: set[str] = field(default_factory=set)  # The hashes of the ok trials' builds.
    parts: dict[str, "StoredRun"] = field(default_factory=dict)
    remark: str = ""

    @functools.cached_property
    def points(self) -> Points:
        return group_trials(self.trials)

    @functools.cached_property
    def ok(self) -> Mask:
        is_ok: Mask = texts(self.trials, "status") == "ok"
        return is_ok

    @functools.cached_property
    def _typed(self) -> str:
        values = (value for point in self.manifest.points for value in point.values())
        return "\n".join({str(value) for value in values if isinstance(value, str | tuple)})

    @property
    def is_program(self) -> bool:
        return any(map(is_program, self.manifest.points[:1]))

    @property
    def plotted(self) -> list[str]:
        """The results that its experiment's plots name."""
        plots = self.manifest.experiment.get("plots") or []
        return [str(plot["y"]) for plot in plots if isinstance(plot, dict) and "y" in plot]

    @property
    def runs(self) -> dict[str, "StoredRun"]:
        """Each by its name, which a lone run does not need."""
        return self.parts or {"": self}

    @property
    def planned(self) -> int:
        return sum(repeats_of(point) for run in self.runs.values() for point in run.manifest.points)

    @property
    def missing(self) -> int:
        return sum(missing_trials(run.manifest.points, run.trials) for run in self.runs.values())

    def label(self, point: int, names: Iterable[str] | None = None) -> str:
        """Name a point by these keys, or by all that tell it from the others."""
        keys = self.points.keys
        return " ".join(
            f"{name}=" * (name != VARIANT) + show_setting(name, keys[name].value(point))
            for name in (self.points.axes if names is None else names)
            if keys[name].codes[point] != NULL
        )

    def shareable(self, message: str) -> str:
        return shareable(message, self._typed)


def read_run(*folders: Path) -> StoredRun:
    manifests = read_manifests(folders)
    stored = [(each, manifests[each], read_trials(each, details=False)) for each in manifests]
    names = names_of(list(manifests))
    parts = {names[each[0]]: _one_run(*each) for each in stored}
    if len(parts) == 1:
        return parts.popitem()[1]
    trials, remark = combine(stored)
    engines = {engine for part in parts.values() for engine in part.engines}
    return StoredRun(_joined(manifests, trials), counted_trials(trials), engines, parts, remark)


def _one_run(folder: Path, manifest: Manifest, slots: Slots) -> StoredRun:
    engines = {
        str(trial.engine_sha256)
        for attempts in slots.values()
        for trial in attempts.values()
        if trial.columns["status"] == "ok"
    }
    return StoredRun(manifest, counted_trials(frame_of(folder, manifest, slots)), engines)


def _joined(runs: dict[Path, Manifest], trials: pd.DataFrame) -> Manifest:
    """It sets what all of the runs set. A fact in which they differ is a list of their values."""
    manifests = list(runs.values())
    first, *others = (each.experiment.get("set", {}) for each in manifests)
    fixed = {name: first[name] for name in first if all(o.get(name) == first[name] for o in others)}
    points = {place_of(point): point for each in manifests for point in each.points}
    return replace(
        manifests[0],
        machine=_all_facts([each.machine for each in manifests]),
        build=_all_facts([each.build for each in manifests]),
        experiment={"set": fixed, "plots": common_plots(runs)},
        axes=trials.attrs["axes"],
        variant_keys=trials.attrs["variant_keys"],
        points=list(points.values()),
    )


def _all_facts(facts: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    values = {name: [each.get(name) for each in facts] for own in facts for name in own}
    return {
        name: each[0] if each.count(each[0]) == len(each) else each for name, each in values.items()
    }
