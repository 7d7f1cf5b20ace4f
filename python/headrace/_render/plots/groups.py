"""Which trials a plot keeps, and the series and panels into which their points fall."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from headrace._errors import InputError
from headrace._messages import suggest
from headrace._render.plots.links import merge_linked_keys
from headrace._render.plots.roles import Roles
from headrace._schema.plot_spec import Spec
from headrace._stats.baselines import codes_of
from headrace._stats.intervals import Floats, Ids
from headrace._stats.keys import NULL, Key, encode, group_ids, key_column
from headrace._stats.summary import ESTIMATED, Mask, Points, texts
from headrace._stats.values import meaning, shorten, show_setting, show_value

Name = TypeVar("Name")
NOT_INSTALLED = "not installed"
_REASONS = {"unavailable": NOT_INSTALLED, "timeout": "timed out"}
_MOST_SERIES = 40
_MOST_PANELS = 36
_LONGEST_VALUE = 90


class Groups:
    """The series and the panel of each point. `drawn` says which points have anything to show.

    Measured and `estimated` points get panels of their own. With `one_panel`, would-be panels are
    further series.
    """

    def __init__(
        self,
        points: Points,
        roles: Roles,
        spec: Spec,
        drawn: Mask,
        estimated: Mask,
        one_panel: bool,
    ) -> None:
        series_keys = {name: points.keys[name] for name in roles.series}
        panel_keys = {name: points.keys[name] for name in roles.panels}
        if len(set(estimated[drawn])) > 1:
            panel_keys["energy"] = Key(["measured", ESTIMATED], estimated.astype(np.intp))
        if one_panel:
            series_keys, panel_keys = series_keys | panel_keys, {}
        self.series_ids = _number(series_keys, len(drawn), _MOST_SERIES, "series")
        self._panel_ids = _number(panel_keys, len(drawn), _MOST_PANELS, "panels")
        self._series_keys, self._panel_keys = series_keys, panel_keys
        self._drawn, self._spec, self._statuses = drawn, spec, texts(points.summary, "status")

    def panels(self) -> Iterator[tuple[str, list[Ids], Ids]]:
        """Yield each panel's title, the points of each series that it draws, and all its points."""
        for inside in _split(self._panel_ids, np.arange(len(self._drawn))):
            members = [rows for rows in _split(self.series_ids, inside) if self._drawn[rows].any()]
            if members:
                yield self._title(inside[0]), members, inside

    def absent_series(self, rows: Ids) -> dict[str, str]:
        return self._absent(self.series_ids, rows, self.label)

    def absent_panels(self) -> dict[str, str]:
        return self._absent(self._panel_ids, np.arange(len(self._drawn)), self._title)

    def gaps(self, rows: Ids, x: Floats) -> dict[int, str]:
        return self._absent(x, rows[np.isfinite(x[rows])], lambda point: int(x[point]))

    def _absent(self, ids: Ids | Floats, rows: Ids, name: Callable[[int], Name]) -> dict[Name, str]:
        """Give the reason for each group of these points in which no trial is ok."""
        groups = {name(each[0]): set(self._statuses[each]) for each in _split(ids, rows)}
        return {
            group: " or ".join(sorted(_REASONS.get(status, status) for status in statuses))
            for group, statuses in groups.items()
            if "ok" not in statuses
        }

    def _title(self, point: int) -> str:
        return describe(self._panel_keys, point, self._spec, bare_text=False)

    def label(self, point: int) -> str:
        return describe(self._series_keys, point, self._spec)


def _split(ids: Ids | Floats, rows: Ids) -> list[Ids]:
    return [rows[ids[rows] == each] for each in np.unique(ids[rows])]


def keep_wanted(trials: pd.DataFrame, spec: Spec) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Also return the trials that are not wanted."""
    trials = merge_linked_keys(trials, spec)
    kept = np.ones(len(trials), bool)
    for name, wanted in spec.where.items():
        kept[kept] = _matches(name, encode(key_column(trials[kept], name)), wanted)
    return (trials[kept], trials[~kept]) if spec.where else (trials, trials[:0])


def name_value(key: str, value: Hashable, spec: Spec) -> str:
    new = _new_name(key, value, spec)
    return shorten(show_setting(key, value), _LONGEST_VALUE) if new is None else new


def _new_name(key: str, value: Hashable, spec: Spec) -> str | None:
    """A time may be stored in seconds, and be labelled as it is typed."""
    names = {meaning(old): new for old, new in spec.labels.items()}
    return names.get(meaning(value), names.get(meaning(show_setting(key, value))))


def _matches(name: str, key: Key, wanted: list[Any]) -> Mask:
    """Keep the wanted values, and trials to which the key does not apply: they are baselines."""
    if not (codes := codes_of(name, key, [*wanted, wanted])) and None not in wanted:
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


def describe(keys: dict[str, Key], row: int, spec: Spec, bare_text: bool = True) -> str:
    """Name a series or a panel. With `bare_text`, values that speak for themselves go alone."""
    parts = []
    for name, key in keys.items():
        value = key.value(row)
        if value is None:
            continue
        wordy = bare_text and all(meaning(each)[0] == "text" for each in key.values)
        is_renamed = _new_name(name, value, spec) is not None
        alone = is_renamed or name == "variant" or (wordy and isinstance(value, str))
        shown = name_value(name, value, spec)
        parts.append(shown if alone else f"{name}={shown}")
    return ", ".join(parts or [f"{name}: n/a" for name in keys])
