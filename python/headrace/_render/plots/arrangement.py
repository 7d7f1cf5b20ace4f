"""From trials to a chart: which points are drawn, where, and under what names."""

from contextlib import suppress

import numpy as np
import pandas as pd

from headrace._errors import InputError
from headrace._render.plots.chart import ABSOLUTE, LEVELLED, Chart, Panel, Series, XAxis
from headrace._render.plots.contrasts import best_points, find_bases, quotients, speedups
from headrace._render.plots.groups import Groups, keep_wanted, name_value
from headrace._render.plots.latency import distributions
from headrace._render.plots.predictions import with_predicted
from headrace._render.plots.roles import Roles, assign_roles
from headrace._render.plots.timelines import build_timeline
from headrace._schema.columns import NUMERIC_METRICS, PREDICTED, THROUGHPUT
from headrace._schema.criteria import criteria_of
from headrace._schema.metrics import METRICS
from headrace._schema.plot_spec import Spec, check_names
from headrace._schema.printed_metrics import printed_metrics
from headrace._stats.intervals import Floats, Ids, medians
from headrace._stats.keys import (
    NULL,
    Key,
    find_axes,
    find_keys,
    follows,
    group_ids,
    is_recorded,
    swept_values,
)
from headrace._stats.movement import movement_of
from headrace._stats.samples import Run, run_of
from headrace._stats.summary import (
    Points,
    are_estimates,
    as_trials,
    doubts_of,
    group_trials,
    numbers,
    ran_program,
    texts,
)
from headrace._stats.units import best_unit
from headrace._stats.values import is_number, meaning, show_value
from headrace._stats.work import unit_in


class NotInstalledError(InputError):
    """All the trials of a plot are unavailable."""


def build_chart(
    trials: pd.DataFrame,
    spec: Spec,
    one_panel: bool = False,
    predicting: pd.DataFrame | None = None,
) -> Chart:
    """Arrange the medians of `spec.y`. With `one_panel`, would-be panels are further series.

    A chart of throughput also gets what `predicting`, or else the same trials, predict.
    """
    if spec.kind == "timeline":
        return build_timeline(trials, spec, one_panel)
    trials = as_trials(trials)
    chart = _arrange(trials, spec, one_panel)
    predicting = trials if predicting is None else predicting
    if chart.spec.y == THROUGHPUT and spec.kind != "heatmap" and has_values(predicting, PREDICTED):
        with suppress(InputError):  # The plot keeps none of the trials that have a prediction.
            return with_predicted(chart, _arrange(predicting, spec.with_y(PREDICTED), one_panel))
    return chart


def _arrange(trials: pd.DataFrame, spec: Spec, one_panel: bool) -> Chart:
    if spec.y == THROUGHPUT and ran_program(trials) and spec.y not in printed_metrics(trials):
        spec = spec.with_y(criteria_of("program", trials.columns)[0])
    points, unwanted = _select_points(trials, spec)
    roles = assign_roles(points, spec)
    # A point that is not drawn may still link the groups of those that are.
    run = run_of(points, unwanted)
    marks, intervals = _marks(points, run, roles, spec)
    kept = best_points(points, roles, spec, marks[0])
    points, (y, low, high) = points.take(kept), marks[:, kept]
    own, summary = [run.points[row] for row in kept.tolist()], points.summary
    estimated = are_estimates(summary, spec.y)

    if spec.x in NUMERIC_METRICS:
        axis, x = _measured_axis(points, spec.x)
        y = np.where(np.isfinite(x), y, np.nan)
    else:
        axis, x = _key_axis(points, roles.x, spec)
    doubts, behind = doubts_of(summary), numbers(summary, "kept_up") == 0
    base = None
    if spec.relative_to is not None:
        base, bases = find_bases(points, roles, spec)
        ratios, intervals = quotients(own, spec.y, np.arange(len(y)), bases)
        y, low, high = 100 * (ratios - 1)
        # What casts doubt on the base casts it on the percentage.
        doubts, behind = doubts | doubts[bases], behind | behind[bases]
    groups = Groups(points, roles, spec, np.isfinite(y), estimated, one_panel)

    def series(rows: Ids) -> Series:
        rows = rows[np.argsort(x[rows])]
        label = groups.label(rows[0])
        drawn = np.isfinite(y[rows])
        marks = doubts[rows] * drawn, behind[rows] & drawn
        index = int(groups.series_ids[rows[0]])
        return Series(index, label, rows, x[rows], y[rows], low[rows], high[rows], *marks)

    panels = []
    for title, members, inside in groups.panels():
        gaps = {} if axis.categories is None else groups.gaps(inside, x)
        panels.append(Panel(title, list(map(series, members)), groups.absent_series(inside), gaps))
    chart = Chart(spec, points, axis, panels, base, groups.absent_panels(), frozenset(intervals))
    if spec.shows_distribution:
        return distributions(chart)
    return speedups(chart, own) if spec.kind == "speedup" else chart


