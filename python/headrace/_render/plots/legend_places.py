"""Putting legends where they cover no data."""

from functools import partial
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from headrace._render.plots.text_fit import widest_legend


def add_legends_below(
    figure: Figure,
    series: list[Artist],
    notes: list[Artist],
    columns: int | None,
    line: int = 44,
    **look: Any,
) -> float:
    """Put the series, and the notes under them, below all panels. Return the inches they take."""
    inches, make = 0.0, partial(figure.legend, loc="lower center", borderaxespad=0, **look)
    for handles, count in ((notes, None), (series, columns)):
        if handles:
            legend = widest_legend(make, handles, figure.bbox.width * 0.98, line, count)
            anchor = figure.get_figwidth() / 2, inches
            legend.set_bbox_to_anchor(anchor, transform=figure.dpi_scale_trans)
            inches += legend.get_window_extent().height / figure.dpi
    return inches


def add_legend_at_right(figure: Figure, series: list[Artist], columns: int | None) -> float:
    """Return the inches that it takes."""
    make = partial(figure.legend, loc="center right", borderaxespad=0)
    legend = widest_legend(make, series, figure.bbox.width * 0.4, columns=columns or 1)
    return legend.get_window_extent().width / figure.dpi


def add_legend_inside(ax: Axes, handles: list[Artist], corner: str, columns: int | None) -> None:
    make = partial(ax.legend, loc=corner, fontsize="small", frameon=False)
    widest_legend(make, handles, ax.bbox.width * 0.95, columns=columns or 1).set_in_layout(False)


def add_legend_over_data(ax: Axes, handles: list[Artist], columns: int | None) -> None:
    """Make room for it above the data or, if they would have too little height, beside them."""
    make = partial(ax.legend, loc="upper center", fontsize="small", frameon=False)
    legend = widest_legend(make, handles, ax.bbox.width * 0.95, columns=columns)
    below = (legend.get_window_extent().y0 - ax.bbox.y0) / ax.bbox.height
    if below < 0.5:
        add_legend_beside(ax, handles, columns)
        return
    ax.set_ylim(top=ax.transData.inverted().transform(ax.transAxes.transform((0, 1 / below)))[1])


def add_legend_beside(ax: Axes, handles: list[Artist], columns: int | None) -> None:
    look: dict[str, Any] = {"fontsize": "small", "frameon": False, "bbox_to_anchor": (1, 1)}
    make = partial(ax.legend, loc="upper left", **look)
    legend = widest_legend(make, handles, ax.bbox.width * 0.6, columns=columns)
    if ax.figure.figure.get_layout_engine() is None:
        left, bottom, width, height = ax.get_position().bounds
        share = legend.get_window_extent().width / ax.bbox.width
        ax.set_position((left, bottom, width * (1 - share), height))
