"""Which trials a plot keeps, and the series and panels into which their points fall."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from headrace._errors import InputError
from headrace._messages import suggest
from headrace._render.plots.roles import Roles
from headrace._schema.plot_spec import Spec
from headrace._stats.intervals import Ids
from headrace._stats.keys import NULL, Key, encode, group_ids, key_column
from headrace._stats.summary import ESTIMATED, Mask, Points
from headrace._stats.values import meaning, shorten, show_setting, show_value

MOST_SERIES = 40
MOST_PANELS = 36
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
        self.series_ids = _number(series_keys, len(drawn), MOST_SERIES, "series")
        self._panel_ids = _number(panel_keys, len(drawn), MOST_PANELS, "panels")
        self._series_keys, self._panel_keys = series_keys, panel_keys
        self._drawn, self._spec = drawn, spec

    def panels(self) -> Iterator[tuple[str, list[Ids]]]:
        """Yield each panel's title, and the points of each of its series."""
        for panel in np.unique(self._panel_ids[self._drawn]):
            inside = self._panel_ids == panel
            drawn = np.flatnonzero(inside & self._drawn)
            present = np.unique(self.series_ids[drawn])
            title = self._title(drawn[0])
            yield title, [np.flatnonzero(inside & (self.series_ids == each)) for each in present]

    def around(self, point: int) -> Ids:
        """Return all the points of this one's panel, drawn or not."""
        return np.flatnonzero(self._panel_ids == self._panel_ids[point])

    def series_of(self, rows: Ids) -> dict[str, Ids]:
        ids = self.series_ids[rows]
        return {self.label(rows[ids == each][0]): rows[ids == each] for each in np.unique(ids)}

    def empty_panels(self) -> dict[str, Ids]:
        empty = np.setdiff1d(self._panel_ids, self._panel_ids[self._drawn])
        members = (np.flatnonzero(self._panel_ids == each) for each in empty)
        return {self._title(rows[0]): rows for rows in members}

    def _title(self, point: int) -> str:
        return _describe(self._panel_keys, point, self._spec, bare_text=False)

    def label(self, point: int) -> str:
        return _describe(self._series_keys, point, self._spec, bare_text=True)


def keep_wanted(trials: pd.DataFrame, where: Mapping[str, list[Any]]) -> pd.DataFrame:
    for name, wanted in where.items():
        trials = trials[_matches(name, encode(key_column(trials, name)), wanted)]
    return trials


def name_value(key: str, value: Hashable, spec: Spec) -> str:
    return _new_names(spec).get(meaning(value), shorten(show_setting(key, value), _LONGEST_VALUE))


def name_series(name: str, key: Key, code: int, spec: Spec) -> str:
    """Name one value of a key as a legend would."""
    return _describe({name: Key(key.values, np.array([code]))}, 0, spec, bare_text=True)


def _new_names(spec: Spec) -> dict[Any, str]:
    return {meaning(old): new for old, new in spec.labels.items()}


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


def _describe(keys: dict[str, Key], row: int, spec: Spec, bare_text: bool) -> str:
    """Name a series or a panel. With `bare_text`, values that speak for themselves go alone."""
    parts, names = [], _new_names(spec)
    for name, key in keys.items():
        value = key.value(row)
        if value is None:
            continue
        wordy = bare_text and all(meaning(each)[0] == "text" for each in key.values)
        alone = meaning(value) in names or name == "variant" or (wordy and isinstance(value, str))
        shown = name_value(name, value, spec)
        parts.append(shown if alone else f"{name}={shown}")
    return ", ".join(parts or [f"{name}: n/a" for name in keys])
