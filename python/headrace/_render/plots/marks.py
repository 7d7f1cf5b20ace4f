"""Drawing the series of a panel."""

from itertools import combinations
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from matplotlib.transforms import ScaledTranslation, Transform

from headrace._render.plots.chart import Chart, Panel, Series
from headrace._render.plots.columns import draw_columns
from headrace._render.plots.curves import draw_curves
from headrace._render.plots.heatmaps import draw_heatmap
from headrace._render.plots.predictions import draw_predictions
from headrace._render.plots.published import draw_stars
from headrace._render.plots.scales import set_x_axis, set_y_axis
from headrace._render.plots.style import DOTTED, NEUTRAL, Settings, cross, literal, series_look
from headrace._schema.metrics import METRICS
from headrace._stats.intervals import Floats, Ids
from headrace._stats.summary import Points, are_estimates, numbers
from headrace._stats.units import show_quantity
from headrace._stats.values import is_number, show_setting

IDEAL: Settings = {"color": "0.65", "linestyle": "-", "linewidth": 0.7}
_BASELINE_DASHES = (0, (5, 2))
_BASELINE_MARKERS = np.array([0.025, 0.975])
_MARKED_SHARES = (50, 90, 99)
_POINTS_PER_INCH = 72
_EXTRA_TINT = "#f6f2e8"


def draw_panel(ax: Axes, panel: Panel, chart: Chart, sharing: list[Panel]) -> None:
    """Its y axis spans the panels in `sharing`."""
    set_x_axis(ax, chart)
    if chart.spec.kind == "heatmap":
        draw_heatmap(ax, panel, chart, sharing)
        return
    set_y_axis(ax, sharing, panel, chart)
    if chart.is_extra_panel(panel):
        ax.set_facecolor(_EXTRA_TINT)
    for place in chart.extra_places:
        ax.axvspan(place - 0.5, place + 0.5, color=_EXTRA_TINT, linewidth=0, zorder=0)
    for place, why in panel.gaps.items():
        text = ax.text(place, 0.03, why, rotation=90, ha="center", va="bottom", size="small")
        text.set(color="0.45", transform=ax.get_xaxis_transform())
    if chart.spec.kind == "timeline":
        draw_curves(ax, panel)
        return
    if chart.spec.kind == "speedup":
        _draw_ideals(ax, panel, chart)
    draw_predictions(ax, panel, chart)
    draw_stars(ax, chart.published)
    if chart.base is not None:
        ax.axhline(0, color=NEUTRAL, linewidth=0.8, zorder=1.5)
    # All speedups start at 1, where a filled marker would hide a hollow one.
    shifted = chart.spec.kind == "speedup" or (
        chart.spec.kind == "line" and chart.x.categories is None and _series_coincide(ax, panel)
    )
    shifted &= not chart.predictions  # On their wide axis, a shift would pass for another x.
    for series in panel.series:
        x = series.x
        if chart.spec.has_columns:
            x, behind = draw_columns(ax, series, chart), series.fell_behind
            ax.plot(x[behind], series.y[behind], **cross(matplotlib.rcParams["lines.markersize"]))
        elif chart.spec.kind == "percentiles":
            _draw_shares(ax, series, look_of(series, chart), marked_percentiles(series))
        elif chart.spec.kind == "cdf":
            rows = np.flatnonzero(np.isin(series.y, _MARKED_SHARES))
            _draw_shares(ax, series, look_of(series, chart), rows)
        else:
            x = _draw_medians(ax, series, chart, shifted)
        if chart.spec.annotate:
            _annotate(ax, series, x, chart, chart.spec.annotate)


def _draw_medians(ax: Axes, series: Series, chart: Chart, shifted: bool) -> Floats:
    indexes = sorted({each.index for each in chart.series})
    look = look_of(series, chart)
    offset = indexes.index(series.index) - (len(indexes) - 1) / 2
    x, transform = series.x, ax.transData
    if chart.x.categories is not None:
        x = x + offset * min(0.16, 0.7 / len(indexes))
    elif shifted:
        spread = min(20, 60 / len(chart.x.values))
        inches = offset * min(5.5, spread / len(indexes)) / _POINTS_PER_INCH
        transform += ScaledTranslation(inches, 0, ax.figure.dpi_scale_trans)
    rows = np.flatnonzero(np.isfinite(x))
    if len(rows):
        _draw_curve(ax, series, rows, x[rows], look, transform)
    for row in np.flatnonzero(np.isnan(x) & np.isfinite(series.y)):
        _draw_baseline(ax, series, int(row), look)
    return x


def _draw_shares(ax: Axes, series: Series, look: Settings, rows: Ids) -> None:
    line: Settings = look | {"marker": "none"}
    ax.plot(series.x, series.y, label=literal(series.label), **line)
    _draw_markers(ax, series, rows, series.x[rows], look, ax.transData)


def marked_percentiles(series: Series) -> Ids:
    """Return the rows of the median and of each whole number of nines."""
    nines = np.round(-np.log10(1 - series.x / 100), 4)
    return np.flatnonzero((series.x == 50) | (nines % 1 == 0))


