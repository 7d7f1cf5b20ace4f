"""What a picture shows, as a table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from headrace._render.plots.chart import Chart, Panel, Series
from headrace._render.plots.published import MEASURED
from headrace._schema.columns import OFFERED, PREDICTED, TIME
from headrace._schema.marks import DOUBTS, raised
from headrace._stats.summary import ESTIMATED, are_estimates, is_energy, numbers
from headrace._store.figure_index import PREDICTED_MARK


def plotted_data(charts: Sequence[Chart]) -> pd.DataFrame:
    """Return a row per mark. A point without an ok trial has its row, with no y."""
    parts = [
        _marks(series, panel, chart.like(replace(panel, column=column)))
        for measured in charts
        for chart in filter(None, (measured, measured.predicted))
        for panel in chart.panels
        for column, lines in ((OFFERED, panel.references), (panel.column, panel.series))
        for series in lines
    ]
    return pd.DataFrame(mark for part in parts for mark in part.to_dict("records"))


def _marks(series: Series, panel: Panel, chart: Chart) -> pd.DataFrame:
    spec, axis, rows = chart.spec, chart.x, chart.points.summary.iloc[series.points]
    y_name = f"{spec.distributed}_us" if spec.shows_distribution else spec.y
    y_name = "percent" if spec.kind == "cdf" else y_name
    columns: dict[str, Any] = {
        "kind": spec.kind,
        "panel": ", ".join(filter(None, [spec.title, panel.title])),
        "series": series.label,
        "x_name": f"{axis.name} ({axis.unit})" if axis.unit and axis.name != TIME else axis.name,
        "x": [
            axis.categories[int(x)] if axis.categories and np.isfinite(x) else x for x in series.x
        ],
        "y_name": y_name if chart.base is None else f"{y_name} (% above {chart.base})",
        "y": series.y,
    }
    if series.quartiles is None:
        columns |= {"low": series.low, "high": series.high}
        columns["interval"] = " or ".join(sorted(chart.intervals))
    else:
        first, third = series.quartiles.T
        columns |= {"min": series.low, "q1": first, "q3": third, "max": series.high}
    if spec.best:
        winners = chart.points.keys[spec.best].take(series.points)
        columns[spec.best] = [
            None if np.isnan(y) else winners.value(n) for n, y in enumerate(series.y)
        ]
    if spec.annotate and spec.annotate != spec.best:
        columns[spec.annotate] = numbers(rows, spec.annotate)
    if energies := [
        name for name in (axis.name, spec.y, spec.annotate) if name and is_energy(name)
    ]:
        columns[ESTIMATED] = are_estimates(rows, energies[0])
    columns |= {name: rows[name].to_numpy() for name in ("trials", "failed")}
    for doubt in DOUBTS:
        columns[doubt.word.replace(" ", "_")] = [doubt in raised(mask) for mask in series.doubts]
    extras = chart.extra_marks(series) | chart.is_extra_panel(panel)
    columns |= {"fell_behind": series.fell_behind, "extra": extras}
    origin = PREDICTED_MARK if spec.y == PREDICTED else MEASURED
    return pd.DataFrame(columns | {"origin": origin}, dtype=object)
