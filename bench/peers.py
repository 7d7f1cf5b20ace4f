"""Beside Flink and Storm, each at the best settings that we found for it, and latency."""

from typing import Any

from bench.comparison import FEW_ROUNDS, Comparison, Measure, Rounds, Row
from bench.engine import speed_on_threads, trial, verified_trial
from bench.plain_loops import APPLICATIONS

_YSB = {"workload": "ysb"}
_QUERIES = ("nexmark q5", "nexmark q7", "nexmark q8")
_THREADS = 2


def _to_jvm(
    runtime: str, work: str, keys: dict[str, Any], least: float | None = None
) -> Comparison:
    """A JVM has at least as many threads as ours, and its collector and compilers besides."""

    def jvm() -> float:
        # Its warm-up can be hundreds of millions of events, which an application's check repeats.
        budget: dict[str, Any] = {} if keys is _YSB else {"check": {"budget": "1min"}}
        result = verified_trial(runtime=runtime.lower(), **keys, **budget)
        if result["threads"] < _THREADS:
            raise RuntimeError(f"{runtime} ran on fewer threads than our {_THREADS}.")
        return float(result["throughput_per_s"]) / 1e6

    ours = speed_on_threads(_THREADS, pattern="late_merge", workers=_THREADS, **keys)
    name = f"{work}, late_merge on two threads / {runtime}"
    return Comparison(name, ours, jvm, "M/s", least=least, rounds=FEW_ROUNDS)


def _p99_us(runtime: str, **keys: Any) -> Measure:
    """A window of the default length would end only once in a trial, so these end 100 times."""
    keys |= {"rate": "100k", "window": {"length": "1s"}}
    return trial("latency_p99_us", 1, workload="ysb", runtime=runtime, time_step="1ms", **keys)


# One thread is the best for latency, here and on TBB.
_SEQ = _p99_us("native", pattern="seq")
_P99 = "ysb, p99 at 100k a second"
_BESIDE_TBB = Rounds({"seq": _SEQ, "TBB": _p99_us("tbb"), "key_farm": _p99_us("native")})
_BESIDE_JVMS = Rounds(
    {"Flink": _p99_us("flink"), "seq": _SEQ, "Storm": _p99_us("storm")}, FEW_ROUNDS
)

COMPARISONS: list[Row | Comparison] = [
    _to_jvm("Flink", "ysb", _YSB, least=15),
    *(_to_jvm("Flink", work, APPLICATIONS[work], least=10) for work in _QUERIES),
    Row(f"{_P99}, seq / TBB", _BESIDE_TBB.ratio("seq", "TBB"), "us", most=1),
    Row(f"{_P99}, key_farm of one / TBB", _BESIDE_TBB.ratio("key_farm", "TBB"), "us"),
]

LONG_COMPARISONS: list[Row | Comparison] = [
    _to_jvm("Storm", "ysb", _YSB),
    *(
        Row(f"{_P99}, seq / {jvm}", _BESIDE_JVMS.ratio("seq", jvm), "us", most=1)
        for jvm in ("Flink", "Storm")
    ),
]
