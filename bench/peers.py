"""`ysb` beside oneTBB, Flink and Storm, each at the best settings that we found for it."""

from typing import Any

from bench.comparison import Comparison, Measure
from bench.engine import millions_a_second, trial


def _speed(runtime: str, **keys: Any) -> Measure:
    return millions_a_second(workload="ysb", runtime=runtime, **keys)


def _p99_us(runtime: str, **keys: Any) -> Measure:
    """A window of the default length would end only once in a trial, so these end 100 times."""
    keys |= {"rate": "100k", "window": {"length": "1s"}}
    return trial("latency_p99_us", 1, workload="ysb", runtime=runtime, time_step="1ms", **keys)


def _to(name: str, peer: Measure, least: float | None = None, **keys: Any) -> Comparison:
    return Comparison(f"peers, ysb, {name}", _speed("native", **keys), peer, "M/s", least=least)


COMPARISONS = [
    _to("one worker / batched TBB, two threads", _speed("tbb", sources=2, workers=2), 3),
    _to("one worker / batched TBB, one thread", _speed("tbb")),
    _to("two sources / batched TBB, two threads", _speed("tbb", sources=2, workers=2), sources=2),
    _to(
        "batch=1 / unbatched TBB, two threads",
        _speed("tbb", sources=2, workers=2, batch=1),
        batch=1,
        capacity=4096,
    ),
    _to("one worker / Flink", _speed("flink"), 30),
    _to("one worker / Storm", _speed("storm")),
    # One thread is the best for latency, here and on TBB.
    *(
        Comparison(
            f"peers, ysb, p99 at 100k a second, seq / {name}",
            _p99_us("native", pattern="seq"),
            _p99_us(name.lower()),
            "us",
            most=1,
        )
        for name in ("TBB", "Flink", "Storm")
    ),
    Comparison(
        "peers, ysb, p99 at 100k a second, one worker / TBB",
        _p99_us("native"),
        _p99_us("tbb"),
        "us",
    ),
]
