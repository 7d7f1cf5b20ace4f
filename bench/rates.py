"""Whether `graph_cpu_s` follows a graph's real work, where that runs on its source's thread."""

from typing import Any

from bench.comparison import Comparison, Measure
from bench.engine import verified_trial

# Each tuple ends a window, whose median is most of what the graph does.
HEAVY: dict[str, Any] = {
    "pattern": "seq",
    "keys": 1,
    "aggregate": "median",
    "evaluation": "whole",
    "window": {"length": 2000, "slide": 1},
}


def _per_tuple(column: str, **keys: Any) -> Measure:
    def microseconds() -> float:
        trial = verified_trial(duration="0.2s", **keys)
        return float(1e6 * trial[column] / trial["tuples_in"])

    return microseconds


def _to_flat_out(name: str, **keys: Any) -> Comparison:
    paced, flat_out = _per_tuple("graph_cpu_s", **HEAVY, **keys), _per_tuple("cpu_s", **HEAVY)
    return Comparison(f"graph CPU, {name} / flat out", paced, flat_out, "us", least=0.9, most=1.5)


COMPARISONS = [
    _to_flat_out("10k/s, spinning", rate="10k", pacing="spin"),
    _to_flat_out("10k/s in bursts", rate="10k", arrivals="bursts", burst={"size": 20}),
]
