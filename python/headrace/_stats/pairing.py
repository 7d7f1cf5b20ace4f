"""Setting trials against those that were measured beside them, so that the machine cancels."""

import heapq
from collections.abc import Hashable, Sequence
from itertools import count

from headrace._stats.samples import Sample

# The logarithm of a ratio, in each group that gives it.
Steps = dict[Hashable, float]

# Disturbed trials are alike if the shares of time that they lost differ by no more than this.
_MOST_UNLIKE = 0.1


def paired_steps(factors: Sequence[tuple[Sample, int]]) -> list[Steps]:
    """Split the logarithm of a product into independent terms; none if it cannot be paired.

    There is one term if the samples share their groups, and else one for each step through links.
    """
    above = [sample for sample, power in factors for _ in range(power)]
    below = [sample for sample, power in factors for _ in range(-power)]
    if len(above) != len(below):  # Only in a ratio does the machine cancel.
        return []
    # A few pairs must not displace many trials that have no partner.
    trials = min(len(sample.sound) for sample, _ in factors)
    fewest = max(2, min(trials, 3), trials // 4)
    terms: list[Steps] = []
    for sample, base in zip(above, below, strict=True):
        if not (route := _route(sample, base, fewest)):
            return []
        for steps in route:
            _add(terms, steps, fewest)
    return terms


def _steps(sample: Sample, base: Sample) -> Steps:
    """Of the groups in which both trials were sound, or disturbed alike."""
    ours, theirs = sample.by_group, base.by_group
    return {
        group: ours[group][0] - theirs[group][0]
        for group in min(ours, theirs, key=len)
        if group in ours
        and group in theirs
        and abs(ours[group][1] - theirs[group][1]) <= _MOST_UNLIKE
    }


def _route(sample: Sample, base: Sample, fewest: int) -> list[Steps]:
    """Choose by the numbers of pairs alone: a choice by their spread would favour lucky ones."""
    direct = _steps(sample, base)
    if len(direct) >= max(fewest, min(len(sample.values), len(base.values)) / 2):
        return [direct]
    unreached, order = dict.fromkeys([sample, base, *sample.links(), *base.links()]), count(1)
    routes: list[tuple[float, int, Sample, list[Steps]]] = [(0, 0, sample, [])]
    while routes:
        variance, _, last, route = heapq.heappop(routes)
        if last is base:
            return route
        if last not in unreached:
            continue
        del unreached[last]
        for other in unreached:
            if len(steps := _steps(last, other)) >= fewest:
                longer = variance + 1 / (len(steps) - 1), next(order), other, [*route, steps]
                heapq.heappush(routes, longer)
    return []


def _add(terms: list[Steps], steps: Steps, fewest: int) -> None:
    """Steps in the same groups are not independent, so they become one term."""
    for place, term in enumerate(terms):
        joined = {group: term[group] + step for group, step in steps.items() if group in term}
        if len(joined) >= max(fewest, min(len(term), len(steps)) / 2):
            terms[place] = joined
            return
    terms.append(steps)
