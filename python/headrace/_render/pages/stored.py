"""A stored run, as the parts of a page need it."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from headrace._render.pages.privacy import shareable
from headrace._schema.columns import TRIAL_FILE
from headrace._schema.grid import VARIANT, repeats_of
from headrace._schema.programs import is_program
from headrace._stats.keys import NULL
from headrace._stats.summary import Mask, Points, counted_trials, group_trials, texts
from headrace._stats.values import show_setting
from headrace._store.frame import frame_of
from headrace._store.manifest import Manifest, read_manifest
from headrace._store.trials import read_trials


@dataclass(frozen=True)
class StoredRun:
    manifest: Manifest
    trials: pd.DataFrame  # Those that count.
    engines: set[str]  # The hashes of the builds that made the ok trials.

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
    def planned(self) -> int:
        return sum(map(repeats_of, self.manifest.points))

    @property
    def missing(self) -> int:
        """A trial that was tried again has several files, which differ in their last number."""
        slots = {path.rpartition("-")[0] for path in texts(self.trials, TRIAL_FILE)}
        return max(self.planned - len(slots), 0)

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


def read_run(folder: Path) -> StoredRun:
    manifest, slots = read_manifest(folder), read_trials(folder, details=False)
    engines = {
        str(trial.engine_sha256)
        for attempts in slots.values()
        for trial in attempts.values()
        if trial.columns["status"] == "ok"
    }
    return StoredRun(manifest, counted_trials(frame_of(folder, manifest, slots)), engines)