def _draw_ideals(ax: Axes, panel: Panel, chart: Chart) -> None:
    ends = [np.nanmax(series.x) for series in (*panel.series, *chart.predictions_in(panel))]
    last = max([*ends, *(each.x for each in chart.published if each.x)])
    for first in {series.x[0] for series in panel.series}:
        x = np.geomspace(first, last)  # Not just the ends: on a log axis the line is a curve.
        ax.plot(x, x / first, label="ideal", zorder=1.5, **IDEAL)


def _annotate(ax: Axes, series: Series, x: Floats, chart: Chart, name: str) -> None:
    tops = np.fmax(series.y, series.high)
    if chart.spec.kind == "bar":  # One that hangs from zero has its top there.
        tops = np.maximum(tops, 0)
    for row in np.flatnonzero(np.isfinite(x + tops)):
        if text := annotation(chart.points, int(series.points[row]), name):
            mark = x[row], tops[row]
            label = ax.annotate(literal(text), mark, (0, 4), textcoords="offset points")
            label.set(ha="center", fontsize="small")


def annotation_label(name: str) -> str:
    return METRICS[name].label if name in METRICS else f"{name} at the best point"


def annotation(points: Points, point: int, name: str) -> str:
    """Word a point's value of a key or a result, or return nothing if it has none."""
    if name not in METRICS:
        setting = points.keys[name].value(point)
        return "" if setting is None else show_setting(name, setting)
    unit, value = METRICS[name].unit, numbers(points.summary, name)[point]
    if not np.isfinite(value):
        return ""
    estimated = are_estimates(points.summary, name)[point]
    whole = value % 1 == 0 and value < 10_000 and not unit
    return "~" * bool(estimated) + (f"{value:.0f}" if whole else show_quantity(value, unit))


def look_of(series: Series, chart: Chart) -> Settings:
    look = series_look(series.index)
    if chart.spec.has_columns:
        return look | {"linestyle": "none", "marker": "s", "markersize": 7}
    if series.is_extra:
        look |= DOTTED
    elif np.isnan(series.x).all():
        look |= {"linestyle": _BASELINE_DASHES}
    if np.isnan(series.x).all() or any(map(is_number, chart.x.values)):
        return look
    # A line between two names would suggest values in between. A halo then tells of an extra.
    halo = withStroke(linewidth=5, foreground=look["color"], alpha=0.3)
    return look | {"linestyle": "none", "path_effects": [halo] * series.is_extra}


def _series_coincide(ax: Axes, panel: Panel) -> bool:
    """Say whether one series would hide half of another, as all do at a paced rate."""
    to_axes = ax.transData + ax.transAxes.inverted()
    heights = [
        dict(zip(each.x, to_axes.transform(np.column_stack([each.x, each.y]))[:, 1], strict=True))
        for each in panel.series
    ]
    for first, second in combinations(heights, 2):
        close = [abs(first[x] - second[x]) < 0.025 for x in first.keys() & second.keys()]
        if close and 2 * sum(close) >= len(close):
            return len(first) <= 12
    return False


def _draw_curve(
    ax: Axes, series: Series, rows: Any, x: Floats, look: Settings, transform: Transform
) -> None:
    y, low, high = series.y[rows], series.low[rows], series.high[rows]
    line: Settings = look | {"marker": "none", "transform": transform}
    ax.plot(x, y, label=literal(series.label), **line)
    if np.isfinite(low).any():
        bars = {"ecolor": look["color"], "elinewidth": 0.8, "capsize": 2, "capthick": 0.8}
        ax.errorbar(x, y, [y - low, high - y], fmt="none", transform=transform, **bars)
    _draw_markers(ax, series, rows, x, look, transform)


def _draw_baseline(ax: Axes, series: Series, row: int, look: Settings) -> None:
    colour = look["color"]
    line: Settings = DOTTED if series.is_extra else {"linestyle": _BASELINE_DASHES}
    ax.axhline(series.y[row], color=colour, label=literal(series.label), **line)
    if np.isfinite(series.low[row]):
        ax.axhspan(series.low[row], series.high[row], color=colour, alpha=0.15, linewidth=0)
    _draw_markers(ax, series, [row, row], _BASELINE_MARKERS, look, ax.get_yaxis_transform())


def _draw_markers(
    ax: Axes, series: Series, rows: Any, x: Floats, look: Settings, transform: Transform
) -> None:
    y, hollow = series.y[rows], series.doubts[rows] > 0
    size = matplotlib.rcParams["lines.markersize"] * (0.6 if len(x) > 24 else 1)
    marker = look | {"linestyle": "none", "markersize": size, "zorder": 3}
    for chosen, style in (
        (~hollow & np.isfinite(y), marker),
        (hollow, marker | {"markerfacecolor": "white"}),
        (series.fell_behind[rows], cross(size)),
    ):
        if chosen.any():
            # Unclipped, so that a marker on the zero line stays whole.
            (line,) = ax.plot(x[chosen], y[chosen], transform=transform, clip_on=False, **style)
            line.set_in_layout(False)
