"""What a picture shows, as a table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from headrace._render.plots.chart import Chart, Panel, Series
from headrace._render.plots.extras import extra_marks, is_extra_panel
from headrace._schema.columns import OFFERED, TIME
from headrace._stats.summary import ESTIMATED, is_energy, numbers, texts
from headrace._store.marks import DOUBTS, raised


def plotted_data(charts: Sequence[Chart]) -> pd.DataFrame:
    """Return a row per mark. A point without an ok trial has its row, with no y."""
    return pd.DataFrame(
        {
            "kind": chart.spec.kind,
            "panel": ", ".join(filter(None, [chart.spec.title, panel.title])),
            "series": series.label,
            **mark,
            "extra": bool(is_extra) or is_extra_panel(panel, chart),
        }
        for chart in charts
        for panel in chart.panels
        for series, part in _lines(panel, chart)
        for mark, is_extra in zip(_marks(series, part), extra_marks(series, part), strict=True)
    )


def _lines(panel: Panel, chart: Chart) -> list[tuple[Series, Chart]]:
    """Pair each line with a chart whose y is the line's."""
    offered = chart.like(replace(panel, column=OFFERED))
    references = [(each, offered) for each in panel.references]
    return references + [(each, chart.like(panel)) for each in panel.series]


def _y_name(chart: Chart) -> str:
    if chart.base is not None:
        return f"{chart.spec.y} (% above {chart.base})"
    return "latency_us" if chart.spec.shows_distribution else chart.spec.y


def _marks(series: Series, chart: Chart) -> Iterator[dict[str, Any]]:
    spec, axis, summary = chart.spec, chart.x, chart.points.summary
    trials, failed = summary["trials"].to_numpy(), summary["failed"].to_numpy()
    estimated = texts(summary, "energy_source") == ESTIMATED
    for row, point in enumerate(series.points.tolist()):
        x: Any = series.x[row]
        if axis.categories is not None and np.isfinite(x):
            x = axis.categories[int(x)]
        mark = {
            "x_name": f"{axis.name} ({axis.unit})"
            if axis.unit and axis.name != TIME
            else axis.name,
            "x": x,
            "y_name": _y_name(chart),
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
            mark[ESTIMATED] = bool(estimated[point])
        yield mark | {
            "trials": trials[point],
            "failed": failed[point],
            **{each.word.replace(" ", "_"): each in raised(series.doubts[row]) for each in DOUBTS},
            "fell_behind": bool(series.fell_behind[row]),
        }
