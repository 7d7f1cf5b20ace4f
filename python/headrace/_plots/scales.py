"""Scales, ticks and labels of axes. Data keep their stored units; only tick labels are scaled."""

from collections.abc import Sequence

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from headrace._analysis.intervals import Floats
from headrace._analysis.units import best_unit
from headrace._analysis.values import TIME_KEYS, show_value
from headrace._errors import InputError
from headrace._metrics import METRICS
from headrace._plots.chart import Chart, Panel
from headrace._plots.spec import Spec
from headrace._plots.style import literal

_LOG_Y_RATIO = 100
_LOG_X_RATIO = 16
_SHARED_Y_RATIO = 5
_CLOSEST_TICKS = 0.07
_KEY_LABELS = {
    "rate": "Input rate (tuples/s)",
    "batch": "Batch (tuples)",
    "capacity": "Capacity (messages)",
    "cpus": "CPUs",
}
_WINDOW_KEYS = ("window.length", "window.slide")
_LARGE_NUMBERS = {"k": "thousands", "M": "millions", "G": "billions", "T": "trillions"}


class _ScaledLocator(ticker.AutoLocator):
    """Ticks that are round in the unit on show, which for MiB is no power of ten."""

    def __init__(self, factor: float) -> None:
        super().__init__()
        self.set_params(steps=[1, 2, 5, 10])
        self._factor = factor

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        ticks = super().tick_values(vmin / self._factor, vmax / self._factor)
        return [tick * self._factor for tick in ticks]


class _ScaledLogLocator(ticker.LogLocator):
    def __init__(self, factor: float, subs: Sequence[float]) -> None:
        super().__init__(subs=subs, numticks=12)
        self._factor = factor

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        ticks = super().tick_values(vmin / self._factor, vmax / self._factor)
        return [tick * self._factor for tick in ticks]


class _ScaledFormatter(ticker.Formatter):
    def __init__(self, factor: float) -> None:
        self._factor = factor

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.fix_minus(f"{x / self._factor:.10g}")


class _KeyFormatter(ticker.Formatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        return show_value(x)


def y_values(panels: Sequence[Panel]) -> Floats:
    """Return every median and end of an interval."""
    parts = [part for each in panels for s in each.series for part in (s.y, s.low, s.high)]
    values = np.concatenate(parts)
    return values[np.isfinite(values)]


def can_share_y(panels: Sequence[Panel]) -> bool:
    """One scale makes panels comparable, unless it would flatten some of them."""
    tops = [np.abs(y_values([panel])).max() for panel in panels]
    return bool(max(tops) <= _SHARED_Y_RATIO * min(tops))


def set_y_axis(ax: Axes, values: Floats, panel: Panel, spec: Spec) -> None:
    """Fit the axis to `values`: logarithmic for a wide range, else from zero."""
    least, most = float(values.min()), float(values.max())
    log = _is_log("y", spec.yscale, least, wanted=most >= _LOG_Y_RATIO * least)
    metric = METRICS.get(spec.y)
    typical = (least * most) ** 0.5 * 3 if log else max(most, -least) / 2
    factor, unit = best_unit(typical, metric.unit if metric else "")
    unit = _LARGE_NUMBERS.get(unit, unit)

    ax.set_yscale("log" if log else "linear")
    if log:
        margin = max(most / least, 4) ** 0.08
        ax.set_ylim(least / margin, most * margin)
        labelled = (1,) if most / least > 200 else (1, 2, 5) if most / least > 3 else range(1, 10)
        ax.yaxis.set_major_locator(_ScaledLogLocator(factor, labelled))
        ax.yaxis.set_minor_locator(_ScaledLogLocator(factor, range(2, 10)))
        ax.yaxis.set_minor_formatter(ticker.NullFormatter())
    else:
        margin = 0.08 * (max(most, 0) - min(least, 0)) or 1
        ax.set_ylim(least - margin if least < 0 else 0, max(most, 0) + margin)
        ax.yaxis.set_major_locator(_ScaledLocator(factor))
    ax.yaxis.set_major_formatter(_ScaledFormatter(factor))

    # A label of the user's replaces the name only: the unit and "estimated" always show.
    label = spec.ylabel or (metric.label if metric else spec.y)
    if any(panel.estimated):
        label += ", estimated" if all(panel.estimated) else ", partly estimated"
    ax.set_ylabel(literal(f"{label} ({unit})" if unit else label))


def _x_label(chart: Chart) -> str:
    name = chart.x or ""
    words = name.replace(".", " ").replace("_", " ")
    label = _KEY_LABELS.get(name, words[:1].upper() + words[1:])
    if chart.categories is None and name in TIME_KEYS:
        return f"{label} (s)"
    return f"{label} (tuples)" if chart.categories is None and name in _WINDOW_KEYS else label


def set_x_axis(ax: Axes, chart: Chart, spec: Spec) -> None:
    """Place categories evenly, and numbers on the scale that spreads them best."""
    ax.set_xlabel(literal(spec.xlabel or _x_label(chart)))
    if chart.categories is not None:
        ax.set_xticks(range(len(chart.categories)), [literal(each) for each in chart.categories])
        ax.set_xlim(-0.5, len(chart.categories) - 0.5)
        return

    values = np.sort(np.array(chart.x_values, dtype=np.float64))
    least, most = values[0], values[-1]
    wide = most >= _LOG_X_RATIO * least > 0
    log = _is_log("x", spec.xscale, least, wide and _gap(np.log(values)) > _gap(values))
    places = np.log(values) if log else values
    if log:
        ax.set_xscale("log", base=2 if np.all(np.log2(values) % 1 == 0) else 10)
        ax.xaxis.set_minor_locator(ticker.NullLocator())
    if _gap(places) >= _CLOSEST_TICKS:
        ax.set_xticks(values)
    elif not log:
        whole = bool(np.all(values % 1 == 0))
        ax.xaxis.set_major_locator(ticker.MaxNLocator("auto", steps=[1, 2, 5, 10], integer=whole))
    ax.xaxis.set_major_formatter(_KeyFormatter())
    margin = (places[-1] - places[0]) * max(0.06, 0.4 / len(values)) or 1
    limits = np.array([places[0] - margin, places[-1] + margin])
    ax.set_xlim(*(np.exp(limits) if log else limits))


def _gap(places: Floats) -> float:
    """Return the narrowest gap between neighbours, as a share of the whole range."""
    return float(np.diff(places).min() / np.ptp(places)) if len(places) > 1 else 1.0


def _is_log(axis: str, asked: str | None, least: float, wanted: bool) -> bool:
    if asked == "log" and least <= 0:
        raise InputError(
            f"{axis}scale=log cannot show the value {least:g}. Use {axis}scale=linear."
        )
    return asked == "log" if asked else bool(wanted and least > 0)
