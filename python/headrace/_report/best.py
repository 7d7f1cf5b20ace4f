"""The best settings of a run, among the points that can be compared."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from headrace._analysis.columns import THROUGHPUT
from headrace._analysis.intervals import Floats
from headrace._analysis.keys import NULL, Key, find_axes, group_ids, swept_values
from headrace._analysis.ranking import rank
from headrace._analysis.ratios import Ratio, ratio_of
from headrace._analysis.summary import ESTIMATED, is_energy, numbers, texts
from headrace._analysis.units import show_quantity
from headrace._analysis.work import traits_in, unit_in
from headrace._messages import counted
from headrace._metrics import METRICS
from headrace._report.stored import StoredRun

# The keys, and groups of keys, that say how work is done. Any other changes the work itself.
_MEANS = (
    *("variant", "runtime", "pattern", "workers", "first_workers", "second_workers", "sources"),
    *("fusion", "inner_fusion", "ordered", "chain", "pin", "cpus", "evaluation", "batch"),
    *("capacity", "ownership", "allocator", "external_allocator", "streamflow", "pacing"),
    *("wait", "spin", "backoff2", "backoff3", "managed", "channel.queue", "signatures.matcher"),
    *("shell_model.pool", "shell_model.shared_pool", "shell_model.small_vector"),
    *("shell_model.exact_buffers", "lookup.table", "lookup.hash"),
    *("kernel.flags", "kernel.libs", "kernel.tolerance"),
    *("warmup", "timeout", "timeline", "perf"),
)
_HIGHER_IS_BETTER = (THROUGHPUT, "sustainable_low_per_s", "tuples_per_j")
_MOST_CONTESTS = 12
_MOST_TIES = 3


@dataclass(frozen=True)
class Winner:
    """`lead` compares it with the runner-up, and `ties` name those that it may not be ahead of."""

    criterion: str
    value: str
    setting: str
    standing: str
    is_clear: bool
    lead: str
    ties: list[str]
    more_ties: bool
    marks: list[str]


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
    apart, groups = _comparable_groups(run)
    contested = [group for group in groups if len(group) > 1]
    if not contested:
        differ = f"Its points differ in their work or offered rate ({', '.join(apart)})"
        return [], [
            f"{differ if apart else 'Only one point has an ok trial'}, so nothing is ranked."
        ]

    # The data choose which pairs are shown, so every pair counts as a comparison.
    comparisons = sum(math.comb(len(group), 2) for group in contested)
    contests = [_contest(run, group, apart, comparisons) for group in contested[:_MOST_CONTESTS]]
    notes = []
    if alone := len(groups) - len(contested):
        notes.append(f"Not ranked, as no other does the same work: {counted(alone, 'point')}.")
    if len(contested) > _MOST_CONTESTS:
        notes.append(f"These are the first {_MOST_CONTESTS} of {len(contested):,} groups.")
    notes.append(
        "Only points with the same work and offered rate are compared. Values are medians; the "
        "order and the ratios are of geometric means. A lead is clear if its 95% interval, widened "
        f"for {counted(comparisons, 'comparison')}, excludes 1 against every rival."
    )
    return contests, notes


def _comparable_groups(run: StoredRun) -> tuple[list[str], list[list[int]]]:
    """Return the keys that tell the groups apart, and each group's points with an ok trial."""
    points, summary = run.points, run.points.summary
    if run.is_program:
        work = rank(points).apart if len(points.axes) > 1 else []
    else:
        work = [name for name in points.keys if not {name, name.partition(".")[0]} & {*_MEANS}]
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
    apart = find_axes(keys, [name for name in swept_values(run.trials) if name in keys])
    if peaks.any() and not apart:
        apart = points.axes
    return apart, [groups[number] for number in sorted(groups)]


