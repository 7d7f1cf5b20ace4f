"""What claims are judged on, and the numbers that they take from it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from headrace._run.profilers.results import Profile
from headrace._schema.columns import (
    CONDITIONS,
    HOURS_IN_DAY,
    THROUGHPUT,
    TIME,
    TRIAL_FILE,
    find_metric,
)
from headrace._schema.identity import Identity, work_of
from headrace._schema.marks import DISTURBED, DOUBTS
from headrace._schema.metrics import Metric
from headrace._schema.values import Point
from headrace._stats.gate import shortcomings
from headrace._stats.intervals import Floats
from headrace._stats.samples import PointTrials, Sample
from headrace._store.details import read_samples
from headrace._store.figure_index import STAND_IN, Finding
from headrace._store.trials import own_attempt, read_trials, trial_path
from headrace._tools.figures.claims.claim import Hours

# A count of zero has no logarithm.
_LEAST_COUNT = 0.5
UNSOUND = "the trials were disturbed, or not steady"


class NoEvidenceError(Exception):
    """Why a question cannot be answered here."""


@dataclass(frozen=True)
class Evidence:
    """`profile` is that of a figure which is one, or the reason why it has none."""

    trials: Mapping[Identity, PointTrials]
    profile: Profile | str | None = None

    def ok_trials(self, point: Point) -> PointTrials:
        if not (trials := self.trials.get(work_of(point))):
            raise NoEvidenceError("a point was not run here")
        if not trials.ok:
            raise NoEvidenceError(shortcomings(trials)[0].text)
        require_alike([trials.ok], *CONDITIONS)
        return trials.ok


def require_alike(points: Sequence[PointTrials], *names: str) -> None:
    for name in names:
        if len({cell for trials in points for cell in trials.cells(name)}) > 1:
            raise NoEvidenceError(f"the trials differ in their {name}, so they cannot be pooled")


def marks_of(points: Sequence[PointTrials]) -> list[str]:
    marks = [STAND_IN] * any(any(trials.cells("stand_in_for")) for trials in points)
    return marks + [doubt.word for doubt in DOUBTS if any(doubt in each.doubts for each in points)]


def trials_by_work(runs: Iterable[Path]) -> dict[Identity, PointTrials]:
    """Two variants with the same keys can hold copies of one trial, which counts once."""
    found: dict[Identity, dict[tuple[int, str], dict[str, Any]]] = {}
    for run in runs:
        for slot, attempts in read_trials(run, details=False).items():
            own = attempts[own_attempt(attempts)]
            for attempt, trial in attempts.items():
                is_spoilt = DISTURBED.is_on(trial.columns) and not DISTURBED.is_on(own.columns)
                is_link = trial.columns.get("link") and trial.columns["status"] == "ok"
                if trial is own or (is_link and not is_spoilt):
                    file = {TRIAL_FILE: str(trial_path(run, slot, attempt))}
                    row = trial.keys | trial.columns | file
                    found.setdefault(work_of(trial.keys), {})[slot.repeat, trial.started] = row
    # A figure's points run in the same groups, whichever of its runs holds them.
    points = PointTrials.of_each([list(rows.values()) for rows in found.values()])
    return dict(zip(found, points, strict=True))


@dataclass(frozen=True)
class Answer:
    """A claim can hold without the finding only if it `can_be_left_out`."""

    finding: Finding
    marks: Sequence[str] = ()
    can_be_left_out: bool = False


@dataclass(frozen=True)
class Measure:
    """A number that each trial gives. A time from a disturbed trial is unsound, unless trusted."""

    metric: str
    per: str | None
    hours: Hours | None
    trusts_all: bool = False

    @property
    def label(self) -> str:
        name = " per ".join(metric.label for metric in self._metrics)
        return f"{name} in hours {self.hours[0]:g}-{self.hours[1]:g}" if self.hours else name

    @property
    def unit(self) -> str:
        return "" if self.per else self._metrics[0].unit

    @property
    def is_energy(self) -> bool:
        return any(metric.group == "energy" for metric in self._metrics)

    @property
    def _metrics(self) -> list[Metric]:
        return [
            metric for name in (self.metric, self.per) if name and (metric := find_metric(name))
        ]

    def sample(self, trials: PointTrials) -> Sample:
        columns = []
        for metric in self._metrics:
            column = self._values(trials, metric.name)
            column = np.maximum(column, _LEAST_COUNT) if metric.kind == "count" else column
            if np.isnan(column).all():
                raise NoEvidenceError(f"{metric.name} was not measured")
            if (column <= 0).any():
                raise NoEvidenceError(f"{metric.name} was 0 in a trial, which gives no ratio")
            columns.append(column)
        values: Floats = columns[0] / columns[1] if self.per else columns[0]
        if not (known := ~np.isnan(values)).any():
            raise NoEvidenceError(f"no trial has both {self.metric} and {self.per}")
        groups = list(compress(trials.groups, known))
        is_timed = any(metric.kind == "number" for metric in self._metrics)
        # NaN also keeps out the pairs that were disturbed alike, which other ratios count.
        loss = np.where((trials.loss != 0) & (is_timed and not self.trusts_all), np.nan, 0)
        lacking = int((~known).sum())
        return Sample(
            values[known], groups, loss[known], lacking, links=lambda: self._links(trials)
        )

    def _links(self, trials: PointTrials) -> Iterator[Sample]:
        for link in trials.links:
            with suppress(NoEvidenceError):
                yield self.sample(link.ok)

    def _values(self, trials: PointTrials, name: str) -> Floats:
        if self.hours is None:
            return trials.numbers(name)
        if name == "tuples_per_j":
            power = self._values(trials, "power_w")
            return self._values(trials, THROUGHPUT) / np.where(power == 0, np.nan, power)
        days = zip(trials.cells(TRIAL_FILE), trials.cells("duration"), strict=True)
        return np.array([_mean_in(self.hours, name, file, day_s) for file, day_s in days])


def _mean_in(hours: Hours, name: str, file: str, day_s: float | None) -> float:
    samples = read_samples(file)
    # A sample is stamped with its end, and counts for the share of it that lies in the hours.
    ends = np.append(0, samples[TIME])
    weights = np.diff(np.clip(ends * HOURS_IN_DAY / (day_s or ends[-1] or 1), *hours))
    values = samples[name].to_numpy()
    known = np.isfinite(values) & (weights > 0)
    return float(np.average(values[known], weights=weights[known])) if known.any() else np.nan
