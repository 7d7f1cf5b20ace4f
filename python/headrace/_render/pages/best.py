"""The best settings of a run, among the points that can be compared."""

import math
from dataclasses import dataclass
from functools import partial

from headrace._messages import counted
from headrace._render.pages.stored import StoredRun
from headrace._schema.columns import FAILURES, find_metric
from headrace._schema.criteria import OF_MEMORY, OF_WAITS, criteria_of, higher_is_better
from headrace._stats.ranking import caveats_of, fell_behind, hardware_doubts, rank, rivals_among
from headrace._stats.ratios import Ratio, how_taken, ratio_of
from headrace._stats.samples import PointTrials, Sample, trials_by_point
from headrace._stats.summary import ESTIMATED, numbers
from headrace._stats.units import show_quantity
from headrace._stats.work import unit_in

_MOST_CONTESTS = 12
_MOST_TIES = 3
_MOST_NAMED = 10
CLEARLY_AHEAD = "clearly ahead"
VERY_WIDE = "a very wide interval"


@dataclass(frozen=True)
class Margin:
    rival: str
    ratio: Ratio


@dataclass(frozen=True)
class Winner:
    """`margins` are over the runner-up and the last. `ties` name those that may be as good."""

    result: str
    criterion: str
    is_gain: bool
    value: str
    setting: str
    standing: str
    margins: list[Margin]
    ties: list[str]
    marks: list[str]
    pairings: set[str]
    has_best_median: bool  # Paired ratios decide the ranking, and may disagree with the medians.

    @property
    def lead(self) -> str:
        if not self.margins:
            return ""
        return f"{_spell(self.margins[0].ratio)} that of the next, {self.margins[0].rival}"


@dataclass(frozen=True)
class Contest:
    """The points that do the same work at the same offered rate."""

    title: str
    winners: list[Winner]
    remarks: list[str]


def best_settings(run: StoredRun) -> tuple[list[Contest], list[str]]:
    """Return the contests, and sentences on what is not ranked."""
    if not run.ok.any():
        return [], ["No trial is ok, so nothing is ranked."]
    rivals = rivals_among(run.points)
    apart, groups, comparisons = rivals.apart, rivals.groups, rivals.comparisons
    contested = [group for group in groups if len(group) > 1]
    if not contested:
        what = "their machine" if apart == ["machine"] else "their work or offered rate"
        differ = f"Its points differ in {what} ({', '.join(apart)})"
        return [], [
            f"{differ if apart else 'Only one point has an ok trial'}, so nothing is ranked."
        ]

    trials = trials_by_point(run.points)
    contests = [
        _contest(run, {point: trials[point] for point in group}, apart, comparisons)
        for group in contested[:_MOST_CONTESTS]
    ]
    notes = []
    if alone := len(groups) - len(contested):
        notes.append(f"Not ranked, as no other does the same work: {counted(alone, 'point')}.")
    if len(contested) > _MOST_CONTESTS:
        notes.append(f"These are the first {_MOST_CONTESTS} of {len(contested):,} groups.")
    pairings = {kind for each in contests for winner in each.winners for kind in winner.pairings}
    notes.append(
        "Only points with the same work, offered rate and machine are compared. Values are "
        f"medians. {how_taken(pairings)} A lead is clear if its 95% interval, widened for "
        f"{counted(comparisons, 'comparison')}, excludes 1 against every rival."
    )
    return contests, notes