def _contest(run: StoredRun, group: list[int], apart: list[str], comparisons: int) -> Contest:
    keys, summary = run.points.keys, run.points.summary
    varying = [name for name in run.points.axes if len(set(keys[name].codes[group])) > 1]
    title = run.label(group[0], [name for name in apart if name not in varying])
    criteria = _criteria(run, group[0])
    is_behind = (numbers(summary, "kept_up") == 0) & ("sustainable_low_per_s" not in criteria)
    able = [point for point in group if not is_behind[point]]

    remarks = []
    if behind := [run.label(point, varying) for point in group if is_behind[point]]:
        named = "; ".join(behind[:_MOST_TIES])
        others = len(behind) - _MOST_TIES
        remarks.append(
            f"Did not keep up, so not ranked: {named}{f'; {others} more' * (others > 0)}."
        )
    winners = [
        _winner(run, name, values, varying, comparisons)
        for name in criteria
        if (values := _samples(run, name, able))
    ]
    return Contest(title, winners, remarks)


def _criteria(run: StoredRun, point: int) -> list[str]:
    """At a set rate all have one throughput; flat out, each has its latency at another rate."""
    if run.is_program:
        has_several = (numbers(run.trials, "processes") > 1).any()
        return ["wall_s", "peak_total_rss_bytes" if has_several else "peak_rss_bytes"]
    rate = run.points.keys["rate"].value(point) if "rate" in run.points.keys else None
    if rate == "sustainable":
        return ["sustainable_low_per_s", "peak_rss_bytes"]
    if rate in ("max", None):
        return [THROUGHPUT, "tuples_per_j", "peak_rss_bytes"]
    return ["latency_p99_us", "power_w", "peak_rss_bytes"]


def _samples(run: StoredRun, name: str, able: list[int]) -> dict[int, Floats]:
    """Return the values of each point that has any."""
    values, owners = numbers(run.trials, name), run.points.point_of_trial
    usable = run.ok & (values > 0) & np.isfinite(values) & np.isin(owners, able)
    if is_energy(name):  # An estimate never competes with a measurement.
        measured = usable & (texts(run.trials, "energy_source") != ESTIMATED)
        usable = measured if measured.any() else usable
    values, owners = values[usable], owners[usable]
    return {point: values[owners == point] for point in np.unique(owners).tolist()}


def _winner(
    run: StoredRun, name: str, samples: dict[int, Floats], varying: list[str], comparisons: int
) -> Winner:
    sign = -1 if name in _HIGHER_IS_BETTER else 1
    first, *rivals = sorted(samples, key=lambda point: sign * np.log(samples[point]).mean())
    ratios: dict[int, Ratio] = {}
    ties: list[int] = []
    for rival in rivals:
        ratios[rival] = ratio_of(samples[first], samples[rival], comparisons)
        ties += [rival] * (not ratios[rival].is_clear)
        if len(ties) > _MOST_TIES:
            break

    if not rivals:
        standing = "has no rival"
    elif not ties:
        standing = "clearly ahead"
    elif all(math.isnan(ratios[rival].low) for rival in ties):
        standing = "too few trials to tell"
    else:
        standing = "not clearly ahead"
    row = run.points.summary.iloc[[first]]
    return Winner(
        criterion=METRICS[name].label,
        value=show_quantity(float(np.median(samples[first])), unit_in(row, name)),
        setting=run.label(first, varying),
        standing=standing,
        is_clear=bool(rivals) and not ties,
        lead=f"{_spell(ratios[rivals[0]])} that of the next, {run.label(rivals[0], varying)}"
        if rivals
        else "",
        ties=[
            "the next" if rival == rivals[0] else run.label(rival, varying)
            for rival in ties[:_MOST_TIES]
        ],
        more_ties=len(ties) > _MOST_TIES,
        marks=list(_marks(run, name, first)),
    )


def _marks(run: StoredRun, name: str, point: int) -> Iterator[str]:
    row = run.points.summary.iloc[[point]]
    if is_energy(name) and texts(row, "energy_source")[0] == ESTIMATED:
        yield ESTIMATED
    if numbers(row, "oversubscribed")[0] == 1:
        yield "oversubscribed"
    if failed := int(numbers(row, "failed")[0]):
        yield f"{counted(failed, 'trial')} failed"


def _spell(ratio: Ratio) -> str:
    if math.isnan(ratio.low):
        return f"{ratio.value:.3g}×"
    span = (
        f"{ratio.low:#.3g}–{ratio.high:#.3g}"
        if ratio.high / ratio.value < 30
        else "a very wide interval"
    )
    return f"{ratio.value:#.3g}× ({span})"
