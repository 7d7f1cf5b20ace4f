"""Drawing the series of a panel, and the legend entries that explain them."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation, Transform

from headrace._analysis.intervals import Floats
from headrace._analysis.summary import ESTIMATED, Points, is_energy, numbers, texts
from headrace._analysis.units import show_quantity
from headrace._analysis.values import is_number, show_setting
from headrace._metrics import METRICS
from headrace._plots.chart import Chart, Panel, Series
from headrace._plots.columns import draw_columns
from headrace._plots.curves import REFERENCE, draw_curves
from headrace._plots.style import NEUTRAL, Settings, literal, series_look

_IDEAL: Settings = {"color": "0.55", "linestyle": ":", "linewidth": 1}
_BASELINE_DASHES = (0, (5, 2))
_BASELINE_MARKERS = np.array([0.025, 0.975])
_POINTS_PER_INCH = 72


def draw_panel(ax: Axes, panel: Panel, chart: Chart) -> None:
    """Draw a panel's marks on axes whose scales and limits are already set."""
    if chart.spec.kind == "timeline":
        draw_curves(ax, panel)
        return
    if chart.spec.kind == "speedup":
        _draw_ideals(ax, panel)
    if chart.base is not None:
        ax.axhline(0, color=NEUTRAL, linewidth=0.8, zorder=1.5)
    # All speedups start at 1, where a filled marker would hide a hollow one.
    shifted = chart.spec.kind == "speedup" or (
        chart.x.categories is None and _series_coincide(ax, panel)
    )
    for series in panel.series:
        x = series.x
        if chart.spec.has_columns:
            x, behind = draw_columns(ax, series, chart), series.fell_behind
            ax.plot(x[behind], series.y[behind], **_cross(matplotlib.rcParams["lines.markersize"]))
        elif chart.spec.kind == "percentiles":
            _draw_percentiles(ax, series)
        else:
            x = _draw_medians(ax, series, chart, shifted)
        if chart.spec.annotate:
            _annotate(ax, series, x, chart, chart.spec.annotate)


def _draw_medians(ax: Axes, series: Series, chart: Chart, shifted: bool) -> Floats:
    indexes = sorted({each.index for each in chart.series})
    look = _look(series, chart)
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


def _draw_percentiles(ax: Axes, series: Series) -> None:
    look = series_look(series.index)
    line: Settings = look | {"marker": "none"}
    ax.plot(series.x, series.y, label=literal(series.label), **line)
    nines = np.round(-np.log10(1 - series.x / 100), 4)
    rows = np.flatnonzero((series.x == 50) | (nines % 1 == 0))
    _draw_markers(ax, series, rows, series.x[rows], look, ax.transData)


def _draw_ideals(ax: Axes, panel: Panel) -> None:
    last = max(np.nanmax(series.x) for series in panel.series)
    for first in {series.x[0] for series in panel.series}:
        x = np.geomspace(first, last)  # Not just the ends: on a log axis the line is a curve.
        ax.plot(x, x / first, label="ideal", zorder=1.5, **_IDEAL)


def _annotate(ax: Axes, series: Series, x: Floats, chart: Chart, name: str) -> None:
    tops = np.fmax(series.y, series.high)
    if chart.spec.kind == "bar":  # One that hangs from zero has its top there.
        tops = np.maximum(tops, 0)
    for row in np.flatnonzero(np.isfinite(x + tops)):
        if text := _annotation(chart.points, int(series.points[row]), name):
            ax.annotate(
                literal(text),
                (x[row], tops[row]),
                (0, 4),
                textcoords="offset points",
                ha="center",
                fontsize="small",
            )


def _annotation(points: Points, point: int, name: str) -> str:
    """Word a point's value of a key or a result, or return nothing if it has none."""
    if name not in METRICS:
        setting = points.keys[name].value(point)
        return "" if setting is None else show_setting(name, setting)
    unit, value = METRICS[name].unit, numbers(points.summary, name)[point]
    if not np.isfinite(value):
        return ""
    estimated = is_energy(name) and texts(points.summary, "energy_source")[point] == ESTIMATED
    whole = value % 1 == 0 and value < 10_000 and not unit
    return "~" * bool(estimated) + (f"{value:.0f}" if whole else show_quantity(value, unit))


