"""Drawing into axes of the caller's. Small ones that share a figure also share a legend."""

from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.transforms import Bbox

from headrace._render.plots.chart import Chart, with_common_looks
from headrace._render.plots.legend_places import (
    add_legend_beside,
    add_legend_inside,
    add_legend_over_data,
    add_legends_below,
)
from headrace._render.plots.legends import legend_entries
from headrace._render.plots.marks import draw_panel
from headrace._render.plots.style import StyleFile, literal, user_settings
from headrace._render.plots.text_fit import fit_ticks, fit_titles

# Narrower axes have no room for a legend of their own, or for text of the usual size.
_ROOMY_INCHES = 3.0
_SMALL_POINTS = 8
_SHARED = "headrace-legend"


class _LegendRoom(Artist):
    """Empty space under axes. Every layout leaves it free, also one that the caller runs later."""

    def __init__(self) -> None:
        super().__init__()
        self.set_clip_on(False)
        self.inches = 0.0
        self.chart: Chart | None = None  # That of its axes, if the shared legend explains it.

    def get_tightbbox(self, renderer: Any = None) -> Bbox:
        assert self.axes is not None
        labels = self.axes.xaxis.get_tightbbox(renderer) or self.axes.bbox
        height = self.inches * self.axes.figure.dpi
        return Bbox.from_bounds(self.axes.bbox.x0, labels.y0 - height, 1, height + 1)


def draw_into(ax: Axes, chart: Chart, style: StyleFile | None) -> Figure:
    figure, spec = ax.figure.figure, chart.spec
    is_small = len(figure.axes) > 1 and ax.bbox.width < _ROOMY_INCHES * figure.dpi
    is_small &= ax.get_subplotspec() is not None
    place = spec.legend or ("below" if is_small or spec.kind == "heatmap" else None)
    chart = chart.like(chart.panels[0])
    if place == "below":
        earlier = sorted(_sharing(figure), key=lambda room: room.zorder)
        chart = with_common_looks([*(room.chart for room in earlier if room.chart), chart])[-1]
        _room_of(ax).chart = chart
        _room_of(ax).set_zorder(len(earlier))
    small = {"lines.markersize": min(4, matplotlib.rcParams["lines.markersize"])}
    with matplotlib.style.context([small if is_small else {}, user_settings(style)]):
        draw_panel(ax, chart.panels[0], chart, chart.panels)
        if not ax.get_title() and (title := chart.title):
            ax.set_title(literal(title))
        if is_small:
            _shrink_text(ax)
        if place == "below":
            _share_legend(figure, spec.legend_columns)
        _lay_out(figure, by_ourselves=is_small or place == "below")
        shared = [room.axes for room in _sharing(figure)]
        for each in filter(lambda each: each is ax or each in shared, figure.axes):
            fit_titles(each)
        fit_ticks(ax, chart.x.categories)
        _lay_out(figure, by_ourselves=is_small or place == "below")
        if place not in ("below", "none"):
            _add_own_legend(ax, chart)
    return figure


def _add_own_legend(ax: Axes, chart: Chart) -> None:
    series, notes = legend_entries([chart])
    place, columns = chart.spec.legend, chart.spec.legend_columns
    if not (handles := series + notes):
        return
    if place is None:
        add_legend_over_data(ax, handles, columns)
    elif place == "right":
        add_legend_beside(ax, handles, columns)
    else:
        add_legend_inside(ax, handles, place, columns)


def _shrink_text(ax: Axes) -> None:
    for each in (ax, *ax.child_axes):
        for text in (each.title, each.xaxis.label, each.yaxis.label):
            text.set_fontsize(min(float(text.get_fontsize()), _SMALL_POINTS))
        each.tick_params(labelsize=min(float(each.xaxis.label.get_fontsize()), _SMALL_POINTS - 1))


def _lay_out(figure: Figure, by_ourselves: bool) -> None:
    """Without an engine, Matplotlib's margins would cut off the labels of small axes."""
    if figure.get_layout_engine() is not None:
        figure.draw_without_rendering()
    elif by_ourselves and all(each.get_subplotspec() for each in figure.axes):
        TightLayoutEngine(pad=0.3, w_pad=0.8).execute(figure)


def _room_of(ax: Axes) -> _LegendRoom:
    room = next((each for each in ax.artists if isinstance(each, _LegendRoom)), None)
    if room is None:
        ax.add_artist(room := _LegendRoom())
    return room


def _sharing(figure: Figure) -> list[_LegendRoom]:
    artists = (each for ax in figure.axes for each in ax.artists)
    return [each for each in artists if isinstance(each, _LegendRoom) and each.chart]


def _share_legend(figure: Figure, columns: int | None) -> None:
    """Replace it by one that explains all the charts so far."""
    for legend in [each for each in figure.legends if each.get_gid() == _SHARED]:
        legend.remove()
    others = len(figure.legends)
    series, notes = legend_entries([room.chart for room in _sharing(figure) if room.chart])
    look = {"fontsize": _SMALL_POINTS - 1, "frameon": False, "borderpad": 0.2}
    inches = add_legends_below(figure, series, notes, columns, line=90, **look)
    for legend in figure.legends[others:]:
        legend.set_gid(_SHARED)
    lowest = min(ax.bbox.y0 for ax in figure.axes)
    for ax in figure.axes:
        if ax.bbox.y0 < lowest + 1:
            _room_of(ax).inches = inches
