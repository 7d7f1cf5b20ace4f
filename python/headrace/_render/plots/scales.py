"""The scales, limits and labels of a chart's axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from headrace._errors import InputError
from headrace._render.plots.chart import Chart, Panel, XAxis
from headrace._render.plots.style import literal
from headrace._render.plots.ticks import set_ticks
from headrace._schema.columns import CHANNEL_MODES, HOURS_IN_DAY, find_metric
from headrace._schema.metrics import METRICS
from headrace._schema.plot_spec import DISTRIBUTED
from headrace._stats.intervals import Floats
from headrace._stats.summary import are_estimates
from headrace._stats.units import scaled_heading
from headrace._stats.values import TIME_KEYS, show_value
from headrace._stats.work import unit_in

_LOG_Y_RATIO = 100
_LOG_X_RATIO = 16
_LOG_CDF_RATIO = 8
_SHARED_Y_RATIO = 5
_CLOSEST_TICKS = 0.07
_KEY_LABELS = {
    "rate": "Input rate (tuples/s)",
    "batch": "Batch (tuples)",
    "capacity": "Capacity (messages)",
    "cpus": "CPUs",
}
_WINDOW_KEYS = ("window.length", "window.slide")


def _y_values(panels: Sequence[Panel]) -> Floats:
    """Return every median and end of an interval."""
    lines = [line for each in panels for line in (*each.series, *each.references)]
    parts = [part for line in lines for part in (line.y, line.low, line.high)]
    values: Floats = np.concatenate(parts)
    return values[np.isfinite(values)]


def can_share_y(panels: Sequence[Panel]) -> bool:
    """One scale makes panels comparable, unless it would flatten some of them."""
    tops = [np.abs(_y_values([panel])).max() for panel in panels]
    return bool(max(tops) <= _SHARED_Y_RATIO * min(tops))


def set_y_axis(ax: Axes, sharing: Sequence[Panel], panel: Panel, chart: Chart) -> None:
    """Fit the axis to the panels in `sharing`: logarithmic for a wide range, else from zero."""
    spec, values = chart.spec, _y_values(sharing)
    if spec.kind == "cdf":
        ax.set(ylim=(0, 103), yticks=range(0, 101, 25))
        ax.set_ylabel(literal(f"{spec.ylabel or 'Share of results'} (%)"))
        return
    if spec.kind == "speedup":
        values = np.append(values, [np.nanmax(each.x) / each.x[0] for each in panel.series])
    values = np.append(values, [each.value for each in chart.published if not each.is_on_x])
    predicted = [each.y[np.isfinite(each.y)] for it in sharing for each in chart.predictions_in(it)]
    values = np.concatenate([values, *predicted])
    least, most = float(values.min()), float(values.max())
    log, typical = y_scale(least, most, chart)
    headroom = 0.16 if spec.annotate else 0.08
    factor, label = y_heading(chart.typical_y or typical, panel, chart)

    ax.set_yscale("log" if log else "linear")
    if log:
        margin = max(most / least, 4) ** headroom
        ax.set_ylim(least / margin, most * margin)
    else:
        margin = headroom * (max(most, 0) - min(least, 0)) or 1
        ax.set_ylim(least - margin if least < 0 else 0, max(most, 0) + margin)
    set_ticks(ax.yaxis, factor, most / least if log else 1, whole=spec.y == CHANNEL_MODES)
    ax.set_ylabel(literal(label))


def y_scale(least: float, most: float, chart: Chart) -> tuple[bool, float]:
    """Return whether it is logarithmic, and the value that chooses its unit."""
    wide = most >= _LOG_Y_RATIO * least and chart.spec.kind not in ("bar", "speedup", "timeline")
    log = _is_log("y", chart.spec.yscale, least, wanted=wide and chart.base is None)
    return log, (least * most) ** 0.5 * 3 if log else max(most, -least) / 2


def y_heading(typical: float, panel: Panel, chart: Chart) -> tuple[float, str]:
    """Return the multiple of y's unit in which `typical` reads best, and y's name with it."""
    spec = chart.spec
    metric = None if spec.kind == "speedup" else find_metric(spec.y, chart.points.summary.columns)
    rows = chart.points.summary.iloc[panel.drawn_points]
    unit = unit_in(rows, spec.y) if metric else ""
    label = metric.label if metric else "Speedup" if spec.kind == "speedup" else spec.y
    label = DISTRIBUTED[spec.distributed] if spec.shows_distribution else label
    if chart.base is not None:
        typical, unit, label = 1, "%", f"{label} above {chart.base}"
    # A label of the user's replaces the name only: the unit and "estimated" always show.
    label = spec.ylabel or label
    if (estimated := are_estimates(rows, spec.y)).any():
        label += ", estimated" if estimated.all() else ", partly estimated"
    return scaled_heading(label, typical, unit)


def x_heading(axis: XAxis, typed: str | None, unit: str) -> str:
    name = axis.name or ""
    words = name.replace(".", " ").replace("_", " ")
    usual = METRICS[name].label if name in METRICS else _KEY_LABELS.get(name)
    if name.startswith(("env.", "param.")):
        usual = name.partition(".")[2]
    label = (typed or usual or words[:1].upper() + words[1:]) + ", estimated" * axis.estimated
    if not (unit or typed) and axis.categories is None:
        unit = "s" if name in TIME_KEYS else "tuples" if name in _WINDOW_KEYS else ""
    return f"{label} ({unit})" if unit else label


def set_x_axis(ax: Axes, chart: Chart) -> None:
    """Place categories evenly, and numbers on the scale that spreads them best."""
    axis, spec = chart.x, chart.spec
    ax.set_xlabel(literal(x_heading(axis, spec.xlabel, axis.unit)))
    if axis.categories is not None:
        ax.set_xticks(range(len(axis.categories)), [literal(each) for each in axis.categories])
        ax.set_xlim(-0.5, len(axis.categories) - 0.5)
        return
    values = np.sort(np.array(axis.values, dtype=np.float64))
    if spec.kind == "percentiles":
        _set_percentile_axis(ax, values[-1])
    elif spec.kind == "cdf":
        name = spec.xlabel or DISTRIBUTED[spec.distributed]
        _set_quantity_axis(ax, values, chart, name, _LOG_CDF_RATIO)
    elif spec.as_day:
        ax.set(xlabel=literal(spec.xlabel or "Hour of the day"), xlim=(0, HOURS_IN_DAY))
        ax.set_xticks(range(0, HOURS_IN_DAY + 1, 3))
    elif spec.kind == "timeline":
        _set_time_axis(ax, values[0], values[-1], spec.xlabel)
    elif axis.name in METRICS and (axis.unit or np.any(values % 1)):
        _set_quantity_axis(ax, values, chart, x_heading(axis, spec.xlabel, ""), _LOG_Y_RATIO)
    else:
        _set_count_axis(ax, values, spec.xscale or ("linear" if spec.kind == "speedup" else None))


def _set_percentile_axis(ax: Axes, highest: float) -> None:
    """Give each further nine the same width, so that the tail can be read."""

    def nines(percent: Any) -> Any:
        return -np.log10(np.maximum(1 - np.asarray(percent) / 100, 1e-15))

    def percent(count: Any) -> Any:
        return 100 * (1 - 10.0 ** -np.asarray(count))

    ax.set_xscale("function", functions=(nines, percent))
    reach = max(float(nines(highest)), 1)
    ticks = [0, *[50] * (reach < 4), *percent(np.arange(1, int(reach + 1e-6) + 1))]
    ax.set_xticks(ticks, [f"{tick:.12g}" for tick in ticks])
    ax.set_xlim(percent(-0.03 * reach), percent(1.04 * reach))


def _set_time_axis(ax: Axes, first: float, last: float, typed: str | None) -> None:
    """Start at zero, unless the user has cut the beginning off."""
    factor, label = scaled_heading(typed or "Time", last, "s")
    start = first if last > first > last / 10 else 0
    ax.set(xlabel=literal(label), xlim=(start, last + 0.01 * (last - start)))
    set_ticks(ax.xaxis, factor)


def _set_quantity_axis(ax: Axes, values: Floats, chart: Chart, name: str, log_ratio: int) -> None:
    """Measured values are not round, so the ticks are not at them."""
    least, most = values[0], values[-1]
    log = _is_log("x", chart.spec.xscale, least, wanted=most >= log_ratio * least)
    typical = (least * most) ** 0.5 * 3 if log else most / 2
    factor, label = scaled_heading(name, typical, chart.x.unit)
    limits = (least / 1.5, most * 1.5) if log else (min(least, 0), 1.06 * most or 1)
    ax.set(xlabel=literal(label), xscale="log" if log else "linear", xlim=limits)
    set_ticks(ax.xaxis, factor, most / least if log else 1)


def _set_count_axis(ax: Axes, values: Floats, scale: str | None) -> None:
    least, most = values[0], values[-1]
    wide = most >= _LOG_X_RATIO * least > 0
    log = _is_log("x", scale, least, wide and _gap(np.log(values)) > _gap(values))
    places = np.log(values) if log else values
    if log:
        ax.set_xscale("log", base=2 if np.all(np.log2(values) % 1 == 0) else 10)
        ax.xaxis.set_minor_locator(ticker.NullLocator())
    if _gap(places) >= _CLOSEST_TICKS:
        ax.set_xticks(values)
    elif not log:
        set_ticks(ax.xaxis, 1, whole=not np.any(values % 1))
    ax.xaxis.set_major_formatter(ticker.FuncFormatter(_key_label))
    margin = (places[-1] - places[0]) * max(0.06, 0.4 / len(values)) or 1
    limits = np.array([places[0] - margin, places[-1] + margin])
    ax.set_xlim(*(np.exp(limits) if log else limits))


def _key_label(tick: float, _: int) -> str:
    return show_value(tick)


def _gap(places: Floats) -> float:
    """Return the narrowest gap between neighbours, as a share of the whole range."""
    return float(np.diff(places).min() / np.ptp(places)) if len(places) > 1 else 1.0


def _is_log(axis: str, asked: str | None, least: float, wanted: bool) -> bool:
    if asked == "log" and least <= 0:
        raise InputError(
            f"{axis}scale=log cannot show the value {least:g}. Use {axis}scale=linear."
        )
    return asked == "log" if asked else bool(wanted and least > 0)
