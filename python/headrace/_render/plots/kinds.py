"""The kinds of plot that show something other than medians: speedups and latency distributions."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from headrace._errors import InputError
from headrace._render.plots.chart import Chart, Series, XAxis
from headrace._render.plots.contrasts import quotients
from headrace._render.plots.latency import Histogram, merged_histogram
from headrace._schema.columns import find_metric
from headrace._schema.criteria import TIME_UNITS
from headrace._stats.intervals import Floats
from headrace._stats.summary import Points

_BOX_SHARES = np.array([0, 0.25, 0.5, 0.75, 1])
_STEPS_PER_NINE = 20


def derive(chart: Chart) -> Chart:
    """Turn a chart of medians into what its kind shows."""
    match chart.spec.kind:
        case "speedup":
            return _speedups(chart)
        case "box":
            return _mapped(chart, lambda series: _boxes(series, chart.points))
        case "percentiles":
            curves = _mapped(chart, lambda series: _percentile_curve(series, chart.points))
            highest = max(float(series.x[-1]) for series in curves.series)
            return replace(curves, x=XAxis("percentile", [0, highest]))
    return chart


def _mapped(chart: Chart, change: Callable[[Series], Series]) -> Chart:
    """Change every series, and drop those and the panels in which nothing is left."""
    panels = []
    for panel in chart.panels:
        if kept := [each for each in map(change, panel.series) if np.isfinite(each.y).any()]:
            panels.append(replace(panel, series=kept))
    if not panels:
        why = "no series has a value above zero at its smallest x"
        raise InputError(
            f"There is nothing to draw as kind={chart.spec.kind}: "
            f"{why if chart.spec.kind == 'speedup' else 'no trial recorded a latency'}. "
            "The table of the run shows what was measured."
        )
    return replace(chart, panels=panels)


def _speedups(chart: Chart) -> Chart:
    if chart.x.categories is not None or np.array(chart.x.values, dtype=np.float64).min() <= 0:
        raise InputError(
            f"A speedup is over the smallest x, but {chart.x.name or 'x'} is not always a number "
            "above zero. Choose an x such as workers."
        )
    metric = find_metric(chart.spec.y)
    is_time = metric is not None and metric.unit in TIME_UNITS
    return _mapped(chart, lambda series: _speedup(series, is_time))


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


def _histogram(points: Points, point: int) -> Histogram | None:
    return merged_histogram(points.trials[points.point_of_trial == point])


def _boxes(series: Series, points: Points) -> Series:
    marks = np.full((len(series.points), len(_BOX_SHARES)), np.nan)
    for row, point in enumerate(series.points.tolist()):
        if histogram := _histogram(points, point):
            marks[row] = histogram.quantiles(_BOX_SHARES)
    least, _, median, _, most = marks.T
    return replace(series, y=median, low=least, high=most, quartiles=marks[:, [1, 3]])


def _percentile_curve(series: Series, points: Points) -> Series:
    (point,) = series.points.tolist()
    histogram = _histogram(points, point)
    if histogram is None:
        return replace(series, y=np.array([np.nan]))
    shares = _resolved_shares(histogram.samples)
    curve = np.round(100 * shares, 10), histogram.quantiles(shares)
    marks = series.doubts[0], series.fell_behind[0]
    return Series.of_curve(series.index, series.label, point, curve, *marks)


def _resolved_shares(samples: int) -> Floats:
    """Step evenly along the stretched axis, as far as the samples go: 1000 reach 99.9%."""
    steps = np.arange(int(np.log10(samples) * _STEPS_PER_NINE + 1e-9) + 1)
    return np.union1d(1 - 10 ** (-steps / _STEPS_PER_NINE), [0.5])
