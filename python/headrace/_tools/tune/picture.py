"""The trade-off between the goal and one other result."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from headrace._render.plots.style import NEUTRAL, literal, paper_figure, series_look
from headrace._render.plots.ticks import set_ticks
from headrace._schema.marks import DOUBTS
from headrace._schema.metrics import METRICS, Metric
from headrace._stats.summary import are_estimates, doubts_of, numbers
from headrace._stats.units import scaled_heading
from headrace._stats.work import unit_in
from headrace._tools.tune.aim import Aim

_AGAINST = {
    "throughput": ("latency_p99_us", "peak_rss_bytes"),
    "latency": ("power_w",),
    "cpu": ("latency_p99_us", "power_w"),
    "power": ("latency_p99_us", "throughput_per_s"),
    "memory": ("latency_p99_us", "throughput_per_s"),
}
_WIDEST_LINEAR = 8


def draw_trade_off(aim: Aim, searched: pd.DataFrame, finalists: pd.DataFrame) -> Figure:
    """Both frames are summaries, and `finalists` has the best first."""
    x, y = _other_metric(aim, finalists), aim.metric
    if aim.goal == "cpu":  # A total, which short trials have less of.
        longer = numbers(finalists, "tuples_in")[0] / numbers(searched, "tuples_in")
        searched = searched.assign(**{y.name: numbers(searched, y.name) * longer})
    with paper_figure((6.4, 4.6), layout="constrained") as figure:
        ax = figure.add_subplot()
        _draw_search(ax, searched, x, y)
        for place, row in enumerate(finalists.to_dict("records")):
            _draw_finalist(ax, place, row, x, y)
        for each in aim.requirements:
            look: dict[str, Any] = {"color": NEUTRAL, "linestyle": "--", "label": each.text}
            if each.metric in (x, y):
                (ax.axvline if each.metric == x else ax.axhline)(each.limit, **look)
        both = pd.concat([searched, finalists])
        for axis, metric, set_scale in ((ax.xaxis, x, ax.set_xscale), (ax.yaxis, y, ax.set_yscale)):
            low, high = axis.get_data_interval()
            set_scale("log" if 0 < low * _WIDEST_LINEAR < high else "linear")
            set_ticks(axis, _label(axis, metric, both), high / low if low > 0 else 1)
        figure.legend(loc="outside lower center")
    return figure


def _other_metric(aim: Aim, finalists: pd.DataFrame) -> Metric:
    limited = [each.metric for each in aim.requirements if each.metric != aim.metric]
    choices = [*limited, *(METRICS[name] for name in _AGAINST[aim.goal])]
    known = (each for each in choices if np.isfinite(numbers(finalists, each.name)).any())
    return next(known, choices[-1])


def _draw_search(ax: Axes, searched: pd.DataFrame, x: Metric, y: Metric) -> None:
    behind, doubted = numbers(searched, "kept_up") == 0, doubts_of(searched) > 0
    groups: Sequence[tuple[Any, str, dict[str, Any]]] = [
        (~behind & ~doubted, "Short trials", {"marker": "o"}),
        (~behind & doubted, "Short trials, in doubt", {"marker": "o", "mfc": "none"}),
        (behind, "Did not keep up", {"marker": "x"}),
    ]
    for chosen, label, look in groups:
        if chosen.any():
            places = (numbers(searched, metric.name)[chosen] for metric in (x, y))
            ax.plot(*places, linestyle="none", color="0.6", markersize=4, label=label, **look)


def _draw_finalist(ax: Axes, place: int, row: dict[Any, Any], x: Metric, y: Metric) -> None:
    def reach(metric: Metric) -> list[list[float]]:
        middle, low, high = (row.get(metric.name + end, math.nan) for end in ("", "_low", "_high"))
        return [[middle - low], [high - middle]]

    role = "Finalist" if place else "Winner" if row["meets"] else "Nearest"
    look: dict[str, Any] = series_look(place) | {
        "linestyle": "none",
        "markersize": 7,
        "zorder": 9 - place,
    }
    look |= {"mfc": "white"} if any(doubt.is_on(row) for doubt in DOUBTS) else {}
    across, up = (row.get(metric.name, math.nan) for metric in (x, y))
    ax.errorbar(across, up, reach(y), reach(x), label=literal(f"{role}: {row['variant']}"), **look)


def _label(axis: Axis, metric: Metric, rows: pd.DataFrame) -> float:
    """Return the multiple of the metric's unit that the label names."""
    values = numbers(rows, metric.name)
    typical = float(np.nanmedian(values)) if np.isfinite(values).any() else 1.0
    name = metric.label + ", estimated" * bool(are_estimates(rows, metric.name).any())
    factor, label = scaled_heading(name, typical, unit_in(rows, metric.name))
    axis.set_label_text(label)
    return factor
