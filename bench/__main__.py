"""Runs the comparisons whose names hold the words given, and exits with 1 unless all are met."""

import sys

from bench import (
    applications,
    deciding,
    engine,
    exec,
    gates,
    harness,
    heaps,
    intervals,
    lookups,
    messages,
    parts,
    peers,
    queues,
    rates,
    state,
    stopping,
    tables,
    turns,
    waits,
)
from bench.comparison import ROUNDS, UnavailableError, judge


def main(wanted: str) -> int:
    modules = [engine, applications, messages, heaps, lookups, waits, queues, peers, tables, exec]
    modules += [state, rates, parts, harness, turns, deciding, gates, intervals, stopping]
    every = [comparison for module in modules for comparison in module.COMPARISONS]
    chosen = [comparison for comparison in every if wanted in comparison.name]
    if not chosen:
        raise SystemExit(f"No comparison has {wanted!r} in its name.")
    print(f"Median ratio of {ROUNDS} interleaved rounds [96% interval], target, and both medians:")
    missed = 0
    for comparison in chosen:
        try:
            verdict = judge(comparison)
        except UnavailableError as error:
            print(f"{comparison.name:<56} NOT MEASURED: {error}", flush=True)
            missed += 1
            continue
        print(verdict, flush=True)
        missed += not verdict.met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(" ".join(sys.argv[1:])))
