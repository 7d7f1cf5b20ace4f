"""How far predictions are from real runs: on two cores, and with 60 workers that sleep."""

import functools
import os
import statistics
from collections.abc import Callable
from typing import Any

import headrace
from bench.comparison import Estimate, Row, UnavailableError
from bench.paired import sweep_of_variants
from bench.programs import ROOT

Keys = dict[str, Any]

_CLOSE = 0.25

# With all 2,836 symbols, filling the windows would take most of the time.
_FEW_SYMBOLS: Keys = {"workload": "algotrader", "keys": 100, "time_step": "28us"}
_SETTINGS: dict[str, Keys] = {
    "sum key_farm": {"workload": "sum"},
    "sum key_farm of 2": {"workload": "sum", "workers": 2},
    **{
        f"{workload} {pattern}": {"workload": workload, "pattern": pattern, "workers": 2}
        for workload, patterns in {
            "sum": ("win_farm", "pane_farm", "win_mapreduce", "key_farm.pane_farm", "late_merge"),
            "ysb": ("key_farm", "late_merge"),
            "skyline": ("win_farm", "pane_farm"),
        }.items()
        for pattern in patterns
    },
    **{
        f"algotrader {pattern}": _FEW_SYMBOLS | {"pattern": pattern, "workers": 2}
        for pattern in ("key_farm", "win_farm")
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

# These have a core for each thread, as a setting on a large machine would.
_FITTING_SETTINGS: dict[str, Keys] = {
    **{name: _SETTINGS[name] for name in ("sum key_farm", "sum late_merge", "ysb late_merge")},
    **{
        workload: {"workload": workload}
        for workload in (
            *("ysb", "wordcount", "spike", "fraud", "video", "protocol", "signatures"),
            *("ring", "multicast", "channel"),
        )
    },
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


def _predicted_and_real(predicting: list[Keys], real: Keys, **keys: Any) -> tuple[float, float]:
    """The real side is not asked to predict, and so keeps no accounts for that."""
    sides = {f"predicting {number}": each for number, each in enumerate(predicting)}
    trials = sweep_of_variants(sides | {"real": real}, **keys)
    if len(failed := trials[trials["status"] != "ok"]):
        raise RuntimeError(f"A trial with {keys} failed: {failed['error'].iloc[0]}")
    medians = headrace.summarize(trials).set_index("variant")
    predicted = medians.loc[list(sides), "predicted_throughput_per_s"].mean()
    return float(predicted), float(medians["throughput_per_s"]["real"])


@functools.cache
def _error_on_two_cores(*keys: tuple[str, Any]) -> float:
    """Either core predicts, since on a shared machine one is often the slower."""
    cpus = sorted(os.sched_getaffinity(0))[:2]
    if len(cpus) < 2:
        raise UnavailableError("It takes two CPUs.")
    on_one = [{"cpus": [cpu], "predict.cores": 2} for cpu in cpus]
    predicted, real = _predicted_and_real(
        on_one, {"cpus": cpus}, duration="0.15s", repeats=5, **dict(keys)
    )
    return predicted / real - 1


def _rows_on_two_cores(title: str, settings: dict[str, Keys]) -> list[Row]:
    def errors() -> dict[str, float]:
        return {name: _error_on_two_cores(*keys.items()) for name, keys in settings.items()}

    def median_error() -> Estimate:
        signed = errors().values()
        median = statistics.median(map(abs, signed))
        note = f"of {len(signed)} settings; with signs, {statistics.median(signed):+.0%}"
        return Estimate(median, None, median, 1, note)

    def share_that_is_close() -> Estimate:
        far = [f"{name} {error:+.0%}" for name, error in errors().items() if abs(error) > _CLOSE]
        close = len(settings) - len(far)
        return Estimate(close / len(settings), None, close, len(settings), ", ".join(far))

    return [
        Row(f"{title}, median error", median_error, "", most=0.1),
        Row(f"{title}, within 25%", share_that_is_close, "settings", least=0.9),
    ]


def _computing_over_sleeping(keys: Keys) -> Callable[[], Estimate]:
    def estimate() -> Estimate:
        predicted, real = _predicted_and_real(
            [{"predict.cores": 128, "duration": "2s"}],
            {"kernel.params.sleeps": 1, "duration": "1s"},
            workload=str(ROOT / "bench/timed_kernel.cpp"),
            repeats=1,
            turn="none",
            **keys,
        )
        return Estimate(predicted / real, None, predicted / 1e6, real / 1e6)

    return estimate


COMPARISONS = [
    *_rows_on_two_cores("prediction, two cores from one", _SETTINGS),
    *_rows_on_two_cores("prediction, two threads from one core", _FITTING_SETTINGS),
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
