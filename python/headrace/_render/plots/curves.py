"""Drawing a panel of a timeline."""

import matplotlib
import numpy as np
from matplotlib.axes import Axes

from headrace._render.plots.chart import Panel
from headrace._render.plots.style import DOTTED, Settings, literal, series_look
from headrace._schema.columns import CHANNEL_MODES

REFERENCE: Settings = {"color": "0.8", "linewidth": 4.5, "solid_capstyle": "butt"}
_MARKERS_PER_LINE = 6
_WIDEST = 2.2


def draw_curves(ax: Axes, panel: Panel) -> None:
    """Lines that coincide stay visible: each is thinner than the last, and marked elsewhere."""
    for reference in panel.references:
        ax.plot(reference.x, reference.y, label=reference.label, zorder=1.5, **REFERENCE)
    count = len(panel.series)
    widths = np.linspace(_WIDEST if count > 1 else 1, 0.8, count)
    for place, series in enumerate(panel.series):
        look = series_look(series.index)
        line: Settings = look | {
            "marker": "none",
            "linewidth": widths[place] * matplotlib.rcParams["lines.linewidth"],
            "drawstyle": "steps-pre" if panel.column == CHANNEL_MODES else "default",
        }
        if series.is_extra:
            line |= DOTTED
        marks = np.clip(len(series.x) // count, 1, _MARKERS_PER_LINE)
        shares = (np.arange(marks) + (place + 0.5) / count) / marks
        rows = np.unique((shares * len(series.x)).astype(np.intp))
        marker: Settings = look | {
            "linestyle": "none",
            "markersize": 0.8 * matplotlib.rcParams["lines.markersize"],
            "markerfacecolor": "white" if series.doubts.any() else look["color"],
        }
        # Unclipped and above the axis, so that a line at zero stays whole.
        drawn = [
            *ax.plot(series.x, series.y, label=literal(series.label), zorder=2.6, **line),
            *ax.plot(series.x[rows], series.y[rows], zorder=3, **marker),
        ]
        for each in drawn:
            each.set(clip_on=False, in_layout=False)
