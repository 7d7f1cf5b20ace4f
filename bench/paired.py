"""Rows whose sides are all trials, and so can take turns in one sweep."""

import contextlib
import functools
import io
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

import headrace
from bench.comparison import Estimate, UnavailableError

REPEATS = 8
_MOST_IN_GROUP = 8
_SCALES = {"throughput_per_s": 1e6, "peak_rss_bytes": 2**20}


def sweep_of_variants(variants: dict[str, dict[str, Any]], **keys: Any) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        experiment = Path(folder, "sides.yaml")
        experiment.write_text(json.dumps({"variants": variants}))
        trials: pd.DataFrame = headrace.sweep(experiment, out=f"{folder}/run", **keys)
    return trials


class PairedSweep:
    """It runs when the first row asks, and later rows share it.

    With `threads`, every side must run on that many.
    """

    def __init__(
        self, sides: dict[str, dict[str, Any]], *, threads: int | None = None, **keys: Any
    ) -> None:
        if len(sides) > _MOST_IN_GROUP:
            raise ValueError("So many sides would not all take turns with each other.")
        self._sides = sides
        self._threads = threads
        self._keys = {"repeats": REPEATS, "duration": "0.3s"} | keys

    def ratio(
        self, ours: str, *peers: str, column: str = "throughput_per_s"
    ) -> Callable[[], Estimate]:
        """Of `ours` to the fastest of `peers`. Speeds are in millions, and memory in MiB."""

        def estimate() -> Estimate:
            peer = self.fastest(*peers)
            both = self._trials.loc[[*self._trials_of(peer).index, *self._trials_of(ours).index]]
            with contextlib.redirect_stderr(io.StringIO()):
                found = headrace.compare(both, by="variant", baseline=peer, metric=column).iloc[0]
            notes = [peer] * (len(peers) > 1) + [found["pairing"]] * (found["pairing"] != "paired")
            return Estimate(
                found["ratio"],
                (found["low"], found["high"]),
                found["new"] / _SCALES[column],
                found["old"] / _SCALES[column],
                ", ".join(notes),
            )

        return estimate

    def fastest(self, *sides: str) -> str:
        return max(sides, key=lambda side: self._trials_of(side)["throughput_per_s"].median())

    @functools.cached_property
    def _trials(self) -> pd.DataFrame:
        return sweep_of_variants(self._sides, **self._keys)

    def _trials_of(self, side: str) -> pd.DataFrame:
        trials = self._trials[self._trials["variant"] == side]
        for trial in trials.itertuples():
            if trial.status == "unavailable":
                raise UnavailableError(trial.error)
            if trial.status != "ok" or not trial.verified:
                raise RuntimeError(f"A trial of {side} failed: {trial.error}")
            if self._threads not in (None, trial.threads):
                raise RuntimeError(f"{side} ran on {trial.threads} threads, not {self._threads}.")
        return trials
