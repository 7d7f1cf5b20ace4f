"""The legend entries that explain series and marks."""

from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.lines import Line2D

from headrace._render.plots.chart import LEVELLED, Chart, Series
from headrace._render.plots.columns import hatched_swatch
from headrace._render.plots.curves import REFERENCE
from headrace._render.plots.marks import IDEAL, annotation_label, look_of
from headrace._render.plots.predictions import DASHED, prediction_label
from headrace._render.plots.published import PUBLISHED, STAR
from headrace._render.plots.style import NEUTRAL, Settings, cross, literal
from headrace._schema.marks import Doubt, raised
from headrace._stats.ratios import PAIRED, UNPAIRED


def legend_entries(charts: Sequence[Chart]) -> tuple[list[Artist], list[Artist]]:
    """Return labelled handles for the series, and for each kind of mark that the charts have."""
    named = {
        series.index: _handle(series, chart)
        for chart in charts
        for series in (*chart.predictions, *chart.series)
        if series.label and chart.spec.kind != "heatmap"
    }
    marks: dict[str, Settings] = {}
    masks = [series.doubts for chart in charts for series in chart.series]
    doubts = raised(np.bitwise_or.reduce(np.concatenate([[0], *masks])))
    for chart in charts:
        marks |= _explained_marks(chart, doubts, _interval_text(chart, charts))
    drawn = {series.label for chart in charts for series in chart.series}
    for chart in charts:
        for absent in (*(panel.absent for panel in chart.panels), chart.absent):
            for name, why in absent.items():
                note = f"{name}: {why}" + " in some panels" * (name in drawn)
                marks[literal(note)] = {"linestyle": "none"}
    marks = marks if all(chart.spec.legend_notes for chart in charts) else {}
    mark_handles: list[Artist] = [
        Line2D([], [], label=text, **look) for text, look in marks.items()
    ]
    return [named[index] for index in sorted(named)], mark_handles


def _handle(series: Series, chart: Chart) -> Artist:
    if chart.spec.has_columns and series.is_extra:
        return hatched_swatch(series)
    return Line2D([], [], label=literal(series.label), **look_of(series, chart))


def _interval_text(chart: Chart, charts: Sequence[Chart]) -> str:
    if chart.spec.kind == "box":
        return "minimum, quartiles, maximum"
    if chart.intervals & {PAIRED, UNPAIRED}:
        kinds = {kind for each in charts for kind in each.intervals}
        return f"95% interval, {' or '.join(sorted(kinds & {PAIRED, UNPAIRED}))}"
    plain = [each for each in charts if each.spec.kind in ("line", "bar") and each.base is None]
    if not (levelled := [each for each in plain if LEVELLED in each.intervals]):
        return "95% interval"
    what = (
        "series" if any(series.label for each in levelled for series in each.series) else "points"
    )
    where = " in some panels" * (len(levelled) < len(plain))
    return f"95% interval for comparing {what}: their common movement is taken out{where}"


def _explained_marks(chart: Chart, doubts: list[Doubt], interval: str) -> dict[str, Settings]:
    spec = chart.spec
    neutral: Settings = {"color": NEUTRAL, "linestyle": "none"}
    marks: dict[str, Settings] = {}
    if spec.kind != "heatmap" and any(np.isfinite(series.low).any() for series in chart.series):
        marks[interval] = neutral | {"marker": "|", "markersize": 9}
    if spec.kind == "speedup":
        marks["ideal"] = IDEAL
    if any(panel.references for panel in chart.panels):
        marks["offered rate"] = REFERENCE
    if chart.predicted and chart.predictions:
        marks[prediction_label(chart.predicted)] = DASHED | {"color": NEUTRAL}
    if chart.published:
        marks[PUBLISHED] = STAR
    if spec.annotate:
        marks[annotation_label(spec.annotate)] = neutral | {"marker": "$n$", "markeredgewidth": 0}
    if any(series.doubts.any() for series in chart.series):
        hollow = {"marker": "s" if spec.has_columns else "o", "markerfacecolor": "white"}
        marks[", or ".join(doubt.legend for doubt in doubts)] = neutral | hollow
    if any(series.fell_behind.any() for series in chart.series):
        marks["did not keep up"] = cross(matplotlib.rcParams["lines.markersize"])
    return marks