def _look(series: Series, chart: Chart) -> Settings:
    look = series_look(series.index)
    if chart.spec.has_columns:
        return look | {"linestyle": "none", "marker": "s", "markersize": 7}
    if np.isnan(series.x).all():
        return look | {"linestyle": _BASELINE_DASHES}
    # A line between two names would suggest values in between.
    return look if any(map(is_number, chart.x.values)) else look | {"linestyle": "none"}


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
    ax.axhline(series.y[row], color=colour, linestyle=_BASELINE_DASHES, label=literal(series.label))
    if np.isfinite(series.low[row]):
        ax.axhspan(series.low[row], series.high[row], color=colour, alpha=0.15, linewidth=0)
    _draw_markers(ax, series, [row, row], _BASELINE_MARKERS, look, ax.get_yaxis_transform())


def _draw_markers(
    ax: Axes, series: Series, rows: Any, x: Floats, look: Settings, transform: Transform
) -> None:
    y, hollow = series.y[rows], series.oversubscribed[rows]
    size = matplotlib.rcParams["lines.markersize"] * (0.6 if len(x) > 24 else 1)
    marker = look | {"linestyle": "none", "markersize": size, "zorder": 3}
    for chosen, style in (
        (~hollow & np.isfinite(y), marker),
        (hollow, marker | {"markerfacecolor": "white"}),
        (series.fell_behind[rows], _cross(size)),
    ):
        if chosen.any():
            # Unclipped, so that a marker on the zero line stays whole.
            (line,) = ax.plot(x[chosen], y[chosen], transform=transform, clip_on=False, **style)
            line.set_in_layout(False)


def _cross(size: float) -> Settings:
    shape = {"marker": "x", "markersize": 1.9 * size, "markeredgewidth": 0.8}
    return shape | {"color": NEUTRAL, "linestyle": "none", "zorder": 2.9}


def legend_entries(charts: Sequence[Chart]) -> tuple[list[Line2D], list[Line2D]]:
    """Return labelled handles for the series, and for each kind of mark that the charts have."""
    named = {
        series.index: Line2D([], [], label=literal(series.label), **_look(series, chart))
        for chart in charts
        for series in chart.series
        if series.label
    }
    marks: dict[str, Settings] = {}
    for chart in charts:
        marks |= _explained_marks(chart)
    mark_handles = [Line2D([], [], label=text, **look) for text, look in marks.items()]
    return [named[index] for index in sorted(named)], mark_handles


def _explained_marks(chart: Chart) -> dict[str, Settings]:
    spec = chart.spec
    neutral: Settings = {"color": NEUTRAL, "linestyle": "none"}
    marks: dict[str, Settings] = {}
    if any(np.isfinite(series.low).any() for series in chart.series):
        text = "minimum, quartiles, maximum" if spec.kind == "box" else "95% interval"
        marks[text] = neutral | {"marker": "|", "markersize": 9}
    if spec.kind == "speedup":
        marks["ideal"] = _IDEAL
    if any(panel.references for panel in chart.panels):
        marks["offered rate"] = REFERENCE
    if spec.annotate:
        metric = METRICS.get(spec.annotate)
        text = metric.label if metric else f"{spec.annotate} at the best point"
        marks[text] = neutral | {"marker": "$n$", "markeredgewidth": 0}
    if any(series.oversubscribed.any() for series in chart.series):
        hollow = {"marker": "s" if spec.has_columns else "o", "markerfacecolor": "white"}
        marks["more threads than cores"] = neutral | hollow
    if any(series.fell_behind.any() for series in chart.series):
        marks["did not keep up"] = _cross(matplotlib.rcParams["lines.markersize"])
    return marks
