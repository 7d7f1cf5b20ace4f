"""The engine, on `workload=sum`."""

import contextlib
import io
from typing import Any

import headrace
from bench.comparison import Comparison, Measure, UnavailableError
from bench.programs import run_baseline


def verified_trial(**keys: Any) -> dict[str, Any]:
    with contextlib.redirect_stderr(io.StringIO()):  # Each round would repeat its warnings.
        result = headrace.run(**keys)
    if result["status"] == "unavailable":
        raise UnavailableError(result["error"])
    if not result["verified"]:
        raise SystemExit(f"A trial with {keys} failed: {result['error']}")
    return dict(result)


def trial(column: str, scale: float, **keys: Any) -> Measure:
    return lambda: float(verified_trial(**keys)[column]) / scale


def millions_a_second(**keys: Any) -> Measure:
    return trial("throughput_per_s", 1e6, **keys)


def _plain_sum() -> float:
    return run_baseline("plain_sum") / 1e6


def _to_plain_loop(name: str, least: float, **keys: Any) -> Comparison:
    return Comparison(
        f"sum, {name} / plain loop", millions_a_second(**keys), _plain_sum, "M/s", least=least
    )


def _to_default(name: str, **keys: Any) -> Comparison:
    return Comparison(
        f"sum, {name} / default", millions_a_second(**keys), millions_a_second(), "M/s", least=0.5
    )


def _emitter_ns_per_tuple(workers: int) -> float:
    """The workers sleep by the clock: to wake those that lack a core would count as its work."""
    result = verified_trial(workers=workers, wait="backoff2", backoff2={"polls": 0}, duration=0.5)
    return float(result["source_cpu_s"] / result["tuples_in"] * 1e9)


def _emitter_to_that_of_two(workers: int, most: float | None) -> Comparison:
    return Comparison(
        f"emitter, CPU time for a tuple, workers={workers} / 2",
        lambda: _emitter_ns_per_tuple(workers),
        lambda: _emitter_ns_per_tuple(2),
        "ns",
        most=most,
    )


COMPARISONS = [
    _to_plain_loop("seq", 0.7, pattern="seq"),
    _to_plain_loop("key_farm of one", 0.5, workers=1),
    _to_plain_loop("key_farm of two", 0.35, workers=2),
    _to_default("aggregate=max", aggregate="max"),
    _to_default("window 100 times as long", window={"length": 100_000, "slide": 25}),
    # One worker needs no scatter, so two are the base. Level means within a tenth.
    _emitter_to_that_of_two(1, None),
    *(_emitter_to_that_of_two(workers, 1.1) for workers in (4, 16, 64)),
    Comparison(
        "peak memory, 3 s / 0.3 s",
        trial("peak_rss_bytes", 2**20, duration="3s"),
        trial("peak_rss_bytes", 2**20, duration="0.3s"),
        "MiB",
        most=1.1,
    ),
]