def _contest(
    run: StoredRun, group: dict[int, PointTrials], apart: list[str], comparisons: int
) -> Contest:
    keys, (first, *_) = run.points.keys, group
    varying = [name for name in run.points.axes if len(set(keys[name].codes[list(group)])) > 1]
    title = run.label(first, [name for name in apart if name not in varying])
    criteria = criteria_of(group[first].mode, run.trials.columns)
    if criteria[-1] == "peak_rss_bytes" and (numbers(run.trials, "processes") > 1).any():
        criteria = (*criteria[:-1], "peak_total_rss_bytes")
    if memories := [name for name in OF_MEMORY if name in run.plotted]:
        criteria = (*criteria[:-1], *memories)
    waits = {wait for trials in group.values() for wait in trials.cells("wait") if wait}
    if group[first].mode == "paced" and len(waits) > 1:
        criteria = (*criteria, *OF_WAITS)
    able = {point: trials for point, trials in group.items() if not fell_behind(trials)}
    rankings = {name: samples for name in criteria if (samples := rank(able, name))}

    def remark(lead: str, notes: dict[int, str]) -> list[str]:
        named = [run.label(point, varying) + text for point, text in notes.items()]
        more = [f"{len(named) - _MOST_NAMED:,} more"] * (len(named) > _MOST_NAMED)
        return [f"{lead}: {'; '.join(named[:_MOST_NAMED] + more)}."] * bool(named)

    remarks = remark("Did not keep up, so not ranked", {p: "" for p in group if p not in able})
    for name, samples in rankings.items():
        lead = f"Not ranked by {name}, for want of a measured value"
        remarks += remark(lead, {point: "" for point in able if point not in samples})
    caveats = {
        point: caveats_of(able[point], criteria[0]) for point in rankings.get(criteria[0], {})
    }
    remarks += remark(
        "Ranked with reservations",
        {point: f" ({'; '.join(texts)})" for point, texts in caveats.items() if texts},
    )
    winners = [
        _winner(run, name, samples, able[next(iter(samples))], varying, comparisons)
        for name, samples in rankings.items()
    ]
    return Contest(title, winners, remarks)


def _winner(
    run: StoredRun,
    name: str,
    samples: dict[int, Sample],
    trials: PointTrials,
    varying: list[str],
    comparisons: int,
) -> Winner:
    """`trials` are those of the first of `samples`."""
    first, *rivals = samples
    ratios: dict[int, Ratio] = {}
    ties: list[int] = []
    for rival in rivals:
        ratios[rival] = ratio_of(samples[first], samples[rival], comparisons)
        ties += [rival] * (not ratios[rival].is_clear)
        if len(ties) > _MOST_TIES:
            break

    if not rivals:
        standing = "has no rival"
    elif trials.with_status(*FAILURES):
        standing = "ahead when it does not fail"
    elif not ties:
        standing = CLEARLY_AHEAD
    elif all(math.isnan(ratios[rival].low) for rival in ties):
        standing = "too few trials to tell"
    else:
        standing = "not clearly ahead"
    label, best = partial(run.label, names=varying), samples[first]
    value = show_quantity(best.median, unit_in(run.points.summary.iloc[[first]], name))
    margins = [
        Margin(label(rival), ratios.get(rival) or ratio_of(best, samples[rival], comparisons))
        for rival in rivals[:1] + rivals[-1:]
    ]
    tied = ["the next" if rival == rivals[0] else label(rival) for rival in ties[:_MOST_TIES]]
    tied += ["and others"] * (len(ties) > _MOST_TIES)
    marks = [ESTIMATED] * best.is_estimate + hardware_doubts(trials) + caveats_of(trials, name)
    pairings: set[str] = {ratio.pairing for ratio in ratios.values()}
    criterion = metric.label if (metric := find_metric(name, trials.columns)) else name
    is_gain = bool(higher_is_better(name, trials.columns))
    has_best_median = best.median == (max if is_gain else min)(it.median for it in samples.values())
    return Winner(
        name,
        criterion,
        is_gain,
        value,
        label(first),
        standing,
        margins,
        tied,
        marks,
        pairings,
        has_best_median,
    )


def is_narrow(ratio: Ratio) -> bool:
    return ratio.high < 30 * ratio.value


def _spell(ratio: Ratio) -> str:
    if math.isnan(ratio.low):
        return f"{ratio.value:.3g}×"
    span = f"{ratio.low:#.3g}–{ratio.high:#.3g}" if is_narrow(ratio) else VERY_WIDE
    return f"{ratio.value:#.3g}× ({span})"
