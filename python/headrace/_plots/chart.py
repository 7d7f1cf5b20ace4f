"""A plot as plain data: panels of series of points."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from headrace._analysis.intervals import Floats, Ids
from headrace._analysis.keys import NULL, Key, encode, find_axes, find_keys, group_ids, swept_values
from headrace._analysis.summary import (
    ESTIMATED,
    Mask,
    Points,
    as_trials,
    group_trials,
    is_energy,
    numbers,
    texts,
)
from headrace._analysis.values import is_number, meaning, shorten, show_setting, show_value, suggest
from headrace._errors import InputError
from headrace._metrics import METRICS
from headrace._plots.roles import assign_roles
from headrace._plots.spec import Spec, check_names

MOST_SERIES = 40
MOST_PANELS = 36
_LONGEST_VALUE = 90


@dataclass(frozen=True)
class Series:
    """Points in order of x. `x` is NaN where its key does not apply, `y` where no trial is ok."""

    index: int
    label: str
    x: Floats
    y: Floats
    low: Floats
    high: Floats
    oversubscribed: Mask
    fell_behind: Mask


@dataclass(frozen=True)
class Panel:
    title: str
    estimated: list[bool]
    series: list[Series]


@dataclass(frozen=True)
class Chart:
    """With `categories`, a series' x values are indexes into them."""

    x: str | None
    x_values: list[Hashable]
    categories: list[str] | None
    panels: list[Panel]


def build_chart(trials: pd.DataFrame, spec: Spec, one_panel: bool = False) -> Chart:
    """Arrange the medians of `spec.y`. With `one_panel`, would-be panels are further series."""
    points = _select_points(as_trials(trials), spec)
    roles = assign_roles(points, spec)
    summary, count = points.summary, len(points.summary)
    y = numbers(summary, spec.y)
    estimated = (texts(summary, "energy_source") == ESTIMATED) & is_energy(spec.y)

    series_keys = {name: points.keys[name] for name in roles.series}
    panel_keys = {name: points.keys[name] for name in roles.panels}
    if len(set(estimated[np.isfinite(y)])) > 1:
        panel_keys["energy"] = Key(["measured", ESTIMATED], estimated.astype(np.intp))
    if one_panel:
        series_keys, panel_keys = series_keys | panel_keys, {}
    series_ids = _number(series_keys, count, MOST_SERIES, "series")
    panel_ids = _number(panel_keys, count, MOST_PANELS, "panels")

    names = {meaning(old): new for old, new in spec.labels.items()}
    x_key = Key([""], np.zeros(count, np.intp)) if roles.x is None else points.keys[roles.x]
    numeric = all(map(is_number, x_key.values))
    places = x_key.values if numeric else range(len(x_key.values))
    x = np.array([*places, np.nan], dtype=np.float64)[x_key.codes]
    low, high = numbers(summary, f"{spec.y}_low"), numbers(summary, f"{spec.y}_high")
    hollow, behind = numbers(summary, "oversubscribed") == 1, numbers(summary, "kept_up") == 0

    def series(rows: Ids) -> Series:
        rows = rows[np.argsort(x[rows])]
        label = _describe(series_keys, rows[0], names, bare_text=True)
        marks = (column[rows] & np.isfinite(y[rows]) for column in (hollow, behind))
        return Series(
            int(series_ids[rows[0]]), label, x[rows], y[rows], low[rows], high[rows], *marks
        )

    panels = []
    for panel in np.unique(panel_ids[np.isfinite(y)]):
        inside = panel_ids == panel
        drawn = np.flatnonzero(inside & np.isfinite(y))
        members = [np.flatnonzero(inside & (series_ids == i)) for i in np.unique(series_ids[drawn])]
        title = _describe(panel_keys, drawn[0], names, bare_text=False)
        panels.append(Panel(title, estimated[drawn].tolist(), [series(each) for each in members]))
    categories = None if numeric else [_name(roles.x or "", each, names) for each in x_key.values]
    return Chart(roles.x, x_key.values, categories, panels)


def has_values(trials: pd.DataFrame, y: str) -> bool:
    ok = texts(trials, "status", default="ok") == "ok"
    return bool(np.isfinite(numbers(trials, y)[ok]).any())


def _select_points(trials: pd.DataFrame, spec: Spec) -> Points:
    if trials.empty:
        raise InputError("There are no trials to plot. Run some, or loosen the filter.")
    others = [name for name in trials.columns if name not in METRICS]
    check_names(spec, others, [] if spec.y in METRICS else _own_results(trials, others))
    for name, wanted in spec.where.items():
        trials = trials[_matches(name, encode(trials[name]), wanted)]
    if not has_values(trials, spec.y):
        any_ok = "ok" in texts(trials, "status", default="ok")
        why = "it is null in every ok trial" if any_ok else "no trial is ok"
        advice = "Choose another y." if any_ok else "The table of the run gives the reasons."
        raise InputError(f"There is no {spec.y} to plot: {why}. {advice}")
    points = group_trials(trials, settings=spec.chosen_keys, measured=[spec.y])
    if spec.x is not None and not points.keys[spec.x].values:
        raise InputError(f"x={spec.x!r} applies to none of these trials. Choose another key.")
    return points


def _own_results(trials: pd.DataFrame, others: list[str]) -> list[str]:
    """Return the numeric columns that can be y. An axis cannot: its points would be pooled."""
    axes = find_axes(find_keys(trials), swept_values(trials))
    return [name for name in others if trials[name].dtype.kind in "iuf" and name not in axes]


def _matches(name: str, key: Key, wanted: list[Any]) -> Mask:
    """Keep the wanted values, and trials to which the key does not apply: they are baselines."""
    meanings = {meaning(each) for each in (*wanted, wanted)}
    codes = [
        code
        for code, value in enumerate(key.values)
        if meanings & {meaning(value), meaning(show_setting(name, value))}
    ]
    if not codes:
        typed = ",".join(map(show_value, wanted))
        raise InputError(
            f"No trial has {name}={typed}, so there is nothing to plot. "
            f"{suggest(typed, map(show_value, key.values))}"
        )
    return np.isin(key.codes, [*codes, NULL])


def _number(keys: dict[str, Key], count: int, most: int, what: str) -> Ids:
    ids = group_ids((key.codes for key in keys.values()), count)
    if ids.max() >= most:
        raise InputError(
            f"The values of {' and '.join(keys)} make {ids.max() + 1} {what}, but at most {most} "
            "are readable. Plot fewer trials at once, or choose x and by differently."
        )
    return ids


def _name(key: str, value: Hashable, names: Mapping[Any, str]) -> str:
    return names.get(meaning(value), shorten(show_setting(key, value), _LONGEST_VALUE))


def _describe(keys: dict[str, Key], row: int, names: Mapping[Any, str], bare_text: bool) -> str:
    """Name a series or a panel. With `bare_text`, values that speak for themselves go alone."""
    parts = []
    for name, key in keys.items():
        value = key.value(row)
        if value is None:
            continue
        wordy = bare_text and all(meaning(each)[0] == "text" for each in key.values)
        alone = meaning(value) in names or name == "variant" or (wordy and isinstance(value, str))
        shown = _name(name, value, names)
        parts.append(shown if alone else f"{name}={shown}")
    return ", ".join(parts or [f"{name}: n/a" for name in keys])
