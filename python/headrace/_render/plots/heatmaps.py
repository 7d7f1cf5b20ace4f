"""Drawing a panel as a heatmap: a row for each series, and a column for each value of x."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import CenteredNorm, LogNorm, Normalize

from headrace._render.plots.chart import Chart, Panel, Series
from headrace._render.plots.scales import y_heading, y_scale
from headrace._render.plots.style import NEUTRAL, cross, literal
from headrace._render.plots.text_fit import wrap
from headrace._render.plots.ticks import set_ticks
from headrace._stats.units import three_digits

_LABEL_LINE = 24
_FONT_POINTS = (4.5, 8)
_CORNER = 0.36  # Where a cell's marks stand, from its centre.
_LUMINANCE = (0.3, 0.59, 0.11, 0)


def draw_heatmap(ax: Axes, panel: Panel, chart: Chart, sharing: list[Panel]) -> None:
    """Its colours span the panels in `sharing`."""
    rows, columns = panel.series, len(chart.x.categories or ())
    cells = np.full((len(rows), columns), np.nan)
    for row, series in enumerate(rows):
        cells[row, series.x.astype(np.intp)] = series.y
    values = np.concatenate([series.y for each in sharing for series in each.series])
    least, most = float(np.nanmin(values)), float(np.nanmax(values))
    colours, norm = "viridis", Normalize(min(least, 0), most or 1)
    log, typical = y_scale(least, most, chart)
    if log:
        norm = LogNorm(least, most)
    elif chart.base is not None:
        colours, norm = "PuOr", CenteredNorm(0, max(most, -least) or 1)
    x, y = (np.arange(count + 1) - 0.5 for count in (columns, len(rows)))
    mesh = ax.pcolormesh(x, y, cells, cmap=colours, norm=norm, edgecolors="white", linewidth=0.5)
    ax.set_yticks(range(len(rows)), [wrap(literal(each.label), _LABEL_LINE) for each in rows])
    ax.set_ylim(y[-1], y[0])
    ax.grid(False)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)

    factor, heading = y_heading(typical, panel, chart)
    scale = ax.inset_axes((1.03, 0, 0.05, 1))
    ax.figure.colorbar(mesh, cax=scale, label=literal(heading))
    set_ticks(scale.yaxis, factor, most / least if log else 1)
    # In points, and with room for the labels that the layout has yet to place.
    width, height = 0.8 * 72 * np.array(ax.bbox.size) / ax.figure.dpi / (columns, len(rows))
    points = min(_FONT_POINTS[1], width / 3, height / 1.1)
    for row, series in enumerate(rows):
        _mark_cells(ax, row, series, min(4, points / 2))
        if points >= _FONT_POINTS[0]:
            _write_cells(ax, row, series, mesh, factor, points)


def _mark_cells(ax: Axes, row: int, series: Series, size: float) -> None:
    hollow = {"marker": "s", "linestyle": "none", "color": NEUTRAL, "markerfacecolor": "white"}
    for chosen, y, look in (
        (series.doubts > 0, row - 0.8 * _CORNER, hollow | {"markersize": size}),
        (series.fell_behind, row + 0.8 * _CORNER, cross(0.6 * size) | {"color": "red"}),
    ):
        ax.plot(series.x[chosen] + _CORNER, np.full(chosen.sum(), y), **look)


def _write_cells(
    ax: Axes, row: int, series: Series, mesh: QuadMesh, factor: float, points: float
) -> None:
    known = np.isfinite(series.y)
    are_dark = np.dot(mesh.to_rgba(series.y[known]), _LUMINANCE) < 0.5
    for x, y, is_dark in zip(series.x[known], series.y[known], are_dark, strict=True):
        text = ax.text(x, row, three_digits(y / factor), ha="center", va="center", size=points)
        text.set(color="white" if is_dark else "black", in_layout=False)
