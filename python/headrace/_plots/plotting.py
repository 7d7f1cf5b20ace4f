"""From trials to a figure."""

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.style
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from headrace._errors import InputError
from headrace._plots.chart import Chart, build_chart
from headrace._plots.fitting import (
    add_axes_legend,
    add_figure_legends,
    fit_ticks,
    fit_titles,
    wrap_to_fit,
)
from headrace._plots.marks import draw_panel, legend_entries
from headrace._plots.scales import can_share_y, set_x_axis, set_y_axis, y_values
from headrace._plots.spec import Size, Spec, read_spec
from headrace._plots.style import PaperFigure, StyleFile, literal, paper_styles, user_settings

_LONE_PANEL = (4.8, 3.0)
_PANEL = (3.3, 2.6)
_SMALLEST_PANEL_INCHES = 0.5


def plot(
    trials: pd.DataFrame,
    x: str | None = None,
    y: str = "throughput_per_s",
    by: str | Sequence[str] | None = None,
    *,
    ax: Axes | None = None,
    labels: Mapping[Any, str] | None = None,
    size: Size | None = None,
    style: StyleFile | None = None,
) -> Figure:
    """Plot the median of `y`, with its 95% interval, against the key `x`: a series per `by`.

    `x` and `by` default to keys that vary. Any other key that varies makes panels, or further
    series when drawing into `ax`. `labels` renames values, `size` is (width, height) in inches
    and `style` is a matplotlib style file. Raises InputError if there is nothing to draw.
    """
    spec = read_spec({"x": x, "y": y, "by": by, "labels": labels, "size": size})
    if ax is None:
        return draw_figure(trials, spec, style)
    if not isinstance(ax, Axes):
        raise InputError(f"ax is a {type(ax).__name__}, but must be one Axes. Pass one of them.")
    if size is not None:
        raise InputError("size sets the size of a new figure, but ax has one. Give only one.")
    return _draw_into(ax, build_chart(trials, spec, one_panel=True), spec, style)


def draw_figure(trials: pd.DataFrame, spec: Spec, style: StyleFile | None) -> Figure:
    """Return a new figure. Unless `spec` gives a size, it grows to hold what it shows."""
    chart = build_chart(trials, spec)
    styles = paper_styles(style)
    count = len(chart.panels)
    columns = count if count <= 3 else math.ceil(math.sqrt(count))
    if spec.size is not None:
        columns = max(1, min(count, round(math.sqrt(count * spec.size[0] / spec.size[1] / 1.1))))
    rows = math.ceil(count / columns)
    columns = math.ceil(count / rows)
    width, height = _LONE_PANEL if count == 1 else _PANEL
    width = max(width, 0.8 + 0.2 * min(len(chart.categories or ()), 60))

    with matplotlib.style.context(styles):
        figure = PaperFigure(styles, figsize=spec.size or (width * columns, height * rows))
        shared = can_share_y(chart.panels)
        for place, panel in enumerate(chart.panels):
            ax = figure.add_subplot(rows, columns, place + 1)
            set_x_axis(ax, chart, spec)
            set_y_axis(ax, y_values(chart.panels if shared else [panel]), panel, spec)
            draw_panel(ax, panel, chart)
            ax.set_title(literal(panel.title))
        if spec.title:
            wrap_to_fit(figure.suptitle(literal(spec.title)), figure.bbox.width * 0.96)
        _lay_out(figure, chart, rows, grow=spec.size is None)
    return figure


def _lay_out(figure: Figure, chart: Chart, rows: int, grow: bool) -> None:
    legend_inches = add_figure_legends(figure, *legend_entries(chart))
    engine = ConstrainedLayoutEngine()

    def arrange(further_inches: float) -> None:
        if grow:
            figure.set_figheight(figure.get_figheight() + further_inches)
        share = legend_inches / figure.get_figheight()
        with warnings.catch_warnings(record=True) as complaints:
            warnings.simplefilter("always")
            engine.set(rect=(0, share, 1, 1 - share))
            engine.execute(figure)
        smallest = min(min(ax.bbox.size) for ax in figure.axes) / figure.dpi
        collapsed = any("collapsed" in str(each.message) for each in complaints)
        if collapsed or share >= 1 or smallest < _SMALLEST_PANEL_INCHES:
            width, height = figure.get_size_inches()
            raise InputError(
                f"The panels, labels and legend do not fit in {width:g}x{height:g} inches. "
                "Give a larger size or shorter labels, or plot fewer trials at once."
            )

    # Fitting text needs the panels' sizes, and they depend on the text: guess first, then refine.
    for ax in figure.axes:
        fit_ticks(ax, chart.categories)
    tick_pixels = max(label.get_window_extent().height for label in ax.get_xticklabels())
    figure.set_layout_engine(engine)
    arrange(legend_inches + rows * max(0, tick_pixels / figure.dpi - 0.15))
    for ax in figure.axes:
        fit_ticks(ax, chart.categories)
        fit_titles(ax)
    arrange(0)


def _draw_into(ax: Axes, chart: Chart, spec: Spec, style: StyleFile | None) -> Figure:
    figure = ax.figure.figure
    (panel,) = chart.panels
    with matplotlib.style.context(user_settings(style)):
        set_x_axis(ax, chart, spec)
        set_y_axis(ax, y_values([panel]), panel, spec)
        draw_panel(ax, panel, chart)
        if figure.get_layout_engine() is not None:
            figure.draw_without_rendering()
        fit_ticks(ax, chart.categories)
        fit_titles(ax)
        add_axes_legend(ax, *legend_entries(chart))
    return figure
