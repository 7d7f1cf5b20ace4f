"""The trials of one point, and the values that they give of one result."""

import functools
import math
import statistics
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from headrace._schema.columns import TRIAL_FILE
from headrace._schema.criteria import SUSTAINABLE
from headrace._schema.keys.programs import COMMAND
from headrace._schema.marks import DOUBTS, Doubt
from headrace._stats.intervals import Floats, Ids
from headrace._stats.summary import ESTIMATED, Mask, Points, group_trials, is_energy, numbers


@dataclass(frozen=True, eq=False)
class Sample:
    """Each value has its trial's group, or None, and its `loss`: see `PointTrials.loss`.

    `lacking` counts the ok trials that gave no value, or only an estimate beside measurements.
    `links` gives the samples through which this one may be paired with those of other groups.
    """

    values: Floats
    groups: Sequence[Hashable]
    loss: Floats
    lacking: int = 0
    is_estimate: bool = False
    links: Callable[[], Iterable["Sample"]] = tuple

    @functools.cached_property
    def median(self) -> float:
        return float(statistics.median(self.values.tolist())) if len(self.values) else math.nan

    @functools.cached_property
    def sound(self) -> Floats:
        values: Floats = self.values[self.loss == 0]
        return values

    @functools.cached_property
    def varies(self) -> bool:
        return len(set(self.values.tolist())) > 1

    @functools.cached_property
    def by_group(self) -> dict[Hashable, tuple[float, float]]:
        """Each group's logarithm and loss. A zero has no logarithm, and must not be passed over."""
        if not self.values.all():
            return {}
        trials = zip(self.groups, np.log(self.values).tolist(), self.loss.tolist(), strict=True)
        return {group: (log, loss) for group, log, loss in trials if group is not None}


class Run:
    """What the points of a frame share. Unless it `is_one` run, their files tell which is whose."""

    def __init__(
        self, frame: pd.DataFrame, point_of_trial: Ids, count: int, *, is_one: bool = False
    ) -> None:
        def cells(name: str) -> NDArray[Any]:
            if name not in frame:
                return np.full(len(frame), None)
            return np.where(frame[name].isna(), np.array(None), frame[name].to_numpy(dtype=object))

        self.numbers: Callable[[str], Floats] = functools.cache(lambda name: numbers(frame, name))
        self.cells, self.counted = functools.cache(cells), functools.cache(self._counted)
        self.columns = list(frame.columns)
        self.point_of_trial, self._is_one = point_of_trial, is_one
        ends = np.cumsum(np.bincount(point_of_trial, minlength=count))
        rows = np.split(np.argsort(point_of_trial, kind="stable"), ends)[:-1]
        self.points = [PointTrials(self, each) for each in rows]

    def _counted(self, name: str) -> Mask:
        """Say which trials give a value. An estimate does not, where its point has measurements."""
        values, status = self.numbers(name), self.cells("status")
        kept: Mask = np.isfinite(values) & (values >= 0) & ((status == "ok") | pd.isna(status))
        if is_energy(name):
            measured = kept & (self.cells("energy_source") != ESTIMATED)
            kept &= measured | ~np.isin(self.point_of_trial, self.point_of_trial[measured])
        return kept

    @functools.cached_property
    def groups(self) -> list[Hashable]:
        """Name each ok trial's group. Rows that name no file are of a run that is this frame's."""
        group = self.numbers("group")
        # Where a run began without groups, a repeat stands in, and must not meet a later group.
        numbered = np.where(np.isnan(group), -1 - self.numbers("repeat"), group).tolist()
        files = [None] * len(group) if self._is_one else self.cells(TRIAL_FILE)
        runs = (str(file).rpartition("/")[0] if file else self for file in files)
        names: list[Hashable] = []
        seen: Counter[Hashable] = Counter()
        for point, run, number, status in zip(
            self.point_of_trial.tolist(), runs, numbered, self.cells("status"), strict=True
        ):
            if math.isnan(number) or status not in ("ok", None):
                names.append(None)
                continue
            # Runs that were joined without their files give a point several trials of one number.
            names.append((run, number, seen[point, run, number]))
            seen[point, run, number] += 1
        return names

    @functools.cached_property
    def link_of_group(self) -> dict[Hashable, int]:
        """A link stands in several groups of a round, so it is the member with the most trials."""
        members = zip(self.groups, self.point_of_trial.tolist(), strict=True)
        grouped = [(group, point) for group, point in members if group is not None]
        trials = Counter(point for _, point in grouped)
        return dict(sorted(grouped, key=lambda member: (trials[member[1]], -member[1])))


@dataclass(frozen=True, eq=False)
class PointTrials:
    _run: Run
    rows: Ids
    _samples: dict[str, Sample] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: Iterable[Mapping[str, Any]]) -> "PointTrials":
        trials = pd.DataFrame(list(rows), dtype=object)
        return Run(trials, np.zeros(len(trials), np.intp), 1).points[0]

    @staticmethod
    def of_each(points: Sequence[Sequence[Mapping[str, Any]]]) -> list["PointTrials"]:
        """Take the rows of several points as those of one run, whatever files they name."""
        trials = pd.DataFrame([row for rows in points for row in rows], dtype=object)
        point_of_trial = np.repeat(np.arange(len(points)), [len(rows) for rows in points])
        return Run(trials, point_of_trial, len(points), is_one=True).points

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def columns(self) -> list[str]:
        """Those of their frame, which declare what a program prints."""
        return self._run.columns

    def numbers(self, name: str) -> Floats:
        return self._run.numbers(name)[self.rows]

    def cells(self, name: str) -> list[Any]:
        return list(self._run.cells(name)[self.rows])

    def with_status(self, *statuses: str) -> "PointTrials":
        chosen = [(status or "ok") in statuses for status in self.cells("status")]
        return PointTrials(self._run, self.rows[np.array(chosen, dtype=bool)])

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
    def groups(self) -> list[Hashable]:
        """The trials that share one of these were measured side by side."""
        return [self._run.groups[row] for row in self.rows.tolist()]

    @functools.cached_property
    def links(self) -> list["PointTrials"]:
        """The links of its groups, and those of theirs."""
        found: dict[int, PointTrials] = {}
        for trials in (queue := [self]):
            for link in dict.fromkeys(map(self._run.link_of_group.get, trials.groups)):
                if link is not None and link not in found:
                    found[link] = self._run.points[link]
                    queue.append(found[link])
        return list(found.values())

    def sample(self, name: str) -> Sample:
        if name not in self._samples:
            self._samples[name] = self._sample(name)
        return self._samples[name]

    def _sample(self, name: str) -> Sample:
        own = PointTrials(self._run, self.rows[self._run.counted(name)[self.rows]])
        lacking = len(self.ok) - len(own)
        is_estimate = is_energy(name) and ESTIMATED in own.cells("energy_source")

        def links() -> list[Sample]:
            return [link.sample(name) for link in self.links]

        return Sample(own.numbers(name), own.groups, own.loss, lacking, is_estimate, links)


def trials_by_point(points: Points) -> list[PointTrials]:
    return run_of(points).points


def run_of(points: Points, others: pd.DataFrame | None = None) -> Run:
    """The points of `others`, which are further trials of the run, come last."""
    count = len(points.summary)
    if others is None or others.empty:
        return Run(points.trials, points.point_of_trial, count)
    rest = group_trials(others)
    point_of_trial = np.append(points.point_of_trial, rest.point_of_trial + count)
    return Run(pd.concat([points.trials, rest.trials]), point_of_trial, count + len(rest.summary))
