"""Runs the comparisons whose names hold the words given, and exits with 1 if one misses."""

import sys

from bench import applications, engine, exec, heaps, lookups, messages, queues, tables, waits
from bench.comparison import ROUNDS, judge


def main(wanted: str) -> int:
    modules = (engine, applications, messages, heaps, lookups, waits, queues, tables, exec)
    every = [comparison for module in modules for comparison in module.COMPARISONS]
    chosen = [comparison for comparison in every if wanted in comparison.name]
    if not chosen:
        raise SystemExit(f"No comparison has {wanted!r} in its name.")
    print(f"Median ratio of {ROUNDS} interleaved rounds [96% interval], target, and both medians:")
    missed = 0
    for comparison in chosen:
        verdict = judge(comparison)
        print(verdict, flush=True)
        missed += not verdict.met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(" ".join(sys.argv[1:])))
