"""Runs the rows whose names hold the words given, and exits with 1 unless all are met."""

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
    prediction,
    queues,
    rates,
    state,
    stopping,
    tables,
    threads,
    turns,
    waits,
    ysb,
)
from bench.report import choose, report

_MODULES = [ysb, engine, applications, peers, tables, messages, heaps, lookups, waits, queues]
_MODULES += [exec, threads, state, rates, parts, prediction, harness]
# Statistical checks of the harness, which need hundreds of trials or thousands of simulated runs.
_LONG_MODULES = [turns, deciding, gates, intervals, stopping]

USUAL = [row for module in _MODULES for row in module.COMPARISONS]
LONG = [*peers.LONG_COMPARISONS, *(row for module in _LONG_MODULES for row in module.COMPARISONS)]

if __name__ == "__main__":
    wanted = " ".join(sys.argv[1:])
    if not (chosen := choose(wanted, USUAL, LONG)):
        sys.exit(f"No row has {wanted!r} in its name.")
    sys.exit(not report(chosen))
