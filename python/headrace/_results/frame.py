"""A run as a DataFrame."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from headrace._config.keys import KEYS
from headrace._config.values import Point
from headrace._extra_metrics import extra_metric
from headrace._metrics import METRICS, Kind
from headrace._results.manifest import read_manifest
from headrace._results.trials import TRIAL_FILE, read_trials, trial_path

# The dtype without nulls, and with them.
_DTYPES: dict[Kind, tuple[str, str]] = {
    "number": ("float64", "float64"),
    "count": ("int64", "float64"),
    "flag": ("bool", "boolean"),
    "text": ("object", "object"),
}


def load_frame(folder: Path) -> pd.DataFrame:
    manifest = read_manifest(folder)
    by_file = {
        str(trial_path(folder, slot, attempt)): trial
        for slot, attempts in read_trials(folder).items()
        for attempt, trial in attempts.items()
    }
    trials = by_file.values()
    columns = key_columns([trial.keys for trial in trials], _key_names(manifest.points))
    for name, metric in METRICS.items():
        values = [trial.columns.get(name) for trial in trials]
        columns[name] = pd.Series(values, dtype=_DTYPES[metric.kind][None in values])
    for name in sorted(filter(extra_metric, {name for trial in trials for name in trial.columns})):
        columns[name] = pd.Series([trial.columns.get(name) for trial in trials], dtype="float64")
    columns[TRIAL_FILE] = pd.Series(list(by_file), dtype="object")
    frame = pd.DataFrame(columns)
    frame.attrs = {
        "axes": manifest.axes,
        "variant_keys": manifest.variant_keys,
        "folder": str(folder),
    }
    return frame


def key_columns(
    points: Sequence[Point], names: Sequence[str] | None = None
) -> dict[str, "pd.Series[Any]"]:
    """Return a column for each key. Counts stay integers beside nulls, so they can be fed back."""
    columns = {}
    for name in names or _key_names(points):
        values = [point.get(name) for point in points]
        kinds = {type(value) for value in values if value is not None}
        dtype = "object"
        if kinds in ({int}, {bool}):
            whole, nullable = ("int64", "Int64") if kinds == {int} else ("bool", "boolean")
            dtype = nullable if None in values else whole
        elif kinds <= {int, float}:
            dtype = "float64"
        columns[name] = pd.Series(values, dtype=dtype)
    return columns


def _key_names(points: Sequence[Point]) -> list[str]:
    place = {name: index for index, name in enumerate(["variant", *KEYS])}
    names = dict.fromkeys(name for point in points for name in point)
    return sorted(names, key=lambda name: place.get(name, len(place)))
