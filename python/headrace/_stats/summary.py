"""One row per point, from one row per trial."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from headrace._errors import InputError
from headrace._schema.columns import FAILURES, NUMERIC_METRICS, TIME, find_metric
from headrace._schema.extra_metrics import extra_metric
from headrace._schema.keys.programs import COMMAND
from headrace._schema.marks import DOUBTS, MARKS
from headrace._stats.copies import are_copies, are_replaced
from headrace._stats.intervals import Floats, Ids, medians
from headrace._stats.keys import Key, find_axes, find_keys, group_ids, is_recorded, swept_values

Mask = NDArray[np.bool_]

ESTIMATED = "estimated"


@dataclass(frozen=True)
class Points:
    """Trials grouped by their settings. `summary` and `keys` have a row per point.

    `trials` has only those that count, and so may have fewer rows than the frame that was grouped.
    """

    trials: pd.DataFrame
    point_of_trial: Ids
    keys: dict[str, Key]
    axes: list[str]
    summary: pd.DataFrame

    def take(self, rows: Ids) -> "Points":
        """Return only these points, which must be in order, and their trials."""
        kept = np.isin(self.point_of_trial, rows)
        return Points(
            self.trials[kept],
            np.searchsorted(rows, self.point_of_trial[kept]),
            {name: key.take(rows) for name, key in self.keys.items()},
            self.axes,
            self.summary.iloc[rows].reset_index(drop=True),
        )


def as_trials(trials: object) -> pd.DataFrame:
    """Return a frame of trials, from one or from a single trial; refuse anything else."""
    if isinstance(trials, pd.Series):
        trials = pd.DataFrame([trials.to_dict()])
    if not isinstance(trials, pd.DataFrame):
        raise InputError(
            f"Expected a DataFrame of trials, but got a {type(trials).__name__}. "
            "Pass what headrace.load or headrace.sweep returns."
        )
    taken = [name for name in ("trials", "failed") if name in trials]
    if len(taken) == 2:
        raise InputError(
            "This frame is already a summary, and intervals need the trials themselves. "
            "Pass what headrace.load or headrace.sweep returns."
        )
    if taken:
        raise InputError(f"A summary has its own column {taken[0]!r}. Rename the one in the frame.")
    trials = trials.rename(columns=str)
    if trials.columns.has_duplicates:
        twice = trials.columns[trials.columns.duplicated()][0]
        raise InputError(f"The frame has two columns named {twice!r}. Drop or rename one.")
    return trials


def counted_trials(trials: pd.DataFrame) -> pd.DataFrame:
    """Return each trial once, and none that was disturbed and then replaced."""
    for are_left_out in (are_replaced, are_copies):
        if (left_out := are_left_out(trials)).any():
            trials = trials[~left_out]
    return trials


def group_trials(
    trials: pd.DataFrame,
    *,
    settings: Collection[str] = (),
    measured: Collection[str] = (),
    every_row: bool = False,
) -> Points:
    """Group and summarise. Columns in `settings` are keys, and those in `measured` are not.

    `every_row` is for listing trials: it keeps those that do not count.
    """
    trials = as_trials(trials)
    if is_timeline(trials):
        raise InputError(
            "This frame is a timeline, and its samples are not independent trials. "
            "Pass what headrace.load or headrace.sweep returns."
        )
    trials = trials if every_row else counted_trials(trials)
    keys = find_keys(trials, settings=settings, measured=measured)
    unsorted = group_ids((key.codes for key in keys.values()), len(trials))
    firsts = np.unique(unsorted, return_index=True)[1]
    axes = find_axes({name: key.take(firsts) for name, key in keys.items()}, swept_values(trials))
    points = group_ids((keys[name].codes for name in axes), len(trials))
    firsts = np.unique(points, return_index=True)[1]

    own = [name for name in trials.columns if name not in keys and not is_recorded(name)]
    results = pd.DataFrame(_summarize_results(trials, own, points, len(firsts)))
    summary = pd.concat([trials[list(keys)].iloc[firsts].reset_index(drop=True), results], axis=1)
    summary.attrs = dict(trials.attrs)
    point_keys = {name: key.take(firsts) for name, key in keys.items()}
    return Points(trials, points, point_keys, axes, summary)


def is_timeline(frame: object) -> bool:
    return isinstance(frame, pd.DataFrame) and TIME in frame and "status" not in frame


def ran_program(trials: pd.DataFrame) -> bool:
    """Say whether these are all trials of `exec`, which have a time and no throughput."""
    return COMMAND in trials and bool(trials[COMMAND].notna().all())


def is_energy(name: str) -> bool:
    metric = find_metric(name)
    return metric is not None and metric.group == "energy"


def are_estimates(rows: pd.DataFrame, name: str) -> Mask:
    """Say in which trials or points this result comes from a model of CPU time."""
    estimated: Mask = texts(rows, "energy_source") == ESTIMATED
    return estimated & is_energy(name)


def texts(trials: pd.DataFrame, name: str, default: str = "") -> NDArray[Any]:
    """Return a text column as strings, with `default` for what is null or absent."""
    if name not in trials:
        return np.full(len(trials), default, dtype=object)
    return trials[name].astype("string").to_numpy(dtype=object, na_value=default)


def numbers(trials: pd.DataFrame, name: str) -> Floats:
    """Return a numeric or flag column as floats, with NaN for what is null or absent."""
    if name not in trials:
        return np.full(len(trials), np.nan)
    try:
        return trials[name].to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The column {name!r} must hold numbers, but does not ({error}). Convert or drop it."
        ) from None


def doubts_of(rows: pd.DataFrame) -> Ids:
    """Return a mask for each trial or point, with a bit for each of DOUBTS that it raises."""
    flags = [numbers(rows, doubt.column) == doubt.raised_by for doubt in DOUBTS]
    masks: Ids = (1 << np.arange(len(DOUBTS))) @ np.array(flags)
    return masks


def _summarize_results(
    trials: pd.DataFrame, own: list[str], points: Ids, count: int
) -> dict[str, Any]:
    status = texts(trials, "status", default="ok")
    ok = status == "ok"
    ok_counts = np.bincount(points[ok], minlength=count)
    sources = texts(trials, "energy_source")
    best_source = _best_energy_source(sources, points, ok, count)
    same_source = ok & (sources == best_source[points])

    columns: dict[str, Any] = {
        "trials": ok_counts,
        "failed": np.bincount(points[np.isin(status, FAILURES)], minlength=count),
        "status": np.where(ok_counts > 0, "ok", _commonest(status, points, ~ok, count)),
    }
    extras = filter(extra_metric, trials.columns)
    for name in [*(each for each in NUMERIC_METRICS if each in trials), *extras, *own]:
        counted = same_source if is_energy(name) else ok
        values = medians(numbers(trials, name)[counted], points[counted], count)
        columns.update(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))
    for mark in MARKS:
        flags = numbers(trials, mark.column)[ok]
        columns[mark.column] = _flag(flags, points[ok], count, mark.raised_by)
    columns["energy_source"] = np.where(best_source == "", np.array(None), best_source)
    columns["energy_note"] = _commonest(texts(trials, "energy_note"), points, same_source, count)
    for name in ("perf_note", "predicted_bottleneck", "prediction_note"):
        columns[name] = _commonest(texts(trials, name), points, ok, count)
    columns["malloc_library"] = [
        ", ".join(sorted(tally)) or None
        for tally in _tallies(texts(trials, "malloc_library"), points, ok, count)
    ]
    columns["error"] = _commonest(texts(trials, "error"), points, ~ok, count)
    return columns


def _tallies(values: NDArray[Any], points: Ids, rows: Mask, count: int) -> list[Counter[str]]:
    tallies: list[Counter[str]] = [Counter() for _ in range(count)]
    rows = rows & (values != "")
    for point, value in zip(points[rows].tolist(), values[rows], strict=True):
        tallies[point][value] += 1
    return tallies


def _commonest(values: NDArray[Any], points: Ids, rows: Mask, count: int) -> NDArray[Any]:
    tallies = _tallies(values, points, rows, count)
    return np.array([max(each, key=each.__getitem__, default=None) for each in tallies], object)


def _best_energy_source(sources: NDArray[Any], points: Ids, ok: Mask, count: int) -> NDArray[Any]:
    best = [
        max(tally, key=lambda source: (source != ESTIMATED, tally[source]), default="")
        for tally in _tallies(sources, points, ok, count)
    ]
    return np.array(best, dtype=object)


def _flag(values: Floats, points: Ids, count: int, one_is_enough: bool) -> Any:
    raised = np.bincount(points[values == 1], minlength=count)
    lowered = np.bincount(points[values == 0], minlength=count)
    flags = raised > 0 if one_is_enough else lowered == 0
    return pd.arrays.BooleanArray(flags, mask=raised + lowered == 0)
