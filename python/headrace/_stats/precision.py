"""How well a run knows its answer, and when that is well enough to stop."""

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from headrace._errors import InputError
from headrace._messages import counted
from headrace._schema.columns import CONDITIONS
from headrace._schema.comparison import Question, read_question
from headrace._schema.criteria import criteria_of
from headrace._schema.parts import is_source
from headrace._stats.baselines import baseline_of
from headrace._stats.gate import median_interval, spell_point
from headrace._stats.keys import group_ids
from headrace._stats.ranking import rivals_among
from headrace._stats.ratios import ratio_of
from headrace._stats.samples import Sample, trials_by_point
from headrace._stats.summary import Points, group_trials, numbers, texts

# An interval that is narrow by luck misses the truth, and a run that ends at the first narrow one
# picks just those. So a run looks late and seldom, and must be sure that its margin is no luck.
# What is left of that, the intervals allow for; `python -m bench stopping` checks the sum.
_FIRST_LOOK = 20
_GROWTH_BETWEEN_LOOKS = 1.3
_RISK_OF_LUCK = 0.05

# Each point after its base, which a lone point lacks.
_Pairs = list[tuple[int | None, int]]


@dataclass(frozen=True)
class Margin:
    """How far an interval reaches from its value, as a share of it; infinite if there is none."""

    share: float
    trials: int
    subject: str = ""

    def settles(self, precision: float) -> bool:
        """Say whether it would be narrow enough even if the spread were as large as it may be."""
        from scipy.special import chdtri

        freedom = max(self.trials - 1, 1)
        return self.share * math.sqrt(freedom / chdtri(freedom, 1 - _RISK_OF_LUCK)) <= precision


def next_look(rounds: int, repeats: int) -> int:
    """Return the first number of rounds, from `rounds` on, at which a run may end as precise."""
    look = max(repeats, _FIRST_LOOK)
    while look < rounds:
        look = math.ceil(look * _GROWTH_BETWEEN_LOOKS)
    return look


def margin_of(
    sample: Sample, base: Sample | None, comparisons: int = 1, subject: str = ""
) -> Margin:
    """That of the ratio to `base`, or without one that of the median."""
    if base is None:
        value, (low, high) = sample.median, median_interval(sample)
    else:
        ratio = ratio_of(sample, base, comparisons)
        value, low, high = ratio.value, ratio.low, ratio.high
    share = 0.0 if low == high else math.inf
    if low < high and 0 < value < math.inf:
        share = max(high / value - 1, 1 - low / value)
    return Margin(share, min(len(each.values) for each in (sample, base or sample)), subject)


def margins_of(trials: pd.DataFrame, experiment: Mapping[str, Any]) -> list[Margin]:
    """Return those of a run's answer, the widest first: its comparison, or else each point."""
    if not (texts(trials, "status") == "ok").any():
        return []
    question = read_question(experiment.get("compare", {}))
    points = _current(group_trials(trials))
    samples, names = {}, {}
    for point, own in enumerate(trials_by_point(points)):
        name = question.metric or criteria_of(own.mode, points.trials.columns)[0]
        if len((sample := own.sample(name)).values):
            samples[point], names[point] = sample, name
    pairs, comparisons = _compared(points, question) if question.by else _ranked(points, names)

    def label(point: int) -> str:
        return spell_point({name: points.keys[name].value(point) for name in points.axes})

    margins = []
    for base, point in pairs:
        if point in samples and base is None:
            subject = " of ".join(filter(None, [names[point], label(point)]))
            margins.append(margin_of(samples[point], None, subject=subject))
        elif point in samples and base in samples and names[base] == names[point]:
            subject = f"{names[point]} of {label(point)} over {label(base)}"
            margins.append(margin_of(samples[point], samples[base], comparisons, subject))
    return sorted(margins, key=lambda margin: -margin.share)


def _compared(points: Points, question: Question) -> tuple[_Pairs, int]:
    try:
        matches = baseline_of(points, question.by, question.baseline).matches
    except InputError:  # One side has no trial yet.
        matches = []
    pairs: _Pairs = [
        (base, point) for base, point in matches if base is not None and point is not None
    ]
    return pairs, len(pairs)


def _ranked(points: Points, names: dict[int, str]) -> tuple[_Pairs, int]:
    """A ranking widens its intervals for all pairs, and not only for those with the first."""
    sets = list(_comparable(points, names))
    pairs: _Pairs = [(None, first) for first, *others in sets if not others]
    pairs += [(first, point) for first, *others in sets for point in others]
    return pairs, sum(math.comb(len(members), 2) for members in sets)


def _current(points: Points) -> Points:
    """Leave out what ran under conditions that have since changed, as no round adds to it."""
    count = len(points.summary)
    codes = (key.codes for name, key in points.keys.items() if name not in CONDITIONS)
    latest = np.full(count, -1.0)
    np.fmax.at(latest, points.point_of_trial, numbers(points.trials, "group"))
    kept = pd.Series(latest).groupby(group_ids(codes, count)).idxmax()
    return points.take(np.sort(kept.to_numpy()))


def _comparable(points: Points, names: dict[int, str]) -> Iterator[list[int]]:
    """Points without a rival, as in a sweep of `keys` or of kernels, are set against each other."""
    workloads = texts(points.summary, "workload")
    unrivalled: dict[Hashable, list[int]] = {}
    for rivals in rivals_among(points).groups:
        if len(members := [point for point in rivals if point in names]) > 1:
            yield members
        elif members:
            workload = workloads[members[0]]
            kind = names[members[0]], is_source(workload) or workload
            unrivalled.setdefault(kind, []).extend(members)
    yield from map(sorted, unrivalled.values())


def describe_precision(trials: pd.DataFrame, widest: Margin, asked: float | None) -> str:
    """Say in a sentence how far a run got."""
    after = f"After {counted(trials['repeat'].nunique(), 'round')}"
    reached = f"is known to ±{100 * widest.share:.3g}%"
    if math.isinf(widest.share):
        reached = "has no interval, for lack of trials that count"
    least = f"least precise result, {widest.subject}, {reached}."
    if asked is None:
        return f"{after}, the {least}"
    verdict = "was reached" if widest.share <= asked else "was not reached"
    return f"{after}, the precision of ±{100 * asked:g}% {verdict}: the {least}"
