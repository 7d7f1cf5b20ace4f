"""The rows of a frame that must not count: copies of a trial, and trials that were run again."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from headrace._schema.columns import TRIAL_FILE
from headrace._schema.marks import DISTURBED
from headrace._stats.keys import find_keys, group_ids, is_recorded

# Two trials do not agree in these by chance.
_FINGERPRINT = ("wall_s", "throughput_per_s")
_FILE_NAME = r"(?s)^(?P<folder>.*?)(?P<slot>\d+-\d+)-(?P<attempt>\d+)\.json$"


def are_replaced(trials: pd.DataFrame) -> NDArray[np.bool_]:
    """Find the disturbed trials whose repeat has a sound trial, or a later attempt that is ok.

    A link is no new attempt at the trials of other groups.
    """
    if not {TRIAL_FILE, DISTURBED.column, "status"} <= {*trials.columns}:
        return np.zeros(len(trials), bool)
    disturbed = trials[DISTURBED.column].isin([True]).to_numpy()
    if not disturbed.any():
        return disturbed
    files = _files(trials)
    is_ok = trials["status"].isin(["ok"]).to_numpy()
    slots = [files["folder"], files["slot"]]
    has_sound = pd.Series(is_ok & ~disturbed).groupby(slots, dropna=False).transform("any")
    if {"link", "group"} <= {*trials.columns}:
        slots.append(trials["group"].where(trials["link"].isin([True])).reset_index(drop=True))
    attempts = files["attempt"].astype(float).where(is_ok)
    latest = attempts.groupby(slots, dropna=False).transform("max")
    is_spare = (has_sound & attempts.notna()) | (attempts < latest)
    replaced: NDArray[np.bool_] = disturbed & is_spare.to_numpy()
    return replaced


def are_copies(trials: pd.DataFrame) -> NDArray[np.bool_]:
    """Find the rows that repeat an earlier one in every key and result, from whatever file."""
    fingerprint = [name for name in _FINGERPRINT if name in trials]
    if "repeat" not in trials or not fingerprint:
        return np.zeros(len(trials), bool)
    measured = trials[fingerprint].notna().any(axis=1).to_numpy()
    is_suspect = measured & trials.duplicated(["repeat", *fingerprint]).to_numpy()
    if not is_suspect.any() and (TRIAL_FILE not in trials or trials[TRIAL_FILE].is_unique):
        return np.zeros(len(trials), bool)

    results = [name for name in trials.columns if is_recorded(name) and name != TRIAL_FILE]
    codes = [key.codes for key in find_keys(trials).values()]
    codes += [pd.factorize(trials[name])[0] for name in results]
    contents = pd.Series(group_ids(codes, len(trials)))
    copies: NDArray[np.bool_] = measured & contents.duplicated().to_numpy()
    if TRIAL_FILE not in trials:
        return copies
    # Two failures may well look alike, so they are one only in one run, or in copies of its folder.
    files = _files(trials)
    folders = pd.Series(pd.factorize(files["folder"])[0])
    first_holders = folders.groupby(contents).transform("min").where(measured, folders)
    files = files.assign(folder=first_holders.groupby(folders).transform("min"), content=contents)
    copies |= (files["slot"].notna() & files.duplicated()).to_numpy()
    return copies


def _files(trials: pd.DataFrame) -> pd.DataFrame:
    paths = pd.Series(list(map(str, trials[TRIAL_FILE])), dtype=object)
    return paths.str.extract(_FILE_NAME)
