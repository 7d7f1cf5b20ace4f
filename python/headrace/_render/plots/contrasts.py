"""Setting points against each other: keeping the best, or dividing by a base."""

from dataclasses import replace

import numpy as np

from headrace._errors import InputError
from headrace._messages import suggest
from headrace._render.plots.chart import Chart, Series
from headrace._render.plots.groups import codes_of, describe
from headrace._render.plots.roles import Roles
from headrace._schema.columns import find_metric
from headrace._schema.criteria import TIME_UNITS, higher_is_better
from headrace._schema.plot_spec import Spec
from headrace._stats.intervals import Floats, Ids
from headrace._stats.keys import NULL, group_ids
from headrace._stats.summary import Points, are_estimates, numbers
from headrace._stats.values import show_value


def keep_best(points: Points, roles: Roles, spec: Spec) -> Points:
    """Return a point for each mark. Of equals, the first value of `spec.best` wins."""
    if spec.best is None:
        return points
    y = numbers(points.summary, spec.y)
    known = np.isfinite(y)
    marks = group_ids((points.keys[name].codes for name in roles.placing), len(y))
    # An estimate never competes with a measurement.
    estimated = are_estimates(points.summary, spec.y) & known
    contests = group_ids((marks, estimated.astype(np.intp)), len(y))

    ranked = np.lexsort((points.keys[spec.best].codes, -y if higher_is_better(spec.y) else y))
    # A mark with no ok trial keeps one of its points, and so its gap.
    ranked = ranked[(known | ~np.isin(marks, marks[known]))[ranked]]
    firsts = np.unique(contests[ranked], return_index=True)[1]
    return points.take(np.sort(ranked[firsts]))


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
    others = [points.keys[each].codes for each in roles.placing if each != name]
    bases = np.full(len(y), NULL, np.intp)
    for base in np.flatnonzero(in_base & (y > 0)):
        # An estimate is never compared with a measurement.
        alike = ~in_base & (estimated == estimated[base])
        for codes in others:
            alike &= (codes == codes[base]) | (codes[base] == NULL)
        bases[alike] = base
    if not np.isfinite(y[bases != NULL]).any():
        raise InputError(
            f"There is nothing to draw relative to {spec.relative_to}: it has no {spec.y} above "
            "zero where another series has one. The table of the run shows what was measured."
        )
    return describe({name: by[name]}, int(in_base.argmax()), spec), bases


def quotients(y: Floats, low: Floats, high: Floats, bases: Ids) -> Floats:
    """Return three rows: each median over that of its base, and the ends of their intervals."""
    base, base_low, base_high = (np.append(each, np.nan)[bases] for each in (y, low, high))
    # The base is uncertain too, so the interval spans every quotient of the two intervals.
    ends = np.where(base_low > 0, [base_low, base_high], np.nan)
    return np.array([y / base, (low / ends).min(axis=0), (high / ends).max(axis=0)])


def speedups(chart: Chart) -> Chart:
    if chart.x.categories is not None or np.array(chart.x.values, dtype=np.float64).min() <= 0:
        raise InputError(
            f"A speedup is over the smallest x, but {chart.x.name or 'x'} is not always a number "
            "above zero. Choose an x such as workers."
        )
    metric = find_metric(chart.spec.y)
    is_time = metric is not None and metric.unit in TIME_UNITS
    lack = "no series has a value above zero at its smallest x"
    return chart.mapped(lambda series: _speedup(series, is_time), lack)


def _speedup(series: Series, is_time: bool) -> Series:
    # If the first point failed, all are NaN: another base would silently change the meaning.
    y, low, high = series.y, series.low, series.high
    with np.errstate(divide="ignore", invalid="ignore"):
        if is_time:
            y, low, high = 1 / y, 1 / high, 1 / low
        ratios = quotients(y, low, high, np.zeros(len(y), np.intp))
    ratios[~np.isfinite(ratios) | np.isnan(series.x)] = np.nan
    ratios[1:, 0] = np.nan  # The base over itself is exactly 1.
    return replace(series, y=ratios[0], low=ratios[1], high=ratios[2])
