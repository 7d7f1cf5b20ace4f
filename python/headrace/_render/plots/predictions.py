"""Predicted throughput in a chart of measured throughput: always dashed, and never marked."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from headrace._render.plots.chart import Chart, Panel, Series
from headrace._render.plots.columns import column_places
from headrace._render.plots.style import Settings, literal, series_look
from headrace._schema.keys.prediction import CORES
from headrace._stats.values import show_value
from headrace._store.figure_index import PREDICTED_MARK

DASHED: Settings = {"linestyle": "--", "linewidth": 1.1}


def with_predicted(chart: Chart, predicted: Chart) -> Chart:
    """Widen the x axis to the places of both, which may come from different trials."""
    ours, theirs = chart.x, predicted.x
    if ours.unit != theirs.unit or (ours.categories is None) != (theirs.categories is None):
        return chart
    axis = replace(ours, values=list(dict.fromkeys([*ours.values, *theirs.values])))
    if ours.categories is not None and theirs.categories is not None:
        names = ours.categories + [it for it in theirs.categories if it not in ours.categories]
        axis = replace(axis, categories=names)
        places = np.array([*map(names.index, theirs.categories), np.nan])

        def moved(series: Series) -> Series:
            return replace(series, x=places[np.nan_to_num(series.x, nan=-1).astype(np.intp)])

        predicted = predicted.mapped(moved, "nothing was predicted")
    return replace(chart, x=axis, predicted=replace(predicted, x=axis))


def prediction_label(predicted: Chart) -> str:
    key = predicted.points.keys.get(CORES)
    cores = f" for {show_value(key.values[0])} cores" if key and len(key.values) == 1 else ""
    return f"{PREDICTED_MARK}{cores}, not measured"


def draw_predictions(ax: Axes, panel: Panel, chart: Chart) -> None:
    for series in chart.predictions_in(panel):
        colour, known = series_look(series.index)["color"], np.isfinite(series.y)
        label = literal(", ".join(filter(None, [series.label, PREDICTED_MARK])))
        style: Settings = DASHED | {"label": label, "zorder": 2.2}
        x, y = series.x[known], series.y[known]
        if chart.spec.has_columns:
            places, width = column_places(series, [*chart.series, *chart.predictions])
            ax.bar(places[known], y, width, fill=False, edgecolor=colour, **style)
        elif np.isnan(x).all():
            ax.axhline(y[0], color=colour, **style)
        elif chart.x.categories is not None or len(x) == 1:  # A short level at each place.
            half = 0.3 if chart.x.categories else 0.04 * np.ptp(ax.get_xlim())
            ax.hlines(y, x - half, x + half, colour, **style)
        else:
            ax.plot(x, y, color=colour, **style)
