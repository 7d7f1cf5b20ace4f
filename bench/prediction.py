"""How far predictions are from real runs: on two cores, and with 60 workers that sleep."""

import functools
import os
import statistics
from collections.abc import Callable
from typing import Any

import pandas as pd

from bench.comparison import Estimate, Row, UnavailableError
from bench.paired import sweep_of_variants
from bench.programs import ROOT

Keys = dict[str, Any]

_CLOSE = 0.25

_SETTINGS: dict[str, Keys] = {
    "sum key_farm": {"workload": "sum"},
    "sum key_farm of 2": {"workload": "sum", "workers": 2},
    **{
        f"{workload} {pattern}": {"workload": workload, "pattern": pattern, "workers": 2}
        for workload, patterns in {
            "sum": ("win_farm", "pane_farm", "win_mapreduce", "key_farm.pane_farm", "late_merge"),
            "ysb": ("key_farm", "late_merge"),
            "skyline": ("win_farm", "pane_farm"),
            "algotrader": ("key_farm", "win_farm"),
        }.items()
        for pattern in patterns
    },
    **{
        workload: {"workload": workload, "workers": 2}
        for workload in (
            *("wordcount", "spike", "fraud", "nexmark", "video", "protocol", "signatures"),
            *("ring", "pipeline", "multicast"),
        )
    },
    "channel": {"workload": "channel"},
}

_WINDOWS: Keys = {"window.length": 200, "window.slide": 100, "keys": 60}
_NESTED: Keys = {"window.length": 400, "window.slide": 100, "keys": 12, "workers": 12}
_WIDE_SETTINGS: dict[str, Keys] = {
    "key_farm": _WINDOWS | {"pattern": "key_farm", "workers": 60},
    "key_farm, skewed keys": _WINDOWS | {"pattern": "key_farm", "workers": 60, "skew": 0.5},
    "win_farm": _WINDOWS | {"pattern": "win_farm", "workers": 60, "keys": 1},
    "key_farm.pane_farm": _NESTED
    | {"pattern": "key_farm.pane_farm", "first_workers": 2, "second_workers": 3},
    "win_farm.win_mapreduce": _NESTED
    | {"pattern": "win_farm.win_mapreduce", "first_workers": 4, "keys": 1},
}


def _predicted_and_real(predicting: Keys, real: Keys, **keys: Any) -> tuple[float, float]:
    """The real side is not asked to predict, and so keeps no accounts for that."""
    trials = sweep_of_variants({"predicting": predicting, "real": real}, retries=0, **keys)
    if len(failed := trials[trials["status"] != "ok"]):
        raise RuntimeError(f"A trial with {keys} failed: {failed['error'].iloc[0]}")

    def median(variant: str, column: str) -> float:
        own: pd.Series[float] = trials.loc[trials["variant"] == variant, column]
        return float(own.median())

    return median("predicting", "predicted_throughput_per_s"), median("real", "throughput_per_s")


@functools.cache
def _errors_on_two_cores() -> dict[str, float]:
    cpus = sorted(os.sched_getaffinity(0))[:2]
    if len(cpus) < 2:
        raise UnavailableError("It takes two CPUs.")
    one, two = {"cpus": cpus[:1], "predict.cores": 2}, {"cpus": cpus}
    errors = {}
    for name, keys in _SETTINGS.items():
        predicted, real = _predicted_and_real(one, two, duration="0.2s", repeats=3, **keys)
        errors[name] = predicted / real - 1
    return errors


def _median_error() -> Estimate:
    errors = _errors_on_two_cores().values()
    median = statistics.median(map(abs, errors))
    note = f"of {len(errors)} settings; with signs, {statistics.median(errors):+.0%}"
    return Estimate(median, None, median, 1, note)


def _share_that_is_close() -> Estimate:
    errors = _errors_on_two_cores()
    far = [f"{name} {error:+.0%}" for name, error in errors.items() if abs(error) > _CLOSE]
    close = len(errors) - len(far)
    return Estimate(close / len(errors), None, close, len(errors), ", ".join(far))


def _computing_over_sleeping(keys: Keys) -> Callable[[], Estimate]:
    def estimate() -> Estimate:
        predicted, real = _predicted_and_real(
            {"predict.cores": 128, "duration": "2s"},
            {"kernel.params.sleeps": 1, "duration": "1s"},
            workload=str(ROOT / "bench/timed_kernel.cpp"),
            repeats=1,
            turn="none",
            **keys,
        )
        return Estimate(predicted / real, None, predicted / 1e6, real / 1e6)

    return estimate


COMPARISONS = [
    Row("prediction, two cores from one, median error", _median_error, "", most=0.1),
    Row("prediction, two cores from one, within 25%", _share_that_is_close, "settings", least=0.9),
    *(
        Row(
            f"prediction / 60 that sleep, {name}",
            _computing_over_sleeping(keys),
            "M/s",
            least=0.9,
            most=1.1,
        )
        for name, keys in _WIDE_SETTINGS.items()
    ),
]
