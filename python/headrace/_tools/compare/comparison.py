"""The ratio of each pair of points, and what it means."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from headrace._errors import InputError
from headrace._schema.columns import CONDITIONS
from headrace._schema.comparison import Question
from headrace._schema.criteria import criteria_of, higher_is_better
from headrace._schema.metrics import Metric
from headrace._stats.baselines import Baseline, baseline_of
from headrace._stats.gate import (
    CANNOT_TELL,
    ESTIMATE_DECIDES_NOTHING,
    FAIL,
    NOTHING_JUDGED,
    PASS,
    Outcome,
    Reason,
    gaps_in,
    is_unsupported,
    judge_change,
    outcome_of,
    rate_reasons,
    shortcomings,
)
from headrace._stats.keys import find_axes, swept_values
from headrace._stats.ratios import Ratio, ratio_of, repeats_to_see
from headrace._stats.requirements import numeric_metric
from headrace._stats.samples import PointTrials, Sample, trials_by_point
from headrace._stats.summary import Points, group_trials
from headrace._stats.values import show_value
from headrace._tools.compare.pairs import pair, values_at

_NO_RATIO = Ratio(math.nan, math.nan, math.nan)
_FEW_TRIALS = "too few trials"
_MOST_REPEATS = 100_000


@dataclass(frozen=True)
class Comparison:
    """`table` has a row per point, which starts with its `axes`.

    `reasons` are about the runs as a whole. `baseline` is None between two runs.
    """

    axes: list[str]
    table: pd.DataFrame
    metrics: dict[str, Metric]
    fail_beyond: float | None
    baseline: Baseline | None
    reasons: list[Reason]
    cautions: list[str] = field(default_factory=list)

    @property
    def outcome(self) -> Outcome:
        return outcome_of([*self.reasons, *(Reason(each, "") for each in self.table["outcome"])])


@dataclass(frozen=True)
class _Sides:
    """What notes call the two sides, and what it means that the new one lacks a point."""

    old: str
    new: str
    lack: Reason


_RUNS = _Sides("in the old run, ", "in the new run, ", Reason(FAIL, "the new run lacks it"))
_POINTS = _Sides("in the baseline, ", "", Reason(FAIL, "the run lacks a point to set against it"))
# A sweep leaves out a point that would be the same as another.
_ALL_POINTS = _Sides(_POINTS.old, "", Reason(PASS, "the sweep has no point to set against it"))


class _Pair:
    """One point on both sides. A side that lacks it has no trials."""

    def __init__(self, old: PointTrials, new: PointTrials, name: str | None, sides: _Sides) -> None:
        self.old, self.new, self._sides = old, new, sides
        modes = [trials.mode for trials in (old, new) if len(trials.ok)] or [(old or new).mode]
        columns = [*old.columns, *new.columns]
        self.result = numeric_metric(name or criteria_of(modes[0], columns)[0], columns)
        self.metric = self.result.name
        self._gain = higher_is_better(self.metric, columns)
        self._is_unlike = not name and len(set(modes)) > 1
        self.then, self.now = old.sample(self.metric), new.sample(self.metric)

    @property
    def obstacle(self) -> tuple[str, Reason | None] | None:
        """The verdict of a point with no ratio, and its reason unless the trials give one."""
        if is_unsupported(self.new or self.old):
            return "unsupported", None
        if not self.new:
            return "missing", self._sides.lack
        if not self.old or is_unsupported(self.old):
            return "new", None
        if self._is_unlike:
            advice = "the two sides offer their work in different ways, so name a metric"
            return "not comparable", Reason(CANNOT_TELL, advice)
        if not len(self.now.values) or not len(self.then.values):
            return "no old value" if len(self.now.values) else "missing", None
        if self.then.is_estimate != self.now.is_estimate:
            return "measured and estimated", self._on_estimate
        return None

    @property
    def _on_estimate(self) -> Reason:
        return Reason(CANNOT_TELL, f"{self.metric} {ESTIMATE_DECIDES_NOTHING}")

    def row(self, comparisons: int, limit: float | None) -> dict[str, Any]:
        ratio, repeats = _NO_RATIO, math.nan
        if obstacle := self.obstacle:
            verdict, reason = obstacle
        else:
            ratio = ratio_of(self.now, self.then, comparisons)
            verdict = _verdict(ratio, self._gain)
            reason, repeats = self._judge(ratio, comparisons, limit)
        reasons = [*filter(None, [reason]), *self._of_trials(is_compared=verdict != "new")]
        return {
            "metric": self.metric,
            "estimated": self.then.is_estimate or self.now.is_estimate,
            "old": self.then.median,
            "new": self.now.median,
            "ratio": ratio.value,
            "low": ratio.low,
            "high": ratio.high,
            "detectable_percent": 100 * math.expm1(min(ratio.margin, 700)),
            "pairing": None if obstacle else ratio.pairing,
            "verdict": verdict,
            "notes": "; ".join(reason.text for reason in reasons),
            "outcome": outcome_of(reasons),
            "fails": outcome_of(reasons) != PASS,
            "repeats_needed": repeats,
        }

    def _of_trials(self, *, is_compared: bool) -> list[Reason]:
        reasons = []
        for side, trials, sample in (
            (self._sides.old, self.old, self.then),
            (self._sides.new, self.new, self.now),
        ):
            own = shortcomings(trials, [self.metric]) + gaps_in(sample, self.metric) * is_compared
            if (
                side == self._sides.old
            ):  # A baseline that fell behind says nothing against the other.
                behind = rate_reasons(trials)
                own = [Reason(CANNOT_TELL, each.text) if each in behind else each for each in own]
            reasons += [Reason(each.outcome, side + each.text) for each in own]
        return reasons

    def _judge(
        self, ratio: Ratio, comparisons: int, limit: float | None
    ) -> tuple[Reason | None, float]:
        if limit is None:
            return None, math.nan
        if self.now.is_estimate:
            return self._on_estimate, math.nan
        if math.isnan(ratio.low):
            return Reason(CANNOT_TELL, "it takes two trials that count on each side"), math.nan
        outcome, bound = judge_change(ratio, self._gain, limit)
        if outcome != CANNOT_TELL:
            return Reason(
                FAIL, f"the whole interval is beyond {limit:g}%"
            ) if outcome == FAIL else None, math.nan
        repeats = _repeats_needed(ratio, bound, [self.then, self.now], comparisons)
        if repeats > _MOST_REPEATS:
            advice = f"it is too near for {_MOST_REPEATS:,} repeats to decide"
        elif math.isnan(repeats):
            advice = "with zeros, the repeats that it takes are unknown"
        else:
            advice = f"about {repeats:,.0f} repeats would decide it"
        return Reason(outcome, f"the interval straddles {limit:g}%; {advice}"), repeats


def _repeats_needed(ratio: Ratio, bound: float, samples: list[Sample], comparisons: int) -> float:
    if math.isnan(ratio.scatter):
        return math.nan
    distance = abs(math.log(ratio.value / bound))
    if not ratio.is_clear and bound != 1:  # What looks like a change may be noise.
        distance = min(distance, abs(math.log(bound)))
    if not distance:
        return math.inf
    most = min(len(sample.values) for sample in samples)
    needed = max(repeats_to_see(distance, ratio, comparisons), most + 1)
    step = 10 ** max(len(str(needed)) - 2, 0)
    return float(math.ceil(needed / step) * step)


def _verdict(ratio: Ratio, higher_is_good: bool | None) -> str:
    if math.isnan(ratio.low):
        return _FEW_TRIALS
    if not ratio.is_clear:
        return "no clear difference"
    if higher_is_good is None:
        return "higher" if ratio.value > 1 else "lower"
    return "better" if (ratio.value > 1) == higher_is_good else "worse"


def compare_runs(old: pd.DataFrame, new: pd.DataFrame, question: Question) -> Comparison:
    before, after = group_trials(old), group_trials(new)
    rows, changes = pair(before, after)
    if not rows:
        raise InputError("Neither run has a trial, so there is nothing to compare. Resume them.")
    then, now = _trials_at(before), _trials_at(after)
    pairs = [_Pair(then[old_row], now[row], question.metric, _RUNS) for old_row, row in rows]
    axes = list(dict.fromkeys([*before.axes, *after.axes]))
    keys = [values_at(after, row, axes) | values_at(before, old_row, axes) for old_row, row in rows]
    comparison = _judged(pairs, axes, keys, question, None)
    if changes:
        comparison.cautions.append(f"The runs set keys differently: {', '.join(changes)}.")
    if unlike := "; ".join(dict.fromkeys(text for each in pairs for text in _unlike(each))):
        comparison.cautions.append(
            f"Matched points ran under unlike conditions, so ratios show that: {unlike}."
        )
    return comparison


def compare_points(trials: pd.DataFrame, question: Question, planned: int | None) -> Comparison:
    """`planned` is the number of points that the sweep has, if that is known."""
    points = group_trials(trials, settings=[question.by] if question.by else [])
    baseline = baseline_of(points, question.by, question.baseline)
    own, sides = _trials_at(points), _ALL_POINTS if len(points.summary) == planned else _POINTS
    pairs = [_Pair(own[base], own[row], question.metric, sides) for base, row in baseline.matches]
    axes = find_axes(points.keys, swept_values(points.trials), [baseline.by])
    keys = []
    for base, row in baseline.matches:
        of_base, of_point = (values_at(points, each, axes) for each in (base, row))
        known = {name: value for name, value in of_point.items() if value is not None}
        keys.append(of_base | known | {baseline.by: (of_point or of_base)[baseline.by]})
    return _judged(pairs, axes, keys, question, baseline)


def _trials_at(points: Points) -> dict[int | None, PointTrials]:
    return {None: PointTrials.of([]), **dict(enumerate(trials_by_point(points)))}


def _judged(
    pairs: list[_Pair],
    axes: list[str],
    keys: Sequence[dict[str, Any]],
    question: Question,
    baseline: Baseline | None,
) -> Comparison:
    has_old = any(len(each.then.values) for each in pairs)
    if question.metric and not has_old and any(each.old.ok for each in pairs):
        raise InputError(
            f"No ok trial of the {'baseline' if baseline else 'old run'} has {question.metric}, so "
            "there is nothing to compare with. Choose another metric, or another run."
        )
    judged = sum(not each.obstacle for each in pairs)
    table = pd.DataFrame(each.row(max(judged, 1), question.fail_beyond) for each in pairs)
    for place, axis in enumerate(axes):  # As objects, so that counts stay whole beside nulls.
        column = pd.Series([each.get(axis) for each in keys], dtype=object)
        table.insert(place, axis, column)
    metrics = {each.metric: each.result for each in pairs}
    reasons = [NOTHING_JUDGED] * (not judged)
    return Comparison(axes, table, metrics, question.fail_beyond, baseline, reasons)


def _unlike(pair: _Pair) -> list[str]:
    """A frame that names no machine did not, for that, run on another."""
    if not (pair.old.ok and pair.new.ok):
        return []
    changes = []
    for name, null in CONDITIONS.items():
        then, now = (trials.ok.cells(name)[0] or null for trials in (pair.old, pair.new))
        if then != now and (name != "machine" or null not in (then, now)):
            changes.append(f"{name} {show_value(then)} to {show_value(now)}")
    return changes
