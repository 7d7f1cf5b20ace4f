"""From trials to a figure."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from headrace._errors import InputError
from headrace._render.plots.arrangement import build_chart
from headrace._render.plots.chart import Chart, Panel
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
    add_axes_legend,
    add_figure_legends,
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
    return _draw_into(ax, build_chart(trials, spec, one_panel=True), style)


def draw_charts(charts: Sequence[Chart], style: StyleFile | None) -> Figure:
    """Return a new figure of all the charts' panels. Without a size, it grows to hold them."""
    charts = _with_common_unit(_with_common_looks(charts)) if len(charts) > 1 else charts
    size = next((chart.spec.size for chart in charts if chart.spec.size), None)
    placement = Placement(charts, size)
    with paper_figure(placement.size, user_settings(style)) as figure:
        for cell, axes in placement.add_axes(figure):
            _draw_cell(cell, axes, cell.chart.title if len(charts) > 1 else None)
        if len(charts) == 1 and (title := charts[0].title):
            wrap_to_fit(figure.suptitle(literal(title)), figure.bbox.width * 0.96)
        _lay_out(figure, charts, placement.rows, grow=size is None)
    return figure


def _draw_cell(cell: Cell, axes: list[Axes], heading: str | None) -> None:
    for ax, panel in zip(axes, cell.panels, strict=True):
        chart = cell.chart.like(panel)
        draw_panel(ax, panel, chart, chart.panels if can_share_y(chart.panels) else [panel])
    axes[0].set_title(literal(", ".join(filter(None, [heading, cell.panels[0].title]))))
    for ax in axes[:-1]:
        ax.set_xlabel("")
        ax.tick_params(labelbottom=False)
    if len(axes) > 1:
        axes[0].figure.align_ylabels(axes)


def _with_common_looks(charts: Sequence[Chart]) -> list[Chart]:
    """Number series by their labels, so that one legend serves every chart."""
    ordered = (each for chart in charts for each in sorted(chart.series, key=lambda s: s.index))
    labels = list(dict.fromkeys(series.label for series in ordered))

    def renumbered(panel: Panel) -> Panel:
        return replace(
            panel, series=[replace(each, index=labels.index(each.label)) for each in panel.series]
        )

    return [replace(chart, panels=list(map(renumbered, chart.panels))) for chart in charts]


def _with_common_unit(charts: Sequence[Chart]) -> list[Chart]:
    """Latencies on scales of their own can still be compared, if they are in one unit."""
    latencies = [each.y for it in charts if it.spec.shows_distribution for each in it.series]
    typical = float(np.nanmedian(np.concatenate(latencies))) if latencies else None
    return [replace(it, typical_y=typical) if it.spec.shows_distribution else it for it in charts]


def _lay_out(figure: Figure, charts: Sequence[Chart], rows: int, grow: bool) -> None:
    legend_inches = add_figure_legends(figure, *legend_entries(charts))
    categories = [chart.x.categories for chart in charts for _ in chart.panels]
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
    for ax, names in zip(figure.axes, categories, strict=True):
        fit_ticks(ax, names)
    tick_pixels = max(label.get_window_extent().height for label in ax.get_xticklabels())
    figure.set_layout_engine(engine)
    arrange(legend_inches + rows * max(0, tick_pixels / figure.dpi - 0.15))
    for ax, names in zip(figure.axes, categories, strict=True):
        fit_ticks(ax, names)
        fit_titles(ax)
    arrange(0)


def _draw_into(ax: Axes, chart: Chart, style: StyleFile | None) -> Figure:
    figure = ax.figure.figure
    (panel,) = chart.panels
    chart = chart.like(panel)
    with matplotlib.style.context(user_settings(style)):
        draw_panel(ax, panel, chart, [panel])
        if not ax.get_title() and (title := chart.title):
            ax.set_title(literal(title))
        if figure.get_layout_engine() is not None:
            figure.draw_without_rendering()
        fit_ticks(ax, chart.x.categories)
        fit_titles(ax)
        add_axes_legend(ax, *legend_entries([chart]))
    return figure
