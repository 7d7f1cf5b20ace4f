"""Whether `graph_cpu_s` follows a graph's real work, where that runs on its source's thread."""

import itertools
from typing import Any

from bench.comparison import Comparison
from bench.engine import verified_trial

# Each tuple ends a window, whose median is most of what the graph does.
HEAVY: dict[str, Any] = {
    "pattern": "seq",
    "keys": 1,
    "aggregate": "median",
    "evaluation": "whole",
    "window": {"length": 2000, "slide": 1},
}


def _to_transit(rate: str) -> Comparison:
    """On one thread, a tuple's transit is the graph's work on it, and the sink times that."""
    keys = HEAVY | {"rate": rate, "pacing": "spin", "batch": 1, "duration": "0.2s"}
    ours, peers = itertools.tee(verified_trial(**keys) for _ in itertools.count())

    def graph_us() -> float:
        trial = next(ours)
        return float(1e6 * trial["graph_cpu_s"] / trial["tuples_in"])

    return Comparison(
        f"graph CPU, {rate}/s, a tuple's / its transit",
        graph_us,
        lambda: float(next(peers)["transit_mean_us"]),
        "us",
        least=0.9,
        most=1.1,
    )


# At the first rate every send is timed, and at the second a sample.
COMPARISONS = [_to_transit("2k"), _to_transit("10k")]
