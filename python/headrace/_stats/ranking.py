"""Which points compete, and in what order their ratios put them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from headrace._messages import counted
from headrace._schema.columns import CONDITIONS, FAILURES
from headrace._schema.criteria import criteria_of, higher_is_better
from headrace._schema.keys import KEYS
from headrace._schema.keys.programs import COMMAND
from headrace._schema.parts import SELECTORS, name_of, selectable_parts, selected
from headrace._stats.gate import gaps_in, rate_reasons
from headrace._stats.keys import NULL, Key, find_axes, group_ids, swept_values
from headrace._stats.ratios import Ratio, ratio_of
from headrace._stats.samples import PointTrials, Sample, trials_by_point
from headrace._stats.summary import Points, group_trials, numbers, ran_program, texts
from headrace._stats.work import traits_in

Named = TypeVar("Named")
_MOST_LEADERS = 8

# The keys, and groups of keys, that say how work is done. Any other changes the work itself.
_MEANS = (
    *("variant", "runtime", "pattern", "workers", "first_workers", "second_workers", "sources"),
    *("fusion", "inner_fusion", "ordered", "chain", "pin", "cpus", "evaluation", "batch"),
    *("capacity", "ownership", "allocator", "external_allocator", "wait", "channel.queue"),
    *(name for name, key in KEYS.items() if key.keeps_work),
    *("pacing", "env", "malloc_settings", "warmup", "timeout", "timeline", "perf", "predict"),
)


@dataclass(frozen=True)
class Rivals:
    """Groups of points with an ok trial that do the same work on the same machine.

    `apart` names the keys that tell the groups apart.
    """

    groups: list[list[int]]
    apart: list[str]

    @property
    def comparisons(self) -> int:
        """The data choose which pairs are shown, so every pair counts."""
        return sum(math.comb(len(group), 2) for group in self.groups)


def rivals_among(points: Points) -> Rivals:
    summary = points.summary
    if ran_program(points.trials):
        # A param may change the work itself, so it is ranked only if nothing else varies.
        varied = [name for name in points.axes if name not in CONDITIONS]
        work = [name for name in varied if name.startswith(("param.", COMMAND))]
        work = [*(work if work != varied else []), *points.keys.keys() & {"machine"}]
    else:
        means = {*_MEANS, *_parts_in(points)}
        work = [name for name in points.keys if not {name, name.partition(".")[0]} & means]
    keys = {name: points.keys[name] for name in work}
    growing = [name for name, traits in traits_in(summary).items() if traits.workers_add_work]
    grows = np.isin(texts(summary, "workload"), growing)
    if grows.any() and (workers := points.keys.get("workers")):
        keys["workers"] = Key(workers.values, np.where(grows, workers.codes, NULL))
    # A trace's peak may be a multiple of each point's own capacity.
    peaks = np.unique(np.nan_to_num(numbers(summary, "trace_peak_per_s")), return_inverse=True)[1]
    group_of = group_ids([*(key.codes for key in keys.values()), peaks], len(summary))

    groups: dict[int, list[int]] = {}
    for point in np.flatnonzero(numbers(summary, "trials") > 0).tolist():
        groups.setdefault(int(group_of[point]), []).append(point)
    apart = find_axes(keys, [name for name in swept_values(points.trials) if name in keys])
    if peaks.any() and not apart:
        apart = points.axes
    return Rivals([groups[number] for number in sorted(groups)], apart)


def _parts_in(points: Points) -> set[str]:
    """Return the names of the parts that say how work is done. So do the keys under them."""
    chosen = ({key: value} for key in SELECTORS for value in set(texts(points.trials, key)))
    names = {name_of(value) for each in chosen for value in selected(each).values()}
    return names | {part.name for part in selectable_parts()}


def fell_behind(trials: PointTrials) -> bool:
    """Such a point does less work than its rivals, so it has no place among them."""
    return bool(2 * trials.ok.missed_rate.sum() > len(trials.ok))


def rank(trials: Mapping[Named, PointTrials], name: str) -> dict[Named, Sample]:
    """Return the samples of the points that have one, by their ratios to the best."""
    samples = {point: own.sample(name) for point, own in trials.items()}
    samples = {point: sample for point, sample in samples.items() if len(sample.values)}
    # An estimate never competes with a measurement.
    samples = {point: each for point, each in samples.items() if not each.is_estimate} or samples
    columns = next((own.columns for own in trials.values()), [])
    sign = -1 if higher_is_better(name, columns) else 1
    order = sorted(samples, key=lambda point: sign * samples[point].median)
    # The best median may have been lucky in its groups, so whoever beats a leader is tried next.
    # Among near equals that can go round in a circle. Then the one that is least behind leads.
    standings: dict[Named, dict[Named, float]] = {}
    untried = order[:1]
    while untried and len(standings) < _MOST_LEADERS:
        lead = samples[leader := untried[0]]
        ratios = {point: sign * ratio_of(samples[point], lead).value for point in order}
        standings[leader] = ratios = ratios | {leader: sign}
        ahead = sorted((point for point in order if ratios[point] < sign), key=ratios.__getitem__)
        untried = [point for point in ahead + untried if point not in standings] * bool(ahead)
    if not standings:
        return {}
    leader = max(standings, key=lambda point: min(standings[point].values()))
    order.sort(key=standings[leader].__getitem__)
    return {point: samples[point] for point in [leader, *order]}


def caveats_of(trials: PointTrials, name: str) -> list[str]:
    """Say in a few words what a point's place rests on, if not on sound trials alone."""
    failed = len(trials.with_status(*FAILURES))
    reasons = [*rate_reasons(trials), *gaps_in(trials.sample(name), name)]
    failures = [f"{failed} of {counted(len(trials), 'trial')} failed"] * bool(failed)
    return failures + [reason.text for reason in reasons]


