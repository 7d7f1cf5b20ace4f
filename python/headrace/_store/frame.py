"""A run as a DataFrame."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import NoneType
from typing import Any

import pandas as pd

from headrace._schema.columns import TRIAL_FILE
from headrace._schema.extra_metrics import extra_metric
from headrace._schema.keys import KEYS
from headrace._schema.keys.retries import RETRIES
from headrace._schema.metrics import METRICS, Kind
from headrace._schema.printed_metrics import printed_metrics
from headrace._schema.values import Point
from headrace._store.manifest import Manifest, read_manifest
from headrace._store.trials import Slot, Trial, read_trials, trial_path

Slots = Mapping[Slot, Mapping[int, Trial]]

# The dtype without nulls, and with them.
_DTYPES: dict[Kind, tuple[str, str]] = {
    "number": ("float64", "float64"),
    "count": ("int64", "float64"),
    "flag": ("bool", "boolean"),
    "text": ("object", "object"),
}


def load_frame(folder: Path) -> pd.DataFrame:
    return frame_of(folder, read_manifest(folder), read_trials(folder, details=False))


def frame_of(folder: Path, manifest: Manifest, slots: Slots) -> pd.DataFrame:
    return frame_of_runs([(folder, manifest, slots)])


def frame_of_runs(runs: Sequence[tuple[Path, Manifest, Slots]]) -> pd.DataFrame:
    by_file, keys = {}, []
    for folder, manifest, slots in runs:
        for slot, attempts in slots.items():
            point = manifest.points[slot.point]
            for attempt, trial in attempts.items():
                by_file[str(trial_path(folder, slot, attempt))] = trial
                # A run that has grown has more repeats, and perhaps more keys, than it had then.
                keys.append(point | trial.keys | {"repeats": point["repeats"]})
    trials, manifests = by_file.values(), [manifest for _, manifest, _ in runs]
    columns = key_columns(keys, _key_names([point for each in manifests for point in each.points]))
    results = [trial.columns for trial in trials]
    extras = sorted(filter(extra_metric, set().union(*results)))
    for name, values in _by_column(results, [*METRICS | printed_metrics(columns), *extras]):
        dtype = _DTYPES[METRICS[name].kind][None in values] if name in METRICS else "float64"
        columns[name] = pd.Series(values, dtype=dtype)
    columns[TRIAL_FILE] = pd.Series(list(by_file), dtype="object")
    frame = pd.DataFrame(columns)
    axes: dict[str, list[Any]] = {}
    for name, swept in (axis for each in manifests for axis in each.axes.items()):
        known = axes.get(name, [])
        axes[name] = known + [value for value in swept if value not in known]
    variant_keys = list(dict.fromkeys(name for each in manifests for name in each.variant_keys))
    folders = [str(folder) for folder, _, _ in runs]
    place: dict[Any, Any] = {"folder": folders[0]} if len(runs) == 1 else {"folders": folders}
    frame.attrs = {"axes": axes, "variant_keys": variant_keys, **place}
    return frame


def key_columns(
    points: Sequence[Point], names: Sequence[str] | None = None
) -> dict[str, "pd.Series[Any]"]:
    """Return a column for each key. Counts stay integers beside nulls, so they can be fed back."""
    columns = {}
    for name, values in _by_column(points, names or _key_names(points)):
        kinds = set(map(type, values)) - {NoneType}
        dtype = "object"
        if kinds in ({int}, {bool}):
            whole, nullable = ("int64", "Int64") if kinds == {int} else ("bool", "boolean")
            dtype = nullable if None in values else whole
        elif kinds <= {int, float}:
            dtype = "float64"
        columns[name] = pd.Series(values, dtype=dtype)
    return columns


def _by_column(
    rows: Sequence[Mapping[str, Any]], names: Sequence[str]
) -> Iterator[tuple[str, list[Any]]]:
    """Visit each row once: a pass per column would miss the cache at every cell of a large run."""
    cells = [cell for row in rows for cell in map(row.get, names)]
    return ((name, cells[index :: len(names)]) for index, name in enumerate(names))


def _key_names(points: Sequence[Point]) -> list[str]:
    place = {name: index for index, name in enumerate(["variant", *KEYS])}
    names = dict.fromkeys(name for point in points for name in point if name != RETRIES.name)
    return sorted(names, key=lambda name: place.get(name, len(place)))
