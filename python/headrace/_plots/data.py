"""What a picture shows, as a table."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from headrace._analysis.summary import ESTIMATED, is_energy, numbers, texts
from headrace._plots.chart import Chart, Series


def plotted_data(charts: Sequence[Chart]) -> pd.DataFrame:
    """Return a row per mark. A point without an ok trial has its row, with no y."""
    return pd.DataFrame(
        {
            "kind": chart.spec.kind,
            "panel": ", ".join(filter(None, [chart.spec.title, panel.title])),
            "series": series.label,
            **mark,
        }
        for chart in charts
        for panel in chart.panels
        for series in panel.series
        for mark in _marks(series, chart)
    )


def _marks(series: Series, chart: Chart) -> Iterator[dict[str, Any]]:
    spec, axis, summary = chart.spec, chart.x, chart.points.summary
    for row, point in enumerate(series.points.tolist()):
        x: Any = series.x[row]
        if axis.categories is not None and np.isfinite(x):
            x = axis.categories[int(x)]
        mark = {
            "x_name": f"{axis.name} ({axis.unit})" if axis.unit else axis.name,
            "x": x,
            "y_name": "latency_us" if spec.shows_distribution else spec.y,
            "y": series.y[row],
        }
        if series.quartiles is None:
            mark |= {"low": series.low[row], "high": series.high[row]}
        else:
            first, third = series.quartiles[row]
            mark |= {"min": series.low[row], "q1": first, "q3": third, "max": series.high[row]}
        if spec.best:
            has_winner = np.isfinite(series.y[row])
            mark[spec.best] = chart.points.keys[spec.best].value(point) if has_winner else None
        if spec.annotate and spec.annotate != spec.best:
            mark[spec.annotate] = numbers(summary, spec.annotate)[point]
        if any(is_energy(name or "") for name in (axis.name, spec.y, spec.annotate)):
            mark[ESTIMATED] = texts(summary, "energy_source")[point] == ESTIMATED
        yield mark | {
            "trials": summary["trials"].iloc[point],
            "failed": summary["failed"].iloc[point],
            "oversubscribed": bool(series.oversubscribed[row]),
            "fell_behind": bool(series.fell_behind[row]),
        }
