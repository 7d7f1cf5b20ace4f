"""What trials show about a limit: a pass, a failure, or that they cannot tell.

`--require`, `compare`, `tune`, the rankings and the claims all judge by this.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from headrace._messages import counted, printable
from headrace._schema.columns import FAILURES, TRIAL_FILE
from headrace._schema.grid import repeats_of
from headrace._schema.values import Point
from headrace._stats.intervals import FEWEST_FOR_INTERVAL, interval_rank
from headrace._stats.ratios import Ratio, product_of
from headrace._stats.requirements import Requirement
from headrace._stats.samples import PointTrials, Sample, trials_by_point
from headrace._stats.summary import group_trials, texts
from headrace._stats.units import show_quantity
from headrace._stats.values import is_number, shorten, show_setting

Outcome = Literal["pass", "cannot tell", "fail"]
PASS: Outcome = "pass"
CANNOT_TELL: Outcome = "cannot tell"
FAIL: Outcome = "fail"
BEST_FIRST = (PASS, CANNOT_TELL, FAIL)
_LEADS = {PASS: "Passed over", CANNOT_TELL: "Cannot tell", FAIL: "Not met"}
ESTIMATE_DECIDES_NOTHING = "is an estimate from CPU time, which decides no limit"
_LONGEST_ERROR = 200


@dataclass(frozen=True)
class Reason:
    """One that is a pass names what was passed over."""

    outcome: Outcome
    text: str

    @property
    def sentence(self) -> str:
        return f"{_LEADS[self.outcome]}: {self.text}."

    def about(self, subject: str) -> "Reason":
        return Reason(self.outcome, f"{subject}: {self.text}" if subject else self.text)


NOTHING_JUDGED = Reason(CANNOT_TELL, "no point could be judged")


def outcome_of(reasons: Iterable[Reason]) -> Outcome:
    return max((reason.outcome for reason in reasons), key=BEST_FIRST.index, default=PASS)


def within(low: float, high: float, least: float, most: float) -> Outcome:
    """Judge an interval. One that straddles a bound, or is NaN, tells nothing."""
    if least <= low and high <= most:
        return PASS
    return FAIL if high < least or low > most else CANNOT_TELL


def is_unsupported(trials: PointTrials) -> bool:
    return 0 < len(trials.with_status("unsupported")) == len(trials)


def shortcomings(trials: PointTrials, limited: Iterable[str] = ()) -> list[Reason]:
    """Judge what every limit takes for granted: that the trials ran, and held their rate.

    `limited` names the results with a limit. One on dropped tuples says how far a trace may be
    missed.
    """
    reasons = []
    for status in dict.fromkeys(trials.cells("status")):
        if status not in ("ok", None):
            own = trials.with_status(status)
            outcome = (
                FAIL if status in FAILURES else PASS if status == "unsupported" else CANNOT_TELL
            )
            text = "timed out" if status == "timeout" else str(status)
            if status in FAILURES or len(own) < len(trials):
                text = f"{len(own)} of {counted(len(trials), 'trial')} {text}"
            if error := next(filter(None, own.cells("error")), None):
                text += f" ({shorten(' '.join(str(error).split()), _LONGEST_ERROR)})"
            reasons.append(Reason(outcome, printable(text)))
    may_drop = "dropped_tuples" in limited and len(trials.sample("dropped_tuples").values)
    return reasons if may_drop else reasons + rate_reasons(trials)


def rate_reasons(trials: PointTrials) -> list[Reason]:
    ok = trials.ok
    missed = ok.missed_rate
    held = int(((ok.numbers("kept_up") == 1) & ~missed).sum())
    if ok.mode != "paced" or held == len(ok):
        return []
    text = f"the rate was held in {held} of {counted(len(ok), 'trial')}"
    if unknown := len(ok) - held - int(missed.sum()):
        text += f", with {unknown} too short to tell"
    if dropped := int(np.nansum(ok.numbers("dropped_tuples"))):
        text += f", with {counted(dropped, 'tuple')} dropped"
    # A disturbance excuses a miss, unless twice the time that was left would not have been enough.
    rates = np.array([rate if is_number(rate) else math.nan for rate in ok.cells("rate")], float)
    is_hopeless = 2 * ok.numbers("throughput_per_s") < rates * (1 - ok.numbers("disturbed_share"))
    excused = int((missed & (ok.numbers("disturbed") == 1) & ~is_hopeless).sum())
    if 2 * (missed.sum() - excused) > len(ok):
        return [Reason(FAIL, text)]
    return [Reason(CANNOT_TELL, text + f", with {excused} disturbed" * bool(excused))]


def gaps_in(sample: Sample, name: str) -> list[Reason]:
    """Name the ok trials that gave no value, and those whose value is not sound."""
    total = counted(len(sample.values) + sample.lacking, "trial")
    gaps = [
        (CANNOT_TELL, sample.lacking, f"had no measured {name}"),
        (PASS, int((sample.loss > 0).sum()), "stayed disturbed"),
        (PASS, int(np.isnan(sample.loss).sum()), "reached no steady state"),
    ]
    return [Reason(kind, f"{count} of {total} {text}") for kind, count, text in gaps if count]


def median_interval(sample: Sample) -> tuple[float, float]:
    """Of the sound values. Under six have none, so Student's stands in."""
    ordered = np.sort(sample.sound)
    if rank := interval_rank(len(ordered)):
        return float(ordered[rank - 1]), float(ordered[-rank])
    rough = product_of([(sample, 1)])
    return rough.low, rough.high


