"""What claims are judged on, and the numbers that they take from it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd

from headrace._schema.columns import CONDITIONS, THROUGHPUT, TIME, find_metric
from headrace._schema.identity import Identity, work_of
from headrace._schema.metrics import HIGH_STEAL, Metric
from headrace._schema.values import Point
from headrace._stats.intervals import Floats
from headrace._stats.samples import PointTrials, Sample
from headrace._store.figure_index import Finding
from headrace._store.trials import FAILURES, Trial, latest_trials
from headrace._tools.figures.claims.claim import HOURS_IN_DAY, Hours

if TYPE_CHECKING:
    from headrace._run.profilers.results import Profile

# A count of zero has no logarithm.
_LEAST_COUNT = 0.5


class NoEvidenceError(Exception):
    """Why a question cannot be answered here."""


@dataclass(frozen=True)
class Evidence:
    """`profile` is that of a figure which is one, or the reason why it has none."""

    trials: Mapping[Identity, list[Trial]]
    profile: "Profile | str | None" = None

    def has_failures(self, point: Point) -> bool:
        trials = self.trials.get(work_of(point), [])
        return any(trial.columns["status"] in FAILURES for trial in trials)

    def ok_trials(self, point: Point) -> list[Trial]:
        trials = self.trials.get(work_of(point), [])
        if ok := [trial for trial in trials if trial.columns["status"] == "ok"]:
            require_alike(ok, *CONDITIONS)
            return ok
        if not trials:
            raise NoEvidenceError("a point has no stored trial")
        outcomes = Counter((trial.columns["status"], trial.columns["error"]) for trial in trials)
        (status, error), _ = outcomes.most_common(1)[0]
        # A remedy follows the first sentence, and the run's own warning has given it.
        reason = str(error).partition(". ")[0]
        raise NoEvidenceError(f"every trial failed: {reason}" if status in FAILURES else reason)


def require_alike(trials: list[Trial], *names: str) -> None:
    for name in names:
        if len({trial.columns.get(name) for trial in trials}) > 1:
            raise NoEvidenceError(f"the trials differ in their {name}, so they cannot be pooled")


def has_high_steal(trials: Iterable[Mapping[str, Any]]) -> bool:
    shares = [trial.get("steal_share") or 0 for trial in trials]
    return bool(sum(shares) > HIGH_STEAL * len(shares))


def trials_by_work(runs: Iterable[Path]) -> dict[Identity, list[Trial]]:
    """Two variants with the same keys can hold copies of one trial, which counts once."""
    found: dict[Identity, dict[tuple[int, str], Trial]] = {}
    for run in runs:
        for slot, trial in latest_trials(run, details=True).items():
            found.setdefault(work_of(trial.keys), {})[slot.repeat, trial.started] = trial
    return {work: list(trials.values()) for work, trials in found.items()}


@dataclass(frozen=True)
class Answer:
    """A claim can hold without the finding only if it `can_be_left_out`."""

    finding: Finding
    marks: tuple[str, ...] = ()
    can_be_left_out: bool = True


class Question(Protocol):
    """One thing that must be true for a claim to hold."""

    @property
    def points(self) -> list[Point]:
        """Those that must be run."""

    def answer(self, evidence: Evidence, questions: int) -> Answer:
        """`questions` is the number of the claim's, by which a refuting interval is widened."""


@dataclass(frozen=True)
class Measure:
    """A number that each trial gives."""

    metric: str
    per: str | None
    hours: Hours | None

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

    def sample(self, trials: list[Trial]) -> Sample:
        columns = []
        for metric in self._metrics:
            column = np.array([self._value(trial, metric.name) for trial in trials], dtype=float)
            column = np.maximum(column, _LEAST_COUNT) if metric.kind == "count" else column
            if np.isnan(column).all():
                raise NoEvidenceError(f"{metric.name} was not measured")
            if (column <= 0).any():
                raise NoEvidenceError(f"{metric.name} was 0 in a trial, which gives no ratio")
            columns.append(column)
        values: Floats = columns[0] / columns[1] if self.per else columns[0]
        if np.isnan(values).all():
            raise NoEvidenceError(f"no trial has both {self.metric} and {self.per}")
        known = ~np.isnan(values)
        own = PointTrials.of(pd.DataFrame([trial.columns for trial in trials])[known])
        # A figure's points run in the same rounds, whichever of its runs holds them.
        rounds = own.numbers("repeat").tolist()
        is_timed = any(metric.kind == "number" for metric in self._metrics)
        loss = own.loss if is_timed else np.zeros(len(own))
        return Sample(values[known], rounds, loss, lacking=int((~known).sum()))

    def _value(self, trial: Trial, name: str) -> float | None:
        if self.hours is None:
            return trial.columns.get(name)
        if name == "tuples_per_j":
            rate, power = self._value(trial, THROUGHPUT), self._value(trial, "power_w")
            return rate / power if rate is not None and power else None
        samples = trial.details.get("timeline") or {}
        if name not in samples or not samples.get(TIME):
            return None
        # A sample is stamped with its end, and counts for the share of it that lies in the hours.
        day_s = trial.keys.get("duration") or samples[TIME][-1]
        edges = np.clip(np.append(0, samples[TIME]) * HOURS_IN_DAY / day_s, *self.hours)
        values, weights = np.array(samples[name], dtype=float), np.diff(edges)
        known = np.isfinite(values) & (weights > 0)
        return float(np.average(values[known], weights=weights[known])) if known.any() else None
