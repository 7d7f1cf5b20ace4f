"""The engine and the harness, on `workload=sum`."""

import contextlib
import io
import tempfile
import time
from typing import Any

import headrace
from bench.comparison import Comparison, Measure
from bench.programs import ROOT, compile_cpp, run_baseline


def verified_trial(**keys: Any) -> dict[str, Any]:
    with contextlib.redirect_stderr(io.StringIO()):  # Each round would repeat its warnings.
        result = headrace.run(**keys)
    if not result["verified"]:
        raise SystemExit(f"A trial with {keys} failed: {result['error']}")
    return dict(result)


def trial(column: str, scale: float, **keys: Any) -> Measure:
    return lambda: float(verified_trial(**keys)[column]) / scale


def millions_a_second(**keys: Any) -> Measure:
    return trial("throughput_per_s", 1e6, **keys)


def _plain_sum() -> float:
    return run_baseline("plain_sum") / 1e6


def _seconds_added_to_a_trial() -> float:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        start = time.perf_counter()
        trials = headrace.sweep(repeats=2, out=f"{folder}/run")
        return float(time.perf_counter() - start - trials["wall_s"].sum()) / len(trials)


def _seconds_to_compile_the_example() -> float:
    start = time.perf_counter()
    compile_cpp(ROOT / "native/example/average_price.cpp", "-c", f"-I{ROOT}/native/include")
    return time.perf_counter() - start


COMPARISONS = [
    Comparison(
        "sum, seq / plain loop", millions_a_second(pattern="seq"), _plain_sum, "M/s", least=0.5
    ),
    Comparison(
        "sum, key_farm of one / plain loop",
        millions_a_second(pattern="key_farm", workers=1),
        _plain_sum,
        "M/s",
        least=0.25,
    ),
    Comparison(
        "peak memory, 3 s / 0.3 s",
        trial("peak_rss_bytes", 2**20, duration="3s"),
        trial("peak_rss_bytes", 2**20, duration="0.3s"),
        "MiB",
        most=1.1,
    ),
    Comparison(
        "harness, time added to a trial / 1 s", _seconds_added_to_a_trial, lambda: 1, "s", most=0.4
    ),
    Comparison(
        "C++ example, compile time / 1 s", _seconds_to_compile_the_example, lambda: 1, "s", most=10
    ),
]
