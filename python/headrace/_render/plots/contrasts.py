"""Setting points against each other: keeping the best, or dividing by a base."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from headrace._errors import InputError
from headrace._messages import suggest
from headrace._render.plots.chart import Chart, Series
from headrace._render.plots.groups import describe
from headrace._render.plots.roles import Roles
from headrace._schema.columns import find_metric
from headrace._schema.criteria import TIME_UNITS, higher_is_better
from headrace._schema.plot_spec import Spec
from headrace._stats.baselines import codes_of, matched
from headrace._stats.intervals import FEWEST_FOR_INTERVAL, Floats, Ids
from headrace._stats.keys import NULL, Key, group_ids
from headrace._stats.ratios import PAIRED, UNPAIRED, ratio_of
from headrace._stats.samples import PointTrials
from headrace._stats.summary import Points, are_estimates, numbers
from headrace._stats.values import show_value


def best_points(points: Points, roles: Roles, spec: Spec, y: Floats) -> Ids:
    """Return a point for each mark. Of equals, the first value of `spec.best` wins."""
    if spec.best is None:
        return np.arange(len(y))
    known = np.isfinite(y)
    marks = group_ids((points.keys[name].codes for name in roles.placing), len(y))
    # An estimate never competes with a measurement.
    estimated = are_estimates(points.summary, spec.y) & known
    contests = group_ids((marks, estimated.astype(np.intp)), len(y))

    is_gain = higher_is_better(spec.y, points.trials.columns)
    ranked = np.lexsort((points.keys[spec.best].codes, -y if is_gain else y))
    # A mark with no ok trial keeps one of its points, and so its gap.
    ranked = ranked[(known | ~np.isin(marks, marks[known]))[ranked]]
    firsts = np.unique(contests[ranked], return_index=True)[1]
    return np.sort(ranked[firsts])


def find_bases(points: Points, roles: Roles, spec: Spec) -> tuple[str, Ids]:
    """Return the base's name, and each point's base: NULL in the base, and where none is ok.

    A base to which a key does not apply, as `workers` to pattern=seq, serves all its values.
    """
    by = {name: points.keys[name] for name in spec.by or []}
    found = [(name, code) for name in by for code in codes_of(name, by[name], [spec.relative_to])]
    if not found:
        known = [show_value(value) for key in by.values() for value in key.values]
        raise InputError(
            f"relative_to={spec.relative_to!r} is no value of {' or '.join(by)} in these trials. "
            f"{suggest(spec.relative_to, known)}"
        )
    name, code = found[0]
    in_base = by[name].codes == code
    y, estimated = numbers(points.summary, spec.y), are_estimates(points.summary, spec.y)
    others = [points.keys[each] for each in roles.placing if each != name]
    # An estimate is never compared with a measurement.
    others.append(Key([False, True], estimated.astype(np.intp)))
    matches = matched(by[name], code, others)
    partners = Counter(point for _, point in matches)
    bases = np.full(len(y), NULL, np.intp)
    for base, point in matches:
        if base is not None and point is not None and partners[point] == 1 and y[base] > 0:
            bases[point] = base
    if not np.isfinite(y[bases != NULL]).any():
        raise InputError(
            f"There is nothing to draw relative to {spec.relative_to}: it has no {spec.y} above "
            "zero where another series has one. The table of the run shows what was measured."
        )
    return describe({name: by[name]}, int(in_base.argmax()), spec), bases


def quotients(
    trials: Sequence[PointTrials], name: str, points: Ids, bases: Ids
) -> tuple[Floats, set[str]]:
    """Return rows of the ratios, their low ends and their high ends, and how they were taken."""
    ratios = np.full((3, len(points)), np.nan)
    pairings: set[str] = set()
    for place in np.flatnonzero((points != NULL) & (bases != NULL)).tolist():
        sample, base = (trials[each[place]].sample(name) for each in (points, bases))
        if not (len(sample.values) and base.median > 0):
            continue
        ratio = ratio_of(sample, base)
        ratios[0, place] = ratio.value
        # As for a median: that of two or three trials would dwarf the rest of the picture.
        is_enough = min(len(sample.values), len(base.values)) >= FEWEST_FOR_INTERVAL
        if is_enough and math.isfinite(ratio.high) and sample is not base:
            ratios[1:, place] = ratio.low, ratio.high
            pairings.add(UNPAIRED if ratio.pairing == UNPAIRED else PAIRED)
    return ratios, pairings


def speedups(chart: Chart, trials: Sequence[PointTrials]) -> Chart:
    if chart.x.categories is not None or np.array(chart.x.values, dtype=np.float64).min() <= 0:
        raise InputError(
            f"A speedup is over the smallest x, but {chart.x.name or 'x'} is not always a number "
            "above zero. Choose an x such as workers."
        )
    metric = find_metric(chart.spec.y, chart.points.trials.columns)
    is_time = metric is not None and metric.unit in TIME_UNITS
    pairings: set[str] = set()

    def speedup(series: Series) -> Series:
        # If the first point failed, all are NaN: another base would silently change the meaning.
        own = np.where(np.isnan(series.x + series.y), NULL, series.points)
        first = np.full_like(own, own[0] if series.y[0] > 0 else NULL)
        above, below = (first, own) if is_time else (own, first)
        (y, low, high), taken = quotients(trials, chart.spec.y, above, below)
        pairings.update(taken)
        return replace(series, y=y, low=low, high=high)

    chart = chart.mapped(speedup, "no series has a value above zero at its smallest x")
    return replace(chart, intervals=frozenset(pairings))
