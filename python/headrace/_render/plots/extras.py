"""Extras: series, categories and panels that a figure adds to those of its paper."""

import re

import numpy as np
from matplotlib.axes import Axes

from headrace._render.plots.chart import Chart, Panel, Series
from headrace._render.plots.style import Settings
from headrace._stats.summary import Mask

DOTTED: Settings = {"linestyle": (0, (0.01, 1.9)), "linewidth": 1.7, "dash_capstyle": "round"}
HATCH = "/////"
_TINT = "#f6f2e8"
# A name that is made of several keys' values has commas between them.
_EXTRA = re.compile(r"\(extra\)\s*(,|$)")


def is_extra(name: str | None) -> bool:
    return bool(name and _EXTRA.search(name))


def is_extra_panel(panel: Panel, chart: Chart) -> bool:
    return is_extra(chart.spec.title) or is_extra(panel.title)


def extra_marks(series: Series, chart: Chart) -> Mask:
    """Say which marks are extras by their series or their category."""
    return np.isin(series.x, _extra_places(chart)) | is_extra(series.label)


def tint_extras(ax: Axes, panel: Panel, chart: Chart) -> None:
    if is_extra_panel(panel, chart):
        ax.set_facecolor(_TINT)
    for place in _extra_places(chart):
        ax.axvspan(place - 0.5, place + 0.5, color=_TINT, linewidth=0, zorder=0)


def _extra_places(chart: Chart) -> list[int]:
    return [place for place, name in enumerate(chart.x.categories or ()) if is_extra(name)]
