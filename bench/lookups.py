"""The fixed table beside the others, on the default table and mix of `workload=lookup`."""

import functools

from bench.comparison import FEW_ROUNDS, Comparison, Measure
from bench.engine import millions_a_second

OTHER_TABLES = ("lru", "tbb_unordered", "tbb_hash", "cuckoo")


def _speed(table: str, workers: int) -> Measure:
    return millions_a_second(
        workload="lookup", workers=workers, tuples="2M", lookup={"table": table}
    )


@functools.cache
def _best_other(workers: int) -> Measure:
    """Noise only slows a run, so each table is judged by its faster of two."""
    _, best = max((_speed(table, workers)(), table) for table in OTHER_TABLES * 2)
    print(f"The best other table at workers={workers} is {best}.", flush=True)
    return _speed(best, workers)


def _comparison(workers: int, threads: str) -> Comparison:
    return Comparison(
        f"lookup, {threads}, fixed table / best other",
        _speed("fixed", workers),
        lambda: _best_other(workers)(),
        "M/s",
        least=1.5,
        rounds=FEW_ROUNDS,
    )


COMPARISONS = [_comparison(1, "one thread"), _comparison(2, "two threads")]