def hardware_doubts(trials: PointTrials) -> list[str]:
    """The marks that qualify a number, but do not keep its trials from counting."""
    return [doubt.word for doubt in trials.doubts if doubt.column not in ("disturbed", "steady")]


@dataclass(frozen=True)
class Place:
    """`to_best` and `to_previous` are None in the first place."""

    point: int
    rank: int
    to_best: Ratio | None
    to_previous: Ratio | None


def places_by(name: str, trials: Sequence[PointTrials], rivals: Rivals) -> list[Place]:
    places, comparisons = [], rivals.comparisons
    for group in rivals.groups:
        ranked = rank({point: trials[point] for point in group}, name)
        samples = list(ranked.values())
        for index, (point, sample) in enumerate(ranked.items()):
            best, previous = (
                ratio_of(sample, samples[other], comparisons) if index else None
                for other in (0, index - 1)
            )
            places.append(Place(point, index + 1, best, previous))
    return places


def summarize(trials: pd.DataFrame) -> pd.DataFrame:
    """Return one row per point: its keys, medians with 95% intervals, and flags.

    Only ok trials count. `trials` is their number, and `failed` that of the failures and
    timeouts. `NAME_low` and `NAME_high` bound the median `NAME`; they are null below six trials.
    A point with both measured and estimated energy reports the measured trials alone.

    The points of a program also have a `rank`, and their `time_ratio` to the fastest with its
    bounds. With a printed metric, the rank is by the first, and `ratio` is that to the best.
    """
    points = group_trials(trials)
    if not ran_program(points.trials):
        return points.summary
    main = criteria_of("program", points.trials.columns)[0]
    column = "time_ratio" if main == "wall_s" else "ratio"
    names = ["rank", column, f"{column}_low", f"{column}_high"]
    values = np.full((len(points.summary), len(names)), np.nan)
    for place in places_by(main, trials_by_point(points), rivals_among(points)):
        ratio = place.to_best or Ratio(1, math.nan, math.nan)
        values[place.point] = place.rank, ratio.value, ratio.low, ratio.high
    summary = pd.concat([points.summary, pd.DataFrame(values, columns=names)], axis=1)
    summary = summary.astype({"rank": "Int64"})
    summary.attrs = points.summary.attrs
    return summary
