"""Whether an application's memory follows what is open, and not the length of its stream."""

from typing import Any

from bench.comparison import Comparison
from bench.engine import trial

# Nexmark's q3 keeps every person, so it is not here. The vocabulary of wordcount is fixed.
_QUERIES = ("q1", "q2", "q5", "q7", "q8", "q11")


def _ten_times_the_events(name: str, tuples: int, **keys: Any) -> Comparison:
    long, short = (trial("peak_rss_bytes", 2**20, tuples=n, **keys) for n in (10 * tuples, tuples))
    return Comparison(
        f"memory of {name}, ten times the events / once", long, short, "MiB", most=1.1, rounds=1
    )


# Each is well beyond the warm-up, whose events count too.
COMPARISONS = [
    _ten_times_the_events("wordcount", 500_000, workload="wordcount"),
    _ten_times_the_events("spike", 10_000_000, workload="spike"),
    _ten_times_the_events("fraud", 10_000_000, workload="fraud"),
    *(
        _ten_times_the_events(
            f"nexmark {query}", 5_000_000, workload="nexmark", nexmark={"query": query}
        )
        for query in _QUERIES
    ),
]
