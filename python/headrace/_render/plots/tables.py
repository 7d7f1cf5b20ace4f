"""What a picture shows, as tables for a paper."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from headrace._render.plots.chart import LEVELLED, Chart, Panel, Series
from headrace._render.plots.marks import annotation, annotation_label, marked_percentiles
from headrace._render.plots.predictions import prediction_label
from headrace._render.plots.scales import x_heading, y_heading
from headrace._render.tables.model import NO_RESULT, Cell, Column, Table
from headrace._render.tables.paper import dash_note, paper_cell, trial_range
from headrace._schema.columns import PREDICTED
from headrace._schema.marks import letters_of
from headrace._schema.metrics import METRICS
from headrace._stats.intervals import Ids
from headrace._stats.summary import are_estimates, numbers
from headrace._stats.units import best_unit, three_digits
from headrace._stats.values import show_value

# A place on x, infinite where x does not apply, and how many marks of its series are there before.
_Place = tuple[float, int]


def tabulate(charts: Sequence[Chart]) -> list[Table]:
    """Return a table for each panel. A timeline or a CDF has too many samples for one."""
    both = (each for chart in charts for each in (chart, chart.predicted) if each)
    shown = (chart for chart in both if chart.spec.kind not in ("timeline", "cdf"))
    return [_table(panel, chart) for chart in shown for panel in chart.panels]


def _table(panel: Panel, chart: Chart) -> Table:
    sizes = np.abs(np.concatenate([each.y for each in panel.series]))
    sizes = sizes[sizes > 0]
    factor, heading = y_heading(float(np.median(sizes)) if len(sizes) else 0, panel, chart)
    series = [(each.label, dict(_cells(each, chart, factor))) for each in panel.series]
    places = sorted({place for _, cells in series for place in cells})
    series += [(label, dict.fromkeys(places, Cell(NO_RESULT))) for label in panel.absent]
    x_name, x_values = _name_places(places, chart)
    labels = [label for label, _ in series]
    grid = [[cells.get(place, Cell("")) for place in places] for _, cells in series]

    title = ", ".join(filter(None, [chart.title, panel.title]))
    notes = _notes(panel, chart, [cell for row in grid for cell in row])
    if labels == [""]:
        labels, heading = [heading], ""
    elif len(series) > len(places):  # A page has more room for rows than for columns.
        heading += f", by {x_name}" if x_name else ""
        x_name, x_values, labels = "", labels, x_values
        grid = [list(row) for row in zip(*grid, strict=True)]
    columns = [Column(label, cells, "number") for label, cells in zip(labels, grid, strict=True)]
    columns.insert(0, Column.of(x_name, x_values))
    return Table(columns, title, notes, heading=heading)


def _cells(series: Series, chart: Chart, factor: float) -> Iterator[tuple[_Place, Cell]]:
    spec = chart.spec
    rows: Ids = np.arange(len(series.x))
    if spec.kind == "percentiles":
        rows = marked_percentiles(series)
    estimated = are_estimates(chart.points.summary, spec.y)
    failed = numbers(chart.points.summary, "failed") > 0
    ends = np.array([series.low, series.high]).T if series.quartiles is None else series.quartiles
    y = series.y
    if LEVELLED in chart.intervals:  # A number that stands alone needs its absolute interval.
        summary = chart.points.summary.iloc[series.points]
        y, *bounds = (numbers(summary, spec.y + end) for end in ("", "_low", "_high"))
        ends = np.array(bounds).T
    seen: Counter[float] = Counter()
    for row in rows.tolist():
        x, point = float(np.nan_to_num(series.x[row], nan=np.inf)), int(series.points[row])
        value = y[row] if np.isfinite(series.y[row]) else np.nan
        doubts, fell_behind = series.doubts[row], series.fell_behind[row]
        marks = letters_of(estimated[point], doubts, fell_behind, failed[point])
        text = annotation(chart.points, point, spec.annotate) if spec.annotate else ""
        yield (x, seen[x]), paper_cell(value, ends[row], factor, marks, text)
        seen[x] += 1


def _name_places(places: list[_Place], chart: Chart) -> tuple[str, list[str]]:
    axis = chart.x
    factor, unit = 1.0, axis.unit
    is_quantity = axis.name in METRICS and bool(unit)
    if is_quantity:
        factor, unit = best_unit(float(np.median(np.array(axis.values, np.float64))), unit)

    def name(x: float) -> str:
        if np.isinf(x):
            return show_value(None)
        if axis.categories is not None:
            return axis.categories[int(x)]
        return three_digits(x / factor) if is_quantity else show_value(x)

    return x_heading(axis, chart.spec.xlabel, unit), [name(x) for x, _ in places]


def _notes(panel: Panel, chart: Chart, cells: list[Cell]) -> list[str]:
    spec = chart.spec
    notes = [f"{prediction_label(chart).capitalize()}."] * (spec.y == PREDICTED)
    trials = trial_range(chart.points.summary["trials"].to_numpy()[panel.drawn_points])
    if spec.kind == "box":
        notes.append("Median latencies, with the quartiles in brackets.")
    elif spec.kind != "percentiles":
        bounded = any(np.isfinite(each.low).any() for each in panel.series)
        is_ratio = spec.kind == "speedup" or chart.base is not None
        basis = f"From {'medians of ' * (not is_ratio)}{trials} trials"
        kinds = f"{' or '.join(sorted(chart.intervals))} " * is_ratio
        brackets = f", with {kinds}95% intervals in brackets" * bounded
        notes.append(f"{'One trial a point' if trials == '1' else basis}{brackets}.")
    if spec.annotate:
        notes.append(f"In parentheses: {annotation_label(spec.annotate)}.")
    notes += dash_note(cells)
    gaps = {(chart.x.categories or [])[place]: why for place, why in panel.gaps.items()}
    return notes + [f"{name}: {why}." for name, why in (panel.absent | gaps | chart.absent).items()]