def _marks(points: Points, run: Run, roles: Roles, spec: Spec) -> tuple[Floats, set[str]]:
    """Return rows of each point's median and the ends of its interval, and how they were taken."""
    summary = points.summary
    absolute = np.array([numbers(summary, spec.y + end) for end in ("", "_low", "_high")])
    is_plain = spec.shows_distribution or spec.kind == "heatmap"  # Its numbers stand alone.
    if is_plain or (movement := movement_of(run, spec.y)) is None:
        return absolute, {ABSOLUTE}
    # Marks that a reader sets against each other must have been measured against each other.
    compared = [*roles.panels, *filter(None, [roles.x] * bool(roles.series))]
    drawn = np.isfinite(absolute[0])
    places = group_ids((points.keys[name].codes for name in compared), len(summary))
    if not follows(movement.clusters[: len(summary)][drawn], places[drawn]):
        return absolute, {ABSOLUTE}
    # Together they keep the height of a table's medians, which a noisy link would otherwise move.
    levelled = movement.medians[:, : len(summary)]
    heights = medians(absolute[0] / levelled[0], places, len(summary))[0]
    return levelled * heights[places], {LEVELLED}


def _key_axis(points: Points, name: str | None, spec: Spec) -> tuple[XAxis, Floats]:
    """Return the axis, and each point's place on it."""
    key = Key([""], np.zeros(len(points.summary), np.intp)) if name is None else points.keys[name]
    values, unit = key.values, ""
    if spec.xscale and not spec.has_columns and {meaning(each)[0] for each in values} == {"time"}:
        seconds = [float(meaning(each)[1]) for each in values]
        factor, unit = best_unit(min(filter(None, seconds), default=1), "s")
        values = [round(each / factor, 9) for each in seconds]
    if all(map(is_number, values)) and not spec.has_columns:
        return XAxis(name, values, unit=unit), np.array([*values, np.nan], np.float64)[key.codes]

    categories = [name_value(name or "", each, spec) for each in values]
    # A line can run across the plot where x does not apply; a bar or a box needs its own place.
    elsewhere = len(values) if spec.has_columns else np.nan
    if spec.has_columns and NULL in key.codes:
        categories.append(show_value(None))
    places = np.array([*range(len(values)), elsewhere], np.float64)
    return XAxis(name, values, categories), places[key.codes]


def _measured_axis(points: Points, name: str) -> tuple[XAxis, Floats]:
    x = numbers(points.summary, name)
    values = np.unique(x[np.isfinite(x)]).tolist()
    estimated = bool(are_estimates(points.summary, name).any())
    return XAxis(name, values, unit=unit_in(points.summary, name), estimated=estimated), x


def has_values(trials: pd.DataFrame, y: str) -> bool:
    ok = texts(trials, "status", default="ok") == "ok"
    return bool(np.isfinite(numbers(trials, y)[ok]).any())


def _select_points(trials: pd.DataFrame, spec: Spec) -> tuple[Points, pd.DataFrame]:
    """Also return the trials that `where` leaves out."""
    if trials.empty:
        raise InputError("There are no trials to plot. Run some, or loosen the filter.")
    others = [name for name in trials.columns if not is_recorded(name)]
    check_names(spec, others, [] if spec.y in METRICS else _own_results(trials, others))
    trials, unwanted = keep_wanted(trials, spec)
    if not has_values(trials, spec.y):
        any_ok = "ok" in texts(trials, "status", default="ok")
        why = "it is null in every ok trial" if any_ok else "no trial is ok"
        advice = "Choose another y." if any_ok else "The table of the run gives the reasons."
        what = spec.y
        if spec.shows_distribution:
            what, advice = spec.distributed, "The table of the run shows what was measured."
        error = NotInstalledError if set(texts(trials, "status")) == {"unavailable"} else InputError
        raise error(f"There is no {what} to plot: {why}. {advice}")
    points = group_trials(trials, settings=spec.chosen_keys, measured=[spec.y])
    if spec.x in NUMERIC_METRICS:
        both = numbers(points.summary, spec.x) + numbers(points.summary, spec.y)
        if not np.isfinite(both).any():
            raise InputError(f"No point has both {spec.x} and {spec.y}. Choose another x.")
    for role, name in (("x", spec.x), ("best", spec.best)):
        if name is not None and name not in NUMERIC_METRICS and not points.keys[name].values:
            raise InputError(
                f"{role}={name!r} applies to none of these trials. Choose another key."
            )
    return points, unwanted


def _own_results(trials: pd.DataFrame, others: list[str]) -> list[str]:
    """Return the numeric columns that can be y. An axis cannot: its points would be pooled."""
    axes = find_axes(find_keys(trials), swept_values(trials))
    return [name for name in others if trials[name].dtype.kind in "iuf" and name not in axes]
