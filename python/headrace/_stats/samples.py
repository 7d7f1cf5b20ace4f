"""The trials of one point, and the values that they give of one result."""

import functools
import math
import os
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from headrace._schema.columns import TRIAL_FILE
from headrace._schema.criteria import SUSTAINABLE
from headrace._schema.keys.programs import COMMAND
from headrace._schema.marks import DOUBTS, Doubt
from headrace._stats.intervals import Floats, Ids
from headrace._stats.summary import ESTIMATED, Mask, Points, is_energy, numbers


@dataclass(frozen=True)
class Sample:
    """Each value has its trial's round and `loss`: see `PointTrials.loss`.

    `lacking` counts the ok trials that gave no value, or only an estimate beside measurements.
    """

    values: Floats
    rounds: list[Hashable]
    loss: Floats
    lacking: int = 0
    is_estimate: bool = False

    @property
    def median(self) -> float:
        return float(np.median(self.values)) if len(self.values) else math.nan

    @property
    def sound(self) -> Floats:
        values: Floats = self.values[self.loss == 0]
        return values


class _Columns:
    """Converts each column of a frame once, for all of its points."""

    def __init__(self, frame: pd.DataFrame) -> None:
        def cells(name: str) -> NDArray[Any]:
            if name not in frame:
                return np.full(len(frame), None)
            return np.where(frame[name].isna(), np.array(None), frame[name].to_numpy(dtype=object))

        self.numbers: Callable[[str], Floats] = functools.cache(lambda name: numbers(frame, name))
        self.cells = functools.cache(cells)


@dataclass(frozen=True)
class PointTrials:
    _columns: _Columns
    _rows: Ids

    @classmethod
    def of(cls, rows: Iterable[Mapping[str, Any]]) -> "PointTrials":
        trials = pd.DataFrame(list(rows), dtype=object)
        return cls(_Columns(trials), np.arange(len(trials)))

    def __len__(self) -> int:
        return len(self._rows)

    def numbers(self, name: str) -> Floats:
        return self._columns.numbers(name)[self._rows]

    def cells(self, name: str) -> list[Any]:
        return list(self._columns.cells(name)[self._rows])

    def with_status(self, *statuses: str) -> "PointTrials":
        chosen = [(status or "ok") in statuses for status in self.cells("status")]
        return PointTrials(self._columns, self._rows[np.array(chosen, dtype=bool)])

    @functools.cached_property
    def ok(self) -> "PointTrials":
        return self.with_status("ok")

    @property
    def mode(self) -> str:
        """Return a key of `CRITERIA`. Without the column `rate`, the results tell."""
        if any(self.cells(COMMAND)):
            return "program"
        rate = next(filter(None, self.cells("rate")), None)
        if rate == "sustainable" or np.isfinite(self.numbers(SUSTAINABLE)).any():
            return "sustainable"
        is_paced = rate != "max" if rate else np.isfinite(self.numbers("kept_up")).any()
        return "paced" if is_paced else "max"

    @property
    def missed_rate(self) -> Mask:
        missed: Mask = (self.numbers("kept_up") == 0) | (self.numbers("dropped_tuples") > 0)
        return missed & (self.mode == "paced")

    @property
    def doubts(self) -> list[Doubt]:
        return [doubt for doubt in DOUBTS if doubt.raised_by in self.ok.cells(doubt.column)]

    @property
    def loss(self) -> Floats:
        """0 for a sound trial, the time that a disturbed one lost, and NaN if it was not steady."""
        share = np.nan_to_num(self.numbers("disturbed_share"), nan=1)
        lost = np.where(self.numbers("disturbed") == 1, np.where(share > 0, share, 1), 0)
        return np.where(self.numbers("steady") == 0, np.nan, lost)

    @property
    def rounds(self) -> list[Hashable]:
        """Rows that name no file are taken to be of one run, which is their frame's alone."""
        files, repeats = self.cells(TRIAL_FILE), self.numbers("repeat").tolist()
        runs = (os.path.dirname(file) if file else self._columns for file in files)  # noqa: PTH120
        return list(zip(runs, repeats, strict=True))

    def sample(self, name: str) -> Sample:
        values = self.ok.numbers(name)
        kept = np.isfinite(values) & (values >= 0)
        sources = self.ok.cells("energy_source")
        estimated = np.array([is_energy(name) and each == ESTIMATED for each in sources], bool)
        if (kept & ~estimated).any():
            kept &= ~estimated
        own = PointTrials(self._columns, self.ok._rows[kept])
        lacking = len(values) - len(own)
        return Sample(values[kept], own.rounds, own.loss, lacking, bool(estimated[kept].any()))


def trials_by_point(points: Points) -> list[PointTrials]:
    columns, order = _Columns(points.trials), np.argsort(points.point_of_trial, kind="stable")
    ends = np.cumsum(np.bincount(points.point_of_trial, minlength=len(points.summary)))
    return [PointTrials(columns, rows) for rows in np.split(order, ends)[:-1]]
