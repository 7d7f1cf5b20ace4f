"""The fixed table beside the others, on the default table and mix of `workload=lookup`."""

from bench.comparison import FEW_ROUNDS, Comparison, Measure
from bench.engine import millions_a_second

OTHER_TABLES = ("lru", "tbb_unordered", "tbb_hash", "cuckoo")


def _speed(table: str, workers: int) -> Measure:
    return millions_a_second(
        workload="lookup", workers=workers, tuples="2M", lookup={"table": table}
    )


def _comparison(workers: int, threads: str) -> Comparison:
    return Comparison(
        f"lookup, {threads}, fixed table / best other",
        _speed("fixed", workers),
        lambda: max(_speed(table, workers)() for table in OTHER_TABLES),
        "M/s",
        least=1.5,
        rounds=FEW_ROUNDS,
    )


COMPARISONS = [_comparison(1, "one thread"), _comparison(2, "two threads")]
