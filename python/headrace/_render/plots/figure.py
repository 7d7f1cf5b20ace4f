"""From trials to a figure."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from headrace._errors import InputError
from headrace._render.plots.arrangement import build_chart
from headrace._render.plots.chart import Chart, with_common_looks
from headrace._render.plots.given_axes import draw_into
from headrace._render.plots.legend_places import (
    add_legend_at_right,
    add_legend_inside,
    add_legends_below,
)
from headrace._render.plots.legends import legend_entries
from headrace._render.plots.marks import draw_panel
from headrace._render.plots.panel_layout import Cell, Placement
from headrace._render.plots.scales import can_share_y
from headrace._render.plots.style import (
    StyleFile,
    literal,
    paper_figure,
    user_settings,
)
from headrace._render.plots.text_fit import (
    fit_ticks,
    fit_titles,
    wrap_to_fit,
)
from headrace._schema.plot_spec import read_spec
from headrace._stats.summary import is_timeline

_SMALLEST_PANEL_INCHES = 0.5


def plot(
    trials: pd.DataFrame, entry: Mapping[str, Any], ax: Axes | None, style: StyleFile | None
) -> Figure:
    """Draw a new figure or else into `ax`, where would-be panels are further series."""
    if is_timeline(trials):
        if entry["kind"] not in ("line", "timeline"):
            raise InputError(
                f"kind={entry['kind']} compares whole trials, but this frame is a timeline. Pass "
                "what headrace.load returns, or leave kind out."
            )
        entry = {**entry, "kind": "timeline"}
    spec = read_spec(entry)
    if ax is None:
        return draw_charts([build_chart(trials, spec)], style)
    if not isinstance(ax, Axes):
        raise InputError(f"ax is a {type(ax).__name__}, but must be one Axes. Pass one of them.")
    if spec.size is not None:
        raise InputError("size sets the size of a new figure, but ax has one. Give only one.")
    return draw_into(ax, build_chart(trials, spec, one_panel=True), style)


def draw_charts(charts: Sequence[Chart], style: StyleFile | None) -> Figure:
    """Return a new figure of all the charts' panels. Without a size, it grows to hold them."""
    charts = _with_common_unit(with_common_looks(charts)) if len(charts) > 1 else charts
    size = next((chart.spec.size for chart in charts if chart.spec.size), None)
    placement = Placement(charts, size)
    with paper_figure(placement.size, user_settings(style)) as figure:
        for cell, axes in placement.add_axes(figure):
            _draw_cell(cell, axes, cell.chart.title if len(charts) > 1 else None)
        if len(charts) == 1 and (title := charts[0].title):
            wrap_to_fit(figure.suptitle(literal(title)), figure.bbox.width * 0.96)
        figure.set_label(charts[0].spec.name or "")
        _lay_out(figure, charts, placement.rows, grow=size is None)
    return figure


def _draw_cell(cell: Cell, axes: list[Axes], heading: str | None) -> None:
    for ax, panel in zip(axes, cell.panels, strict=True):
        chart = cell.chart.like(panel)
        draw_panel(ax, panel, chart, chart.panels if can_share_y(chart.panels) else [panel])
    title = literal(", ".join(filter(None, [heading, cell.panels[0].title])))
    for ax in axes:  # Without a y, each drawing would measure all the ticks to place the title.
        ax.set_title(title if ax is axes[0] else "", y=1)
    for ax in axes[:-1]:
        ax.set_xlabel("")
        ax.tick_params(labelbottom=False)
    if len(axes) > 1:
        axes[0].figure.align_ylabels(axes)


def _with_common_unit(charts: Sequence[Chart]) -> list[Chart]:
    """Latencies on scales of their own can still be compared, if they are in one unit."""
    kinds = ("box", "percentiles")
    latencies = [each.y for it in charts if it.spec.kind in kinds for each in it.series]
    typical = float(np.nanmedian(np.concatenate(latencies))) if latencies else None
    return [replace(it, typical_y=typical) if it.spec.kind in kinds else it for it in charts]


def _add_legends(figure: Figure, charts: Sequence[Chart]) -> tuple[float, float]:
    """Return the inches that they take at the right and below. Notes are always below."""
    series, notes = legend_entries(charts)
    place = next((chart.spec.legend for chart in charts if chart.spec.legend), "below")
    columns = max(chart.spec.legend_columns or 0 for chart in charts) or None
    if place == "none":
        return 0, 0
    if place == "below" or not series:
        return 0, add_legends_below(figure, series, notes, columns)
    right = 0.0
    if place == "right":
        right = add_legend_at_right(figure, series, columns)
    else:
        add_legend_inside(figure.axes[0], series, place, columns)
    return right, add_legends_below(figure, [], notes, None)


def _lay_out(figure: Figure, charts: Sequence[Chart], rows: int, grow: bool) -> None:
    right_inches, legend_inches = _add_legends(figure, charts)
    categories = [chart.x.categories for chart in charts for _ in chart.panels]
    engine = ConstrainedLayoutEngine()

    def arrange(further_inches: float) -> None:
        if grow:
            figure.set_figheight(figure.get_figheight() + further_inches)
        share = legend_inches / figure.get_figheight()
        with warnings.catch_warnings(record=True) as complaints:
            warnings.simplefilter("always")
            engine.set(rect=(0, share, 1 - right_inches / figure.get_figwidth(), 1 - share))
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
    for ax, names in zip(figure.axes, categories, strict=True):
        fit_ticks(ax, names)
    tick_pixels = max(label.get_window_extent().height for label in ax.get_xticklabels())
    figure.set_layout_engine(engine)
    arrange(legend_inches + rows * max(0, tick_pixels / figure.dpi - 0.15))
    for ax, names in zip(figure.axes, categories, strict=True):
        fit_ticks(ax, names)
        fit_titles(ax)
    arrange(0)
