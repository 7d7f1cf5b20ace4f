"""A stored run, as the parts of a page need it."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from headrace._analysis.keys import NULL
from headrace._analysis.summary import Mask, Points, group_trials, texts
from headrace._analysis.values import show_setting
from headrace._config.grid import VARIANT, repeats_of
from headrace._config.programs import is_program
from headrace._report.privacy import shareable, typed_text
from headrace._results.frame import load_frame
from headrace._results.manifest import Manifest, read_manifest
from headrace._results.trials import TRIAL_FILE, read_trial

_ENGINE = re.compile(rb'"engine_sha256": "(\w+)"')


@dataclass(frozen=True)
class StoredRun:
    manifest: Manifest
    trials: pd.DataFrame

    @functools.cached_property
    def points(self) -> Points:
        return group_trials(self.trials)

    @functools.cached_property
    def ok(self) -> Mask:
        is_ok: Mask = texts(self.trials, "status") == "ok"
        return is_ok

    @functools.cached_property
    def _typed(self) -> str:
        return typed_text(self.manifest.points)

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

    def engines(self) -> set[str]:
        """Return the hashes of the builds that made the ok trials."""
        return set(map(_engine_of, texts(self.trials, TRIAL_FILE)[self.ok]))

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
    return StoredRun(read_manifest(folder), load_frame(folder))


def _engine_of(path: str) -> str:
    # The hash is near the start, and parsing every histogram again would double a report's time.
    with Path(path).open("rb") as file:
        found = _ENGINE.search(file.read(256))
    return found[1].decode() if found else str(read_trial(Path(path)).engine_sha256)
