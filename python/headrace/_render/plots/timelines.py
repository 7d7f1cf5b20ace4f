"""From samples to a chart of stacked panels, which have time on x."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from headrace._errors import InputError
from headrace._render.plots.chart import Chart, Curve, Panel, Series, XAxis
from headrace._render.plots.groups import Groups, keep_wanted
from headrace._render.plots.roles import assign_roles
from headrace._render.timeline import (
    INTERVAL,
    Timelines,
    read_timelines,
    split_timeline,
)
from headrace._schema.columns import CHANNEL_MODES, HOURS_IN_DAY, OFFERED, SAMPLED, THROUGHPUT, TIME
from headrace._schema.plot_spec import Spec, check_names
from headrace._stats.intervals import Floats, medians
from headrace._stats.keys import is_recorded
from headrace._stats.summary import (
    Points,
    are_estimates,
    doubts_of,
    group_trials,
    is_energy,
    is_timeline,
    numbers,
    ran_program,
    texts,
)

_DEFAULT_COLUMNS = (THROUGHPUT, "power_w", "cpu_cores", CHANNEL_MODES)
# Rates that are scaled to a measured capacity differ a little, and still count as one.
_SAME_RATE_SHARE = 0.1


def build_timeline(frame: pd.DataFrame, spec: Spec, one_panel: bool) -> Chart:
    """Arrange the median over each point's trials. `frame` holds trials, or their timeline."""
    found = split_timeline(frame) if is_timeline(frame) else read_timelines(frame)
    sampled = [name for name in next(iter(found.samples.values())).columns if name != TIME]
    check_names(spec, [name for name in found.trials.columns if not is_recorded(name)], sampled)
    trials = keep_wanted(found.trials, spec)[0]
    points = group_trials(trials, settings=spec.chosen_keys)
    curves = _curves_to_draw(found, points, spec, one_panel)
    offered = _curves(found, points, OFFERED)
    if spec.as_day:
        curves = {name: _in_hours(of_point, points) for name, of_point in curves.items()}
        offered = _in_hours(offered, points)

    drawn = np.isin(range(len(points.summary)), [each for of in curves.values() for each in of])
    estimated = np.any([are_estimates(points.summary, name) for name in curves], axis=0)
    groups = Groups(points, assign_roles(points, spec), spec, drawn, estimated, one_panel)
    doubts = doubts_of(points.summary)

    def series(point: int, curve: Curve) -> Series:
        index, label = int(groups.series_ids[point]), groups.label(point)
        return Series.of_curve(index, label, point, curve, doubts[point])

    panels = []
    for stack, (title, members, inside) in enumerate(groups.panels()):
        absent = groups.absent_series(inside)
        for name, of_point in curves.items():
            shown = [point for point in np.concatenate(members).tolist() if point in of_point]
            if not shown:
                continue
            lines = [series(point, of_point[point]) for point in shown]
            rates = {each: offered[each] for each in shown if each in offered}
            references = _references(rates) if name == THROUGHPUT else []
            panels.append(Panel(title, lines, absent, {}, name, stack, references))
    times = np.concatenate([each.x for panel in panels for each in panel.series])
    name, unit = ("hour", "") if spec.as_day else (TIME, "s")
    return Chart(spec, points, XAxis(name, [times.min(), times.max()], unit=unit), panels)


def _in_hours(curves: dict[int, Curve], points: Points) -> dict[int, Curve]:
    """Stretch each point's duration to a day, as the `hours` of a claim do."""
    durations = np.nan_to_num(numbers(points.summary, "duration"))
    return {
        point: (times * HOURS_IN_DAY / (durations[point] or times[-1]), values)
        for point, (times, values) in curves.items()
    }


def _curves_to_draw(
    found: Timelines, points: Points, spec: Spec, one_panel: bool
) -> dict[str, dict[int, Curve]]:
    if found.samples.keys().isdisjoint(points.trials.index):
        raise InputError(f"The trials that `where` keeps have no samples. Give them {INTERVAL}.")
    # The throughput's panel already shows the offered rate.
    names = [name for name in spec.stacked if name != OFFERED or THROUGHPUT not in spec.stacked]
    if one_panel and len(names) > 1:
        raise InputError(
            f"ax is one panel, but y names {len(names)} columns. Give one for each ax."
        )
    usual = ("rss_bytes",) if ran_program(found.trials) else _DEFAULT_COLUMNS
    wanted = names or (usual[:1] if one_panel else usual)
    curves = {name: of_point for name in wanted if (of_point := _curves(found, points, name))}
    if not curves:
        others = [name for name in SAMPLED if _curves(found, points, name)]
        raise InputError(
            f"There is no {' or '.join(wanted)} to plot: it is null in every sample. "
            f"Choose another y{': ' * bool(others)}{', '.join(others)}."
        )
    return curves


def _curves(found: Timelines, points: Points, name: str) -> dict[int, Curve]:
    """Return the median curve of each point that has values. Sources of energy never mix."""
    sources = texts(points.trials, "energy_source")
    best_sources = texts(points.summary, "energy_source")
    of_trials: dict[int, list[Curve]] = {}
    rows = zip(points.trials.index, points.point_of_trial.tolist(), sources, strict=True)
    for row, point, source in rows:
        samples = found.samples.get(row)
        if samples is None or (is_energy(name) and source != best_sources[point]):
            continue
        if np.isfinite(values := numbers(samples, name)).any():
            of_trials.setdefault(point, []).append((numbers(samples, TIME), values))
    return {point: _median(curves) for point, curves in of_trials.items()}


def _median(curves: Sequence[Curve]) -> Curve:
    """Trials are not sampled at quite the same times, so take those of one of middling length."""
    times = sorted((each for each, _ in curves), key=lambda each: each[-1])[len(curves) // 2]
    values = np.concatenate([_nearest(curve, times) for curve in curves])
    return times, medians(values, np.tile(np.arange(len(times)), len(curves)), len(times))[0]


def _nearest(curve: Curve, times: Floats) -> Floats:
    """Return the value of the sample nearest to each time, and NaN beyond the curve's ends."""
    own, values = curve
    reach = np.median(np.diff(own)) / 2 if len(own) > 1 else own[0] / 2
    nearest = values[np.searchsorted((own[:-1] + own[1:]) / 2, times)]
    return np.where((times >= own[0] - reach) & (times <= own[-1] + reach), nearest, np.nan)


def _references(offered: dict[int, Curve]) -> list[Series]:
    """Return one line for all the points that were offered the same rate."""
    alike: dict[int, list[Curve]] = {}
    for point, curve in offered.items():
        first = next((each for each in alike if _agree(offered[each], curve)), point)
        alike.setdefault(first, []).append(curve)
    return [Series.of_curve(0, "offered", point, _median(each)) for point, each in alike.items()]


def _agree(first: Curve, second: Curve) -> bool:
    times, rates = first
    differences = np.abs(rates - _nearest(second, times))
    both = np.isfinite(differences)
    return bool(both.any() and differences[both].sum() <= _SAME_RATE_SHARE * rates[both].sum())
