"""Drawing bars and boxes, which stand side by side within each category."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch

from headrace._render.plots.chart import Chart, Series
from headrace._render.plots.style import NEUTRAL, Settings, literal, series_look
from headrace._stats.intervals import Floats

_GROUP_WIDTH = 0.72
_FILLED_SHARE = 0.86
_HATCH = "/////"


def draw_columns(ax: Axes, series: Series, chart: Chart) -> Floats:
    """Draw a series' bars or boxes, hollow where in doubt. Return where they stand."""
    x, width = column_places(series, [*chart.series, *chart.predictions])
    colour = series_look(series.index)["color"]
    rows = np.isfinite(series.y)
    y, low, high = series.y[rows], series.low[rows], series.high[rows]
    extras = chart.extra_marks(series)[rows]
    faces = [
        to_rgba("white") if hollow else _fill(colour, extra or series.quartiles is not None)
        for hollow, extra in zip(series.doubts[rows], extras, strict=True)
    ]
    body: Settings = {"color": faces, "edgecolor": colour, "linewidth": 1.1, "zorder": 2}
    if extras.any():
        body["hatch"] = [_HATCH if extra else None for extra in extras]
    whiskers: Settings = {"fmt": "none", "elinewidth": 0.8, "capsize": 3, "capthick": 0.8}
    label = literal(series.label)

    if series.quartiles is None:
        ax.bar(x[rows], y, width, label=label, **body)
        if np.isfinite(low).any():
            ax.errorbar(x[rows], y, [y - low, high - y], ecolor=NEUTRAL, zorder=2.5, **whiskers)
        return x
    first, third = series.quartiles[rows].T
    ax.errorbar(x[rows], first, [first - low, 0 * y], ecolor=colour, zorder=1.9, **whiskers)
    ax.errorbar(x[rows], third, [0 * y, high - third], ecolor=colour, zorder=1.9, **whiskers)
    ax.bar(x[rows], third - first, width, bottom=first, label=label, **body)
    ax.hlines(y, x[rows] - width / 2, x[rows] + width / 2, NEUTRAL, linewidth=1.4, zorder=2.5)
    return x


def hatched_swatch(series: Series) -> Patch:
    colour = series_look(series.index)["color"]
    fill = _fill(colour, pale=True)
    return Patch(facecolor=fill, edgecolor=colour, hatch=_HATCH, label=literal(series.label))


def _fill(colour: str, pale: bool) -> tuple[float, float, float, float]:
    return to_rgba(colour, 0.4 if pale else 0.75)


def column_places(series: Series, among: list[Series]) -> tuple[Floats, float]:
    """Centre each category's own series on it, so that one that is alone there is not aside."""
    neighbours: dict[float, set[int]] = {}
    for other in among:
        for place in other.x.tolist():
            neighbours.setdefault(place, set()).add(other.index)
    step = _GROUP_WIDTH / max(map(len, neighbours.values()))
    groups = [sorted(neighbours[place]) for place in series.x.tolist()]
    offsets = np.array([group.index(series.index) - (len(group) - 1) / 2 for group in groups])
    return series.x + offsets * step, step * _FILLED_SHARE
