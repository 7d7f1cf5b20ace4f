"""Samples over time, from trials' files."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from headrace._errors import InputError
from headrace._schema.columns import SAMPLED, TIME, TRIAL_FILE
from headrace._schema.marks import DOUBTS
from headrace._stats.keys import encode, find_keys, group_ids, swept_values
from headrace._stats.summary import Mask, as_trials, counted_trials, is_timeline, numbers, texts
from headrace._store.details import read_samples

INTERVAL = "timeline.interval"
# What it takes to read a sample rightly, and to tell trials apart.
_OF_THE_TRIAL = ("energy_source", *(doubt.column for doubt in DOUBTS), TRIAL_FILE)
_FIXED_KEYS = "fixed_keys"


@dataclass(frozen=True)
class Timelines:
    """`samples` has a frame for each trial that has any, by the index of `trials`."""

    trials: pd.DataFrame
    samples: dict[int, pd.DataFrame]


def timeline(trials: pd.DataFrame) -> pd.DataFrame:
    """Return a row per sample of the ok trials, with the keys that vary or were swept."""
    found = read_timelines(trials)
    trials, keys = found.trials, find_keys(found.trials)
    shown = [name for name, key in keys.items() if key.varies or name in swept_values(trials)]
    rows = np.repeat(list(found.samples), [len(each) for each in found.samples.values()])

    def repeated(*names: str) -> pd.DataFrame:
        return trials[[name for name in names if name in trials]].iloc[rows].reset_index(drop=True)

    samples = pd.concat(found.samples.values(), ignore_index=True)
    frame = pd.concat([repeated(*shown, "repeat"), samples, repeated(*_OF_THE_TRIAL)], axis=1)
    fixed = {name: key.value(0) for name, key in keys.items() if name not in shown}
    frame.attrs = {**trials.attrs, _FIXED_KEYS: fixed}
    return frame


def were_sampled(trials: pd.DataFrame) -> bool:
    """Say, without reading a file, whether the keys of an ok trial asked for samples."""
    asked = np.isfinite(numbers(trials, INTERVAL)) | (texts(trials, "rate") == "trace")
    asked |= np.isfinite(numbers(trials, "processes"))  # A program is sampled if it lasts.
    return bool((asked & _are_ok(trials)).any())


def read_timelines(trials: pd.DataFrame) -> Timelines:
    """Read the samples of the ok trials. Raises InputError if there are none."""
    if is_timeline(trials):
        raise InputError("This frame is already a timeline. Pass what headrace.load returns.")
    trials = counted_trials(as_trials(trials)).reset_index(drop=True)
    ok = np.flatnonzero(_are_ok(trials)).tolist()
    if not ok:
        raise InputError(
            "There is no timeline, because no trial is ok. Loosen the filter, or see the reasons "
            "in the table of the run."
        )
    paths, walls = texts(trials, TRIAL_FILE), numbers(trials, "wall_s")
    samples = {row: read_samples(paths[row], walls[row]) for row in ok}
    samples = {row: each for row, each in samples.items() if len(each)}
    if not samples:
        raise InputError(
            f"These trials have no samples over time. Run them with a key such as {INTERVAL}=50ms."
        )
    return Timelines(trials, samples)


def split_timeline(frame: pd.DataFrame) -> Timelines:
    """Undo `timeline`. A number that the user added is sampled if it changes within a trial."""
    if frame.empty:
        raise InputError("There are no samples to plot. Loosen the filter.")
    frame = as_trials(frame).reset_index(drop=True)
    trial = frame[TRIAL_FILE] if TRIAL_FILE in frame else pd.Series(0, frame.index)
    names = list(frame.columns)

    def is_sampled(name: str) -> bool:
        if name == TIME or name in SAMPLED:
            return True
        column = frame[name]
        is_added = names.index(name) > names.index(TIME) and column.dtype.kind in "iuf"
        return is_added and bool(column.groupby(trial).nunique().max() > 1)

    sampled = list(filter(is_sampled, names))
    settings = frame.drop(columns=sampled)
    ids = group_ids((encode(settings[name]).codes for name in settings.columns), len(frame))
    trials = settings.iloc[np.unique(ids, return_index=True)[1]].reset_index(drop=True)
    fixed = frame.attrs.get(_FIXED_KEYS, {})
    missing = {name: [value] * len(trials) for name, value in fixed.items() if name not in trials}
    trials = pd.concat([pd.DataFrame(missing, trials.index), trials], axis=1)
    trials.attrs = dict(frame.attrs)
    parts = frame[sampled].groupby(ids)
    return Timelines(trials, {row: part.sort_values(TIME) for row, (_, part) in enumerate(parts)})


def _are_ok(trials: pd.DataFrame) -> Mask:
    return np.asarray(texts(trials, "status", default="ok") == "ok")
