"""The engine, on `workload=sum`."""

import contextlib
import functools
import io
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import headrace
from bench.comparison import Comparison, Measure, Rounds, Row, UnavailableError
from bench.paired import PairedSweep
from bench.programs import baseline, run_baseline

# That of the plain loops.
DURATION = "0.5s"


def verified_trial(**keys: Any) -> dict[str, Any]:
    with contextlib.redirect_stderr(io.StringIO()):  # Each round would repeat its warnings.
        result = headrace.run(**keys)
    if result["status"] == "unavailable":
        raise UnavailableError(result["error"])
    if not result["verified"]:
        raise RuntimeError(f"A trial with {keys} failed: {result['error']}")
    return dict(result)


def trial(column: str, scale: float, **keys: Any) -> Measure:
    return lambda: float(verified_trial(**keys)[column]) / scale


def millions_a_second(**keys: Any) -> Measure:
    return trial("throughput_per_s", 1e6, **keys)


def speed_on_threads(threads: int, **keys: Any) -> Measure:
    """In millions a second, of a trial that must run on just that many."""

    def measure() -> float:
        result = verified_trial(duration=DURATION, **keys)
        if result["threads"] != threads:
            raise RuntimeError(f"{keys} ran on {result['threads']} threads, not {threads}.")
        return float(result["throughput_per_s"]) / 1e6

    return measure


def flat_memory(name: str, seconds: float, **keys: Any) -> Comparison:
    """A trial that is ten times as long must take no more. Peak memory hardly varies."""
    long, short = (
        trial("peak_rss_bytes", 2**20, duration=each, **keys) for each in (seconds, seconds / 10)
    )
    name = f"{name}, {seconds:g} s / {seconds / 10:g} s"
    return Comparison(name, long, short, "MiB", most=1.1, rounds=1)


def _plain_loops_at_once(count: int) -> float:
    """A farm deals its work evenly, so the slowest core sets its pace."""
    baseline("plain_sum")  # Built before two threads ask for it.
    with ThreadPoolExecutor(count) as pool:
        return count * min(pool.map(run_baseline, ["plain_sum"] * count)) / 1e6


def _beside_plain_loop() -> list[Row]:
    sides: dict[str, tuple[Measure, float | None]] = {
        "seq": (speed_on_threads(1, pattern="seq"), 0.7),
        "key_farm of one": (speed_on_threads(2, workers=1), 0.5),
        "key_farm of two": (speed_on_threads(3, workers=2), 0.35),
        "late_merge on two threads": (speed_on_threads(2, pattern="late_merge", workers=2), 1.5),
        "two plain loops at once": (lambda: _plain_loops_at_once(2), None),
        "batch=1, key_farm of one": (speed_on_threads(2, batch=1, capacity=4096), None),
    }
    measures = [(name, measure) for name, (measure, _) in sides.items()]
    # In the middle, it runs within two seconds of every side.
    measures.insert(len(measures) // 2, ("plain", lambda: _plain_loops_at_once(1)))
    rounds = Rounds(dict(measures))
    return [
        Row(f"sum, {name} / plain loop", rounds.ratio(name, "plain"), "M/s", least)
        for name, (_, least) in sides.items()
    ]


def _beside_default() -> list[Row]:
    sides: dict[str, dict[str, Any]] = {
        "aggregate=max": {"aggregate": "max"},
        "a window of 100,000": {"window": {"length": 100_000, "slide": 25}},
    }
    sweep = PairedSweep({"default": {"aggregate": "sum"}} | sides)
    return [
        Row(f"sum, {name} / default", sweep.ratio(name, "default"), "M/s", 0.5) for name in sides
    ]


def _emitter_ns_per_tuple(workers: int) -> float:
    """The workers sleep by the clock: to wake those that lack a core would count as its work."""
    result = verified_trial(workers=workers, wait="backoff2", backoff2={"polls": 0}, duration=0.5)
    return float(result["source_cpu_s"] / result["tuples_in"] * 1e9)


def _emitters() -> list[Row]:
    """One worker needs no scatter, so two are the base. Turns would charge it for each drain."""
    rounds = Rounds({str(n): functools.partial(_emitter_ns_per_tuple, n) for n in (4, 64, 2, 16)})
    name = "emitter, CPU time for a tuple, workers={} / 2"
    return [Row(name.format(n), rounds.ratio(str(n), "2"), "ns", most=1.1) for n in (4, 16, 64)]


COMPARISONS: list[Row | Comparison] = [
    *_beside_plain_loop(),
    *_beside_default(),
    *_emitters(),
    flat_memory("sum, peak memory", 3),
]