def judge_limit(requirement: Requirement, sample: Sample) -> list[Reason]:
    """A pass needs the interval that assumes no distribution; a miss may show on fewer trials."""
    text, unit = requirement.text, requirement.metric.unit
    if not len(sample.values):
        return []
    shown = show_quantity(sample.median, unit)
    if sample.is_estimate:
        return [Reason(CANNOT_TELL, f"{text} is open, as {shown} {ESTIMATE_DECIDES_NOTHING}")]
    low, high = median_interval(sample)
    outcome = within(low, high, *requirement.allowed)
    if outcome == FAIL:
        return [Reason(FAIL, f"{text} is missed, at {shown}")]
    if len(sample.sound) < FEWEST_FOR_INTERVAL:
        count = f"{FEWEST_FOR_INTERVAL} trials that count, and has {len(sample.sound)}"
        return [Reason(CANNOT_TELL, f"{text} is open, at {shown}: it takes {count}")]
    span = " to ".join(show_quantity(end, unit) for end in (low, high))
    reason = Reason(outcome, f"{text} is open, as its interval is {span}; more repeats may decide")
    return [] if outcome == PASS else [reason]


def judge_change(ratio: Ratio, gain: bool | None, percent: float) -> tuple[Outcome, float]:
    """Also return the bound that is nearest. `gain` is from `higher_is_better`: None has two."""
    least = 1 - percent / 100 if gain is not False else -math.inf
    most = 1 + percent / 100 if gain is not True else math.inf
    is_upper = ratio.value > 1 if gain is None else not gain
    return within(ratio.low, ratio.high, least, most), most if is_upper else least


def judge_point(trials: PointTrials, requirements: Sequence[Requirement]) -> list[Reason]:
    reasons = shortcomings(trials, [each.metric.name for each in requirements])
    for each in requirements:
        sample = trials.sample(each.metric.name)
        reasons += judge_limit(each, sample) + gaps_in(sample, each.metric.name)
    return list(dict.fromkeys(reasons))


def absences(points: Sequence[Point], trials: pd.DataFrame) -> list[Reason]:
    """Say what the run should hold and does not, which its frame cannot show."""
    slots = _slots_in(trials)
    if lacking := max(len(points) - len({point for point, _ in slots}), 0):
        return [Reason(FAIL, f"no trial has run of {lacking} of {counted(len(points), 'point')}")]
    missing, planned = missing_trials(points, trials), sum(map(repeats_of, points))
    return [Reason(CANNOT_TELL, f"{missing} of {counted(planned, 'trial')} have not run")] * bool(
        missing
    )


def missing_trials(points: Sequence[Point], trials: pd.DataFrame) -> int:
    """Links, retries and added rounds do not make up for a repeat that has not run."""
    done = sum(repeat < repeats_of(points[point]) for point, repeat in _slots_in(trials))
    return sum(map(repeats_of, points)) - done


def _slots_in(trials: pd.DataFrame) -> set[tuple[int, ...]]:
    return {tuple(map(int, Path(file).name.split("-")[:2])) for file in texts(trials, TRIAL_FILE)}


def judge_points(trials: pd.DataFrame, requirements: Sequence[Requirement]) -> list[Reason]:
    points = group_trials(trials)
    each_point = trials_by_point(points)
    reasons = [
        reason.about(spell_point({name: points.keys[name].value(row) for name in points.axes}))
        for row, own in enumerate(each_point)
        for reason in judge_point(own, requirements)
    ]
    return reasons + [NOTHING_JUDGED] * all(map(is_unsupported, each_point))


def spell_point(keys: Mapping[str, object]) -> str:
    return " ".join(
        f"{printable(name)}={show_setting(name, value)}"
        for name, value in keys.items()
        if value is not None
    )
